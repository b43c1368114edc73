"""Looking at an employer's page: as a job, or as a sign that the site is healthy."""

from dataclasses import dataclass, replace

from yarl import URL

from stillopen.model.boards import Board, Probe
from stillopen.model.http import Fetch, Request, Response, UnreachableError
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import join_url, page_id
from stillopen.parsing.html.document import Document, UnreadableError
from stillopen.parsing.html.jobposting import read_postings
from stillopen.sources.kit.responses import Follow
from stillopen.verdicts.page import judge
from stillopen.verdicts.titles import same_title

ON_A_LIST = "listed-"
"""Starts the handle of a job that has no page of its own, only markup on a list of jobs."""

_ACCEPT = {"Accept": "text/html, application/xhtml+xml;q=0.9, */*;q=0.5"}


@dataclass(frozen=True, slots=True)
class FetchedPage:
    probe: Probe
    response: Response | None = None
    document: Document | None = None

    @property
    def observation(self) -> Observation:
        return self.probe.observation

    @property
    def is_served(self) -> bool:
        """Whether the site served a page of its own, be that a job or not."""
        seen = self.observation
        if seen.outcome is Outcome.GONE:
            # A careers page may well say that a post is filled.
            return seen.rule == "closing_notice"
        unhealthy = seen.outcome.is_failure or seen.rule == "parked_domain"
        return self.document is not None and not unhealthy

    @property
    def is_proper(self) -> bool:
        """Good for a control. A shell or a folder's index is still served when all else is down."""
        is_index = self.document is not None and self.document.title.startswith("Index of /")
        return self.is_served and not is_index and self.observation.rule != "needs_javascript"


async def fetch_page(
    fetch: Fetch,
    url: str,
    title: str | None = None,
    follow: Follow | None = None,
    *,
    verdict_only: bool = False,
) -> FetchedPage:
    try:
        response = await fetch(Request(url, _ACCEPT, follow=follow))
    except UnreachableError as error:
        return FetchedPage(Probe(error.observation))
    try:
        document = Document(response) if response.status == 200 else None
    except UnreadableError:
        document = None
    return FetchedPage(
        judge(document or response, title=title, verdict_only=verdict_only), response, document
    )


def as_probe(look: FetchedPage, job: JobRef) -> Probe:
    if job.handle.startswith(ON_A_LIST):
        look = _find_on_list(look, job)
    posting = look.probe.posting
    if posting is None:
        return Probe(look.observation)
    moved = look.response is not None and bool(look.response.history)
    now_at = page_id(join_url(look.observation.url), posting.title) if moved else None
    return Probe(look.observation, identified(posting, job.handle, job.url), moved_to=now_at)


def identified(posting: Posting, job_id: str, url: str) -> Posting:
    host = (URL(url).host or "").removeprefix("www.")
    website = posting.company_website or f"https://{host}"
    return replace(posting, external_id=job_id, handle=None, url=url, company_website=website)


async def live_sibling(fetch: Fetch, board: Board) -> Observation | None:
    for sibling in board.siblings:
        seen = as_probe(await fetch_page(fetch, sibling.url, sibling.title), sibling).observation
        if seen.outcome is Outcome.OPEN:
            return seen
    return None


def not_about_jobs(seen: Observation, what: str) -> Observation:
    """A failed look at a careers or home page. That such a page is missing closes no job."""
    outcome = seen.outcome if seen.outcome.is_failure else Outcome.UNCLEAR
    return replace(seen, outcome=outcome, detail=f"{what}: {seen.detail}")


def _find_on_list(look: FetchedPage, job: JobRef) -> FetchedPage:
    if look.document is None or not look.is_proper:
        return look
    title, postings = job.title or "", read_postings(look.document)
    if look.observation.outcome is Outcome.GONE and len(postings) <= 1:
        return look
    posting = next((each for each in postings if same_title(title, each.title)), None)
    if posting:
        outcome, rule, detail = Outcome.OPEN, "job_markup", "the list carries its JobPosting"
    elif postings and not any(title in line.text for line in look.document.content):
        outcome, rule, detail = Outcome.GONE, "absent_from_list", "the list has only other jobs"
    else:
        # A redesign loses markup too.
        outcome, rule, detail = Outcome.UNCLEAR, "no_job_seen", "the list has no JobPosting for it"
    return FetchedPage(
        Probe(replace(look.observation, outcome=outcome, rule=rule, detail=detail), posting)
    )
