import pytest
from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.model.jobs import Period, Salary
from stillopen.model.observations import Outcome
from stillopen.sources.vendors.adp import embeds
from tests.sources.fakes import Web, after, board_at, named_by, reply
from tests.sources.fixtures.adp import ADP, CENTRE, DETAIL, PAGE, ROW, api, centre, pages
from tests.sources.vendors import JAN_2, UUID

KEY = f"{UUID}/19000101_000001"


def serving(about, **rows_by_language):
    def answer(request):
        return pages(rows_by_language.get(URL(request.url).query["lang"], []), request)

    return Web({**ADP.setup, CENTRE: about}, answer)


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        (f"{PAGE}&lang=en_CA&type=MP", None),
        (PAGE.replace("workforcenow", "workforcenow.cloud").replace("&", "&amp;"), None),
        (f"{PAGE.partition('&')[0]}&jobId=41", "41"),
    ],
)
def test_each_form_of_address_names_the_board(url, handle):
    assert named_by(url) == ("adp", KEY, handle)


def test_the_host_and_language_are_kept_as_pasted():
    url = f"{PAGE}&lang=fr_CA".replace("workforcenow", "workforcenow.cloud")
    assert board_at(url).url == url


def test_an_address_without_a_cid_names_no_board():
    assert named_by("workforcenow.adp.com/jobs/apply/posting.html?client=acme") is None
    with pytest.raises(BadInputError):
        named_by("workforcenow.adp.com")


def test_the_widget_on_an_employers_page_names_the_centre():
    widget = f"<recruitment-current-openings\n ccid='92_3' cid=\"{UUID}\" locale='en_CA'>"
    [board] = embeds(Response("https://acme.example/", 200, body=widget.encode()))
    assert (board.key, board.url[-5:]) == (f"{UUID}/92_3", "en_CA")


def test_a_row_gives_its_fields():
    job = ADP.posting()
    assert (job.company, job.location, job.department) == ("Acme Inc", "Reno, NV, US", "Kitchen")
    assert (job.salary, job.posted_at) == (Salary(None, 25.5, "USD", Period.HOUR), JAN_2)


def test_every_language_is_read_and_a_translation_is_not_a_second_job():
    french = [ROW | {"requisitionTitle": "Chef"}, ADP.other()]
    listing = serving(centre("fr_CA", "en_US"), en_US=[ROW], fr_CA=french).read(ADP.board)
    found = [(job.title, URL(job.url).query["lang"]) for job in listing.postings]
    assert (found, listing.incomplete) == ([("Head Cook", "en_US"), ("Head Cook", "fr_CA")], None)


def test_the_languages_are_remembered_for_when_the_centre_does_not_name_them():
    board = after(ADP.board, serving(centre("fr_CA"), fr_CA=[ROW]).read(ADP.board))
    assert len(serving(reply(status=404), fr_CA=[ROW]).read(board).postings) == 1


def test_no_jobs_in_a_language_that_may_be_wrong_proves_nothing():
    assert "which languages" in serving(reply(status=404), fr_CA=[ROW]).read(ADP.board).incomplete


def test_a_centre_that_does_not_exist_is_not_an_empty_board():
    assert serving(centre(published=False)).read(ADP.board).rule == "unknown_board"


def test_a_job_is_probed_in_its_own_language_and_a_skeleton_is_no_proof():
    web = Web({api("v1/job-requisitions/41", "fr_CA"): DETAIL}, reply({"links": []}))
    seen = [web.probe(ADP.board, "41", url=f"{PAGE}&lang={each}") for each in ("fr_CA", "en_US")]
    assert [each.observation.outcome for each in seen] == [Outcome.OPEN, Outcome.UNCLEAR]


def test_an_address_may_name_a_job_by_its_item_id():
    assert Web(otherwise=DETAIL).probe(ADP.board, ROW["itemID"]).observation.outcome is Outcome.OPEN
