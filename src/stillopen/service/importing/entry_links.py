"""Describes the links in an entry of a document: where each leads, and whether it is closed."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from yarl import URL

from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url, suffixes
from stillopen.model.vendors import aggregator_of
from stillopen.parsing.text import any_of, fold, word_set
from stillopen.service.importing.columns import is_url
from stillopen.service.importing.entry_names import (
    LINK_WORDS,
    SEPARATOR,
    company_column,
    plain_name,
    says_apply,
    title_column,
)
from stillopen.service.importing.images import is_image_url
from stillopen.service.importing.markup import Cell, Entry, EntryList, Span, text_of
from stillopen.sources.careers.scope import speaks_of_jobs
from stillopen.sources.registry import locate
from stillopen.verdicts import vocabulary
from stillopen.verdicts.titles import is_role

_LOCK = re.compile(r"🔒|🔐|:lock:")
_CLOSED_HEADING = any_of(
    r"\W*(currently |recently )?(closed|inactive|expired|filled|archived)"
    r"( (applications|internships|jobs|listings|opportunities|positions|postings|roles))?[\W\d]*"
)
_SENTENCE = any_of(r"\b(you|your|we|our|is|are|was|please|see|check|read|thanks)\b|\w[.!?。]$")
_SOCIAL_SITES = word_set(
    "github.com gitlab.com githubusercontent.com shields.io twitter.com x.com facebook.com "
    "instagram.com youtube.com youtu.be discord.gg discord.com t.me reddit.com medium.com "
    "substack.com wikipedia.org creativecommons.org buymeacoffee.com star-history.com "
    "weixin.qq.com meetup.com slideshare.net"
)
_ARTICLE = re.compile(r"^blogs?\.|/(?:blog|news|articles?|posts?|presentations|20\d\d/\d\d)/")
_CAREERS_HOST = re.compile(r"(?:talent|campus|zhaopin|hr|join|apply)\w{0,2}\.")
_TRACKING = re.compile(r"(?:^|&)(?:utm_|ref)[^&]*")
# A number or a slug of several words.
_ONE_JOB = re.compile(r"\d{3}|[^\W\d][-_][^\W\d]+[-_]\w")


class Target(IntEnum):
    """What an address leads to, judging by its form. The later ones say more of a job."""

    SOCIAL = 0
    HOME = 1
    ARTICLE = 2
    OTHER = 3
    CAREERS = 4
    BOARD = 5
    JOB = 6
    VENDORS_JOB = 7


class Link(NamedTuple):
    span: Span
    column: int
    host: str
    target: Target
    is_aggregators: bool
    says_apply: bool
    names_role: bool
    is_placed: bool
    """Its column is for links or titles."""
    is_closed: bool
    is_in_passing: bool = False
    """It is a badge or part of a sentence, outside any table or list."""

    @property
    def is_labelled(self) -> bool:
        return self.says_apply or self.names_role


def links_by_entry(listed: EntryList) -> list[list[Link]]:
    title, company = title_column(listed.columns), company_column(listed.columns)
    named = {n for n, name in enumerate(listed.columns) if LINK_WORDS.search(fold(name[:40]))}
    placed = (named | {title}) - {company}
    found = [_links_of(entry, placed, title) for entry in listed.entries]
    if _CLOSED_HEADING.fullmatch(fold(listed.heading[:80])):
        found = [[link._replace(is_closed=True) for link in links] for links in found]
    return list(map(_on_loose_line, listed.entries, found)) if listed.is_loose else found


def _on_loose_line(entry: Entry, links: list[Link]) -> list[Link]:
    is_prose = bool(links) and _is_prose(entry.cells[0])
    return [link._replace(is_in_passing=is_prose or _is_badge(link)) for link in links]


def _is_prose(cell: Cell) -> bool:
    around = "".join("\0" if span.url else span.text for span in cell)
    parts = SEPARATOR.split(around)
    return any(len(part.split()) > 8 or _SENTENCE.search(fold(part.strip())) for part in parts)


def _is_badge(link: Link) -> bool:
    return link.span.is_image and not link.says_apply and link.target < Target.VENDORS_JOB


def _links_of(entry: Entry, placed: set[int | None], title: int | None) -> list[Link]:
    has_link = any(span.url for cell in entry.cells for span in cell)
    cells = [_with_bare_address(cell, needs_path=has_link) for cell in entry.cells]
    links = [
        _described(span, column, is_placed=column in placed, is_closed=is_closed)
        for column, cell in enumerate(cells)
        for span, is_closed in _with_marks(cell, is_whole_entry=len(cells) == 1)
        if not is_image_url(span.url)
    ]
    if links and _is_all_closed(cells, links, title):
        return [link._replace(is_closed=True) for link in links]
    return links


def _with_bare_address(cell: Cell, *, needs_path: bool) -> Cell:
    """An address without a scheme is a link too, but beside another link Booking.com is a name."""
    if any(span.url or " " in span.text.strip() for span in cell):
        return cell
    text = text_of(cell)
    is_address = " " not in text and is_url(text) and ("/" in text or not needs_path)
    return [Span(text, text, _is_struck(cell))] if is_address else cell


def _described(span: Span, column: int, *, is_placed: bool, is_closed: bool) -> Link:
    host, target = _target_of(span.url)
    label = "" if span.text == span.url else span.text
    is_aggregators = bool(aggregator_of(host))
    labels = says_apply(label), is_role(label)
    return Link(span, column, host, target, is_aggregators, *labels, is_placed, is_closed)


def _is_all_closed(cells: list[Cell], links: list[Link], title: int | None) -> bool:
    """A mark in a cell of its own, on the employer's name or on the title closes every link."""
    unlinked = ("".join(s.text for s in cell) for cell in cells if not any(s.url for s in cell))
    names = (cells[n] for n in {0, title or 0} if n < len(cells))
    homes = (link for link in links if link.target <= Target.HOME and not link.is_aggregators)
    return (
        any(map(_says_closed, unlinked))
        or any(map(_is_struck, names))
        or any(link.is_closed for link in homes)
    )


def _with_marks(cell: Cell, *, is_whole_entry: bool) -> Iterator[tuple[Span, bool]]:
    """Each link, and whether it is marked as closed. One cell may name several jobs."""
    if not any(span.url for span in cell):
        return
    is_mark_above = False
    for part in [cell] if is_whole_entry else _parts_of(cell):
        links = [span for span in part if span.url]
        is_marked = any(_says_closed(span.text) for span in part)
        yield from ((span, is_marked or is_mark_above or span.is_struck) for span in links)
        # A line that holds nothing but the mark is about the next one.
        words = _bare("".join(span.text for span in part))
        is_mark_above = is_marked and not links and (not words or _says_closed(words))


def _parts_of(cell: Cell) -> list[Cell]:
    parts: list[Cell] = [[]]
    for span in cell:
        first, *others = [span.text] if span.url else re.split(r"[\n,;]", span.text)
        parts[-1].append(span._replace(text=first))
        parts += ([Span(text)] for text in others)
    return [part for part in parts if any(span.url or span.text.strip() for span in part)]


@lru_cache(maxsize=1024)
def _says_closed(text: str) -> bool:
    is_short = len(text) < 40
    return bool(_LOCK.search(text) or (is_short and vocabulary.BADGE.fullmatch(fold(_bare(text)))))


def _bare(text: str) -> str:
    return plain_name(text).strip("()[] ")


def _is_struck(cell: Cell) -> bool:
    """Whether the cell's words are struck, and no link with a label of its own stands beside."""
    if not any(span.is_struck for span in cell):
        return False
    worded = [span for span in cell if plain_name(span.text)]
    rest = [span for span in worded if not span.is_struck]
    return len(rest) < len(worded) and all(span.url and says_apply(span.text) for span in rest)


def _target_of(address: str) -> tuple[str, Target]:
    try:
        url = parse_url(address)
    except BadInputError:
        return "", Target.OTHER
    host = url.raw_host or ""
    try:
        if not aggregator_of(host) and (located := locate(url)):
            return host, Target.VENDORS_JOB if located.handle else Target.BOARD
    except BadInputError:
        return host, Target.CAREERS
    return host, _target_by_words(url, host)


def _target_by_words(url: URL, host: str) -> Target:
    if not _SOCIAL_SITES.isdisjoint(suffixes(host)):
        return Target.SOCIAL
    if (article := _ARTICLE.search(host + url.path)) and not speaks_of_jobs(
        article.string[: article.start()]
    ):
        return Target.ARTICLE
    rest = f"{url.path}?{_TRACKING.sub('', url.query_string)}#{url.fragment}"
    if speaks_of_jobs(host + rest) or _CAREERS_HOST.match(host):
        return Target.JOB if _ONE_JOB.search(rest) else Target.CAREERS
    path = url.path.strip("/")
    return Target.HOME if not path or vocabulary.HOME_ROUTE.fullmatch(path) else Target.OTHER
