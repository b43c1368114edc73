"""Which of a vendor's postings is each job that we have so far known by its page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from stillopen.model.boards import CrawlStep, Listing
from stillopen.model.duplicates import JobSummary, find_twins
from stillopen.model.jobs import Posting

BY_PAGE = "page "
"""Starts the handle of a job that its vendor has no name for, and whose page is probed instead."""

# A shorter word in an address, or one without a digit, may equal a job's id by chance.
_ID_IN_ADDRESS = re.compile(r"(?=.*[0-9]).{4,}")


class PageJob(NamedTuple):
    summary: JobSummary
    is_open: bool
    """Its page showed it at the last look that settled anything."""
    is_seen: bool
    """Its page has shown it at some time."""
    handle: str | None = None
    """What the vendor calls it, if its address says so."""


class VendorName(NamedTuple):
    external_id: str
    handle: str
    is_listed: bool = True


def match_jobs(
    jobs: Sequence[PageJob], listing: Listing | None, *, is_whole_board: bool
) -> dict[int, VendorName]:
    """By job, its name at the vendor. A job whose name cannot be told is left out."""
    postings = _postings(listing)
    names = [VendorName(each.external_id, each.handle or each.external_id) for each in postings]
    by_id = {each: VendorName(each, each) for each in (listing.also_listed if listing else ())}
    by_id |= {name.external_id: name for name in names} | {name.handle: name for name in names}
    by_url = defaultdict(list)
    for posting, name in zip(postings, names, strict=True):
        by_url[posting.url].append(name)

    matched = {}
    for job in jobs:
        words = re.split(r"[/?&=#]", unquote(job.summary.url))[3:]
        found = (
            by_id.get(job.handle or "")
            or _only(by_url[job.summary.url])
            or _only(by_id[w] for w in words if w in by_id and _ID_IN_ADDRESS.fullmatch(w))
            or (VendorName(job.handle, job.handle, is_listed=False) if job.handle else None)
        )
        if found:
            matched[job.summary.id] = found

    # A job that may have gone is never matched by title, or its successor would keep it open.
    # An address may hold another number than the list does. That can be told only on a whole
    # board, where a posting that no job has claimed is unusual.
    settled = {job for job, name in matched.items() if name.is_listed or not is_whole_board}
    nameless = [job.summary for job in jobs if job.is_open and job.summary.id not in settled]
    taken = set(matched.values())
    numbered = dict(enumerate(names, 1))
    free = [_summary(n, each) for n, each in enumerate(postings, 1) if numbered[n] not in taken]
    for job_id, number in find_twins(nameless, free).items():
        if numbered[number] not in taken:
            matched[job_id] = numbered[number]
            taken.add(numbered[number])
    return matched


def _postings(listing: Listing | None) -> list[Posting]:
    if isinstance(listing, CrawlStep):
        return [probe.posting for probe in listing.found if probe.posting]
    return list(listing.postings) if listing else []


def _only(names: Iterable[VendorName]) -> VendorName | None:
    distinct = set(names)
    return distinct.pop() if len(distinct) == 1 else None


def _summary(number: int, posting: Posting) -> JobSummary:
    # A link for applying is left out, because all of a board's jobs may share one.
    city = posting.places[0].city if len(posting.places) == 1 else None
    return JobSummary(number, posting.title, city, posting.url, posting.url)
