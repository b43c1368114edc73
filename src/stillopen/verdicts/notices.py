"""Closing notices that are visible, unconditional and about the job at this address.

Closing words are dismissed when they are plainly about something else. The rest make a notice only
in a notice's place and form; elsewhere they are doubtful, which neither closes nor confirms a job.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold, weight, words
from stillopen.parsing.values import timestamp
from stillopen.verdicts import vocabulary
from stillopen.verdicts.find_job import JobOnPage
from stillopen.verdicts.position import Position
from stillopen.verdicts.redirects import Redirects
from stillopen.verdicts.sentences import Claim, may_claim, read_claim, sentences
from stillopen.verdicts.titles import title_parts

_MOST_CLAIMS = 50
_LONGEST_LINE = 600
_LONGEST_NOTICE = 300
_AN_APOLOGY = 40
_MARKED_TITLE = re.compile(r"^[\[(](\w+)[\])]|^(\w+)(?::| [-–—|]) |[\[(](\w+)[\])]$| [-–—|] (\w+)$")
_NOT_FOUND = Claim(about_page=True, final=False, pointed=False, qualified=False)


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    final: bool
    """It says that the job ended, not merely that nothing was found."""
    doubtful: bool = False

    @property
    def names_request(self) -> bool:
        """It speaks of "the job you asked for", so it holds on another job's page too."""
        return vocabulary.ASKED_FOR.search(fold(self.text)) is not None


def find_notice(
    document: Document, route: Redirects, sighting: JobOnPage, title: str | None
) -> Notice | None:
    """The firmest notice on the page."""
    notices = list(_Search(document, route, sighting, title).notices())
    return max(notices, key=lambda one: (not one.doubtful, one.final), default=None)


class _Search:
    def __init__(
        self, document: Document, route: Redirects, sighting: JobOnPage, title: str | None
    ) -> None:
        self._document = document
        self._route = route
        self._sighting = sighting
        self._shown = sighting.shown
        self._title = sighting.title or title or ""
        self._place = Position(document, sighting, self._title)
        self._lines = self._place.lines

    def notices(self) -> Iterator[Notice]:
        # Each claim is weighed against the whole page, so only so many are.
        allowance, main = _MOST_CLAIMS, Zone.MAIN
        for index, line in enumerate(self._lines):
            if allowance <= 0:
                break
            if line.zone is not main or len(line.text) > _LONGEST_LINE:
                continue
            if self._is_badge(index, line):
                allowance -= 1
                yield Notice(line.text, final=True, doubtful=self._is_doubtful_badge(index, line))
            if self._shown and not may_claim(line.folded):
                continue
            for sentence, claim in self._claims(line.text, line.folded):
                allowance -= 1
                if self._counts(claim, index, line) and not self._is_to_come(sentence):
                    yield Notice(sentence, claim.final, self._is_doubtful(claim, sentence, index))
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
                if call := vocabulary.ATTENTION.match(said):
                    said = said[call.end() :]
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
        place = self._place
        if line.href and not _is_dead_button(line):
            return False
        if self._document.ends_in_text and self._document.ends_with(line):
            return False
        if self._continues_previous(claim, index, line) or place.is_in_card(index):
            return False
        if place.is_named_hidden(index):
            return False
        if self._shown is None and place.leads_page(index):
            # The job may be in the part that never came, or in text that we could not make out.
            if self._document.is_unfinished and (claim.qualified or claim.about_period):
                return False
            if claim.qualified and place.is_wordy:
                return line.heading == 1
            if self._sighting.is_list or self._route.moved:
                return claim.pointed or not (claim.qualified or claim.about_period)
            return True
        if claim.about_page or not (claim.final or claim.pointed):
            return False
        if self._shown is None:
            return claim.pointed and not (claim.qualified or self._sighting.is_list)
        if place.is_by_title(index) or place.is_styled_as_notice(index):
            if claim.qualified and not claim.pointed:
                return False
        elif claim.qualified or not claim.final or (not claim.pointed and self._is_an_aside(line)):
            return False
        nearby = " ".join(one.folded[:_LONGEST_LINE] for one in self._lines[index : index + 2])
        return not vocabulary.STILL_OPEN.search(nearby)

    def _is_doubtful(self, claim: Claim, sentence: str, index: int) -> bool:
        place, line = self._place, self._lines[index]
        if place.may_be_hidden(index):
            return True
        lead = line.text[: line.text.find(sentence)]
        is_below = place.follows_prose(index)
        if self._shown is None:
            # The text around it may be a job that we failed to recognise.
            if line.heading == 1 or vocabulary.ASKED_FOR.search(fold(sentence)):
                return False
            if is_below:
                return place.can_apply or not claim.pointed or place.has_caption(index)
            return place.can_apply and (claim.qualified or (not claim.pointed and bool(lead)))
        if (is_below or not claim.pointed) and place.has_caption(index):
            return True
        # Without "this job", whatever was said just before may be the subject.
        if not claim.pointed and lead and not vocabulary.NEUTRAL_CAPTION.search(fold(lead)):
            return True
        if not place.can_apply:
            return False
        if weight(lead) > _AN_APOLOGY or weight(line.text) > _LONGEST_NOTICE:
            return True
        if place.is_styled_as_notice(index):
            return False
        if not is_below:
            return not claim.final
        return not claim.pointed or place.is_in_description(index)

    def _is_an_aside(self, line: Line) -> bool:
        """A bullet, or two words in the body of a page that still offers to apply."""
        if line.in_list or self._document.is_unfinished:
            return True
        return len(words(line.folded)) <= 2 and self._place.can_apply

    def _is_badge(self, index: int, line: Line) -> bool:
        title_at = self._place.title_at
        if title_at is None or line.href or len(line.text) > 200:
            return False
        if index == title_at:
            marked = _MARKED_TITLE.search(line.folded)
            return marked is not None and bool(
                vocabulary.BADGE.fullmatch("".join(marked.groups("")))
            )
        badge = vocabulary.BADGE.fullmatch(line.folded)
        if badge is None or self._is_to_come(line.text):
            return False
        if self._place.is_in_card(index) or self._place.is_named_hidden(index):
            return False
        previous = self._lines[index - 1].folded if index else ""
        if badge[1] or vocabulary.STATUS_LABEL.fullmatch(previous):
            return index < title_at + 20
        following = self._lines[index + 1].folded if index + 1 < len(self._lines) else ""
        # "Closed" may itself be a label, of a date or of a "no".
        is_label = (
            line.text.endswith(":") or following in vocabulary.NO or line.node.tag in ("dt", "th")
        )
        is_set_off = (
            abs(index - title_at) == 1 or bool(badge[2]) or self._place.is_styled_as_notice(index)
        )
        return not is_label and is_set_off and self._place.is_by_title(index)

    def _is_doubtful_badge(self, index: int, line: Line) -> bool:
        """One word with no subject does not outweigh a working Apply button."""
        place = self._place
        previous = self._lines[index - 1].folded if index else ""
        is_bare = len(words(line.folded)) == 1 and not vocabulary.STATUS_LABEL.fullmatch(previous)
        return place.may_be_hidden(index) or (is_bare and place.can_apply)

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

    def _is_to_come(self, sentence: str) -> bool:
        """Whether it names a day that the server's own clock has not reached."""
        now = timestamp(self._document.response.headers.get("date"))
        day = timestamp(sentence[-80:])
        return now is not None and day is not None and day > now


def _is_dead_button(line: Line) -> bool:
    attributes = line.node.attributes
    return "disabled" in (attributes.get("class") or "") or "aria-disabled" in attributes
