"""Turns a Markdown or HTML list of jobs into tables, by choosing each entry's link.

An entry often links to the employer's home page, to the job and to an aggregator. A README also has
lists that are not about jobs. Both are told apart by the addresses, the labels and the columns.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from stillopen.model.errors import BadInputError
from stillopen.model.urls import parse_url, suffixes
from stillopen.model.vendors import aggregator_of
from stillopen.parsing.text import any_of, fold, one_line, word_set
from stillopen.service.importing.cells import Cells, Keys, Row, Table, Wanted
from stillopen.service.importing.columns import company_column, is_url, title_column
from stillopen.service.importing.images import is_image_url
from stillopen.service.importing.markup import BREAK, Cell, Entry, EntryList, Span, text_of
from stillopen.sources.careers.scope import speaks_of_jobs
from stillopen.sources.registry import locate
from stillopen.util import counted
from stillopen.verdicts import vocabulary
from stillopen.verdicts.titles import is_role

_LOCK = re.compile(r"🔒|🔐|:lock:")
_SAME_AS_ABOVE = re.compile(r'[↳⤷↪└╰〃"″]\W*')
_EMOJI = re.compile(r"[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d]|:[a-z_]{3,}:")
_SEPARATOR = re.compile(r"\s[-–—|·•@]\s|[:;]\s|\sat\s|[—|]")
_SENTENCE = any_of(r"\b(you|your|we|our|is|are|was|please|see|check|read|thanks)\b|\w[.!?]$")
_LINK_COLUMN = any_of(vocabulary.APPLY.pattern, r"\b(links?|urls?|posting|careers?)\b")
_OTHER_TOPIC = any_of(
    r"\b(resources|contribut\w+|licen[sc]e|sponsors?|related|see also|acknowledg\w+|credits|faqs?"
    r"|reading|articles|books|prep(aration)?|contents|job boards|tips|star history)\W*$"
)
_NOT_EMPLOYERS = word_set(
    "github.com gitlab.com githubusercontent.com shields.io twitter.com x.com facebook.com "
    "instagram.com youtube.com youtu.be discord.gg discord.com t.me reddit.com medium.com "
    "substack.com wikipedia.org creativecommons.org buymeacoffee.com star-history.com"
)
_A_JOBS_OWN = re.compile(r"\d{3}|[^\W\d]+[-_][^\W\d]+[-_]\w")


class _Target(IntEnum):
    """What an address leads to, judging by its form."""

    SOCIAL = 0
    HOME = 1
    OTHER = 2
    CAREERS = 3
    BOARD = 4
    JOB = 5
    VENDORS_JOB = 6


class _Link(NamedTuple):
    span: Span
    column: int
    host: str
    target: _Target
    is_aggregators: bool
    is_labelled: bool
    """Its label says to apply, or names a role."""
    is_placed: bool
    """Its column is for links or titles."""
    is_closed: bool


def tables_of(
    lists: list[EntryList], wanted: Wanted, notify: Callable[[str], None]
) -> Iterator[Table]:
    """Each list that has any wanted link, with that link in a first column of ours."""
    links = [_links_in(each) for each in lists]
    chosen = [_choose(each, found, wanted) for each, found in zip(lists, links, strict=True)]
    if not any(map(any, chosen)):
        # The user named this file, so its links are meant, however unusual they look.
        chosen = [[_best(each, wanted) for each in found] for found in links]
    left_out = [
        had
        for found, picks in zip(links, chosen, strict=True)
        for had, row in zip(found, picks, strict=True)
        if had and all(link.is_closed for link in row)
    ]
    closed = sum(any(link.is_closed for link in had) for had in left_out)
    others = len(left_out) - closed
    skipped = [counted(closed, "closed row")] if closed else []
    skipped += [f"{counted(others, 'line')} with no {wanted} link"] if others else []
    if skipped:
        notify(f"skipped {' and '.join(skipped)}")
    for each, found, picks in zip(lists, links, chosen, strict=True):
        if any(picks):
            yield _rows(each, found, picks, wanted)


def _links_in(listed: EntryList) -> list[list[_Link]]:
    title, company = title_column(listed.columns), company_column(listed.columns)
    named = {n for n, name in enumerate(listed.columns) if _LINK_COLUMN.search(fold(name[:40]))}
    placed = (named | {title}) - {company}
    return [
        [] if listed.is_loose and _is_prose(entry.cells[0]) else _links_of(entry, placed, title)
        for entry in listed.entries
    ]


def _links_of(entry: Entry, placed: set[int | None], title: int | None) -> list[_Link]:
    cells = list(map(_with_bare_address, entry.cells))
    unlinked = [cell for cell in cells if not any(span.url for span in cell)]
    is_locked = any(_LOCK.search(span.text) for cell in unlinked for span in cell)
    links = []
    for column, cell in enumerate(cells):
        for span, is_beside_lock in _with_locks(cell, is_whole=len(cells) == 1):
            if not is_image_url(span.url):
                host, target = _target_of(span.url)
                is_closed = is_locked or is_beside_lock or span.is_struck
                flags = bool(aggregator_of(host)), _is_labelled(span), column in placed, is_closed
                links.append(_Link(span, column, host, target, *flags))
    # A mark on the employer's name or on the title closes the whole entry.
    names = [cells[n] for n in {0, title or 0} if n < len(cells)]
    is_marked = any(_is_struck(cell) for cell in names) or any(
        link.is_closed and link.target <= _Target.HOME and not link.is_aggregators for link in links
    )
    return [link._replace(is_closed=True) for link in links] if is_marked else links


def _with_bare_address(cell: Cell) -> Cell:
    """A cell that holds only an address without a scheme is a link too."""
    if any(span.url for span in cell):
        return cell
    text = text_of(cell)
    return [Span(text, text, _is_struck(cell))] if " " not in text and is_url(text) else cell


def _with_locks(cell: Cell, *, is_whole: bool) -> Iterator[tuple[Span, bool]]:
    """Each link, and whether a lock belongs to it. One cell may name several jobs, some closed."""
    part: Cell = []
    for span in [*cell, BREAK]:
        pieces = [span.text] if span.url or is_whole else re.split(r"[\n,;]", span.text)
        part.append(span._replace(text=pieces[0]))
        if len(pieces) > 1:
            is_locked = any(_LOCK.search(each.text) for each in part)
            yield from ((each, is_locked) for each in part if each.url)
            part = [Span(pieces[-1])]
    is_locked = any(_LOCK.search(each.text) for each in part)
    yield from ((each, is_locked) for each in part if each.url)


def _is_struck(cell: Cell) -> bool:
    """Whether the cell's words are struck, and no link with a label of its own stands beside."""
    worded = [span for span in cell if _plain(span.text)]
    rest = [span for span in worded if not span.is_struck]
    return len(rest) < len(worded) and all(span.url and _says_apply(span.text) for span in rest)


def _is_prose(cell: Cell) -> bool:
    around = "".join("\0" if span.url else span.text for span in cell)
    parts = _SEPARATOR.split(around)
    return any(len(part.split()) > 8 or _SENTENCE.search(fold(part.strip())) for part in parts)


def _target_of(address: str) -> tuple[str, _Target]:
    try:
        url = parse_url(address)
    except BadInputError:
        return "", _Target.OTHER
    host = url.raw_host or ""
    try:
        if not aggregator_of(host) and (located := locate(url)):
            return host, _Target.VENDORS_JOB if located.handle else _Target.BOARD
    except BadInputError:
        return host, _Target.CAREERS
    rest = f"{url.path}?{re.sub(r'(?:^|&)(?:utm_|ref)[^&]*', '', url.query_string)}#{url.fragment}"
    if not _NOT_EMPLOYERS.isdisjoint(suffixes(host)):
        return host, _Target.SOCIAL
    if speaks_of_jobs(host + rest):
        return host, _Target.JOB if _A_JOBS_OWN.search(rest) else _Target.CAREERS
    is_home = not url.path.strip("/") or vocabulary.HOME_ROUTE.fullmatch(url.path.strip("/"))
    return host, _Target.HOME if is_home else _Target.OTHER


def _says_apply(label: str) -> bool:
    label = fold(_plain(label[:100]))
    return len(label.split()) < 4 and bool(_LINK_COLUMN.match(label)) and not is_role(label)


def _is_labelled(span: Span) -> bool:
    return span.text != span.url and (_says_apply(span.text) or is_role(span.text))


def _choose(listed: EntryList, found: list[list[_Link]], wanted: Wanted) -> list[list[_Link]]:
    best = [_best(links, wanted) for links in found]
    firsts = [each[0] for each in best if each]
    sure = [link for link in firsts if _is_telling(link, wanted)]
    is_plain = all(link.span.text == link.span.url for link in firsts) and len(firsts) > 1
    has_names = None not in (title_column(listed.columns), company_column(listed.columns))
    is_jobs = has_names or (
        (is_plain or 5 * len(sure) >= 2 * len(firsts))
        and not _OTHER_TOPIC.search(fold(listed.heading[-100:]))
    )
    column = next(iter(Counter(link.column for link in sure or firsts).most_common(1)), (0,))[0]

    def is_taken(link: _Link) -> bool:
        if link.target in (_Target.VENDORS_JOB, _Target.BOARD if wanted == "careers" else None):
            return True
        if not is_jobs:
            return link.target is _Target.JOB and link.is_labelled and not link.is_aggregators
        if listed.is_table:
            return _is_telling(link, wanted) or link.is_placed or link.column == column
        if listed.is_loose and not is_plain:
            return _is_telling(link, wanted) and link.target is not _Target.HOME
        return _is_telling(link, wanted) or is_plain or link.target > _Target.HOME

    return [[link for link in links if is_taken(link)] for links in best]


def _is_telling(link: _Link, wanted: Wanted) -> bool:
    """Whether the link by itself suggests that its list is one of jobs, or of employers."""
    if link.target is _Target.SOCIAL:
        return False
    if link.is_aggregators:
        return link.is_labelled or (link.target is _Target.JOB and link.is_placed)
    if wanted == "careers":
        return link.target is not _Target.OTHER or link.is_labelled
    return link.target >= _Target.JOB or (link.is_labelled and link.target > _Target.HOME)


def _best(links: list[_Link], wanted: Wanted) -> list[_Link]:
    """The entry's likeliest link, and for jobs any others like it, as for several cities."""
    best = max(links, key=lambda link: (_rank(link, wanted), not link.is_closed), default=None)
    if best is None or wanted == "careers" or best.target < _Target.JOB:
        return [best] if best else []
    alike = {
        link.span.url: link
        for link in links
        if link.target is _Target.VENDORS_JOB
        or (link.target is _Target.JOB and (link.host, link.column) == (best.host, best.column))
        or (link.target is _Target.JOB and is_role(link.span.text) and not link.is_aggregators)
    }
    return list(alike.values())


def _rank(link: _Link, wanted: Wanted) -> tuple[int, ...]:
    is_marked = link.is_labelled or link.is_placed
    if wanted == "careers":
        order = {_Target.BOARD: 8, _Target.VENDORS_JOB: 7, _Target.CAREERS: 6, _Target.HOME: 3}
        return not link.is_aggregators, order.get(link.target, link.target), is_marked
    if link.is_aggregators or link.target <= _Target.HOME:
        tier = int(is_marked)
    else:
        tier = 4 if link.target is _Target.VENDORS_JOB else 3 * is_marked
        tier = tier or (2 if link.target is _Target.JOB else 0)
    return tier, not link.is_aggregators, link.target, link.is_labelled


def _rows(
    listed: EntryList, found: list[list[_Link]], picks: list[list[_Link]], wanted: Wanted
) -> Table:
    title, company = title_column(listed.columns), company_column(listed.columns)
    is_named = title is not None or company is not None
    columns = listed.columns if is_named else ["company", "title", *listed.columns]
    ours = [f"{wanted}_url", *(["website"] if wanted == "careers" else [])]
    yield listed.entries[0].line, Keys([*ours, *columns]).showing(columns)
    above: Cells = []
    for entry, links, chosen in zip(listed.entries, found, picks, strict=True):
        cells = [text_of(cell) for cell in entry.cells]
        for n, text in enumerate(cells[: len(above)]):
            if _SAME_AS_ABOVE.fullmatch(text) or (n == company and not text):
                cells[n] = above[n]
        above = cells
        homes = (one.span.url for one in links if one.target is _Target.HOME)
        website = next(homes, "") if not any(one.is_aggregators for one in links[:1]) else ""
        if all(link.is_closed for link in chosen):
            named = [] if is_named else ["", text_of(entry.cells[0]) * (not listed.is_table)]
            skipped = Row().showing([*named, *cells * listed.is_table])
            skipped.is_entry, skipped.skipped = True, "it is marked as closed, or has no job link"
            if chosen or listed.is_table:
                yield entry.line, skipped
        for link in (one for one in chosen if not one.is_closed):
            row = [_plain(text) if n in (title, company) else text for n, text in enumerate(cells)]
            if link.column not in (title, company):
                row[link.column] = link.span.url
            elif link.column == title and is_role(link.span.text):
                row[title] = _plain(link.span.text)
            if not is_named:
                row = [*_company_and_title(entry, link, wanted), *(row if listed.is_table else ())]
            taken = Row([link.span.url, *[website][: len(ours) - 1], *row]).showing(row)
            taken.is_entry = True
            yield entry.line, taken


def _company_and_title(entry: Entry, link: _Link, wanted: Wanted) -> tuple[str, str]:
    """From an entry such as "Acme - Welder - Apply" or "Welder at Acme". Empty if in doubt."""
    cells = ([s for s in cell if not (s.url and _is_no_name(s))] for cell in entry.cells)
    text = " | ".join(map(text_of, cells))
    parts = [_plain(part) for part in _SEPARATOR.split(re.sub(r"^\s*\[[ xX]]", "", text))]
    parts = [part for part in parts if part and not _says_apply(part)]
    label, parent = _plain(link.span.text), _plain(entry.parent)
    titles = (each for each in (label, *parts, parent) if is_role(each) and "://" not in each)
    title = next(titles, "") if wanted == "job" or len(parts) > 1 else ""
    if title == parent and not _is_no_name(link.span):
        title = ""
    after_at = re.search(r"\s(?:at|@)\s+([^-–—|·•(,;]+)", text.partition(title)[2] if title else "")
    first = parts[0] if parts and parts[0] not in title and len(parts[0].split()) < 7 else ""
    return _plain(after_at[1]) if after_at and not first else first, title


def _is_no_name(span: Span) -> bool:
    return span.text == span.url or not _plain(span.text) or _says_apply(span.text)


def _plain(text: str) -> str:
    """A name without the emoji that lists use as footnotes."""
    return one_line(_EMOJI.sub("", text).replace("()", "")).strip(" *:-–—|↳")
