import asyncio

import pytest

from stillopen.model.http import PausedError, Request
from stillopen.model.jobs import Posting
from stillopen.model.observations import Outcome
from stillopen.parsing.documents import json_rows, parse_json
from stillopen.sources.kit import listings
from stillopen.sources.kit.listings import ListingPage, Offsets, Paginator, collect, read_pages
from tests.sources.fakes import NOT_FOUND, UNREACHABLE, Web, reply


def at(number):
    return f"https://jobs.example/{number}"


def page(*ids, total=None, then=None):
    return reply({"jobs": [{"id": each} for each in ids], "total": total, "next": then})


def jobs_of(document):
    rows = json_rows(document, "jobs")
    return collect(rows, lambda job_id, _: Posting(external_id=job_id, title="Cook", url=at(0)))


def parse(response):
    document = parse_json(response.body)
    jobs = jobs_of(document)
    return ListingPage(jobs, document["next"] and Request(at(document["next"])), document["total"])


def serving(*pages):
    return Web({at(number): answer for number, answer in enumerate(pages)})


def read(*pages):
    return asyncio.run(read_pages(serving(*pages), Request(at(0)), parse))


def read_by_offset(web):
    offsets = Offsets(lambda offset: Request(at(offset)))

    def parse_at(response):
        document = parse_json(response.body)
        return offsets.page(jobs_of(document), len(document["jobs"]), document["total"])

    return asyncio.run(read_pages(web, offsets.first, parse_at))


def test_reaching_the_first_pages_total_proves_a_listing_complete():
    listing = read(page(1, 2, total=3, then=1), page(3, total=0, then=2))
    assert (len(listing.postings), listing.incomplete, listing.validator) == (3, None, None)


def test_a_last_page_proves_a_listing_with_no_total_complete():
    assert read(page(1, then=1), page(2)).incomplete is None


def test_a_row_that_shifts_between_pages_is_counted_once():
    listing = read(page(1, 2, total=4, then=1), page(2, 3))
    assert listing.incomplete == "it states 4 jobs, but 3 were read"
    assert not listing.interrupted


def test_more_jobs_than_stated_is_no_proof_either():
    assert read(page(1, 2, total=1)).incomplete


def test_a_repeated_page_ends_the_walk_without_proof():
    assert "nothing new" in read(page(1, then=1), page(1, then=1)).incomplete


@pytest.mark.parametrize("fault", [NOT_FOUND, UNREACHABLE, reply("{"), reply()])
@pytest.mark.parametrize("ids", [(), (1,)])
def test_a_later_failure_is_an_interrupted_listing_and_never_a_gone_board(fault, ids):
    paginator = Paginator(serving(page(*ids), fault))
    for number in (0, 1):
        asyncio.run(paginator.run(Request(at(number)), parse))
    listing = paginator.reading()
    assert listing.interrupted and listing.incomplete and len(listing.postings) == len(ids)


def test_a_failure_of_the_first_page_is_the_reading():
    assert read(NOT_FOUND).outcome is Outcome.GONE


def test_a_pause_in_the_middle_is_left_to_the_caller():
    with pytest.raises(PausedError):
        read(page(1, then=1), PausedError("lane", 1.0))


def test_an_endless_listing_is_cut_short(monkeypatch):
    monkeypatch.setattr(listings, "MAX_PAGES", 2)
    listing = read(*(page(number, then=number + 1) for number in range(5)))
    assert (len(listing.postings), listing.incomplete) == (2, "it has over 2 pages")


def test_overlapping_runs_are_each_held_to_their_own_total():
    paginator = Paginator(serving(page(1, 2, total=2), page(2, 3, total=2)))
    for number in (0, 1):
        asyncio.run(paginator.run(Request(at(number)), parse))
    assert (len(paginator), paginator.reading().incomplete) == (3, None)


def test_an_offset_moves_on_by_the_rows_that_came():
    web = Web({at(0): page(1, 2, 3, total=5), at(3): page(4), at(4): page(5)})
    assert read_by_offset(web).incomplete is None


@pytest.mark.parametrize("total", [None, "1", True, -1])
def test_paging_by_offset_needs_a_total(total):
    assert read_by_offset(serving(page(1, total=total))).outcome is Outcome.ERROR
