"""Whether the board that a job's address leads to proves that the job is not on it."""

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold
from stillopen.verdicts import vocabulary
from stillopen.verdicts.redirects import Address, Redirects
from stillopen.verdicts.titles import similar_title, title_words

_MOST_LINES = 2000


def complete_list_without(document: Document, route: Redirects, title: str | None) -> str | None:
    """The words by which the page calls its list complete, if it is and lacks the job."""
    # A query or another host may hold a filtered list, or a different employer's.
    if route.changed_host or route.landed.query or not route.landed.is_board:
        return None
    lines = [line for line in document.lines if line.zone is not Zone.ELSEWHERE]
    if len(lines) > _MOST_LINES or any(vocabulary.MORE_PAGES.search(one.folded) for one in lines):
        return None
    entries = _entries(document, route)
    if not entries or _may_be_listed(document, route, title, entries):
        return None
    for line in document.content:
        stated = vocabulary.STATED_TOTAL.search(line.folded[:200])
        if stated and int(next(filter(None, stated.groups()))) == len(entries):
            return line.text
    return None


def _entries(document: Document, route: Redirects) -> list[Address]:
    """The largest group of links that differ only in their last part; a board's come first."""
    groups: dict[tuple[str, ...], dict[str, Address]] = {}
    for link in document.links:
        address = Address(link.url)
        if link.zone is not Zone.MAIN or address.is_board or address.same_as(route.landed):
            continue
        if not vocabulary.APPLY.match(fold(link.text)):
            groups.setdefault((address.host, *address.segments[:-1]), {})[link.url] = address
    found = [list(group.values()) for group in groups.values()]
    return max(found, key=lambda group: (group[0].is_under_board, len(group)), default=[])


def _may_be_listed(
    document: Document, route: Redirects, title: str | None, entries: list[Address]
) -> bool:
    asked = route.asked
    for entry in entries:
        if entry.segments[-1:] == asked.segments[-1:] or entry.identifiers & asked.identifiers:
            return True
    names = [title] if title else [" ".join(asked.slug)] if asked.slug else []
    if not names:
        # With only a number to go by, the list must number its jobs in the same way.
        return not asked.identifiers or not all(
            entry.identifiers and entry.segments[:-1] == asked.segments[:-1] for entry in entries
        )
    wanted = set(title_words(names[0]))
    texts = [line.text for line in document.lines] + [link.text for link in document.links]
    return any(similar_title(names[0], text) or wanted <= set(title_words(text)) for text in texts)
