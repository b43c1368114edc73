"""The source for single job URLs on an employer's own host. The host is the board."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.errors import BadInputError
from stillopen.model.http import Fetch, Response
from stillopen.model.jobs import JobRef
from stillopen.model.observations import Outcome
from stillopen.model.urls import join_url, page_id
from stillopen.model.vendors import VENDORS
from stillopen.sources.registry import SOURCES, locate
from stillopen.sources.source import Source
from stillopen.sources.spot_check import SpotCheck

if TYPE_CHECKING:
    from stillopen.sources.careers.fetching import FetchedPage

NAME = "page"


def job_at(url: URL) -> Located:
    key, host = url.host_port_subcomponent or "", url.raw_host or ""
    board = Board(
        source=NAME, key=key, host=host, url=f"{url.origin()}/", name=host.removeprefix("www.")
    )
    return Located(board, page_id(url))


async def _read(fetch: Fetch, board: Board) -> Reading:
    from stillopen.sources.careers.home_page import read_host

    return await read_host(fetch, board)


async def _probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    from stillopen.parsing.allowance import read_parsed
    from stillopen.sources.careers.fetching import as_probe, fetch_page

    fetched = await fetch_page(fetch, job.url, job.title, verdict_only=job.verdict_only)
    if located := await read_parsed(fetched.body, partial(_locate_at_vendor, fetched, job)):
        # The parsed page can take tens of megabytes, so it is not kept while the vendor is asked.
        fetched = replace(fetched, response=None, document=None)
        fetched = replace(fetched, probe=await _probe_at_vendor(fetch, located, job.title))
    return as_probe(fetched, job)


async def _probe_at_vendor(fetch: Fetch, located: Located, title: str | None) -> Probe:
    source = SOURCES[located.board.source]
    check, job = (
        SpotCheck(source, fetch, located.board),
        JobRef(located.handle or "", located.board.url, title),
    )
    probe = await check.ask(job)
    if probe.observation.outcome is not Outcome.GONE or check.board_answered:
        return probe
    # The site's health says nothing of the vendor's, so the vendor's board is the control.
    await check.read_listing()
    if not check.board_answered:
        return Probe(replace(probe.observation, outcome=Outcome.UNCLEAR))
    return await check.ask(job)


def _locate_at_vendor(fetched: "FetchedPage", job: JobRef) -> Located | None:
    """Finds the vendor's job behind a short link, or in an employer's page that embeds it."""
    if fetched.observation.outcome is not Outcome.UNCLEAR or fetched.document is None:
        return None
    if hosted := _locate_on_own_host(fetched.document.response, URL(job.url, encoded=True)):
        return hosted
    query = URL(job.url, encoded=True).query
    for address in (fetched.document.url, *fetched.document.frames, *fetched.document.scripts):
        with suppress(BadInputError):
            if located := locate(join_url(address)):
                parameter = VENDORS[located.board.source].job_parameter or ""
                if handle := located.handle or query.get(parameter):
                    return Located(located.board, handle)
    return None


def _locate_on_own_host(page: Response, requested: URL) -> Located | None:
    """Recognises a vendor's custom domain by its markup, since a CDN hides it from DNS."""
    for source in SOURCES.values():
        if source.embeds and source.locate_custom:
            located = source.locate_custom(requested)
            if located.handle and located.board.key in {each.key for each in source.embeds(page)}:
                return located
    return None


SOURCE = Source(
    name=NAME,
    locate=lambda url: None,
    read=_read,
    probe=_probe,
    trusted_probe=True,
    lists_jobs=False,
)
