import pytest

from stillopen.model.boards import Unchanged
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from stillopen.model.urls import parse_url
from stillopen.sources.vendors.recruitee import SOURCE
from tests.sources.fakes import NOT_FOUND, Web, after, job_page, redirect, reply
from tests.sources.fixtures.recruitee import RECRUITEE_JSON, RECRUITEE_XML
from tests.sources.vendors import DAY, JAN_2

BOARD = RECRUITEE_XML.board
XML, JSON = RECRUITEE_XML.list_url, RECRUITEE_JSON.list_url
PAGE = "https://acme.recruitee.com/o/head-cook"
NOT_HOSTED = redirect("https://recruitee.com/careers_not_hosted", 301)
NEEDS_TOKEN = reply(status=401)


@pytest.mark.parametrize("route", [RECRUITEE_XML, RECRUITEE_JSON], ids=["xml", "json"])
def test_both_routes_give_every_field_with_links_on_the_boards_own_host(route):
    assert route.posting() == Posting(
        external_id="41",
        handle="head-cook",
        title="Head Cook",
        url=PAGE,
        apply_url=f"{PAGE}/c/new",
        company="Acme BV",
        location="Remote job",
        places=(
            Place("Delft, Zuid-Holland, Nederland", "Delft", "Zuid-Holland", "NL"),
            Place("Oslo, Norway", "Oslo", None, "NO"),
        ),
        remote=Remote.REMOTE,
        employment_type=EmploymentType.PART_TIME,
        department="Kitchen",
        salary=Salary(2500.5, None, "EUR", Period.MONTH),
        description_html="<p>Hello</p>\n<p>Knives</p>",
        posted_at=JAN_2,
        updated_at=JAN_2 + DAY,
        expires_at=JAN_2 + 2 * DAY,
    )


def test_a_feed_with_one_location_and_no_flat_place_still_shows_where():
    one = {"location": {"city": "Delft"}}
    posting = RECRUITEE_XML.posting(location=None, locations=one, remote=False, on_site=True)
    assert (posting.location, posting.remote) == ("Delft", Remote.ON_SITE)


@pytest.mark.parametrize("broken", [NOT_FOUND, NEEDS_TOKEN, reply("<jobs/>")])
@pytest.mark.parametrize(
    ("usual", "spare"), [(RECRUITEE_XML, RECRUITEE_JSON), (RECRUITEE_JSON, RECRUITEE_XML)]
)
def test_a_route_that_stops_working_gives_way_to_the_other_for_good(usual, spare, broken):
    web = Web({usual.list_url: broken, spare.list_url: reply(spare.body(spare.row))})
    listing = web.read(usual.board)
    assert listing.postings
    assert isinstance(web.read(after(usual.board, listing)), Unchanged)
    assert web.urls == [usual.list_url, spare.list_url, spare.list_url]


@pytest.mark.parametrize("locked", [XML, JSON])
def test_a_401_on_either_route_is_never_gone(locked):
    assert Web({locked: NEEDS_TOKEN}).read(BOARD).outcome is Outcome.BLOCKED


def test_a_429_on_the_spare_route_is_reported_over_the_first_failure():
    assert Web({XML: reply("<jobs/>"), JSON: reply(status=429)}).read(BOARD).status == 429


def test_a_site_no_longer_hosted_is_gone_whatever_its_api_still_lists():
    web = Web({XML: NOT_HOSTED, JSON: reply(RECRUITEE_JSON.body(RECRUITEE_JSON.row))})
    assert web.read(BOARD).outcome is Outcome.GONE
    assert web.urls == [XML]


def test_a_redirect_to_the_employers_own_domain_is_followed():
    moved = "https://jobs.acme.example/api/feeds/offers.xml"
    web = Web({XML: redirect(moved), moved: reply(RECRUITEE_XML.body(RECRUITEE_XML.row))})
    assert web.read(BOARD).postings


def test_a_custom_domain_is_read_on_its_own_host():
    board = SOURCE.locate_custom(parse_url("jobs.acme.example")).board
    feed = reply(RECRUITEE_XML.body(RECRUITEE_XML.row))
    listing = Web({"https://jobs.acme.example/api/feeds/offers.xml": feed}).read(board)
    assert listing.postings[0].url == "https://jobs.acme.example/o/head-cook"


@pytest.mark.parametrize("title", ["Head Cook", None])
@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (job_page("Head Cook"), Outcome.OPEN),
        (redirect("https://jobs.acme.example/o/head-cook"), Outcome.OPEN),
        (redirect("/o/head-cook-2"), Outcome.UNCLEAR),
        (NOT_FOUND, Outcome.UNCLEAR),
        (NOT_HOSTED, Outcome.UNCLEAR),
        (reply("<html><h1>This job is no longer available</h1></html>"), Outcome.UNCLEAR),
    ],
)
def test_the_page_on_the_boards_host_can_vouch_for_a_job_but_not_close_it(answer, outcome, title):
    web = Web({PAGE: answer}, otherwise=job_page("Head Cook"))
    result = web.probe(BOARD, "head-cook", title, url="https://lapsed.example/o/head-cook")
    assert result.observation.outcome is outcome
    assert web.urls[0] == PAGE


def test_a_page_that_shows_another_job_does_not_vouch():
    result = Web({PAGE: job_page("Accountant")}).probe(BOARD, "head-cook", "Head Cook")
    assert result.observation.outcome is Outcome.UNCLEAR
