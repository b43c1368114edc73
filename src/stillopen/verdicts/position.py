"""Describes where a line is on the page, relative to the job's title and description."""

import re
from functools import cached_property
from itertools import takewhile

from selectolax.lexbor import LexborNode

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import has_hidden_name, may_be_shown_on_demand, zone_of
from stillopen.verdicts import vocabulary
from stillopen.verdicts.find_job import JobOnPage, has_apply_control, job_links, prose_weight
from stillopen.verdicts.sentences import may_claim
from stillopen.verdicts.titles import similar_title

_MAX_LINES = 1000
_NEARBY_LINES = 3
_TOP_LINES = 4
_NEARBY_STATUSES = 4
_DEEPEST_WIDGET = 8
_LONGEST_CARD = 6
_SHORTEST_PROSE = 60
_LONGEST_CAPTION = 100
_WORDY_PAGE = 400
_CARD = re.compile(r"card|item|teaser|tile|result|job|vacanc|opening|position|role|post")
# As Knockout and Handlebars write it.
_CONDITION = re.compile(r"<!-- ?ko if(?:not)?:|\{\{ ?(?:#if|#unless|else)\b[^{}]*\}\}\s*$")
_NOTICE_BOX = re.compile(r"alert|notice|banner|flash|status|badge|closed|expired|filled|warning")


class Position:
    """Answers questions about a line, which is given by its index in `lines`.

    A "box" is an HTML element that contains the line.
    """

    def __init__(self, document: Document, job: JobOnPage, title: str) -> None:
        self._document = document
        self._job = job
        self._visible = job.visible or job.lookalike
        self._title = title
        self.lines = document.content[:_MAX_LINES]
        heading = self._visible and self._visible.heading
        self.title_at = next((at for at, line in enumerate(self.lines) if line is heading), None)

    @cached_property
    def can_apply(self) -> bool:
        return has_apply_control(self._document)

    @cached_property
    def is_wordy(self) -> bool:
        return prose_weight(self.lines, _WORDY_PAGE) >= _WORDY_PAGE

    def leads_page(self, index: int) -> bool:
        """Whether the line is the main message of a page that shows no job."""
        before = self.lines[:index]
        if self._job.is_list:
            entries = {id(entry) for entry in job_links(self._document)}
            if any(id(one) in entries for one in before):
                return False
        is_early = sum(not one.href for one in before) < _TOP_LINES
        return self.lines[index].heading == 1 or is_early or not self.is_wordy

    def follows_prose(self, index: int) -> bool:
        """Whether a description, or text as long as one, starts above the line."""
        start = 0 if self.title_at is None else self.title_at + 1
        return prose_weight(self.lines[start:index], _SHORTEST_PROSE) >= _SHORTEST_PROSE

    def follows_job_title(self, index: int) -> bool:
        """Whether the main heading above names a job, whose advert may be a file or a frame."""
        return any(
            vocabulary.ROLE.search(one.folded) or similar_title(self._title, one.text)
            for one in self.lines[:index]
            if one.heading == 1 and not one.href and len(one.text) <= _LONGEST_CAPTION
        )

    def is_by_title(self, index: int) -> bool:
        if self.title_at is None or abs(index - self.title_at) > _NEARBY_LINES:
            return False
        return all(len(one.text) < _SHORTEST_PROSE for one in self.lines[self.title_at + 1 : index])

    def is_call_out(self, index: int) -> bool:
        """Whether the line is a plain quotation by the title, which is how Markdown sets a note."""
        if not self.is_by_title(index):
            return False
        boxes = self._own_boxes(index)
        return any(box.tag == "blockquote" for box in boxes) and all(
            box.tag in ("p", "blockquote", "div") and zone_of(box.attributes) is None
            for box in boxes
        )

    def is_styled_as_notice(self, index: int) -> bool:
        for node in ancestry(self.lines[index].node, 2):
            attributes = node.attributes
            named = f"{attributes.get('class')} {attributes.get('id')} {attributes.get('role')}"
            if "disabled" in attributes or (
                node.tag != "body" and _NOTICE_BOX.search(named.lower())
            ):
                return True
        return False

    def is_in_description(self, index: int) -> bool:
        """Whether the line is in the same box as the running text above it."""
        line = self.lines[index]
        box = line.node.parent if line.node.tag in ("p", "li") else line.node
        start = 0 if self.title_at is None else self.title_at + 1
        return box is not None and any(
            box.mem_id in {node.mem_id for node in ancestry(one.node, 3)}
            for one in self.lines[max(start, index - 10) : index]
            if len(one.text) >= _SHORTEST_PROSE or one.in_list
        )

    def has_hidden_name(self, index: int) -> bool:
        return any(has_hidden_name(node.attributes) for node in self._own_boxes(index))

    def may_be_hidden(self, index: int) -> bool:
        if any(map(self._document.styles.may_hide, self._own_boxes(index))):
            return True
        boxes = self._own_boxes(index, _DEEPEST_WIDGET)
        if any(map(_follows_condition, boxes)):
            return True
        has_job = bool(self._visible or self._job.title)
        return has_job and any(may_be_shown_on_demand(box.attributes) for box in boxes)

    def is_beside_open_status(self, index: int) -> bool:
        """Whether a line nearby says "Open", as in a table of places, intakes or stages."""
        nearby = self.lines[max(index - _NEARBY_STATUSES, 0) : index + _NEARBY_STATUSES + 1]
        return any(not one.href and vocabulary.OPEN_BADGE.fullmatch(one.folded) for one in nearby)

    def has_caption(self, index: int) -> bool:
        """Whether a short heading, link or label in its box may name another subject."""
        boxes = {node.mem_id for node in self._own_boxes(index)}
        following = [one for one in self.lines[index + 1 : index + 2] if one.heading]
        return any(
            len(other.text) <= _LONGEST_CAPTION
            and any(map(str.isalpha, other.text))
            and (other.heading or other.href or self._is_label(other, self.lines[index]))
            and not vocabulary.NEUTRAL_CAPTION.search(other.folded)
            # A link to a map names the job's place.
            and "maps" not in (other.href or "")
            and not similar_title(self._title, other.text)
            and not boxes.isdisjoint(node.mem_id for node in ancestry(other.node, 3))
            for other in self.lines[max(index - 2, 0) : index] + following
        )

    def is_under_other_role(self, index: int) -> bool:
        """Whether its box starts, a few lines above, with a heading that names another job."""
        boxes = {node.mem_id for node in self._own_boxes(index)}
        return self.title_at is not None and any(
            other.heading > 1
            and vocabulary.ROLE.search(other.folded)
            and not (vocabulary.CONTACT.search(other.folded) or may_claim(other.folded))
            and not similar_title(self._title, other.text)
            and not boxes.isdisjoint(node.mem_id for node in ancestry(other.node, 3))
            for other in self.lines[max(index - _LONGEST_CARD, 0) : index]
        )

    def is_in_card(self, index: int) -> bool:
        """Whether the line shares a small box with another job's title."""
        line = self.lines[index]
        first = max(index - _NEARBY_LINES, 0)
        for other in self.lines[first : index + _NEARBY_LINES]:
            if (
                other is line
                or len(other.text) > _LONGEST_CAPTION
                or similar_title(self._title, other.text)
            ):
                continue
            if vocabulary.CONTACT.search(other.folded):
                continue
            is_role = vocabulary.ROLE.search(other.folded) is not None
            if not (other.href or other.heading > 1 or is_role):
                continue
            box = _common_box(line.node, other.node)
            if box is None or self._holds_own_heading(box):
                continue
            if _is_repeated(box) and (is_role or self._visible or box.tag in ("li", "tr")):
                return True
            if is_role and self._visible and (other.href or other.heading):
                return True
        return False

    def _holds_own_heading(self, box: LexborNode) -> bool:
        if self._visible and self._visible.heading:
            return box.mem_id in {node.mem_id for node in ancestry(self._visible.heading.node, 50)}
        return box.tag in ("body", "main") or box.css_first("h1") is not None

    def _is_label(self, other: Line, line: Line) -> bool:
        is_together = other.node.mem_id == line.node.mem_id
        return (is_together or self.can_apply) and other.text[-1] not in ".!。"

    def _own_boxes(self, index: int, limit: int = 4) -> list[LexborNode]:
        """The nearest elements that contain the line but not the job's title."""
        around = ancestry(self.lines[index].node, limit)
        if self.title_at is None:
            return list(takewhile(lambda box: box.tag not in ("body", "main"), around))
        return list(takewhile(lambda box: not self._holds_own_heading(box), around))


def ancestry(node: LexborNode, limit: int) -> list[LexborNode]:
    nodes = [node]
    while len(nodes) < limit and (parent := nodes[-1].parent) is not None:
        nodes.append(parent)
    return nodes


def _follows_condition(box: LexborNode) -> bool:
    """Whether a template's "if" comes just before the element, so that a script decides on it."""
    before = box.prev
    if before is not None and (before.text_content or "").isspace():
        before = before.prev
    if before is None or before.is_element_node:
        return False
    return _CONDITION.search((before.html or "")[-_LONGEST_CAPTION * 2 :]) is not None


def _common_box(one: LexborNode, other: LexborNode) -> LexborNode | None:
    around_other = {node.mem_id for node in ancestry(other, 4)}
    return next((node for node in ancestry(one, 4) if node.mem_id in around_other), None)


def _is_repeated(box: LexborNode) -> bool:
    """Whether the element is a row, a list item, or one of several similar cards."""
    if box.tag in ("li", "tr"):
        return True
    kind = _first_class(box)
    if box.tag != "article" and not _CARD.search(kind):
        return False
    return any(
        neighbour is not None and neighbour.tag == box.tag and _first_class(neighbour) == kind
        for neighbour in (_element_beside(box, "prev"), _element_beside(box, "next"))
    )


def _first_class(node: LexborNode) -> str:
    return (node.attributes.get("class") or "").strip().partition(" ")[0]


def _element_beside(node: LexborNode, side: str) -> LexborNode | None:
    beside: LexborNode | None = getattr(node, side)
    while beside is not None and not beside.is_element_node:
        beside = getattr(beside, side)
    return beside
