import pytest

from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, named_by, reply
from tests.sources.fixtures.adp_myjobs import ADP_MYJOBS, SITE
from tests.sources.vendors import JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD = ADP_MYJOBS.board


@pytest.mark.parametrize(
    ("path", "handle"),
    [
        ("Acme/cx/job-listing", None),
        ("public/staffing/v1/career-site/acme", None),
        ("acme/cx/job-details?reqId=41", "41"),
        ("acme/cx/job/41", "41"),
        ("acme/?c=1138141&d=External&r=41", "41"),
    ],
)
def test_each_form_of_address_names_the_board(path, handle):
    assert named_by(f"myjobs.adp.com/{path}") == ("adp_myjobs", "acme", handle)


def test_the_older_address_is_left_to_be_read_as_a_page():
    assert named_by("recruiting.adp.com/srccar/public/RTI.home?c=1&d=External&r=41") is None


def test_a_row_gives_its_fields():
    job = ADP_MYJOBS.posting()
    assert (job.company, job.location) == ("Acme Inc", "Reno, NV, United States")
    assert (job.description_html, job.posted_at) == ("<p>Hello</p>\n<p>Knives</p>", JAN_2)


def test_an_unknown_site_is_a_400():
    web = Web({SITE: reply({"message": "Careersite not found"}, 400)})
    assert web.read(BOARD).outcome is Outcome.GONE


def test_a_404_from_the_api_of_a_site_that_exists_is_not_gone():
    assert Web(ADP_MYJOBS.setup).read(BOARD).outcome is Outcome.UNCLEAR


def test_a_token_that_would_break_a_header_is_not_sent():
    web = Web({SITE: reply({"orgoid": "G3", "myJobsToken": "a\r\nX: y"})})
    assert (web.read(BOARD).rule, web.urls) == ("malformed", [SITE])


def test_a_rejected_id_is_left_to_the_listing():
    web = ADP_MYJOBS.answering(reply({"message": "Bad Request"}, 400))
    assert web.probe(BOARD, "41").observation.rule == "page_not_proof"


@needs_samples
def test_the_recordings_give_their_noted_values():
    def recorded(name, status=200):
        return reply((SAMPLES / "adp-myjobs" / name).read_bytes(), status)

    listing = ADP_MYJOBS.answering(recorded("list.json")).read(BOARD)
    job = listing.postings[0]
    assert (job.external_id, job.title) == ("5001217894100", "Music Teacher Store 851")
    assert (job.location, job.posted_at) == ("Langhorne, PA, United States", None)
    assert listing.incomplete == "it states 1,529 jobs, but 5 were read"
    assert Web(otherwise=recorded("unknown-site.json", 400)).read(BOARD).rule == "unknown_board"
