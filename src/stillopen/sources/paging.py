"""A listing that comes in pages, and the proof that none was missed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from stillopen.model.boards import Listing, Reading
from stillopen.model.http import Fetch, Request, Response, UnreachableError
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation
from stillopen.sources import answers
from stillopen.sources.documents import MalformedError
from stillopen.sources.rows import Jobs

MAX_PAGES = 2_500


@dataclass(frozen=True, slots=True)
class Page:
    jobs: Jobs
    next: Request | None
    """None where the vendor shows that this page is the last."""
    total: int | None = None
    """The stated size of the whole listing. Only the first page's is believed."""


class Offsets:
    """Paging by the number of rows read so far, for a listing that states its size."""

    def __init__(self, request_at: Callable[[int], Request]) -> None:
        self._request_at = request_at
        self._offset = 0
        self.first = request_at(0)
        self.total: int | None = None

    def page(self, jobs: Jobs, rows: int, total: object, *, last: bool = False) -> Page:
        """Raises `MalformedError` without a total, as nothing could then be proved."""
        if self.total is None:
            if isinstance(total, bool) or not isinstance(total, int) or total < 0:
                raise MalformedError("does not state how many jobs there are")
            self.total = total
        self._offset += rows
        return Page(jobs, None if last or not rows else self._request_at(self._offset), self.total)


class Walk:
    """Gathers jobs over one or more runs of pages."""

    def __init__(self, fetch: Fetch, *, blank_pages: bool = False) -> None:
        """`blank_pages` is for a vendor whose page past the end is a 200 with no body."""
        self._fetch = fetch
        self._blank_pages = blank_pages
        self._found: dict[str, Posting | None] = {}
        self._pages = 0
        self.first: Response | None = None
        self.last: Response | None = None
        """The newest answer, even one that failed."""
        self.doubt: str | None = None
        """The first reason why absence from this listing proves nothing."""
        self.failure: Observation | None = None

    def __len__(self) -> int:
        return len(self._found)

    async def run(self, request: Request, parse: Callable[[Response], Page]) -> None:
        """`parse` raises `MalformedError`."""
        seen: set[str] = set()
        total, following = None, Page(Jobs(), request)
        while following.next and self.failure is None:
            if self._pages >= MAX_PAGES:
                self.doubt = self.doubt or f"it has over {MAX_PAGES:,} pages"
                return
            page = await self._page(following.next, parse)
            if page is None:
                return
            total = page.total if not seen else total
            new = self._take(page.jobs) - seen
            seen |= new
            # Some vendors answer a page past the end with the last one, or the first, again.
            if (total and len(seen) >= total) or (page.next and not new):
                if total is None:
                    self.doubt = self.doubt or "a page brought nothing new, yet was not the last"
                break
            following = page
        if total is not None and len(seen) != total:
            self.doubt = self.doubt or f"it states {total:,} jobs, but {len(seen):,} were read"

    def reading(self, memo: Mapping[str, str] | None = None) -> Reading:
        # Once a page has answered the board is there, whatever a later page says.
        if self.failure and self.first is None:
            return self.failure
        assert self.first is not None, "`run` comes first"
        return Listing(
            url=self.first.requested_url,
            status=self.first.status,
            postings=tuple(filter(None, self._found.values())),
            also_listed=frozenset(key for key, posting in self._found.items() if posting is None),
            incomplete=f"a page failed: {self.failure.detail}" if self.failure else self.doubt,
            interrupted=self.failure is not None,
            memo=memo,
        )

    async def _page(self, request: Request, parse: Callable[[Response], Page]) -> Page | None:
        self._pages += 1
        try:
            response = self.last = await self._fetch(request)
        except UnreachableError as error:
            self.failure = error.observation
            return None
        if not (answers.has_document(response) or (self._blank_pages and response.status == 200)):
            self.failure = answers.failure(response, request.follow)
            return None
        try:
            page = parse(response)
        except MalformedError as problem:
            self.failure = answers.malformed(response, problem)
            return None
        self.first = self.first or response
        return page

    def _take(self, jobs: Jobs) -> set[str]:
        self.doubt = self.doubt or jobs.incomplete
        for job_id in jobs.also_listed:
            self._found.setdefault(job_id, None)
        self._found |= {posting.external_id: posting for posting in jobs.postings}
        return {posting.external_id for posting in jobs.postings} | jobs.also_listed


async def read_pages(
    fetch: Fetch,
    request: Request,
    parse: Callable[[Response], Page],
    memo: Mapping[str, str] | None = None,
) -> Reading:
    walk = Walk(fetch)
    await walk.run(request, parse)
    return walk.reading(memo)
