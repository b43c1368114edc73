"""A page's visible text, as the lines that a browser would lay out."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stillopen.verdicts.complexity import MAX_DEPTH
from stillopen.verdicts.text import fold, word_set
from stillopen.verdicts.visibility import Attributes, Styles, Zone, is_hidden, zone_of
from stillopen.verdicts.vocabulary import OTHER_SECTION

_UNSEEN = word_set(
    "script style template noscript svg select datalist textarea iframe object canvas video audio "
    "title meta link img s del strike -comment"
)
_INLINE = word_set(
    "a abbr b bdi big cite code em font i ins kbd mark nobr q small span strong sub sup time tt u "
    "wbr"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BADGE = re.compile(r"badge|status|label|tag\b|pill|chip|alert|notice|banner|ribbon|btn|button")
_ZONE_TAGS = {
    "nav": Zone.FRAME,
    "label": Zone.CONTROL,
    "blockquote": Zone.FOLDED,
    "pre": Zone.FOLDED,
}
_SHORT = 60


class TooDeepError(ValueError):
    pass


@dataclass(slots=True)
class Line:
    text: str
    folded: str
    zone: Zone
    heading: int
    """1 to 6, or 0 for other text."""
    href: str | None
    """Set when all of the text is a link, as the page wrote it."""
    in_list: bool
    node: LexborNode
    """The element that holds it."""


class _Context(NamedTuple):
    block: LexborNode
    zone: Zone = Zone.MAIN
    heading: int = 0
    in_list: bool = False
    in_content: bool = False


@dataclass(slots=True)
class _Section:
    """What follows a heading such as "Similar jobs"."""

    level: int
    depth: int
    first_line: int


class Layout:
    """Walks the tree once."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.lines: list[Line] = []
        self.anchors: list[tuple[str, str, Zone]] = []
        """Each visible link's address as written, its text and its zone."""
        self.styles = Styles(tree)
        self._pieces: list[str] = []
        self._link_pieces: list[str] = []
        self._href: str | None = None
        self._line_href: str | None = None
        self._has_plain_text = False
        self._is_choice = False
        self._section: _Section | None = None
        if tree.body is not None:
            context = _Context(tree.body)
            self._walk(tree.body, context, 0)
            self._end_line(context, 0)

    def _walk(self, parent: LexborNode, context: _Context, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise TooDeepError
        after_element = False
        for node in parent.iter(include_text=True):
            tag = node.tag or "-comment"
            if tag == "-text":
                text = node.text_content or ""
                self._add(text)
                after_element = after_element and text.isspace()
                continue
            if tag in _UNSEEN:
                continue
            if tag == "input":
                self._input(node, context, depth)
                continue
            if tag == "br":
                self._break(node, context, depth)
                continue
            attributes = node.attributes
            if attributes and is_hidden(node, attributes, self.styles):
                if depth == 0 and "style" in attributes and node.css_first("main, [role=main]"):
                    # Some sites hide the whole page until their script has run.
                    self._end_line(context, depth)
                    self._walk(node, _Context(node, Zone.FOLDED), depth + 1)
                continue
            if tag == "dialog" and "open" not in attributes:
                continue

            is_block = tag not in _INLINE or (
                "class" in attributes and _BADGE.search(attributes["class"] or "") is not None
            )
            if not is_block and self._pieces and not context.heading:
                is_block = self._stands_apart(node, tag, after_element)
            after_element = True
            inner = context
            if is_block:
                self._end_line(context, depth)
                inner = _enter(node, tag, attributes, context)
            href = attributes.get("href") if tag == "a" else None
            if href:
                outer_href, self._href, self._link_pieces = self._href, href, []
            self._walk(node, inner, depth + 1)
            if href:
                text = " ".join("".join(self._link_pieces).split())
                label = text or attributes.get("aria-label") or attributes.get("title") or ""
                self.anchors.append((href, label, self._zone(inner)))
                self._href = outer_href
            if is_block:
                self._end_line(inner, depth + 1)
                self._leave(depth + 1)

    def _input(self, node: LexborNode, context: _Context, depth: int) -> None:
        attributes = node.attributes
        kind = attributes.get("type")
        self._is_choice |= kind in ("radio", "checkbox")
        if kind in ("submit", "button") and not is_hidden(node, attributes, self.styles):
            self._end_line(context, depth)
            self._add(attributes.get("value") or "")
            self._end_line(_enter(node, "button", attributes, context), depth)

    def _stands_apart(self, node: LexborNode, tag: str, after_element: bool) -> bool:
        """Whether it is the next chip in a row of them, or the link that closes a short message."""
        if not ((tag in ("span", "small") and after_element) or (tag == "a" and node.next is None)):
            return False
        first = node.first_child
        is_capital = first is not None and (first.text_content or "").lstrip()[:1].isupper()
        return is_capital and len(self._pieces) < 8 and len("".join(self._pieces).strip()) < _SHORT

    def _add(self, text: str) -> None:
        if self._href:
            self._link_pieces.append(text)
        if text.isspace() or not text:
            if self._pieces:
                self._pieces.append(text)
            return
        self._pieces.append(text)
        if self._href:
            self._line_href = self._line_href or self._href
        elif text.strip(" \t\r\n|·•/>»,-"):
            self._has_plain_text = True

    def _break(self, node: LexborNode, context: _Context, depth: int) -> None:
        # A break before a small letter only wraps a sentence.
        after = node.next
        if after is not None and (after.text_content or "").lstrip()[:1].islower():
            self._add(" ")
        else:
            self._end_line(context, depth)

    def _end_line(self, context: _Context, depth: int) -> None:
        is_choice, self._is_choice = self._is_choice, False
        if not self._pieces:
            return
        text = " ".join("".join(self._pieces).split())
        href = None if self._has_plain_text else self._line_href
        self._pieces, self._line_href, self._has_plain_text = [], None, False
        if self._href:
            self._link_pieces.append(" ")
        folded = fold(text)
        if self._section and 0 < context.heading <= self._section.level:
            self._section = None
        if (
            len(text) <= _SHORT
            and context.zone is Zone.MAIN
            and context.heading != 1
            and (context.heading or not (href or context.in_list))
            and OTHER_SECTION.match(folded)
        ):
            self._section = _Section(context.heading or 3, depth, len(self.lines))
        zone = Zone.CONTROL if is_choice else self._zone(context)
        self.lines.append(
            Line(text, folded, zone, context.heading, href, context.in_list, context.block)
        )

    def _zone(self, context: _Context) -> Zone:
        return Zone.ELSEWHERE if self._section else context.zone

    def _leave(self, depth: int) -> None:
        """A section ends with the first element that holds both its heading and something more."""
        section = self._section
        if section and depth < section.depth:
            if len(self.lines) > section.first_line + 1:
                self._section = None
            else:
                section.depth = depth


def _aria_tag(attributes: Attributes) -> str | None:
    return f"h{attributes.get('aria-level', 2)}" if attributes.get("role") == "heading" else None


def _enter(node: LexborNode, tag: str, attributes: Attributes, outer: _Context) -> _Context:
    zone = outer.zone
    if tag == "main":
        # A wrapper's class may name a zone by accident, but it cannot disown the main content.
        zone = zone if zone is Zone.FOLDED else Zone.MAIN
    elif zone is Zone.MAIN or zone is Zone.FOLDED:
        if tag == "footer" and not outer.in_content:
            zone = Zone.FRAME
        elif tag == "details" and "open" not in attributes:
            zone = Zone.FOLDED
        elif tag == "button" and "disabled" not in attributes:
            zone = Zone.CONTROL
        else:
            zone = _ZONE_TAGS.get(tag) or (zone_of(attributes) if attributes else None) or zone
    return _Context(
        node,
        zone,
        _HEADINGS.get(_aria_tag(attributes) or tag, outer.heading),
        outer.in_list or tag == "li",
        outer.in_content or tag in ("main", "article"),
    )
