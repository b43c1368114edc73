"""Fetches and judges an employer's page, either as a job or as a sign that the site works."""

from dataclasses import dataclass, replace

from yarl import URL

from stillopen.model.boards import Board, Probe
from stillopen.model.http import Fetch, Request, Response, UnreachableError
from stillopen.model.jobs import MAX_DESCRIPTION_CHARACTERS, JobRef, Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.urls import join_url, page_id
from stillopen.parsing.allowance import parse_body
from stillopen.parsing.html.document import Document, UnreadableError
from stillopen.parsing.html.jobposting import read_postings
from stillopen.parsing.text import quote
from stillopen.sources.kit.responses import Follow
from stillopen.verdicts.page import judge
from stillopen.verdicts.titles import same_title

ON_A_LIST = "listed-"
"""The prefix of the handle of a job that has no page of its own, only markup on a list."""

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
    def body(self) -> bytes:
        return self.response.body if self.response else b""

    @property
    def is_served(self) -> bool:
        """Whether the site served a page of its own, be that a job or not."""
        observation = self.observation
        if observation.outcome is Outcome.GONE:
            # A working careers page may say that one job is filled.
            return observation.rule == "closing_notice"
        unhealthy = observation.outcome.is_failure or observation.rule == "parked_domain"
        return self.document is not None and not unhealthy

    @property
    def can_be_control(self) -> bool:
        """Whether it could show that the site works, if `controls` recognises it.

        A script's empty shell or a directory index cannot, since either is still served when
        everything else is down.
        """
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
    return await parse_body(response.body, lambda: _judge_page(response, title, verdict_only))


def _judge_page(response: Response, title: str | None, verdict_only: bool) -> FetchedPage:
    try:
        document = Document(response) if response.status == 200 else None
    except UnreadableError:
        document = None
    return FetchedPage(
        judge(document or response, title=title, verdict_only=verdict_only), response, document
    )


def as_probe(page: FetchedPage, job: JobRef) -> Probe:
    """The probe of `job` that this page amounts to."""
    if job.handle.startswith(ON_A_LIST):
        page = _find_on_list(page, job)
    posting = page.probe.posting
    if posting is None:
        return page.probe
    moved = page.response is not None and bool(page.response.history)
    moved_to = page_id(join_url(page.observation.url), posting.title) if moved else None
    return Probe(page.observation, with_identity(posting, job.handle, job.url), moved_to=moved_to)


def with_identity(posting: Posting, job_id: str, url: str) -> Posting:
    """The posting under our id and URL, with the page's host as its default website."""
    host = (URL(url).host or "").removeprefix("www.")
    website = posting.company_website or f"https://{host}"
    # A crawl keeps its postings in memory, and no more than this is ever stored.
    description = posting.description_html and posting.description_html[:MAX_DESCRIPTION_CHARACTERS]
    posting = replace(posting, description_html=description)
    return replace(posting, external_id=job_id, handle=None, url=url, company_website=website)


async def live_sibling(fetch: Fetch, board: Board) -> Observation | None:
    """Probes the board's other jobs, and returns the first observation of an open one."""
    for sibling in board.siblings:
        observation = as_probe(
            await fetch_page(fetch, sibling.url, sibling.title), sibling
        ).observation
        if observation.outcome is Outcome.OPEN:
            return observation
    return None


def unrecognised(page: FetchedPage) -> Observation:
    """Why a page is no control: its own failure, or else that it is not the page we know."""
    if page.document is None or not page.can_be_control:
        return page.observation
    title = f" ({quote(page.document.title)})" if page.document.title else ""
    detail = f"it answers, but we do not recognise it as the employer's own{title}"
    return replace(page.observation, rule="unrecognised_page", detail=detail)


def failed_control(observation: Observation, what: str) -> Observation:
    """Reports a bad careers or home page. It is never `gone`, as that says nothing of any job."""
    outcome = observation.outcome if observation.outcome.is_failure else Outcome.UNCLEAR
    return replace(observation, outcome=outcome, detail=f"{what}: {observation.detail}")


def _find_on_list(page: FetchedPage, job: JobRef) -> FetchedPage:
    """Judges a job that exists only as markup on a list of jobs."""
    if page.document is None or not page.can_be_control:
        return page
    title, postings = job.title or "", read_postings(page.document)
    if page.observation.outcome is Outcome.GONE and len(postings) <= 1:
        return page
    posting = next((each for each in postings if same_title(title, each.title)), None)
    if posting:
        outcome, rule, detail = Outcome.OPEN, "job_markup", "the list carries its JobPosting"
    elif postings and not any(title in line.text for line in page.document.content):
        outcome, rule, detail = Outcome.GONE, "absent_from_list", "the list has only other jobs"
    else:
        # Markup can also vanish in a redesign, so its absence alone proves nothing.
        outcome, rule, detail = Outcome.UNCLEAR, "no_job_seen", "the list has no JobPosting for it"
    return FetchedPage(
        Probe(replace(page.observation, outcome=outcome, rule=rule, detail=detail), posting)
    )
