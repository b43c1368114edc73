"""Finds a stored job from any spelling of its address. Nothing is fetched."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import Connection
from yarl import URL

from stillopen.model import spellings
from stillopen.model.boards import Board, Located
from stillopen.model.errors import BadInputError
from stillopen.model.jobs import Standing, job_slug
from stillopen.model.lanes import registrable_domain
from stillopen.model.urls import page_id, parse_url, tracked_url, without_tracking
from stillopen.model.vendors import VENDORS, vendor_of
from stillopen.sources.registry import SOURCES, locate, locate_custom
from stillopen.store import hosts
from stillopen.store.checking import boards
from stillopen.store.search import addresses, jobs
from stillopen.store.search.addresses import Candidate

_OUR_PAGE = re.compile(r"/jobs/([a-z0-9-]*[0-9a-f]{8})(?:/checks)?/?(?:[?#]|[\s>\"']*$)", re.I)


def job_id_at(conn: Connection, text: str) -> int | None:
    """None if no job is there, or if the text is not a URL. A served job beats a withdrawn one."""
    withdrawn = None
    with suppress(BadInputError):
        for found in _matches(conn, parse_url(text)):
            if served := [each for each in found if each.standing != Standing.REMOVED]:
                # Of two jobs at one address, a visitor would find the open one, or else the newer.
                return max(served, key=lambda each: (each.standing != Standing.CLOSED, each.id)).id
            if found and withdrawn is None:
                withdrawn = max(each.id for each in found)
    return withdrawn or _job_on_our_page(conn, text)


def _matches(conn: Connection, url: URL) -> Iterator[list[Candidate]]:
    """The jobs that each way of matching finds, the surest and cheapest first."""
    exact = list({tracked_url(url), str(url)})
    yield addresses.tracked_at(conn, exact)
    yield addresses.at(conn, exact)
    located = _locate(conn, url)
    if located and located.handle and located.handle.isprintable():
        for find in (boards.find_replacement, _stored_board):
            if board_id := find(conn, located.board):
                yield addresses.on_board(conn, board_id, located.handle)
    yield from _at_other_spellings(conn, url)
    yield addresses.formerly_at(conn, page_id(url))
    yield _on_other_hosts(conn, url, located)


def _stored_board(conn: Connection, board: Board) -> int | None:
    return boards.find_board(conn, board, removed_too=True)


def _locate(conn: Connection, url: URL) -> Located | None:
    host = hosts.load_host(conn, url.raw_host or "")
    with suppress(BadInputError):
        bare = url.with_host((url.raw_host or "").removeprefix("www."))
        # A vendor's shared host may begin with `www.`, but no tenant's does.
        urls = (bare, url) if (bare.raw_host or "").count(".") > 1 else (url,)
        return locate_custom(host.lane if host else None, url) or next(
            filter(None, map(locate, urls)), None
        )
    return None


def _at_other_spellings(conn: Connection, url: URL) -> Iterator[list[Candidate]]:
    """Those that differ in scheme, `www.`, a last slash, encoding, tracking or query order."""
    groups, page = spellings.stems(url), page_id(url)
    query = without_tracking(url).raw_query_string
    plain = [stem for stems in groups for stem in stems]
    with_query = [f"{stem}?{query}" for stem in plain if query]
    found = addresses.at(conn, plain + with_query)
    if not url.fragment:
        yield [each for each in found if _page_of(each.url) == page]
    word = spellings.rarest_word(url)
    longer = [each for stems in groups for each in addresses.urls_under(conn, stems, word)]
    found += addresses.at(conn, longer)
    # Jobs that are written on one page differ only in their fragments.
    yield [
        each
        for each in found
        if _page_of(each.url) == page
        and (each.external_id == page or URL(each.url).fragment in ("", url.fragment))
    ]
    # A crawl ignores unknown parameters if the rest of an address names the job, and so do we.
    yield [each for each in found if each.external_id == page_id(url, each.title)]


def _page_of(stored: str) -> str | None:
    with suppress(BadInputError):
        return page_id(parse_url(stored))
    return None


def _on_other_hosts(conn: Connection, url: URL, located: Located | None) -> list[Candidate]:
    """A vendor can show one job on its own host, and on a domain of the employer's."""
    for name, vendor in VENDORS.items():
        named = vendor.job_pattern and re.search(vendor.job_pattern, str(url))
        # A vendor that serves all boards from one host numbers all their jobs together.
        if named and not located and vendor.requests.shared_host:
            return addresses.with_handles(conn, [named[1]], [name])
    if located:
        handles = [located.handle] if located.handle and located.handle.isprintable() else []
        found = addresses.with_handles(conn, handles, [located.board.source])
    else:
        found = addresses.with_handles(conn, spellings.possible_handles(url), list(SOURCES))
        found = [each for each in found if _custom_handle(each.source, url) == each.handle]
    return [each for each in found if _is_same_tenant(conn, url, each)]


def _custom_handle(source: str, url: URL) -> str | None:
    with suppress(BadInputError):
        located = locate_custom(source, url)
        return located.handle if located else None
    return None


def _is_same_tenant(conn: Connection, url: URL, job: Candidate) -> bool:
    """Tenants can have jobs of the same number or name, so more than the handle must agree."""
    asked, stored = url.raw_host or "", URL(job.board_url).raw_host or ""
    custom, other = sorted((asked, stored), key=lambda host: vendor_of(host) is not None)
    if vendor_of(custom):
        return False
    domain = registrable_domain(custom)
    record = hosts.load_host(conn, custom)
    is_its_website = custom == asked and URL(job.website or "").raw_host == domain
    is_same_page = url.path.rstrip("/") == URL(job.url).path.rstrip("/")
    return (
        (record is not None and other in record.chain)
        or other.removeprefix("www.") == custom.removeprefix("www.")
        or (vendor_of(other) is not None and spellings.names_tenant(custom, other))
        or is_its_website
        or (is_same_page and spellings.is_unique_id(job.handle))
    )


def _job_on_our_page(conn: Connection, text: str) -> int | None:
    """Our pages and routes can be served under any host, so only the path counts."""
    match = _OUR_PAGE.search(text)
    row = jobs.find_job(conn, match[1]) if match else None
    if match is None or row is None:
        return None
    # An employer's address may end in eight such characters too. A retitled job keeps some word.
    name, slug = match[1].lower(), job_slug(row.title, row.public_id)
    shares_a_word = set(name.split("-")[:-1]) & set(slug.split("-")[:-1])
    return row.id if name == row.public_id or shares_a_word else None
