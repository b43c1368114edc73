"""Saves bandwidth by reading a short listing: the vendor's listing without the descriptions.

The short listing stands in for the full one only while it shows the same jobs, each with the same
time of last edit. Everything that is stored comes from a full listing.

A change that the short listing reveals costs a second request, so a board that has just changed is
read in full until it is found unchanged. A board whose server supports conditional requests is
always read in full.

The board's memo holds the digests of the full listing (`listing`), the short one (`outline`) and
their fingerprint (`sketch`), the time of the last full read (`read_at`), and whether that read
found a change (`restless`).
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.utils import mktime_tz, parsedate_tz

from stillopen.model.boards import Board, Listing, Reading, Unchanged
from stillopen.model.http import MAX_LISTING_BYTES, Fetch, Request, Response
from stillopen.model.times import DAY
from stillopen.parsing.documents import MalformedError
from stillopen.sources.kit import responses
from stillopen.sources.kit.listings import Jobs, is_current, read_listing

# Some changes, such as a renamed department, alter no job's time of last edit.
_FULL_READ_INTERVAL = 7 * DAY


@dataclass(frozen=True, slots=True)
class ShortListing:
    url: str
    fingerprint: Callable[[bytes], bytes | None]
    """Extracts what both listings share from either one's body. None if an edit might not show."""


async def read_short_listing(
    fetch: Fetch, board: Board, url: str, parse: Callable[[bytes], Jobs], short: ShortListing
) -> Reading:
    memo, previous = board.memo, board.validator
    # The memo is valid only for the listing that it was made from.
    memo_is_current = (
        previous and is_current(previous, url) and memo.get("listing") == previous.digest
    )
    if memo_is_current and memo.get("sketch") and not memo.get("restless"):
        response = await fetch(Request(short.url, max_bytes=MAX_LISTING_BYTES))
        if not responses.has_document(response):
            return responses.failure(response, None)
        if unchanged := _unchanged(response, board, short):
            return unchanged
    return await _read_in_full(fetch, board, url, parse, short)


def _unchanged(response: Response, board: Board, short: ShortListing) -> Unchanged | None:
    memo, digest = board.memo, _digest(response.body)
    if abs(_sent_at(response) - int(memo["read_at"])) >= _FULL_READ_INTERVAL:
        return None
    if digest == memo.get("outline"):
        return Unchanged(short.url, response.status)
    if _fingerprint(response, short) == memo["sketch"]:
        return Unchanged(short.url, response.status, {**memo, "outline": digest})
    return None


async def _read_in_full(
    fetch: Fetch, board: Board, url: str, parse: Callable[[bytes], Jobs], short: ShortListing
) -> Reading:
    response: Response

    async def fetch_and_keep(request: Request) -> Response:
        nonlocal response
        response = await fetch(request)
        return response

    reading = await read_listing(fetch_and_keep, url, parse, board.validator)
    if not isinstance(reading, Listing | Unchanged) or response.status == 304:
        return reading
    validator = reading.validator if isinstance(reading, Listing) else board.validator
    if validator is None or validator.etag or validator.last_modified:
        return replace(reading, memo={})
    memo = {
        "listing": validator.digest,
        "sketch": _fingerprint(response, short),
        "read_at": str(_sent_at(response)),
    }
    if isinstance(reading, Listing) and board.validator:
        memo["restless"] = "yes"
    return replace(reading, memo=memo)


def _fingerprint(response: Response, short: ShortListing) -> str:
    try:
        fingerprint = short.fingerprint(response.body)
    except MalformedError:
        return ""
    return _digest(fingerprint) if fingerprint else ""


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _sent_at(response: Response) -> int:
    """The response's `Date` header, or 0. Sources have no clock of their own."""
    try:
        date = parsedate_tz(response.headers.get("date", ""))
        return mktime_tz(date) if date else 0
    except (ValueError, OverflowError):
        return 0
