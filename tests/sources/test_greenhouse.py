import pytest

from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, board_at, reply
from tests.sources.fixtures.greenhouse import GREENHOUSE
from tests.sources.vendors import DAY, JAN_2

DETAIL = "https://boards-api.greenhouse.io/v1/boards/acme/jobs/5000000001?pay_transparency=true"


def probe(answer):
    return Web({DETAIL: answer}).probe(GREENHOUSE.board, GREENHOUSE.job_id)


def test_every_published_field_is_read_and_the_description_is_unescaped_once():
    assert GREENHOUSE.posting() == Posting(
        external_id="5000000001",
        title="Head Cook",
        url="https://acme.example/careers?gh_jid=5000000001",
        apply_url="https://acme.example/careers?gh_jid=5000000001",
        company="Acme Ltd",
        location="Portland, OR | Leeds; Oslo or Delft",
        places=(Place("Portland, OR"), Place("Leeds"), Place("Oslo"), Place("Delft")),
        remote=Remote.HYBRID,
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        salary=Salary(20.5, 30, "USD", Period.HOUR),
        description_html="<p>Fish &amp; chips, &lt;5 min</p>",
        posted_at=JAN_2,
        updated_at=JAN_2 + DAY,
        expires_at=JAN_2 + 3 * DAY - 1,
    )


def test_offices_stand_in_when_the_job_names_no_place():
    posting = GREENHOUSE.posting(location={"name": "Hybrid"})
    assert posting.places[:2] == (Place("Leeds, England"), Place("Oslo"))


def test_the_employment_field_is_not_a_job_type():
    assert GREENHOUSE.posting(metadata=None, employment="Full-time").employment_type is None


def test_a_bad_link_gives_way_to_the_hosted_page():
    posting = GREENHOUSE.posting(absolute_url="javascript:alert(1)")
    assert posting.url == "https://job-boards.greenhouse.io/acme/jobs/5000000001"
    assert posting.apply_url is None


@pytest.mark.parametrize("meta", [{"total": 2}, {"total": 0}, {"total": True}, {}, None])
def test_a_listing_is_incomplete_unless_it_matches_its_total(meta):
    listing = Web(otherwise=reply({"jobs": [GREENHOUSE.row], "meta": meta})).read(GREENHOUSE.board)
    assert len(listing.postings) == 1
    assert listing.incomplete


def test_a_repeated_row_does_not_make_up_the_total():
    listing = GREENHOUSE.serving(GREENHOUSE.row, GREENHOUSE.row).read(GREENHOUSE.board)
    assert listing.incomplete == "the listing holds 1 jobs but states 2"


def test_a_european_board_is_read_from_the_one_api_host():
    assert (
        GREENHOUSE.serving(GREENHOUSE.row).read(board_at("boards.eu.greenhouse.io/acme")).postings
    )


def test_a_job_that_the_list_omits_is_found_whole_by_its_detail():
    result = probe(reply(GREENHOUSE.row))
    assert (result.observation.outcome, result.posting) == (Outcome.OPEN, GREENHOUSE.posting())


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (reply({"status": 404, "error": "Job not found"}, 404), Outcome.GONE),
        (reply({"error": "Route not found"}, 404), Outcome.UNCLEAR),
        (reply("<html>404</html>", 404), Outcome.UNCLEAR),
        (reply({"error": "Job not found"}, 500), Outcome.ERROR),
        (reply(GREENHOUSE.row | {"id": 2}), Outcome.UNCLEAR),
    ],
)
def test_only_the_vendors_own_not_found_is_gone(answer, outcome):
    assert probe(answer).observation.outcome is outcome
