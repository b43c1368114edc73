"""Extracts jobs, and links that may lead to more, from a crawl's pages. It does no I/O."""

from collections.abc import Iterable

from yarl import URL

from stillopen.model.boards import Probe
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import (
    join_url,
    names_same_job,
    page_id,
    short_hash,
    valid_urls,
    without_tracking,
)
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.jobposting import read_postings
from stillopen.parsing.html.visibility import Zone
from stillopen.sources.careers import scope
from stillopen.sources.careers.fetching import ON_A_LIST, FetchedPage, with_identity
from stillopen.sources.careers.frontier import Frontier, Lead, LeadKind
from stillopen.sources.careers.sitemaps import Sitemap
from stillopen.verdicts.job_data import embedded_job_links

MAX_DEPTH = 3
# In a sitemap this small it is cheap to try every URL, whatever it looks like.
_SMALL_SITEMAP = 30


class Harvest:
    def __init__(self, frontier: Frontier, start: URL) -> None:
        self._frontier, self.scope = frontier, scope.Scope(start)
        self.found: dict[str, Probe] = {}
        self.unprobed: set[str] = set()
        """Ids of jobs known only from markup on a list, whose own pages have not been fetched."""

    def is_careers_page(self, document: Document) -> bool:
        here = join_url(document.url)
        return self.scope.suggests_jobs(here) or scope.speaks_of_jobs(document.title)

    def add_job(self, key: str, page: FetchedPage) -> bool:
        """Records the page's job, and returns whether it is a job's page."""
        posting, document = page.probe.posting, page.document
        if document is None or posting is None:
            return False
        url = join_url(document.url)
        # A list that is down to one job reads like that job's page.
        if _listed_key(url, posting) in self._frontier.known or page_id(url) == page_id(
            self.scope.start
        ):
            return False
        if page.observation.rule not in ("job_markup", "job_data") and not self.scope.may_be_a_job(
            url, posting.title
        ):
            return False
        # Translations of a job share a canonical URL. Script-built sites often give the list as
        # canonical, so it counts only if it names the same job.
        canonical = next(valid_urls([document.canonical or ""], url), url)
        named = canonical if self.scope.holds(canonical) and names_same_job(url, canonical) else url
        job_id = page_id(named, posting.title)
        is_variant = page_id(named) != page_id(url) and job_id in self._frontier.jobs
        self._frontier.record_job(key, job_id)
        if not is_variant:
            self.unprobed.discard(job_id)
            self.found[job_id] = _found(page.observation, posting, job_id, url)
        return True

    def add_list(self, document: Document, depth: int) -> bool:
        """Records the page's jobs and queues its links. Returns whether any of them is new."""
        here, linked = join_url(document.url), len(self._frontier.linked)
        for posting in read_postings(document):
            self._add_listed_job(posting, here)
        is_careers_page = self.is_careers_page(document)
        for url in filter(
            self.scope.holds, valid_urls([*document.frames, document.refresh or ""], here)
        ):
            self._frontier.offer(url, LeadKind.LIKELY, depth)
        for link in (*document.links, *embedded_job_links(document)):
            for url in filter(self.scope.holds, valid_urls([link.url], here)):
                if self.scope.suggests_jobs(url) or scope.speaks_of_jobs(link.text[:40]):
                    # Later pages belong to the same list, so they do not add to the depth.
                    is_paging = scope.is_later_page(url) or scope.is_pager(link.text)
                    self._frontier.offer(url, LeadKind.LIKELY, depth + (not is_paging))
                elif is_careers_page and link.zone is not Zone.NAVIGATION and url.path != "/":
                    self._frontier.offer(url, LeadKind.POSSIBLE, MAX_DEPTH)
        if is_careers_page:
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

    def _add_listed_job(self, posting: Posting, here: URL) -> None:
        url = next(valid_urls([posting.url], None), None)
        if url is None or self._frontier.known.get(page_id(here)):
            return
        has_own_page = page_id(url) != page_id(here)
        if has_own_page:
            key, job_id = page_id(url), page_id(url, posting.title)
        else:
            # The id leaves the page out, since a job moves from page to page of a list.
            key = _listed_key(here, posting)
            job_id = ON_A_LIST + short_hash(posting.title, posting.location or "")
        if not self._frontier.known.get(key):
            detail = "the employer's list carries its JobPosting"
            observation = Observation(Outcome.OPEN, "job_markup", detail, str(here), 200)
            self.found[job_id] = _found(observation, posting, job_id, url)
            if has_own_page:
                self.unprobed.add(job_id)
        self._frontier.record_job(key, job_id)


def links_on(document: Document) -> set[str]:
    """The keys of all that a page lists, by a link or by markup, as the frontier knows them."""
    here, postings = join_url(document.url), read_postings(document)
    addresses = [*(link.url for link in document.links), *(each.url for each in postings)]
    keys = {page_id(url) for url in valid_urls(addresses, here)}
    return keys | {_listed_key(here, each) for each in postings}


def _found(observation: Observation, posting: Posting, job_id: str, url: URL) -> Probe:
    return Probe(observation, with_identity(posting, job_id, str(without_tracking(url))))


def _listed_key(page: URL, posting: Posting) -> str:
    return short_hash(page_id(page), posting.title, posting.location or "")
