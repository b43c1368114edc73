"""Reads a job's place, type, pay and dates from a page that has no markup for them.

A labelled field is believed first. Without one, the short lines around the title are read, and each
part of them must be known for what it is: a place by the gazetteer, pay by its currency.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile, islice, takewhile
from typing import TypeVar

from stillopen.model.jobs import Posting, Remote
from stillopen.parsing import job_terms
from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold, one_line, weight
from stillopen.parsing.values import plain_text, timestamp
from stillopen.util import replace
from stillopen.verdicts.adverts import is_section_caption
from stillopen.verdicts.fields import Field, bare_type, field_named, labelled_fields
from stillopen.verdicts.places import shown_place, without_city
from stillopen.verdicts.redirects import UrlParts
from stillopen.verdicts.titles import is_role, same_title

T = TypeVar("T")

_LINES_ON_PAGE = 1500
_LINES_SEARCHED = 300
_LINES_ABOVE = 3
_LINES_BELOW = 8
_LONGEST_FACT = 100
_MOST_IN_FIELD = 4
_MOST_WORDS = 5
_PAGE_TAGS = ("body", "main", "header")
_SEPARATOR = re.compile(r"\s*[|｜•·⋅●]\s*|\s(?:[-–—/]|//)\s(?![\d$€£])")
_TIGHT_SEPARATOR = re.compile(r"/| ?[()] ?")
_ORNAMENT = re.compile(r"^[^\w$€£(（〒]+| [-–—]$")
# A date such as 03/04/2026 means March to some employers and April to others.
_SLASHED_DATE = re.compile(r"(?<![\d/])(0?[1-9]|1[0-2])/(?!\1/)(0?[1-9]|1[0-2])/\d{4}")
_ONLY_PAY = re.compile(
    r"(?:[\d\W]|[kK]\b|[A-Z]{3}\b|to|per|an?\b|hour|hr|year|yr|annum|month|week|day)+"
)


def with_shown_facts(posting: Posting, document: Document, heading: Line | None) -> Posting:
    """The posting with the facts that the page shows. `heading` is the line of its title."""
    # A theme may set the title among the breadcrumbs, which are no part of the content.
    headings = (one for one in document.lines_without_menus[:_LINES_SEARCHED] if one.heading)
    heading = heading or next((one for one in headings if one.text == posting.title), None)
    posting = _with_facts(posting, document, *_own_lines(document, heading))
    return replace(posting, title=without_city(posting.title))


def with_facts_in(posting: Posting, document: Document, section: list[Line]) -> Posting:
    """The same for a job that is one section of a page. `section` is what follows its title."""
    return _with_facts(posting, document, section, _opening(section))


def _with_facts(
    posting: Posting, document: Document, lines: list[Line], near: list[Line]
) -> Posting:
    fields = labelled_fields(lines)
    texts = (text for line in near if not field_named(line.folded) for text in _cells(line))
    parts = [part for text in texts for part in _parts(text)]
    parts = [part for part in parts if ":" not in part and not same_title(part, posting.title)]
    # Many an employer shares its name with a town.
    url = UrlParts(document.url)
    parts = [part for part in parts if not url.is_hosted_by(fold(part))]
    brief = [part for part in parts if len(part.split()) <= _MOST_WORDS and not is_role(part)]

    remote = _first(job_terms.workplace, [*fields.get(Field.WORKPLACE, ()), *brief])
    pay = _first(_pay, [*fields.get(Field.PAY, ()), *filter(_ONLY_PAY.fullmatch, parts)])
    return replace(
        posting,
        location=plain_text(shown_place(posting.title, document, lines, near, parts, fields))
        or ("Remote" if remote is Remote.REMOTE else None),
        remote=remote,
        employment_type=_first(job_terms.employment_type, fields.get(Field.TYPE, ()))
        or _first(bare_type, brief),
        department=_first(plain_text, fields.get(Field.DEPARTMENT, ())),
        salary_text=plain_text(pay),
        posted_at=_first(_date, fields.get(Field.POSTED, ())),
        expires_at=_first(lambda text: _date(text, end_of_day=True), fields.get(Field.CLOSING, ())),
    )


def _own_lines(document: Document, heading: Line | None) -> tuple[list[Line], list[Line]]:
    """The lines that are about this job, and those of them that stand around its title."""
    # Some pages set a field's name in a `<label>`, which is no part of the content.
    lines = [
        line
        for line in document.lines_without_menus[:_LINES_ON_PAGE]
        if line.zone in (Zone.MAIN, Zone.COLLAPSED)
        or line is heading
        or (line.zone is Zone.CONTROL and _is_field_label(line))
    ]
    at = next((index for index, line in enumerate(lines) if line is heading), None)
    if heading is None or at is None:
        return lines[:_LINES_SEARCHED], []
    below = lines[at + 1 : at + _LINES_SEARCHED]
    # A link to another job starts a part of the page whose places are not this job's.
    ends = (
        index
        for index, line in enumerate(below)
        if line.href
        and index > _LINES_BELOW
        and is_role(line.text)
        and heading.folded not in line.folded
        and (line.heading or any(field_named(one.folded) for one in below[index : index + 3]))
    )
    below = below[: next(ends, None)]
    near = [*_opening(below), *_badges(document, heading)]
    above = lines[max(at - _LINES_ABOVE, 0) : at]
    # Just above the title may be the site's header, with the address of its head office.
    near += [one for one in above if not one.href and _shares_box(one, heading)]
    return [*below, *lines[max(at - 2 * _LINES_BELOW, 0) : at]], near


def _opening(below: list[Line]) -> list[Line]:
    """The short lines between a title and its text."""
    near = []
    for line in below[:_LINES_BELOW]:
        if weight(line.text) > _LONGEST_FACT or is_section_caption(line.folded):
            break
        near.append(line)
    return near


def _badges(document: Document, heading: Line) -> Iterator[Line]:
    """The buttons or labels straight under the title, which some themes use as badges."""
    following = dropwhile(lambda line: line is not heading, document.lines_without_menus)
    return takewhile(lambda line: line.zone is Zone.CONTROL, islice(following, 1, _LINES_BELOW))


def _is_field_label(line: Line) -> bool:
    """Whether the line names a fact about the job, and not an input of a form."""
    box = line.node.parent
    if box is None or field_named(line.folded) is None or "for" in line.node.attributes:
        return False
    # Searching a large box would be slow, and a fact's box holds only its label and its value.
    is_small = len(list(islice(box.iter(), _MOST_IN_FIELD + 1))) <= _MOST_IN_FIELD
    return is_small and box.css_first("input, select, textarea, button") is None


def _shares_box(line: Line, heading: Line) -> bool:
    box = heading.node.parent
    if box is None or box.tag == "body" or weight(line.text) > _LONGEST_FACT:
        return False
    # A banner may wrap each of its few lines in a box of its own.
    if len(list(islice(box.iter(), 2))) == 1 and box.parent and box.parent.tag not in _PAGE_TAGS:
        box = box.parent
    parent = line.node.parent
    around = (line.node, parent, parent.parent if parent else None)
    return any(node is not None and node.mem_id == box.mem_id for node in around)


def _cells(line: Line) -> list[str]:
    """The line, and then its spans if it is a row of them with only spaces between."""
    spans = (node for node in islice(line.node.iter(), _LINES_BELOW) if node.tag == "span")
    cells = [text for node in spans if (text := one_line(node.text()))]
    is_row = len(cells) > 1 and " ".join(cells) == line.text and ":" not in line.text
    return [line.text, *cells] if is_row else [line.text]


def _parts(text: str) -> Iterator[str]:
    """Split a line such as "Leeds, UK · Full-time" or "Full-time, Leeds" into its facts."""
    for part in _SEPARATOR.split(text):
        pieces = _ORNAMENT.sub("", part).split(", ")
        # A slash or a bracket parts two facts only beside a type. Elsewhere it is inside one.
        *others, last = _TIGHT_SEPARATOR.split(pieces[-1].rstrip(")"))
        if others and bare_type(last) and not bare_type(pieces[-1]):
            yield from others[:-1]
            pieces[-1:] = others[-1], last
        types = [piece for piece in pieces if bare_type(piece)]
        yield from types
        if rest := ", ".join(piece for piece in pieces if piece not in types):
            yield rest


def _first(read: Callable[[str], T | None], texts: Iterable[str]) -> T | None:
    return next(filter(None, map(read, texts)), None)


def _pay(text: str) -> str | None:
    return text if job_terms.currency(text) and any(job_terms.amounts(text)) else None


def _date(text: str, *, end_of_day: bool = False) -> float | None:
    return None if _SLASHED_DATE.search(text) else timestamp(text, end_of_day=end_of_day)
