import pytest

from stillopen.model.jobs import Place
from stillopen.model.observations import Outcome
from stillopen.sources.vendors import amazon
from tests.sources.fakes import Web, job_page, named_by, reply
from tests.sources.fixtures.amazon import AMAZON, BY_ID, body, pages
from tests.sources.vendors import DAY, JAN_2
from tests.support.samples import SAMPLES, needs_samples

BOARD = AMAZON.board


@pytest.fixture
def read_capped(monkeypatch):
    """Reads a board with this many jobs in each category, whose search stops at 150."""
    monkeypatch.setattr(amazon, "_CAP", 150)

    def read(silent="none", **sizes):
        names = [name for name, size in sizes.items() for _ in range(size)]
        rows = [AMAZON.other(n) | {"business_category": name} for n, name in enumerate(names)]
        web = Web(otherwise=lambda r: pages([] if f"={silent}" in r.url else rows, r, cap=150))
        return web.read(BOARD)

    return read


@pytest.mark.parametrize(
    ("url", "handle"),
    [
        ("amazon.jobs/en/search?base_query=cook", None),
        ("amazon.jobs/en-gb/jobs/41/head-cook-2026", "41"),
        ("www.amazon.jobs/jobs/41/apply", "41"),
    ],
)
def test_each_form_of_address_names_the_board(url, handle):
    assert named_by(url) == ("amazon", "amazon", handle)


def test_a_row_gives_its_fields_but_not_its_age():
    job = AMAZON.posting()
    assert (job.external_id, job.company, job.posted_at) == ("41", "Amazon", JAN_2)
    assert job.places == (Place("Leeds, England", "Leeds", None, "GB"),)
    assert AMAZON.posting(updated_time="10 days") == job


def test_a_capped_search_is_read_by_category(read_capped):
    listing = read_capped(aws=140, retail=120)
    assert (len(listing.postings), listing.incomplete) == (260, None)


def test_a_category_that_is_capped_or_comes_back_empty_leaves_it_incomplete(read_capped):
    assert read_capped(aws=160, retail=10).incomplete
    assert read_capped(aws=140, retail=120, silent="retail").incomplete


def test_an_error_with_no_hits_is_not_an_empty_board():
    assert "Too many" in Web(otherwise=reply(body([], error="Too many"))).read(BOARD).detail


def test_a_job_that_the_search_lacks_is_judged_by_its_page_but_never_gone():
    others = {BY_ID: reply(body([AMAZON.other()]))}
    assert Web(others).probe(BOARD, "41").observation.rule == "page_not_proof"
    assert Web(others, job_page("Head Cook")).probe(BOARD, "41").observation.outcome is Outcome.OPEN


@needs_samples
def test_the_recordings_give_their_noted_values():
    def recorded(name):
        return reply((SAMPLES / f"amazon/{name}.json").read_bytes())

    listing = Web(otherwise=recorded("search")).read(BOARD)
    job = listing.postings[0]
    assert (job.external_id, job.title) == ("10386857", "Software Engineer")
    assert (job.places[0].city, job.posted_at) == ("Sydney", JAN_2 + 97 * DAY)
    assert listing.incomplete == "it states 1,986 jobs, but 2 were read"
    job = Web(otherwise=recorded("by-id")).probe(BOARD, "3164253").posting
    assert (job.title, job.places[0].city) == ("Software Dev Engineer, eero", "Taipei City")
    assert (
        Web({BY_ID: recorded("unknown-id")}).probe(BOARD, "41").observation.rule == "page_not_proof"
    )
    assert Web(otherwise=recorded("limit-error")).read(BOARD).outcome is Outcome.ERROR
