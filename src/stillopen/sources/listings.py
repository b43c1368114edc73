"""One conditional read of one listing URL."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace

from stillopen import version
from stillopen.model.boards import Listing, Reading, Unchanged, Validator
from stillopen.model.http import MAX_LISTING_BYTES, Fetch, Request, Response
from stillopen.sources import answers
from stillopen.sources.documents import MalformedError
from stillopen.sources.paging import Page, read_pages
from stillopen.sources.rows import Jobs


async def read_listing(
    fetch: Fetch,
    url: str,
    parse: Callable[[bytes], Jobs],
    previous: Validator | None,
    *,
    follow: answers.Follow | None = None,
    memo: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Reading:
    """`parse` raises `MalformedError`; `follow` refuses the redirects that mean "no such board"."""
    if previous and not is_current(previous, url):
        previous = None
    conditions = _conditions(previous)
    sent = {**(headers or {}), **conditions}
    response = await fetch(Request(url, sent, max_bytes=MAX_LISTING_BYTES, follow=follow))
    if response.status == 304 and conditions:
        return Unchanged(url, response.status)
    if not answers.has_document(response):
        return answers.failure(response, follow)
    validator = _validator(url, response)
    if previous and previous.digest == validator.digest:
        return Unchanged(url, response.status)
    try:
        jobs = parse(response.body)
    except MalformedError as problem:
        return answers.malformed(response, problem)
    return Listing(
        url=url,
        status=response.status,
        postings=jobs.postings,
        also_listed=jobs.also_listed,
        incomplete=jobs.incomplete,
        validator=validator,
        memo=memo,
    )


async def read_one_or_more(
    fetch: Fetch,
    request: Request,
    parse: Callable[[Response], Page],
    previous: Validator | None,
    memo: Mapping[str, str] | None = None,
) -> Reading:
    """A paged listing that is conditional for as long as its first page is also its last."""
    first: Response
    page: Page

    async def fetch_first(conditional: Request) -> Response:
        nonlocal first
        first = await fetch(conditional)
        return first

    def parse_first(_: bytes) -> Jobs:
        nonlocal page
        page = parse(first)
        return page.jobs

    async def fetch_rest(wanted: Request) -> Response:
        return first if wanted is request else await fetch(wanted)

    def parse_rest(response: Response) -> Page:
        return page if response is first else parse(response)

    head = await read_listing(
        fetch_first, request.url, parse_first, previous, follow=request.follow
    )
    if not isinstance(head, Listing):
        return head
    whole = await read_pages(fetch_rest, request, parse_rest, memo)
    if isinstance(whole, Listing) and page.next is None:
        return replace(whole, validator=head.validator)
    return whole


def switched_off(page: Response, why: str, memo: Mapping[str, str] | None = None) -> Listing:
    """For a board whose page is alive while its feed is not."""
    url = page.requested_url
    # The page's validator displaces the feed's, so a feed that comes back is read in full.
    return Listing(
        url=url,
        status=page.status,
        postings=(),
        incomplete=why,
        validator=_validator(url, page),
        memo=memo,
    )


def is_current(validator: Validator, url: str) -> bool:
    # Another version may have parsed the same bytes differently, so its validator is no use.
    return validator.url == url and validator.digest.startswith(_salt())


def _salt() -> str:
    return f"{version.__version__}:"


def _validator(url: str, response: Response) -> Validator:
    # With the SHA instructions of current processors, this is the fastest strong hash in hashlib.
    digest = _salt() + hashlib.sha256(response.body).hexdigest()[:32]
    return Validator(url, digest, _echoable(response, "etag"), _echoable(response, "last-modified"))


def _echoable(response: Response, header: str) -> str | None:
    value = response.headers.get(header, "")
    return value if 0 < len(value) <= 512 and value.isascii() and value.isprintable() else None


def _conditions(previous: Validator | None) -> dict[str, str]:
    if previous and previous.etag:
        return {"If-None-Match": previous.etag}
    if previous and previous.last_modified:
        return {"If-Modified-Since": previous.last_modified}
    return {}
