import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.jobs import Place, Posting
from stillopen.model.observations import Outcome
from tests.sources.fakes import Web, board_at, job_page, named_by, reply
from tests.sources.fixtures.coveto import COVETO, SITE
from tests.sources.vendors import JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD = COVETO.board
NO_FEED = "<div>Diese Funktion wurde nicht aktiviert.</div>"


@pytest.mark.parametrize(
    ("path", "handle"),
    [("/public/jobs/", None), ("/job-id-41.html", "41"), ("/job-koch-100-prozent-41.html", "41")],
)
def test_every_form_of_address_names_its_board(path, handle):
    assert named_by(SITE + path)[1:] == ("k123", handle)


def test_a_host_without_a_customers_number_names_no_board():
    with pytest.raises(BadInputError):
        board_at("https://blog.coveto.de/")


def test_every_field_of_an_item_is_read_and_the_channel_names_the_employer():
    assert COVETO.posting() == Posting(
        external_id="41",
        title="Head Cook",
        url=f"{SITE}/job-koch-41.html",
        company="Acme GmbH",
        company_website="https://acme.example/",
        location="St. Wendel & Trier",
        places=(Place("St. Wendel & Trier"),),
        posted_at=JAN_2,
        partial=True,
    )


def test_a_job_on_the_employers_domain_is_fetched_there():
    link = "https://jobs.acme.example/job-koch-41.html"
    assert (
        Web({link: job_page("Koch")}).detail(BOARD, COVETO.posting(link=link)).posting.url == link
    )


def test_a_board_that_is_switched_off_is_gone():
    page = reply("<html><head><title>Diese Seite ist nicht mehr aktiv.</title></head></html>")
    assert Web(otherwise=page).read(BOARD).outcome is Outcome.GONE


@pytest.mark.parametrize("status", [200, 403, 404])
@pytest.mark.parametrize(
    ("page", "titles"),
    [('<html><a href="/job-koch-41.html">Koch</a></html>', ["Koch"]), ("<html></html>", [])],
)
def test_a_board_without_its_feed_is_live_and_never_complete(status, page, titles):
    listing = Web({COVETO.list_url: reply(NO_FEED, status), BOARD.url: reply(page)}).read(BOARD)
    assert [job.title for job in listing.postings] == titles
    assert "switched off" in listing.incomplete


def recorded(name):
    return Web({COVETO.list_url: reply((SAMPLES / "coveto" / name).read_bytes())}).read(BOARD)


@needs_samples
def test_the_recordings_give_their_values():
    feed = recorded("feed.xml")
    assert [job.external_id for job in feed.postings] == ["1940", "1937", "1934", "1487"]
    assert (feed.postings[-1].location, feed.incomplete) == ("Nürnberg & Erlangen", None)
    assert feed.postings[0].company == "Stadtmission Nürnberg e.V."
    assert recorded("board-inactive.html").outcome is Outcome.GONE
    assert recorded("feed-disabled.html").incomplete
