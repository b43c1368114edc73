import pytest

from stillopen.model.jobs import Place, Posting, Remote
from stillopen.model.observations import Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.locate import locate_job
from tests.sources.fakes import Web, board_at, named_by, redirect, reply
from tests.sources.fixtures.hrmdirect import GONE, HRMDIRECT, JOB_PAGE, NOTICE, SITE
from tests.sources.vendors import JAN_2

BOARD, ROW = HRMDIRECT.board, HRMDIRECT.row


@pytest.mark.parametrize(
    ("path", "handle"),
    [
        ("/job-openings.php?search=true", None),
        ("/view.php?req=41", "41"),
        ("/job-opening.php?req_loc=9&req=41#job", "41"),
    ],
)
def test_every_form_of_address_names_its_board(path, handle):
    assert named_by(SITE + path)[1:] == ("acme", handle)


def test_a_clearcompany_host_names_the_same_board_but_not_its_jobs():
    assert board_at("https://acme.clearcompany.com/careers/portal") == BOARD
    job = parse_url("https://acme.clearcompany.com/careers/jobs/0b6f6c1e/apply")
    assert locate_job(job).board.source == "page"


def test_every_field_is_read_but_the_hour_and_the_shortened_description():
    assert HRMDIRECT.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{SITE}/job-opening.php?req=41",
        company="Acme & Sons",
        location="Reno, NV, UNITED STATES",
        places=(Place("Reno, NV, UNITED STATES", "Reno", "NV", "UNITED STATES"),),
        remote=Remote.REMOTE,
        department="Kitchen",
        posted_at=JAN_2,
        partial=True,
    )


def test_a_row_for_each_place_is_one_job():
    [job] = HRMDIRECT.serving(ROW, ROW | {"city": "Elko"}).read(BOARD).postings
    assert [place.city for place in job.places] == ["Reno", "Elko"]


@pytest.mark.parametrize("declared", [b"UTF-8", b"ISO-8859-1"])
def test_one_feed_can_mix_encodings(declared):
    body = HRMDIRECT.body(ROW).replace(b"Head Cook", b"Caf\xc3\xa9\x92s Se\xf1or \xc2\x96 Cook")
    listing = Web(otherwise=reply(body.replace(b"UTF-8", declared))).read(BOARD)
    assert listing.postings[0].title == "Café’s Señor – Cook"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_jobs_page_is_read_in_either_encoding(encoding):
    job = Web(otherwise=reply(JOB_PAGE.encode(encoding))).probe(BOARD, "41").posting
    assert job.description_html == "<p>Run the café’s grill.</p>"
    assert job.salary_text == "$20 - $24 Per Hour"


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (reply(GONE), Outcome.GONE),
        (reply(JOB_PAGE.replace("<p>", f"{NOTICE}<p>")), Outcome.OPEN),
        (reply(JOB_PAGE.replace("jobDesc", "other")), Outcome.OPEN),
        (reply(GONE.replace(NOTICE, "")), Outcome.ERROR),
        (reply(GONE.removesuffix("</html>")), Outcome.ERROR),
        (reply(status=404), Outcome.UNCLEAR),
        (redirect("job-opening.php?req=42"), Outcome.ERROR),
    ],
)
def test_only_the_vendors_notice_in_place_of_the_job_proves_it_gone(answer, outcome):
    web = Web({f"{SITE}/job-opening.php?req=41": answer}, otherwise=reply(GONE))
    assert web.probe(BOARD, "41").observation.outcome is outcome
