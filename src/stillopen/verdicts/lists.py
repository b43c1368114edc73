"""Recognises a list of jobs, and decides whether it is complete and lacks a given job."""

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold
from stillopen.parsing.values import web_url
from stillopen.verdicts import vocabulary
from stillopen.verdicts.redirects import Redirects, UrlParts
from stillopen.verdicts.titles import is_role, similar_title, title_parts, title_words

_MAX_LINES = 2000
_FEWEST_ENTRIES = 2


def is_careers_page(document: Document) -> bool:
    """Whether the page calls itself the site's careers page, in its URL, tab or main heading."""
    url = UrlParts(document.url)
    if url.is_careers_index and url.is_about_jobs:
        return True
    headings = [line.text for line in document.content[:_MAX_LINES] if line.heading == 1]
    # A later part of the tab may name the whole site, as in "Benefits | Acme Careers".
    parts = title_parts(document.title)
    names = [*headings[:3], *(parts if url.is_board else parts[:1])]
    return any(vocabulary.CAREERS_HEADING.fullmatch(fold(name).strip(" .!")) for name in names)


def links_to_jobs(document: Document) -> bool:
    """Whether the main text links to several jobs, going by the links' words and URLs."""
    targets = {
        line.href
        for line in document.content[:_MAX_LINES]
        if line.href
        and is_role(line.text)
        and UrlParts(web_url(line.href, document.base) or "").is_about_jobs
    }
    return len(targets) >= _FEWEST_ENTRIES


def complete_list_without(
    document: Document, redirects: Redirects, title: str | None
) -> str | None:
    """The line that states the list's total, if the list is whole and lacks the job."""
    # A query or another host may hold a filtered list, or a different employer's.
    if redirects.changed_host or redirects.destination.query or not redirects.destination.is_board:
        return None
    lines = [line for line in document.lines if line.zone is not Zone.ELSEWHERE]
    if len(lines) > _MAX_LINES or any(vocabulary.MORE_PAGES.search(one.folded) for one in lines):
        return None
    entries = _entries(document, redirects)
    if not entries or _may_be_listed(document, redirects, title, entries):
        return None
    for line in document.content:
        stated = vocabulary.STATED_TOTAL.search(line.folded[:200])
        if stated and int(next(filter(None, stated.groups()))) == len(entries):
            return line.text
    return None


def _entries(document: Document, redirects: Redirects) -> list[UrlParts]:
    """The list's job links: the largest group of URLs that differ only in their last segment.

    A group under a path such as `/jobs/` is preferred to a larger one elsewhere.
    """
    groups: dict[tuple[str, ...], dict[str, UrlParts]] = {}
    for link in document.links:
        parts = UrlParts(link.url)
        if link.zone is not Zone.MAIN or parts.is_board or parts.same_as(redirects.destination):
            continue
        if not vocabulary.APPLY.match(fold(link.text)):
            groups.setdefault((parts.host, *parts.segments[:-1]), {})[link.url] = parts
    found = [list(group.values()) for group in groups.values()]
    return max(found, key=lambda group: (group[0].is_under_board, len(group)), default=[])


def _may_be_listed(
    document: Document, redirects: Redirects, title: str | None, entries: list[UrlParts]
) -> bool:
    """Whether the requested job could be in the list. In doubt, the answer is yes."""
    requested = redirects.requested
    for entry in entries:
        if (
            entry.segments[-1:] == requested.segments[-1:]
            or entry.identifiers & requested.identifiers
        ):
            return True
    names = [title] if title else [" ".join(requested.slug)] if requested.slug else []
    if not names:
        # With only the job's id to go by, its absence counts only if the list's URLs have the same
        # form.
        return not requested.identifiers or not all(
            entry.identifiers and entry.segments[:-1] == requested.segments[:-1]
            for entry in entries
        )
    name_words = set(title_words(names[0]))
    texts = [line.text for line in document.lines] + [link.text for link in document.links]
    return any(
        similar_title(names[0], text) or name_words <= set(title_words(text)) for text in texts
    )
