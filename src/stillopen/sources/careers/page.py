"""Single job URLs on an employer's own host. The "board" is the host, and lists nothing."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from yarl import URL

from stillopen.model.boards import Board, Listing, Located, Probe, Reading
from stillopen.model.errors import BadInputError
from stillopen.model.http import Fetch, Response
from stillopen.model.jobs import JobRef
from stillopen.model.lanes import registrable_domain
from stillopen.model.observations import Outcome
from stillopen.model.urls import join_url, page_id
from stillopen.model.vendors import VENDORS
from stillopen.sources.kit.responses import host_of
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
    """Only ever a control: does a live sibling or the home page answer properly?"""
    from stillopen.sources.careers.fetching import fetch_page, live_sibling, not_about_jobs

    seen, summary = await live_sibling(fetch, board), "another job on the site is open"
    if seen is None:
        home = await fetch_page(fetch, board.url)
        seen, summary = home.observation, "the home page answers properly"
        domains = {registrable_domain(host) for host in (board.host, host_of(seen.url))}
        if not home.is_proper or len(domains) > 1:
            return not_about_jobs(seen, "the home page")
    return Listing(
        url=seen.url,
        status=seen.status or 0,
        postings=(),
        incomplete="only single pages are followed here",
        summary=summary,
    )


async def _probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    from stillopen.sources.careers.fetching import as_probe, fetch_page

    look = await fetch_page(fetch, job.url, job.title, verdict_only=job.verdict_only)
    if located := _at_vendor(look, job):
        look = replace(look, probe=await _ask_vendor(fetch, located, job.title), response=None)
    return as_probe(look, job)


async def _ask_vendor(fetch: Fetch, located: Located, title: str | None) -> Probe:
    source = SOURCES[located.board.source]
    asker, job = (
        SpotCheck(source, fetch, located.board),
        JobRef(located.handle or "", located.board.url, title),
    )
    probe = await asker.ask(job)
    if probe.observation.outcome is not Outcome.GONE or asker.board_answered:
        return probe
    # The site's health says nothing of the vendor's, so the vendor's board is the control.
    await asker.read_listing()
    if not asker.board_answered:
        return Probe(replace(probe.observation, outcome=Outcome.UNCLEAR))
    return await asker.ask(job)


def _at_vendor(look: "FetchedPage", job: JobRef) -> Located | None:
    """The vendor's job behind a short link or an employer's page that embeds it."""
    if look.observation.outcome is not Outcome.UNCLEAR or look.document is None:
        return None
    if hosted := _on_own_host(look.document.response, URL(job.url, encoded=True)):
        return hosted
    asked = URL(job.url, encoded=True).query
    for address in (look.document.url, *look.document.frames, *look.document.scripts):
        with suppress(BadInputError):
            if located := locate(join_url(address)):
                parameter = VENDORS[located.board.source].job_parameter or ""
                if handle := located.handle or asked.get(parameter):
                    return Located(located.board, handle)
    return None


def _on_own_host(page: Response, asked: URL) -> Located | None:
    """Behind a CDN, DNS does not show that the employer's host is a vendor's. Its pages do."""
    for source in SOURCES.values():
        if source.embeds and source.locate_custom:
            located = source.locate_custom(asked)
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
