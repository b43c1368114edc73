"""Lists and jobs that a vendor publishes only as HTML in a template of its own.

The parser is imported late: commands that only locate URLs should not wait for it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from stillopen.model.boards import Probe
from stillopen.model.http import Fetch, Request, Response
from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Outcome
from stillopen.sources import answers, fields
from stillopen.sources.documents import MalformedError
from stillopen.verdicts.decoding import decode

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

    from stillopen.verdicts.document import Document

_NOTHING_SEEN = frozenset({"no_job_seen", "needs_javascript"})


def parse_html(source: str) -> LexborHTMLParser:
    from selectolax.lexbor import LexborHTMLParser

    from stillopen.verdicts.complexity import too_complex

    if reason := too_complex(source):
        raise MalformedError(reason)
    return LexborHTMLParser(source)


def whole_page(response: Response) -> LexborHTMLParser:
    """A parser closes whatever is open, so a page that was cut off would pass for a shorter one."""
    source = decode(response.body, response.headers.get("content-type", ""))
    if "</html>" not in source.lower():
        raise MalformedError("is not HTML, or is cut off")
    return parse_html(source)


def text(scope: LexborHTMLParser | LexborNode, selector: str) -> str | None:
    node = scope.css_first(selector)
    return fields.text(node.text()) if node else None


def href(scope: LexborNode, selector: str) -> str:
    node = scope.css_first(selector)
    return (node.attributes.get("href") or "") if node else ""


def longest(scope: LexborHTMLParser, selector: str) -> str | None:
    """The inner HTML of the match that holds most."""
    found = (node.inner_html or "" for node in scope.css(selector))
    return fields.markup(max(found, key=len, default=""))


def following(label: LexborNode) -> LexborNode | None:
    node = label.next
    while node is not None and not node.is_element_node:
        node = node.next
    return node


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
    from stillopen.verdicts.document import Document, UnreadableError
    from stillopen.verdicts.page import judge

    response = await fetch(request)
    if not answers.has_document(response):
        return Probe(answers.failure(response, request.follow))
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
        return Probe(answers.observe(response, Outcome.UNCLEAR, "other_job", detail))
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
    return Probe(answers.observe(response, Outcome.OPEN, "job_shown", detail), posting)
