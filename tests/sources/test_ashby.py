import json

import pytest

from stillopen.model.boards import Listing
from stillopen.model.jobs import EmploymentType, Period, Place, Posting, Remote, Salary
from stillopen.model.observations import Outcome
from tests.sources.fakes import NOT_FOUND, WALL, Web, after, redirect, reply
from tests.sources.fixtures.ashby import ASHBY
from tests.sources.vendors import JAN_2, UUID

BOARD = ASHBY.board
HOME = "https://jobs.ashbyhq.com/Acme%20Co"
PAGE = f"{HOME}/{UUID}"
ACME = {"name": "Acme Co", "publicWebsite": "https://acme.example/"}
COOK = {"id": UUID, "title": "Head Cook", "descriptionHtml": "<p>a};b</p>", "locationName": "Leeds"}


def page(**data):
    script = f"window.__appData = {json.dumps(data)};\nboot({{}});"
    return reply(f'<html><body><div id="root"></div><script>{script}</script></body></html>')


BLANK = page(organization=None, posting=None)


def test_every_published_field_is_read():
    assert ASHBY.posting() == Posting(
        external_id=UUID,
        title="Head Cook",
        url=PAGE,
        apply_url=f"{PAGE}/application",
        location="Leeds",
        places=(Place("Leeds", city="Leeds", country="UK"), Place("Oslo")),
        remote=Remote.HYBRID,
        employment_type=EmploymentType.FULL_TIME,
        department="Food",
        team="Kitchen",
        salary=Salary(30000, 40000, "GBP", Period.YEAR),
        salary_text="£30K – £40K",
        description_html="<p>Hello</p>",
        posted_at=JAN_2 + 0.5,
    )


def test_is_remote_counts_only_without_a_workplace_type():
    assert ASHBY.posting(workplaceType=None).remote is Remote.REMOTE
    assert ASHBY.posting(workplaceType=None, isRemote=False).remote is None


def test_a_row_in_the_documented_shape_takes_its_id_from_its_url():
    assert ASHBY.posting(id=None).external_id == UUID


def test_a_link_only_job_is_on_the_board_but_not_published():
    listing = ASHBY.serving(ASHBY.row | {"isListed": False}).read(BOARD)
    assert (listing.postings, listing.also_listed, listing.incomplete) == ((), {UUID}, None)


def test_a_live_board_with_its_api_off_is_incomplete_until_the_api_returns():
    working = ASHBY.serving(ASHBY.row)
    board = after(BOARD, working.read(BOARD))

    listing = Web({HOME: page(organization=ACME, posting=None)}).read(board)

    assert listing.postings == ()
    assert "API is switched off" in listing.incomplete
    assert isinstance(working.read(after(board, listing)), Listing)


@pytest.mark.parametrize(
    ("home", "outcome"),
    [
        (BLANK, Outcome.GONE),
        (page(organization=None, maintenanceMode=True), Outcome.ERROR),
        (reply("<html>Redesigned</html>"), Outcome.UNCLEAR),
        (reply(WALL, 403), Outcome.BLOCKED),
    ],
)
def test_an_api_404_is_gone_only_if_the_hosted_board_agrees(home, outcome):
    assert Web({HOME: home}).read(BOARD).outcome is outcome


def test_a_page_that_holds_the_job_gives_all_of_it():
    result = Web({PAGE: page(organization=ACME, posting=COOK)}).probe(BOARD, UUID)
    assert result.observation.outcome is Outcome.OPEN
    assert (result.posting.company, result.posting.location) == ("Acme Co", "Leeds")
    assert result.posting.description_html == "<p>a};b</p>"


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (page(organization=ACME, posting=None), Outcome.GONE),
        (BLANK, Outcome.GONE),
        (NOT_FOUND, Outcome.GONE),
        (page(organization=ACME, posting=COOK | {"isListed": False}), Outcome.OPEN),
        (page(organization=ACME, posting={"title": "Head Cook"}), Outcome.OPEN),
        (page(organization=ACME, posting=COOK | {"id": "2"}), Outcome.UNCLEAR),
        (page(organization=ACME, posting={}), Outcome.UNCLEAR),
        (page(organization=ACME), Outcome.UNCLEAR),
        (reply('<script>window.__appData = {"posting":null,'), Outcome.UNCLEAR),
        (redirect(HOME), Outcome.UNCLEAR),
        (page(organization=None, posting=None, maintenanceMode=True), Outcome.ERROR),
    ],
)
def test_the_pages_data_decides_and_its_200_does_not(answer, outcome):
    web = Web({PAGE: answer, HOME: page(organization=ACME, posting=None)})
    assert web.probe(BOARD, UUID, "Head Cook").observation.outcome is outcome


@pytest.mark.parametrize(
    ("listing", "outcome"),
    [
        (reply(ASHBY.body(ASHBY.row)), Outcome.OPEN),
        (reply(ASHBY.body()), Outcome.GONE),
        (reply(status=429), Outcome.BLOCKED),
    ],
)
def test_a_blank_page_on_a_board_never_read_is_checked_against_the_list(listing, outcome):
    web = Web({PAGE: BLANK, ASHBY.list_url: listing})
    assert web.probe(BOARD, UUID).observation.outcome is outcome


def test_a_job_missing_from_a_list_already_read_is_probed_in_one_request():
    board, web = after(BOARD, ASHBY.serving().read(BOARD)), Web({PAGE: BLANK})
    assert web.probe(board, UUID).observation.outcome is Outcome.GONE
    assert web.urls == [PAGE]
