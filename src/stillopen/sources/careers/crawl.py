"""One bounded step of finding a career site's job pages.

Sitemaps, feeds and links only find pages. A job exists once its page, or markup for it on the
employer's own list, has been seen; from then on it is verified by probes.
"""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from yarl import URL

from stillopen.model.boards import Board, Listing, Probe, Reading
from stillopen.model.errors import BadInputError
from stillopen.model.http import MAX_LISTING_BYTES, Fetch, PausedError, Request, UnreachableError
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.page_ids import page_id, short_hash, without_tracking
from stillopen.model.robots import parse_rules
from stillopen.model.urls import join_url
from stillopen.sources.careers import scope
from stillopen.sources.careers.frontier import MAX_LISTS, Frontier, Kind, Lead
from stillopen.sources.careers.indexes import read_index
from stillopen.sources.careers.looks import (
    ON_A_LIST,
    Look,
    identified,
    live_sibling,
    look_at,
    not_about_jobs,
)
from stillopen.sources.registry import locate
from stillopen.verdicts.document import Document
from stillopen.verdicts.jobposting import read_postings
from stillopen.verdicts.page import is_shell
from stillopen.verdicts.visibility import Zone

NEVER_COMPLETE = "sitemaps and links find jobs, but never verify them"
_WAVES = 6
_PAGES_PER_WAVE = 8
_MAX_DEPTH = 3
_FAILURES_IN_A_ROW = 8
# A sitemap this small is cheap to try whole, whatever its addresses look like.
_SMALL_SITEMAP = 30


class Crawl:
    def __init__(self, fetch: Fetch, board: Board) -> None:
        self._fetch, self._board = fetch, board
        self._frontier = Frontier.recall(board.memo)
        self._scope = scope.Scope(join_url(board.url))
        self._found: dict[str, Probe] = {}
        self._unseen_pages: set[str] = set()
        self._needs_script = False
        self._vendor_board: str | None = None
        self._failures = 0

    async def step(self) -> Reading:
        # Every step starts here, so that each listing is a true control for the probes after it.
        start = await look_at(self._fetch, self._board.url)
        seen = start.observation
        if seen.outcome is Outcome.BLOCKED or seen.status is None or seen.status >= 500:
            return not_about_jobs(seen, "the careers page")
        if not self._frontier.queue:
            await self._begin(start)
        with suppress(PausedError):
            for _ in range(_WAVES):
                await self._wave()
        if not (start.is_proper or self._found or await live_sibling(self._fetch, self._board)):
            return not_about_jobs(seen, "the careers page")
        if self._needs_script and not self._frontier.jobs and not self._board.siblings:
            detail = "the site needs JavaScript to show its jobs" + self._advice()
            return replace(seen, outcome=Outcome.UNCLEAR, rule="needs_javascript", detail=detail)
        return self._listing(seen)

    async def _begin(self, start: Look) -> None:
        self._frontier.linked.add(page_id(self._scope.start))
        if start.document and start.is_proper:
            self._scope = scope.Scope(join_url(start.document.url))
            self._frontier.linked.add(page_id(self._scope.start))
            self._needs_script = is_shell(start.document)
            self._take_list(start.document, depth=0)
        origin = self._scope.start.origin()
        # The gate answers this from its cache.
        robots = await self._fetch(Request(f"{origin}/robots.txt"))
        sitemaps = parse_rules(robots.body.decode()).sitemaps or ("/sitemap.xml",)
        self._offer_indexes(_urls(sitemaps, origin))

    async def _wave(self) -> None:
        leads = self._frontier.take(_PAGES_PER_WAVE)
        results = await asyncio.gather(*map(self._follow, leads), return_exceptions=True)
        failed = {n: error for n, error in enumerate(results) if error is not None}
        self._frontier.queue += [leads[n] for n in failed]
        if failed:
            raise next(iter(failed.values()))
        if self._failures >= _FAILURES_IN_A_ROW:
            self._frontier.give_up()

    async def _follow(self, lead: Lead) -> None:
        if lead.kind is Kind.INDEX:
            await self._read_index(lead)
            return
        look = await look_at(self._fetch, lead.url)
        seen, key = look.observation, page_id(URL(lead.url, encoded=True))
        if seen.outcome.is_failure and seen.rule != "robots":
            self._note_failure(lead, seen.status)
            return
        self._failures = 0
        if self._is_job(look):
            self._take_job(key, look)
        elif seen.rule == "needs_javascript":
            self._needs_script |= lead.kind is Kind.LIKELY
            self._frontier.note_miss(key)
        elif not (look.document and look.is_proper and self._leads_on(look.document, lead)):
            self._frontier.note_miss(key)

    async def _read_index(self, lead: Lead) -> None:
        try:
            response = await self._fetch(Request(lead.url, max_bytes=MAX_LISTING_BYTES))
        except UnreachableError:
            self._note_failure(lead, None)
            return
        if response.status not in (200, 404, 410):
            self._note_failure(lead, response.status)
        index = read_index(response.body if response.status == 200 else b"")
        base = URL(response.url, encoded=True)
        self._offer_indexes(_urls(index.sitemaps, base))
        pages = [url for url in _urls(index.pages, base) if self._scope.holds(url)]
        all_jobs = scope.speaks_of_jobs(base.path_qs)
        likely = [url for url in pages if all_jobs or self._scope.suggests_jobs(url)]
        for url in likely:
            self._frontier.offer(url, Kind.LIKELY, _MAX_DEPTH - 1)
        for url in pages if len(pages) <= _SMALL_SITEMAP else ():
            if not scope.is_editorial(url):
                self._frontier.offer(url, Kind.POSSIBLE, _MAX_DEPTH)

    def _offer_indexes(self, urls: Iterable[URL]) -> None:
        for url in sorted(urls, key=lambda url: not scope.speaks_of_jobs(url.path_qs)):
            self._frontier.offer(url, Kind.INDEX)

    def _note_failure(self, lead: Lead, status: int | None) -> None:
        self._failures += 1
        if status in (429, 503) and not lead.retried:
            self._frontier.queue.append(Lead(lead.kind, lead.url, lead.depth, retried=True))

    def _is_job(self, look: Look) -> bool:
        if look.document is None or look.probe.posting is None:
            return False
        url = join_url(look.document.url)
        # A list that is down to one job reads like that job's page.
        is_listed = _listed_id(page_id(url), look.probe.posting) in self._frontier.known
        if is_listed or page_id(url) == page_id(self._scope.start):
            return False
        if look.observation.rule == "job_markup":
            return True
        # Without markup, a page about the benefits or a colleague can read like a job.
        return self._scope.suggests_jobs(url) and not scope.is_further_page(url)

    def _take_job(self, key: str, look: Look) -> None:
        if posting := look.probe.posting:
            url = join_url(look.observation.url)
            job_id = page_id(url, posting.title)
            self._frontier.note_job(key, job_id)
            self._unseen_pages.discard(job_id)
            posting = identified(posting, job_id, str(without_tracking(url)))
            self._found[job_id] = Probe(look.observation, posting)

    def _leads_on(self, document: Document, lead: Lead) -> bool:
        """Whether the page is a list of jobs or a way to one, and so is read in every crawl."""
        if lead.depth >= _MAX_DEPTH or self._frontier.lists >= MAX_LISTS:
            return False
        linked = len(self._frontier.linked)
        self._take_list(document, lead.depth)
        adds_links = len(self._frontier.linked) > linked
        self._frontier.lists += adds_links
        return adds_links or scope.is_further_page(URL(lead.url, encoded=True))

    def _take_list(self, document: Document, depth: int) -> None:
        here = join_url(document.url)
        for posting in read_postings(document):
            self._take_listed(posting, document)
        is_careers_page = self._scope.suggests_jobs(here) or scope.speaks_of_jobs(document.title)
        embedded = [*document.frames, *filter(None, [document.refresh])]
        self._note_vendor([*embedded, *document.scripts, *(link.url for link in document.links)])
        for url in _urls(embedded, here):
            if self._scope.holds(url):
                self._frontier.offer(url, Kind.LIKELY, depth)
        for link in document.links:
            for url in filter(self._scope.holds, _urls([link.url], here)):
                if self._scope.suggests_jobs(url) or scope.speaks_of_jobs(link.text[:40]):
                    self._frontier.offer(url, Kind.LIKELY, depth + (not scope.is_further_page(url)))
                elif is_careers_page and link.zone is not Zone.FRAME and url.path != "/":
                    self._frontier.offer(url, Kind.POSSIBLE, _MAX_DEPTH)
        if is_careers_page:
            self._offer_indexes(_urls(document.feeds[:3], here))

    def _take_listed(self, posting: Posting, document: Document) -> None:
        here = page_id(join_url(document.url))
        url = next(_urls([posting.url], None), None)
        if url is None or self._frontier.known.get(here):
            return
        if page_id(url) == here:
            key = job_id = _listed_id(here, posting)
        else:
            key, job_id = page_id(url), page_id(url, posting.title)
        if not self._frontier.known.get(key):
            detail = "the employer's list carries its JobPosting"
            seen = Observation(Outcome.OPEN, "job_markup", detail, document.url, 200)
            self._found[job_id] = Probe(
                seen, identified(posting, job_id, str(without_tracking(url)))
            )
            if not job_id.startswith(ON_A_LIST):
                self._unseen_pages.add(job_id)
        self._frontier.note_job(key, job_id)

    def _note_vendor(self, addresses: list[str]) -> None:
        for url in () if self._vendor_board else _urls(addresses, None):
            with suppress(BadInputError):
                if located := locate(url):
                    self._vendor_board = located.board.url
                    return

    def _advice(self) -> str:
        return (
            f"; it points to {self._vendor_board}, which can be added" if self._vendor_board else ""
        )

    def _listing(self, start: Observation) -> Listing:
        frontier, unlinked = self._frontier, frozenset[str]()
        more, cut_short = bool(frontier.queue), frontier.cut_short
        if not more:
            frontier, unlinked = frontier.finished()
        summary = f"job pages found: {len(frontier.jobs)}"
        if more or cut_short:
            summary += "; the crawl goes on" if more else "; the crawl stopped at its limits"
        return Listing(
            url=start.url,
            status=start.status or 0,
            postings=(),
            incomplete=NEVER_COMPLETE,
            memo=frontier.as_memo(),
            found=tuple(self._found.values()),
            recheck=unlinked | self._unseen_pages,
            more=more,
            summary=summary + self._advice(),
        )


def _listed_id(list_id: str, posting: Posting) -> str:
    return ON_A_LIST + short_hash(list_id, posting.title, posting.location or "")


def _urls(addresses: Iterable[str], base: URL | None) -> Iterator[URL]:
    for address in filter(None, addresses):
        with suppress(BadInputError):
            yield join_url(address, base)
