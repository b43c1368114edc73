"""Tells what kind of page a response is: a job, a list of jobs, a home page, a wall and so on."""

from enum import Enum, auto

from stillopen.model.http import Response
from stillopen.model.observations import Observation, Outcome
from stillopen.parsing.html.document import Document, UnreadableError
from stillopen.verdicts.lists import is_careers_page, links_to_jobs
from stillopen.verdicts.page import is_shell, judge
from stillopen.verdicts.redirects import UrlParts


class PageKind(Enum):
    JOB = auto()
    """One job's own page, showing the job."""
    GONE = auto()
    """A not-found page, or a job's closing notice."""
    LIST = auto()
    """A careers page. Its jobs may be linked, written on it, or absent."""
    HOME = auto()
    OTHER = auto()
    """An article, a shop's page, or any other page of a working site."""
    WALL = auto()
    """A bot wall, a refusal, or a demand to sign in or consent."""
    SHELL = auto()
    """Empty until a script, a frame or a refresh fills it."""
    ERROR = auto()
    """An outage, a parked domain, or something that cannot be read."""


_KIND_OF_OUTCOME = {Outcome.BLOCKED: PageKind.WALL, Outcome.ERROR: PageKind.ERROR}
_KIND_OF_RULE = {
    "strange_404": PageKind.WALL,
    "parked_domain": PageKind.ERROR,
    "moved_host": PageKind.ERROR,
    "not_html": PageKind.OTHER,
    "needs_javascript": PageKind.SHELL,
    "embed_frame": PageKind.SHELL,
    "meta_refresh": PageKind.SHELL,
    "job_list": PageKind.LIST,
}


def page_kind(
    page: Response | Document,
    *,
    link_text: str = "",
    listed: bool = False,
    verdict: Observation | None = None,
) -> PageKind:
    """The kind of the page, whatever address was asked for.

    `link_text` and `listed` are as for `judge`. A caller that has judged the page with no title
    can pass that `verdict` to save doing it again.
    """
    try:
        document = page if isinstance(page, Document) else Document(page)
    except UnreadableError:
        document = None
    if verdict is None:
        probe = judge(document or page, verdict_only=True, link_text=link_text, listed=listed)
        verdict = probe.observation
    if kind := _KIND_OF_OUTCOME.get(verdict.outcome) or _KIND_OF_RULE.get(verdict.rule):
        return kind
    if document is None:
        return PageKind.ERROR
    url = UrlParts(document.url)
    if verdict.outcome is Outcome.OPEN:
        # A careers page that is down to one job may carry that job's markup.
        return PageKind.LIST if url.is_careers_index and url.is_about_jobs else PageKind.JOB
    is_served = document.response.status == 200
    # A careers page may say that one of its jobs is filled.
    if verdict.outcome is Outcome.GONE and not (is_served and url.is_board):
        return PageKind.GONE
    if not is_served:
        return PageKind.ERROR
    if is_shell(document):
        return PageKind.SHELL
    if is_careers_page(document):
        return PageKind.LIST
    if verdict.outcome is Outcome.GONE and not links_to_jobs(document):
        return PageKind.GONE
    if url.is_home or (document.canonical and UrlParts(document.canonical).is_home):
        return PageKind.HOME
    return PageKind.LIST if links_to_jobs(document) else PageKind.OTHER
