"""Closing notices that are visible, unconditional and about the job at this address."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from stillopen.verdicts import vocabulary
from stillopen.verdicts.document import Document
from stillopen.verdicts.fields import timestamp
from stillopen.verdicts.lines import Line
from stillopen.verdicts.route import Route
from stillopen.verdicts.sentences import Claim, may_claim, read_claim, sentences
from stillopen.verdicts.sighting import Sighting, job_links, prose_weight
from stillopen.verdicts.text import fold, words
from stillopen.verdicts.titles import similar_title, title_parts
from stillopen.verdicts.visibility import Zone

_MOST_LINES = 1000
_MOST_CLAIMS = 50
_LONGEST_LINE = 600
_NEAR_TITLE = 3
_TOP = 4
_A_DETAIL = 60
_WORDY = 400
_MARKED_TITLE = re.compile(r"^[\[(](\w+)[\])]|^(\w+)(?::| [-–—|]) |[\[(](\w+)[\])]$| [-–—|] (\w+)$")
_CARD = re.compile(r"card|item|teaser|tile|result|job|vacanc|opening|position|role|post")
_NOTICE_BOX = re.compile(r"alert|notice|banner|flash|status|badge|closed|expired|filled|warning")
_NOT_FOUND = Claim(about_page=True, final=False, pointed=False, qualified=False)


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    final: bool
    """It says that the job ended, not merely that nothing was found."""

    @property
    def names_request(self) -> bool:
        """It speaks of "the job you asked for", so it holds on another job's page too."""
        return vocabulary.ASKED_FOR.search(fold(self.text)) is not None


def find_notice(
    document: Document, route: Route, sighting: Sighting, title: str | None
) -> Notice | None:
    """The firmest notice on the page."""
    notices = list(_Search(document, route, sighting, title).notices())
    return max(notices, key=lambda notice: notice.final, default=None)


class _Search:
    def __init__(
        self, document: Document, route: Route, sighting: Sighting, title: str | None
    ) -> None:
        self._document = document
        self._route = route
        self._sighting = sighting
        self._shown = sighting.shown
        self._title = sighting.title or title or ""
        self._lines = document.content[:_MOST_LINES]
        heading = self._shown and self._shown.heading
        self._title_at = next((at for at, line in enumerate(self._lines) if line is heading), None)

    def notices(self) -> Iterator[Notice]:
        # Each claim is weighed against the whole page, so only so many are.
        allowance = _MOST_CLAIMS
        for index, line in enumerate(self._lines):
            if allowance <= 0:
                break
            if line.zone is not Zone.MAIN or len(line.text) > _LONGEST_LINE:
                continue
            if self._is_badge(index, line):
                yield Notice(line.text, final=True)
            for sentence, claim in self._claims(line.text, line.folded):
                allowance -= 1
                if self._counts(claim, index, line) and not self._is_to_come(sentence):
                    yield Notice(sentence, claim.final)
        # A shell's tab says "Not found" until its script has run.
        if self._lines and self._sighting.title is None:
            for part in title_parts(self._document.title):
                for sentence, claim in self._claims(part, fold(part)):
                    if not claim.qualified:
                        yield Notice(sentence, claim.final)

    def _claims(self, text: str, folded: str) -> Iterator[tuple[str, Claim]]:
        if not self._shown and vocabulary.NOT_FOUND.fullmatch(folded.rstrip(".!。")):
            yield text, _NOT_FOUND
        elif may_claim(folded):
            previous = ""
            for sentence in sentences(text):
                said = fold(sentence)
                if (
                    not self._shown
                    and said.startswith("it ")
                    and vocabulary.THIS_JOB.search(previous)
                ):
                    said = f"this job {said[3:]}"
                if claim := read_claim(said, fold(self._title)):
                    yield sentence, claim
                previous = said

    def _counts(self, claim: Claim, index: int, line: Line) -> bool:
        if line.href and not self._is_dead_button(line):
            return False
        if self._document.ends_in_text and line is self._document.lines[-1]:
            return False
        if self._continues_previous(claim, index, line) or self._is_in_card(index, line):
            return False
        if self._shown is None and self._leads_page(index, line):
            # The job may be in the part that never came, or in text that we could not make out.
            if self._document.is_unfinished and (claim.qualified or claim.about_period):
                return False
            if claim.qualified and prose_weight(self._lines, _WORDY) >= _WORDY:
                return line.heading == 1
            if self._sighting.is_list or self._route.moved:
                return claim.pointed or not (claim.qualified or claim.about_period)
            return True
        if claim.about_page or not (claim.final or claim.pointed):
            return False
        if self._shown is None:
            return claim.pointed and not (claim.qualified or self._sighting.is_list)
        if self._is_prominent(index, line):
            if claim.qualified and not claim.pointed:
                return False
        elif claim.qualified or not claim.final or (not claim.pointed and self._is_an_aside(line)):
            return False
        nearby = " ".join(one.folded[:_LONGEST_LINE] for one in self._lines[index : index + 2])
        return not vocabulary.STILL_OPEN.search(nearby)

    def _leads_page(self, index: int, line: Line) -> bool:
        """Whether the line is what a page without a job mainly has to say."""
        before = self._lines[:index]
        if self._sighting.is_list:
            entries = {id(entry) for entry in job_links(self._document)}
            if any(id(one) in entries for one in before):
                return False
        if line.heading == 1 or sum(not one.href for one in before) < _TOP:
            return True
        return prose_weight(self._lines, _WORDY) < _WORDY

    def _is_prominent(self, index: int, line: Line) -> bool:
        """Whether it stands where notices do: above the description, or in a box of their own."""
        return self._is_in_heading_block(index) or _is_styled_as_notice(line)

    def _is_in_heading_block(self, index: int) -> bool:
        if self._title_at is None or abs(index - self._title_at) > _NEAR_TITLE:
            return False
        return all(len(one.text) < _A_DETAIL for one in self._lines[self._title_at + 1 : index])

    def _is_an_aside(self, line: Line) -> bool:
        """A bullet, or two words in the body of a page that may still offer to apply."""
        if line.in_list or self._document.is_unfinished:
            return True
        return len(words(line.folded)) <= 2 and any(
            (one.href or one.zone is Zone.CONTROL) and vocabulary.APPLY.search(one.folded[:100])
            for one in self._document.lines[:_MOST_LINES]
            if one.zone is not Zone.FRAME
        )

    def _is_badge(self, index: int, line: Line) -> bool:
        if self._title_at is None or line.href or len(line.text) > 200:
            return False
        if index == self._title_at:
            marked = _MARKED_TITLE.search(line.folded)
            return marked is not None and bool(
                vocabulary.BADGE.fullmatch("".join(marked.groups("")))
            )
        badge = vocabulary.BADGE.fullmatch(line.folded)
        if badge is None or self._is_in_card(index, line) or self._is_to_come(line.text):
            return False
        previous = self._lines[index - 1].folded if index else ""
        if badge[1] or vocabulary.STATUS_LABEL.fullmatch(previous):
            return index < self._title_at + 20
        following = self._lines[index + 1].folded if index + 1 < len(self._lines) else ""
        # "Closed" may itself be a label, of a date or of a "no".
        is_label = (
            line.text.endswith(":") or following in vocabulary.NO or line.node.tag in ("dt", "th")
        )
        is_set_off = (
            abs(index - self._title_at) == 1 or bool(badge[2]) or _is_styled_as_notice(line)
        )
        return not is_label and is_set_off and self._is_in_heading_block(index)

    def _is_dead_button(self, line: Line) -> bool:
        attributes = line.node.attributes
        return "disabled" in (attributes.get("class") or "") or "aria-disabled" in attributes

    def _continues_previous(self, claim: Claim, index: int, line: Line) -> bool:
        """An answer to a question, an item under "if:", or a label whose value is "no"."""
        if index + 1 < len(self._lines) and self._lines[index + 1].folded in vocabulary.NO:
            return True
        if self._shown is None or index == 0:
            return False
        while index > 1 and line.in_list and self._lines[index - 1].in_list:
            index -= 1
        previous = self._lines[index - 1]
        if previous.text.endswith(":"):
            return len(words(previous.folded)) > 2
        if previous.text.endswith("?") and len(words(previous.folded)) > 3:
            return not claim.pointed or vocabulary.OPEN_QUESTION.match(previous.folded) is not None
        return line.text[0].islower() and not previous.heading and previous.text[-1].isalpha()

    def _is_in_card(self, index: int, line: Line) -> bool:
        """Whether the line shares a small box with some other job's title."""
        first = max(index - _NEAR_TITLE, 0)
        for other in self._lines[first : index + _NEAR_TITLE]:
            if other is line or len(other.text) > 100 or similar_title(self._title, other.text):
                continue
            if vocabulary.CONTACT.search(other.folded):
                continue
            is_role = vocabulary.ROLE.search(other.folded) is not None
            if not (other.href or other.heading > 1 or is_role):
                continue
            box = _common_box(line.node, other.node)
            if box is None or self._holds_own_heading(box):
                continue
            if _is_repeated(box) and (is_role or self._shown or box.tag in ("li", "tr")):
                return True
            if is_role and self._shown and (other.href or other.heading):
                return True
        return False

    def _holds_own_heading(self, box: LexborNode) -> bool:
        if self._shown and self._shown.heading:
            return box.mem_id in {node.mem_id for node in _ancestry(self._shown.heading.node, 50)}
        return box.tag in ("body", "main") or box.css_first("h1") is not None

    def _is_to_come(self, sentence: str) -> bool:
        """Whether it names a day that the server's own clock has not reached."""
        now = timestamp(self._document.response.headers.get("date"))
        day = timestamp(sentence[-80:])
        return now is not None and day is not None and day > now


def _is_styled_as_notice(line: Line) -> bool:
    for node in _ancestry(line.node, 2):
        attributes = node.attributes
        named = f"{attributes.get('class')} {attributes.get('id')} {attributes.get('role')}"
        if "disabled" in attributes or (node.tag != "body" and _NOTICE_BOX.search(named.lower())):
            return True
    return False


def _ancestry(node: LexborNode, most: int) -> list[LexborNode]:
    nodes = [node]
    while len(nodes) < most and (parent := nodes[-1].parent) is not None:
        nodes.append(parent)
    return nodes


def _common_box(one: LexborNode, other: LexborNode) -> LexborNode | None:
    around_other = {node.mem_id for node in _ancestry(other, 4)}
    return next((node for node in _ancestry(one, 4) if node.mem_id in around_other), None)


def _is_repeated(box: LexborNode) -> bool:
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
