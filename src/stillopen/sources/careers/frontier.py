"""The state of a crawl. It is kept in the board's memo, so a pause or a restart loses little."""

from collections.abc import Collection, Mapping
from enum import IntEnum

import msgspec
from yarl import URL

from stillopen.model.duplicates import Identity
from stillopen.model.urls import page_id, short_hash, without_tracking
from stillopen.sources.careers.controls import Look
from stillopen.sources.careers.empty_site import Clues
from stillopen.sources.careers.unread_pages import UnreadPages

MAX_PAGES = 5_000
MAX_LISTS = 100
MAX_INDEXES = 25
MAX_MISSES = 200
"""The most non-job pages that one crawl fetches. The next crawl skips those and goes on."""
_THOROUGH_EVERY = 20
_NO_JOB = ""


class LeadKind(IntEnum):
    """A stored job's page, a sitemap or feed, a likely job page, or a possible one.

    Lower values are fetched first.
    """

    STORED = -1
    INDEX = 0
    LIKELY = 1
    POSSIBLE = 2


class Lead(msgspec.Struct, array_like=True):
    """A URL that is waiting to be fetched."""

    kind: LeadKind
    url: str
    depth: int = 0
    retried: bool = False
    is_guess: bool = False
    """The site did not name it, so it is no fault if it is not there."""
    text: str = ""
    """The text of the link to it."""
    is_entry: bool = False
    """A list of jobs has it as one of its entries."""
    job: str = ""
    """The id of the stored job that it is the page of."""


class ListPage(msgspec.Struct, array_like=True):
    """The start page, or a page that leads to jobs, as it was when it was last recognised."""

    look: Look
    links: set[str]
    """The ids of the pages that it links to."""


class Frontier(msgspec.Struct):
    """`linked` holds the ids of the pages that this crawl has found a link to.

    `lists`, `indexes` and `misses` count its list pages, sitemaps and non-job pages against their
    limits. `cut_short` says that it did not fetch everything it found.
    """

    crawls: int = 0
    home: str = ""
    """The domain at which the careers page last answered."""
    known: dict[str, str] = {}
    """By page id, the id of the job on each page judged so far, or "" if it has none."""
    identities: dict[str, Identity] = {}
    """By job id, what the job's page said of itself."""
    to_refetch: set[str] = set()
    """The ids of known pages that this crawl fetches all the same."""
    list_pages: dict[str, ListPage] = {}
    """By page id. A list that fails keeps its links, since an outage takes no job off it."""
    lists_recognised: set[str] = set()
    """Those of `list_pages` that this crawl has recognised."""
    queue: list[Lead] = []
    linked: set[str] = set()
    lists: int = 0
    indexes: int = 0
    misses: int = 0
    cut_short: bool = False
    interrupted: bool = False
    """A run of failures has already ended one step of this crawl."""
    faults: list[str] = []
    """What was wrong with the sitemaps that this crawl could not read in full."""
    clues: Clues = msgspec.field(default_factory=Clues)
    unread: UnreadPages = msgspec.field(default_factory=UnreadPages)
    last_unread: str = ""
    """What the last finished crawl said of its unread pages. It stands until this one ends."""

    @classmethod
    def from_memo(cls, memo: Mapping[str, str]) -> "Frontier":
        return msgspec.json.decode(memo.get("crawl", "{}"), type=cls)

    def as_memo(self) -> dict[str, str]:
        return {"crawl": msgspec.json.encode(self).decode()}

    @property
    def jobs(self) -> set[str]:
        return set(self.known.values()) - {_NO_JOB}

    @property
    def linked_jobs(self) -> set[str]:
        """The jobs that the site's own pages link to, as opposed to its sitemaps and feeds."""
        return self.jobs_at({key for page in self.list_pages.values() for key in page.links})

    def jobs_at(self, keys: set[str]) -> set[str]:
        return {self.known[key] for key in keys & self.known.keys()} - {_NO_JOB}

    def offer(
        self,
        url: URL,
        kind: LeadKind,
        depth: int = 0,
        *,
        is_guess: bool = False,
        text: str = "",
        is_entry: bool = False,
    ) -> None:
        """Records a link, and queues its page unless it is known or a limit is reached."""
        key = page_id(url)
        if key in self.linked:
            return
        is_full = (
            self.indexes >= MAX_INDEXES if kind is LeadKind.INDEX else len(self.queue) >= MAX_PAGES
        )
        if key not in self.known and (is_full or len(self.linked) >= 4 * MAX_PAGES):
            self.cut_short = True
            return
        self.linked.add(key)
        self.indexes += kind is LeadKind.INDEX
        if key not in self.known or key in self.to_refetch:
            address = str(without_tracking(url))
            self.queue.append(Lead(kind, address, depth, False, is_guess, text, is_entry))

    @property
    def has_room_for_lists(self) -> bool:
        return self.lists < MAX_LISTS

    @property
    def is_thorough(self) -> bool:
        """Whether this is one of the few crawls to revisit non-job pages and long-closed jobs."""
        return (self.crawls + 1) % _THOROUGH_EVERY == 0

    def count_list(self) -> bool:
        """Counts a list page, which every crawl rereads. Returns whether it fits the limit."""
        self.lists += 1
        self.cut_short |= self.lists > MAX_LISTS
        return self.lists <= MAX_LISTS

    def take(self, count: int) -> list[Lead]:
        # Each crawl uses a new order, so that pages which keep failing cannot hide the rest.
        self.queue.sort(
            key=lambda lead: (lead.kind, self.crawls and short_hash(lead.url, str(self.crawls)))
        )
        taken, self.queue = self.queue[:count], self.queue[count:]
        return taken

    def retry(self, lead: Lead) -> None:
        if lead.retried:
            self.cut_short = True
        else:
            self.queue.append(msgspec.structs.replace(lead, retried=True))

    def record_fault(self, sitemap: Lead, fault: str) -> None:
        self.faults.append(f"the sitemap {sitemap.url} {fault}")

    def record_job(self, key: str, job_id: str) -> None:
        self.known[key] = job_id
        self.linked.add(key)

    def replace_job(self, job_id: str, twin: str | None) -> None:
        """Gives a job's pages to its twin. With no twin they will be fetched as new pages."""
        self.identities.pop(job_id, None)
        for key in [key for key, job in self.known.items() if job == job_id]:
            if twin:
                self.known[key] = twin
            else:
                del self.known[key]

    def record_list(self, key: str, page: ListPage) -> None:
        self.list_pages[key] = page
        self.lists_recognised.add(key)

    def record_redesign(self, key: str, page: ListPage) -> None:
        """Learns a new look, once the site is known to work. The old links stand for one crawl."""
        old = self.list_pages.get(key)
        self.list_pages[key] = ListPage(page.look, page.links | (old.links if old else set()))

    def record_miss(self, key: str) -> None:
        # A list that is down today must be tried again by the next crawl.
        if key not in self.list_pages and key not in self.to_refetch:
            self.known[key] = _NO_JOB
        self.misses += 1
        if self.misses >= MAX_MISSES:
            self.give_up()

    def interrupt(self) -> None:
        """One run of failures may be a blip, so the leads are kept. A second ends the crawl."""
        if self.interrupted:
            self.give_up()
        self.interrupted = True

    def give_up(self) -> None:
        self.queue, self.cut_short = [], True

    def finished(self, stored: Collection[str]) -> "Frontier":
        """The next crawl's initial state, without the pages that nothing links to any more.

        `stored` holds the ids of the site's jobs, which may well be open without a link.
        """
        # If a list failed, those that only it leads to were not reached, and may still be there.
        has_failed = bool(self.list_pages.keys() & self.linked - self.lists_recognised)
        list_pages = {
            key: ListPage(page.look, {link for link in page.links if self.known.get(link)})
            for key, page in self.list_pages.items()
            if key in self.linked or has_failed or self.cut_short
        }
        linked = self.linked.union(*(page.links for page in list_pages.values()))
        keep_unlinked = (self.cut_short or bool(self.faults)) and not self.is_thorough
        known = {
            key: job
            for key, job in self.known.items()
            if (keep_unlinked or key in linked) and (job or not self.is_thorough)
        }
        jobs = {*known.values(), *stored}
        identities = {
            job: identity
            for job, identity in self.identities.items()
            if job in jobs and (identity.advert or not self.is_thorough)
        }
        after = Frontier(self.crawls + 1, self.home, known, identities, list_pages=list_pages)
        after.last_unread = self.unread.in_words(len(after.jobs))
        return after
