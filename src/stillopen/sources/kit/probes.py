"""A look at one job through a vendor's data about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from stillopen.model.boards import Probe
from stillopen.model.http import Fetch, Request, Response
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Outcome
from stillopen.parsing.documents import MalformedError, parse_json
from stillopen.sources.kit import fields, responses
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.html import text
from stillopen.sources.kit.listings import id_field

if TYPE_CHECKING:
    from stillopen.parsing.html.document import Document


_LIVE = frozenset({"open", "published"})
_ENDED = frozenset({"archived", "canceled", "cancelled", "closed", "filled"})


def judge_detail(
    response: Response,
    job: JobRef,
    to_posting: Callable[[str, Row], Posting | None],
    *,
    at: tuple[str, ...] = (),
    id_of: Callable[[Row], str | None] = id_field,
    status_key: str | None = None,
    follow: responses.Follow | None = None,
) -> Probe:
    """Read the answer of an endpoint that returns one job as a JSON object, `at` these keys."""
    if not responses.has_document(response):
        return Probe(responses.failure(response, follow))
    try:
        row = fields.record(parse_json(response.body), *at)
    except MalformedError as problem:
        return Probe(responses.malformed(response, problem))
    return judge_row(response, row, job, to_posting, id_of, status_key)


def judge_row(
    response: Response,
    row: Row,
    job: JobRef,
    to_posting: Callable[[str, Row], Posting | None],
    id_of: Callable[[Row], str | None] = id_field,
    status_key: str | None = None,
) -> Probe:
    job_id = id_of(row)
    if job_id is None:
        return Probe(responses.malformed(response, "is not a job"))
    if job_id.lower() != job.handle.lower():
        detail = f"the API answered with another job, {job_id}"
        return Probe(responses.observe(response, Outcome.UNCLEAR, "other_job", detail))
    status = fields.text(row.get(status_key)) if status_key else None
    if status and status.lower() not in _LIVE:
        detail = f'the API gives the job\'s status as "{status[:50]}"'
        if status.lower() in _ENDED:
            ended = responses.observe(response, Outcome.GONE, "api_status", detail)
            return Probe(ended, by_status=True)
        return Probe(responses.observe(response, Outcome.UNCLEAR, "unknown_status", detail))
    seen = responses.observe(response, Outcome.OPEN, "api_detail", "the API returns this job")
    return Probe(seen, to_posting(job_id, row))


def require_vendor_404(
    look: Probe, response: Response, words: str, key: str | None = None
) -> Probe:
    """A 404 is about the job only if its body, or this field of it, is the vendor's `words`."""
    if look.observation.outcome is not Outcome.GONE or response.status not in (404, 410):
        return look
    if says(response, words, key):
        detail = f'the API answers "{words}"'
        return Probe(responses.observe(response, Outcome.GONE, "api_not_found", detail))
    detail = f'HTTP {response.status} came without the vendor\'s own "{words}"'
    return Probe(responses.observe(response, Outcome.UNCLEAR, "foreign_not_found", detail))


def says(response: Response, words: str, key: str | None = None) -> bool:
    said: object = response.body[:200].decode(errors="replace")
    if key:
        try:
            said = fields.record(parse_json(response.body)).get(key)
        except MalformedError:
            return False
    return (fields.text(said) or "").lower() == words.lower()


# A look at one job through its HTML page.


async def look_at_page(
    fetch: Fetch,
    url: str,
    job: JobRef,
    *,
    follow: responses.Follow | None = None,
    handle_in: Callable[[str], str | None] = str,
) -> Probe:
    """The page's own verdict, except that `open` must be about this job.

    `handle_in` reads a segment of a path, for vendors that put more than the handle there.
    """
    # Commands that only locate URLs should not wait for the HTML parser and the phrase tables.
    from stillopen.verdicts.page import judge

    response = await fetch(Request(url, {"Accept": "text/html"}, follow=follow))
    if not responses.has_document(response):
        return Probe(responses.failure(response, follow))
    look = judge(response, title=job.title)
    if look.observation.outcome is not Outcome.OPEN:
        return Probe(look.observation)
    # After a redirect, a job of the same title is as likely to be a sibling or a repost.
    segments = unquote(response.url.partition("?")[0]).lower().split("/")
    if job.handle.lower() not in map(handle_in, segments):
        detail = f"the address redirects to another job's page, {response.url[:200]}"
        return Probe(responses.observe(response, Outcome.UNCLEAR, "other_job", detail))
    posting = look.posting and replace(look.posting, external_id=job.handle, url=url, handle=None)
    return Probe(look.observation, posting)


async def vouch_from_page(
    fetch: Fetch,
    url: str,
    job: JobRef,
    *,
    follow: responses.Follow | None = None,
    handle_in: Callable[[str], str | None] = str,
) -> Probe:
    """For vendors whose pages can be missing while the job is live: never `gone`."""
    return never_gone(await look_at_page(fetch, url, job, follow=follow, handle_in=handle_in))


def never_gone(look: Probe) -> Probe:
    why = "with this vendor only the listing can prove a job gone"
    return Probe(responses.as_unclear(look.observation, why, "page_not_proof"), look.posting)


_NOTHING_SEEN = frozenset({"no_job_seen", "needs_javascript"})


async def look_at_job(
    fetch: Fetch,
    request: Request,
    job: JobRef,
    handle_of: Callable[[str], str | None],
    amend: Callable[[Document, Posting], Posting] | None = None,
) -> Probe:
    """The page's verdict, and with `amend` the posting, completed from the vendor's template.

    `handle_of` says which job an address names. A redirect that the request refuses means gone.
    """
    from stillopen.parsing.html.document import Document, UnreadableError
    from stillopen.verdicts.page import judge

    response = await fetch(request)
    if not responses.has_document(response):
        return Probe(responses.failure(response, request.follow))
    try:
        document = Document(response)
    except UnreadableError:
        return Probe(judge(response).observation)
    # The address names the job; a title would only cast doubt on one that was renamed.
    look = judge(document)
    seen = look.observation
    if seen.outcome is not Outcome.OPEN and seen.rule not in _NOTHING_SEEN:
        return Probe(seen)
    if handle_of(response.url) != job.handle:
        detail = f"the address redirects to a page that is not this job's, {response.url[:200]}"
        return Probe(responses.observe(response, Outcome.UNCLEAR, "other_job", detail))
    if amend is None:
        return Probe(seen)

    title = look.posting.title if look.posting else job.title or text(document.tree, "h1") or ""
    posting = Posting(external_id=job.handle, title=title, url=request.url)
    if look.posting and seen.rule == "job_markup":
        posting = replace(look.posting, external_id=job.handle, url=request.url)
    elif look.posting:
        # What is guessed from a page's layout must not displace what the list stated.
        posting = replace(posting, description_html=look.posting.description_html)
    posting = amend(document, posting)
    if seen.outcome is Outcome.OPEN:
        return Probe(seen, posting)
    if not (posting.title and posting.description_html):
        return Probe(seen)
    detail = "the page shows the job's description"
    return Probe(responses.observe(response, Outcome.OPEN, "job_shown", detail), posting)
