"""A look at one job through its HTML page."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote

from stillopen.model.boards import Probe
from stillopen.model.http import Fetch, Request
from stillopen.model.jobs import JobRef
from stillopen.model.observations import Outcome
from stillopen.sources import answers


async def look_at_page(
    fetch: Fetch,
    url: str,
    job: JobRef,
    *,
    follow: answers.Follow | None = None,
    handle_in: Callable[[str], str | None] = str,
) -> Probe:
    """The page's own verdict, except that `open` must be about this job.

    `handle_in` reads a segment of a path, for vendors that put more than the handle there.
    """
    # Commands that only locate URLs should not wait for the HTML parser and the phrase tables.
    from stillopen.verdicts.page import judge

    response = await fetch(Request(url, {"Accept": "text/html"}, follow=follow))
    if not answers.has_document(response):
        return Probe(answers.failure(response, follow))
    look = judge(response, title=job.title)
    if look.observation.outcome is not Outcome.OPEN:
        return Probe(look.observation)
    # After a redirect, a job of the same title is as likely to be a sibling or a repost.
    segments = unquote(response.url.partition("?")[0]).lower().split("/")
    if job.handle.lower() not in map(handle_in, segments):
        detail = f"the address redirects to another job's page, {response.url[:200]}"
        return Probe(answers.observe(response, Outcome.UNCLEAR, "other_job", detail))
    posting = look.posting and replace(look.posting, external_id=job.handle, url=url, handle=None)
    return Probe(look.observation, posting)


async def vouch_from_page(
    fetch: Fetch,
    url: str,
    job: JobRef,
    *,
    follow: answers.Follow | None = None,
    handle_in: Callable[[str], str | None] = str,
) -> Probe:
    """For vendors whose pages can be missing while the job is live: never `gone`."""
    return never_gone(await look_at_page(fetch, url, job, follow=follow, handle_in=handle_in))


def never_gone(look: Probe) -> Probe:
    why = "with this vendor only the listing can prove a job gone"
    return Probe(answers.doubted(look.observation, why, "page_not_proof"), look.posting)
