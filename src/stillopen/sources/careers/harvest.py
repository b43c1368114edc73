"""Extracts jobs, and links that may lead to more, from a crawl's pages. It does no I/O."""

from collections.abc import Iterable

from yarl import URL

from stillopen.model.boards import Board, Probe, StoredJob
from stillopen.model.jobs import ON_A_LIST, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import join_url, names_same_job, page_id, valid_urls, without_tracking
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.jobposting import read_postings
from stillopen.parsing.html.visibility import Zone
from stillopen.sources.careers import ownership, scope
from stillopen.sources.careers.fetching import FetchedPage, with_identity
from stillopen.sources.careers.frontier import Frontier, Lead, LeadKind
from stillopen.sources.careers.identities import (
    Register,
    sighting_of,
    sighting_on_list,
    translations_of,
)
from stillopen.sources.careers.links import all_links, entries_of, is_careers_label
from stillopen.sources.careers.sitemaps import Sitemap
from stillopen.sources.careers.written_jobs import WrittenJobs
from stillopen.verdicts.job_data import embedded_job_links
from stillopen.verdicts.kinds import PageKind, page_kind
from stillopen.verdicts.lists import is_careers_page
from stillopen.verdicts.page import judge
from stillopen.verdicts.redirects import Redirects, UrlParts
from stillopen.verdicts.titles import is_role, similar_title, title_runs

MAX_DEPTH = 3
# In a sitemap this small it is cheap to try every URL, whatever it looks like.
_SMALL_SITEMAP = 30
_LONGEST_HINT = 120
_NOTICE_RULES = ("closing_notice", "doubtful_notice", "doubtful_status", "job_status")
_STATED_RULES = ("job_markup", "job_data")


class Harvest:
    def __init__(self, frontier: Frontier, board: Board, start: URL) -> None:
        self._frontier = frontier
        self.scope = scope.Scope(start, ownership.is_guest(board, start))
        self.register = Register(frontier, board.stored_jobs)

    def is_careers_page(self, document: Document) -> bool:
        here = join_url(document.url)
        return self.scope.suggests_jobs(here) or scope.speaks_of_jobs(document.title)

    def refetch_doubted(self) -> None:
        """A job whose address has failed may live on at another, such as a translation's."""
        doubted = {job.id: job.url for job in self.register.stored.values() if job.is_doubted}
        self._frontier.to_refetch = {
            key
            for key, job in self._frontier.known.items()
            if job in doubted and key != page_id(join_url(doubted[job]))
        }

    def add_job(self, key: str, page: FetchedPage, lead: Lead) -> bool:
        """Records the page's job, and returns whether it is a job's page."""
        posting, document = page.probe.posting, page.document
        if document is None or posting is None:
            return False
        url = join_url(document.url)
        # A list that is down to one job reads like that job's page.
        if self._has_written_jobs(page_id(url)) or page_id(url) == page_id(self.scope.start):
            return False
        if page.observation.rule not in _STATED_RULES and (
            not self.scope.may_be_a_job(url, posting.title, is_entry=lead.is_entry)
            or _is_list(document, posting.title, lead.text)
        ):
            return False
        # Translations of a job share a canonical URL. Script-built sites often give the list as
        # canonical, so it counts only if it names the same job.
        canonical = next(valid_urls([document.canonical or ""], url), url)
        named = canonical if self.scope.holds(canonical) and names_same_job(url, canonical) else url
        new_id = page_id(named, posting.title)
        self.register.add(key, sighting_of(page.observation, posting, document, new_id))
        return True

    def add_review(self, job: StoredJob, page: FetchedPage) -> bool:
        """Records what a stored job's address shows. Returns True if that was a list all along."""
        probe, document = page.probe, page.document
        has_moved = page.response is not None and Redirects(page.response).moved
        if document and page.is_served and not has_moved:
            is_stated = probe.observation.rule in _STATED_RULES
            if not (is_stated or job.is_tracked) and _was_taken_for_a_job(document, job.title):
                self.register.withdraw(job.id)
                return True
            if probe.observation.rule == "different_job":
                probe = judge(document)
        sighting = None
        if document and probe.posting:
            sighting = sighting_of(probe.observation, probe.posting, document, job.id)
        is_lost = has_moved or probe.observation.outcome is Outcome.GONE
        self.register.add_review(job, sighting, is_lost=is_lost)
        return False

    def add_list(self, document: Document, seen: Observation, depth: int) -> bool:
        """Records the page's jobs and queues its links. Returns whether any of them is new."""
        here, linked = join_url(document.url), len(self._frontier.linked)
        if not self._frontier.known.get(page_id(here)):
            for posting in read_postings(document):
                self._add_linked_markup(posting, document)
            # The page of a closed job still has its advert, which is not a job written on a list.
            if seen.rule not in _NOTICE_RULES or UrlParts(document.url).is_board:
                self._add_written_jobs(document)
        for url in filter(
            self.scope.holds, valid_urls([*document.frames, document.refresh or ""], here)
        ):
            self._frontier.offer(url, LeadKind.LIKELY, depth)
        is_careers = self.is_careers_page(document)
        links = [*all_links(document), *embedded_job_links(document)]
        entries = entries_of(document, links) if is_careers or is_careers_page(document) else {}
        for link in links:
            for url in valid_urls([link.url], here):
                title = entries.get(page_id(url))
                if not self.scope.holds(url, is_entry=title is not None):
                    continue
                if self.scope.suggests_jobs(url) or scope.speaks_of_jobs(link.text[:40]):
                    # Later pages belong to the same list, so they do not add to the depth.
                    is_paging = scope.is_later_page(url) or scope.is_pager(link.text)
                    kind, below = LeadKind.LIKELY, depth + (not is_paging)
                elif title or (is_careers and link.zone is not Zone.NAVIGATION and url.path != "/"):
                    kind, below = LeadKind.POSSIBLE, MAX_DEPTH
                else:
                    continue
                text = title or link.text[:_LONGEST_HINT]
                self._frontier.offer(url, kind, below, text=text, is_entry=title is not None)
        if is_careers:
            self.offer_indexes(document.feeds[:3], here, is_guess=True)
        return len(self._frontier.linked) > linked

    def add_sitemap(self, sitemap: Sitemap, lead: Lead, base: URL) -> None:
        self.offer_indexes(sitemap.sitemaps, base)
        pages = list(filter(self.scope.holds, valid_urls(sitemap.pages, base)))
        if sitemap.fault and (sitemap.is_recognised or not lead.is_guess):
            self._frontier.record_fault(lead, sitemap.fault)
        elif not pages and (host := self._stray_host(sitemap, base)):
            self._frontier.record_fault(lead, f"names jobs only on another host, {host}")
        all_jobs = scope.speaks_of_jobs(base.path_qs)
        for url in pages:
            if all_jobs or self.scope.suggests_jobs(url):
                self._frontier.offer(url, LeadKind.LIKELY, MAX_DEPTH - 1)
            elif len(pages) <= _SMALL_SITEMAP and not scope.is_editorial(url):
                self._frontier.offer(url, LeadKind.POSSIBLE, MAX_DEPTH)

    def _stray_host(self, sitemap: Sitemap, base: URL) -> str | None:
        """A sitemap that was built on a test server often keeps that server's name."""
        jobs = (url for url in valid_urls(sitemap.pages, base) if scope.speaks_of_jobs(url.path))
        own = self.scope.start.raw_host
        return next((url.raw_host for url in jobs if url.raw_host != own), None)

    def offer_indexes(self, addresses: Iterable[str], base: URL, *, is_guess: bool = False) -> None:
        for url in sorted(
            valid_urls(addresses, base), key=lambda u: not scope.speaks_of_jobs(u.path_qs)
        ):
            self._frontier.offer(url, LeadKind.INDEX, is_guess=is_guess)

    def _add_linked_markup(self, posting: Posting, page: Document) -> None:
        """Takes a job from the markup on a list, which saves waiting for the job's own page."""
        for key in {*map(page_id, valid_urls([posting.url], None))} - {page_id(join_url(page.url))}:
            if job_id := self._frontier.known.get(key):
                self._frontier.record_job(key, job_id)
            else:
                detail = "the employer's list carries its JobPosting"
                seen = Observation(Outcome.OPEN, "job_markup", detail, page.url, 200)
                self.register.add(key, sighting_on_list(seen, posting, page))

    def _add_written_jobs(self, page: Document) -> None:
        url = join_url(page.url)
        is_translation = any(map(self._has_written_jobs, translations_of(page)))
        if is_translation and not self._has_written_jobs(page_id(url)):
            return
        written = WrittenJobs(page)
        for job_id, entry in written.by_id(self._frontier.known).items():
            keys, stored = written.keys_of(entry), self.register.stored.get(job_id)
            is_news = self._frontier.known.get(keys[0]) != job_id or not stored or stored.is_doubted
            if is_news and not entry.notice:
                posting = with_identity(entry.posting(page), job_id, str(without_tracking(url)))
                self.register.found[job_id] = Probe(entry.seen_at(page), posting)
            for key in keys if stored or not entry.notice else ():
                self._frontier.record_job(key, job_id)

    def _has_written_jobs(self, key: str) -> bool:
        page = self._frontier.list_pages.get(key)
        jobs = self._frontier.jobs_at(page.links) if page else ()
        return any(job.startswith(ON_A_LIST) for job in jobs)


def review_of(job: StoredJob) -> Lead:
    return Lead(LeadKind.STORED, job.url, job=job.id)


def links_on(document: Document) -> set[str]:
    """The keys of all that a page lists or has written on it, as the frontier knows them."""
    here, postings = join_url(document.url), read_postings(document)
    addresses = [*(link.url for link in document.links), *(each.url for each in postings)]
    written = WrittenJobs(document)
    keys = {key for entry in written.entries for key in written.keys_of(entry)}
    return keys | {page_id(url) for url in valid_urls(addresses, here)}


def _is_list(page: Document, title: str, link_text: str = "") -> bool:
    """Whether a page that reads like a job is a list, by the link to it or the jobs under it."""
    if is_careers_label(link_text) and UrlParts(page.url).is_board:
        return True
    # An advert may name other vacancies, but does not describe them.
    written = [one for one in WrittenJobs(page).entries if len(one.body) > 1]
    if is_role(title):
        is_named = any(similar_title(title, run) for run in title_runs(page.title))
        return len(written) > 1 and not is_named
    others = [one for one in written if not similar_title(one.title, title)]
    own = [link for link in page.links if link.zone is Zone.MAIN]
    beneath = [
        link for link in own if scope.Scope(join_url(page.url)).is_beneath(join_url(link.url))
    ]
    return is_careers_label(link_text) or bool(others or entries_of(page, beneath))


def _was_taken_for_a_job(page: Document, title: str) -> bool:
    """Whether the page is a list that this title was read from.

    A list at the address of a job that has gone lacks its title, and that job is left to close.
    """
    texts = [*title_runs(page.title), *(line.text for line in page.content if not line.href)]
    if not any(similar_title(title, text) for text in texts):
        return False
    if _is_list(page, title):
        return True
    is_list = page_kind(page) in (PageKind.LIST, PageKind.HOME)
    return is_list and (UrlParts(page.url).is_board or not is_role(title))
