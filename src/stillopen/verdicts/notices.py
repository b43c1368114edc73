"""Finds a closing notice that is visible, unconditional and about the page's own job.

Closing words are ignored when they are plainly about something else. Otherwise they count as a
notice only if they are placed and worded like one. If not, the notice is marked doubtful, which
neither closes the job nor confirms that it is open.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from time import gmtime

from msgspec import Struct

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import fold, weight, words
from stillopen.parsing.values import timestamp
from stillopen.util import replace
from stillopen.verdicts import vocabulary
from stillopen.verdicts.adverts import controls
from stillopen.verdicts.find_job import JobOnPage
from stillopen.verdicts.languages import LANGUAGES
from stillopen.verdicts.phrases import phrase_claims
from stillopen.verdicts.position import Position
from stillopen.verdicts.redirects import Redirects
from stillopen.verdicts.sentences import Claim, may_claim, read_claim, sentences
from stillopen.verdicts.titles import same_title, title_parts

_MAX_CLAIMS = 50
_LONGEST_LINE = 600
_LONGEST_NOTICE = 300
_LONGEST_NOT_FOUND = 60
_LONGEST_APOLOGY = 40
_LONGEST_DATE = 7
_LONGEST_WAIT = 90 * 86_400
_TITLE_MARKS = (
    re.compile(r"^[\[(【*]+([\w ]+)[\])】*]"),
    re.compile(r"^([\w ]+)(?::| [-–—|]) "),
    re.compile(r"[\[(【*]([\w ]+)[\])】*]+\W*$"),
    re.compile(r" [-–—|] ([\w ]+)$"),
)
# A class such as `disabled:opacity-50` only styles the button should it be disabled.
_DISABLED_CLASS = re.compile(r"disabled(?: |$)")
_CLOSED_CLASS = re.compile(
    r"(?:(?:closed|expired|filled)[-_]+(?:job|position|vacancy|listing)"
    r"|(?:job|position|vacancy|listing)[-_]+(?:closed|expired|filled))(?![a-z]|[-_]*(?:date|on|at))"
)
_ORDINAL_END = re.compile(r"\b\d\d?\.$")
_YEAR = re.compile(r"\b20\d\d\b")
_STRUCK_HEADING = ":is(h1, h2) :is(s, del, strike)"
_LINES_BY_TITLE = 12
# Shorter words mean other things in other languages.
_ENDED_WORDS = {word for one in LANGUAGES for word in one.ended if len(word) > 6}
_NOT_FOUND = Claim(about_page=True, final=False, definite=False, qualified=False)


class Notice(Struct, frozen=True):
    text: str
    final: bool
    """True if it says that the job ended, and not merely that nothing was found."""
    doubtful: bool = False

    @property
    def mentions_request(self) -> bool:
        """Whether it speaks of "the job you asked for", which holds on any job's page."""
        return vocabulary.ASKED_FOR.search(fold(self.text)) is not None


def find_notice(
    document: Document, redirects: Redirects, job: JobOnPage, title: str | None
) -> tuple[Notice | None, bool]:
    """The strongest notice, and whether any was passed over because its date is still ahead.

    A certain notice comes before a doubtful one, and then a final one.
    """
    finder = _NoticeFinder(document, redirects, job, title)
    notice = max(finder.notices(), key=lambda one: (not one.doubtful, one.final), default=None)
    return notice, finder.awaits_date


class _NoticeFinder:
    def __init__(
        self, document: Document, redirects: Redirects, job: JobOnPage, title: str | None
    ) -> None:
        self._document = document
        self._redirects = redirects
        self._job = job
        self._visible = job.visible or job.lookalike
        self._title = job.title or title or (job.lookalike.title if job.lookalike else "")
        self._position = Position(document, job, self._title)
        self._lines = self._position.lines
        self.awaits_date = False

    @cached_property
    def _now(self) -> float | None:
        return timestamp(self._document.response.headers.get("date"))

    def notices(self) -> Iterator[Notice]:
        # Checking a claim can scan the whole page, so their number is limited.
        claims_left, main, title_at = _MAX_CLAIMS, Zone.MAIN, self._position.title_at
        phrases = self._document.response.closing_phrases
        for index, line in enumerate(self._lines):
            if claims_left <= 0:
                break
            if len(line.text) > _LONGEST_LINE or not (
                line.zone is main or self._position.is_call_out(index)
            ):
                continue
            may_say_so = may_claim(line.folded) or self._is_not_found(line.folded)
            is_marked = index == title_at or vocabulary.BADGE.fullmatch(line.folded)
            if not (may_say_so or is_marked or phrases):
                continue
            if self._replaces_apply_button(index, line):
                claims_left -= 1
                yield Notice(line.text, final=True, doubtful=self._position.may_be_hidden(index))
            elif self._is_badge(index, line):
                claims_left -= 1
                yield Notice(line.text, final=True, doubtful=self._is_doubtful_badge(index, line))
            for claim in islice(phrase_claims(line.folded, phrases), 2) if phrases else ():
                claims_left -= 1
                yield from self._phrase_notice(claim, index, line)
            if not may_say_so:
                continue
            for sentence, claim in self._claims(line.text, line.folded):
                claims_left -= 1
                if self._is_about_this_job(claim, index, line) and not self._is_deadline(
                    claim, sentence, index
                ):
                    yield Notice(sentence, claim.final, self._is_doubtful(claim, sentence, index))
        yield from self._doubtful_marks()
        yield from self._doubtful_buttons()
        # The tab title counts only if the page has content, because an empty JavaScript shell may
        # be titled "Not found" until its script runs.
        if self._lines and self._job.title is None and self._visible is None:
            for part in title_parts(self._document.title):
                for sentence, claim in self._claims(part, fold(part)):
                    if claim.is_plain:
                        yield Notice(sentence, claim.final)

    def _doubtful_marks(self) -> Iterator[Notice]:
        """A mark or a line through the title, or a field or a box near it that hints at an end."""
        position = self._position
        if self._job.title is None:
            return
        if any(map(_may_be_closing_mark, _marks_in(fold(self._title)))):
            yield Notice(self._title, final=True, doubtful=True)
        if position.title_at is None:
            struck = self._document.tree.css_first(_STRUCK_HEADING)
            if struck is not None and same_title(self._title, struck.text()):
                yield Notice(f"{self._title} (struck out)", final=True, doubtful=True)
        first = max((position.title_at or 0) - _LINES_BY_TITLE // 2, 0)
        for index, line in enumerate(self._lines[first : first + _LINES_BY_TITLE], first):
            is_in_closed_box = (
                _CLOSED_CLASS.search(line.node.attributes.get("class") or "")
                and not any(map(str.isdigit, line.text))
                and not (may_claim(line.folded) or index == position.title_at)
            )
            if (
                (is_in_closed_box or vocabulary.DOUBTFUL_FIELD.fullmatch(line.folded))
                and not line.href
                and line.zone is Zone.MAIN
                and not (position.has_hidden_name(index) or position.is_in_card(index))
            ):
                yield Notice(line.text, final=True, doubtful=True)

    def _doubtful_buttons(self) -> Iterator[Notice]:
        """A button that says "Applications closed" without being disabled, if no other applies."""
        if self._visible is None:
            return
        closed = None
        for line in controls(self._document):
            is_button = line.href == "#" or line.node.tag == "button"
            claim = read_claim(line.folded) if is_button else None
            if claim and claim.final and not claim.qualified:
                closed = line
            elif vocabulary.APPLY.search(line.folded):
                return
        if closed:
            yield Notice(closed.text, final=True, doubtful=True)

    def _is_not_found(self, folded: str) -> bool:
        if self._visible or len(folded) > _LONGEST_NOT_FOUND:
            return False
        return vocabulary.NOT_FOUND.fullmatch(folded.rstrip(".!。")) is not None

    def _phrase_notice(self, claim: Claim, index: int, line: Line) -> Iterator[Notice]:
        # In running text, the unknown words before a phrase may be a condition.
        is_set_apart = not (line.in_list or self._position.is_in_description(index))
        if is_set_apart and weight(line.text) <= _LONGEST_NOTICE // 2:
            claim = replace(claim, qualified=False)
        if self._is_about_this_job(claim, index, line) and not self._names_future_date(line.text):
            yield Notice(line.text, final=True, doubtful=self._is_doubtful(claim, line.text, index))

    def _claims(self, text: str, folded: str) -> Iterator[tuple[str, Claim]]:
        """Each sentence of the text that says a job or page is gone, with its claim."""
        if self._is_not_found(folded):
            yield text, _NOT_FOUND
        elif may_claim(folded):
            previous = ""
            for sentence in sentences(text):
                statement = fold(sentence)
                if prefix := vocabulary.ATTENTION.match(statement):
                    statement = statement[prefix.end() :]
                if (
                    not self._visible
                    and statement.startswith("it ")
                    and vocabulary.THIS_JOB.search(previous)
                ):
                    statement = f"this job {statement[3:]}"
                if claim := read_claim(statement, fold(self._title)):
                    yield sentence, claim
                previous = statement

    def _is_about_this_job(self, claim: Claim, index: int, line: Line) -> bool:
        """Whether the claim may concern the page's own job, going by where it stands."""
        position = self._position
        if line.href and not _is_disabled_button(line):
            return False
        if self._document.ends_in_text and self._document.ends_with(line):
            return False
        if self._continues_previous(claim, index, line) or position.is_in_card(index):
            return False
        if position.has_hidden_name(index):
            return False
        if self._visible is None and position.leads_page(index):
            # The job may be in a part of the page that was cut off, or in text that we did not
            # recognise as a job.
            if self._document.is_unfinished and (claim.qualified or claim.about_period):
                return False
            if claim.qualified and position.is_wordy:
                return line.heading == 1
            if self._job.is_list or self._redirects.moved:
                return claim.definite or not (claim.qualified or claim.about_period)
            return True
        if claim.about_page or not (claim.final or claim.definite):
            return False
        if self._visible is None:
            return claim.definite and not (claim.qualified or self._job.is_list)
        if position.is_by_title(index) or position.is_styled_as_notice(index):
            if claim.qualified and not (claim.definite and claim.final):
                return False
        elif claim.qualified or not claim.final or (not claim.definite and self._is_an_aside(line)):
            return False
        nearby = " ".join(one.folded[:_LONGEST_LINE] for one in self._lines[index : index + 2])
        return not vocabulary.STILL_OPEN.search(nearby)

    def _is_doubtful(self, claim: Claim, sentence: str, index: int) -> bool:
        """Whether the claim is too ambiguous to close the job."""
        position, line = self._position, self._lines[index]
        if claim.is_label or claim.is_for_one_year or position.may_be_hidden(index):
            return True
        if position.is_under_other_role(index):
            return True
        # Under a job's title, "Nothing found" may come from a widget such as a list of news.
        if (self._visible or position.follows_job_title(index)) and (
            claim is _NOT_FOUND or self._may_be_a_field(claim, sentence, index)
        ):
            return True
        lead = line.text[: line.text.find(sentence)]
        is_below = position.follows_prose(index)
        if self._visible is None:
            # The text around it may be a job that we failed to recognise.
            if line.heading == 1 or vocabulary.ASKED_FOR.search(fold(sentence)):
                return False
            if is_below:
                return position.can_apply or not claim.definite or position.has_caption(index)
            return position.can_apply and (claim.qualified or (not claim.definite and bool(lead)))
        if (is_below or not claim.definite) and position.has_caption(index):
            return True
        # Without "this job", whatever was said just before may be the subject.
        if not claim.definite and lead and not vocabulary.NEUTRAL_CAPTION.search(fold(lead)):
            return True
        if not position.can_apply:
            return False
        if weight(lead) > _LONGEST_APOLOGY or weight(line.text) > _LONGEST_NOTICE:
            return True
        if position.is_styled_as_notice(index):
            return False
        if not is_below:
            return not claim.final
        return not claim.definite or position.is_in_description(index)

    def _is_deadline(self, claim: Claim, sentence: str, index: int) -> bool:
        """Whether it only labels a day that is not known to be past."""
        sentence = self._with_whole_date(sentence, index)
        if self._names_future_date(sentence):
            return True
        if claim.is_label:
            is_past = self._now is not None and timestamp(sentence[-80:]) is not None
            return any(map(str.isdigit, sentence)) and not is_past
        return not claim.definite and self._labels_future_date(index)

    def _with_whole_date(self, sentence: str, index: int) -> str:
        """The full stop in "15. Januar" cuts a sentence short, so then its line is read."""
        return self._lines[index].text if _ORDINAL_END.search(sentence) else sentence

    def _labels_future_date(self, index: int) -> bool:
        value = self._value_of(index)
        return len(words(value)) <= _LONGEST_DATE and self._names_future_date(value)

    def _label_of(self, index: int) -> str:
        return self._lines[index - 1].folded if index else ""

    def _value_of(self, index: int) -> str:
        return self._lines[index + 1].folded if index + 1 < len(self._lines) else ""

    def _may_be_a_field(self, claim: Claim, sentence: str, index: int) -> bool:
        """Whether it may be one entry in the job's details, and not a statement of its end."""
        if self._may_name_coming_day(self._with_whole_date(sentence, index)):
            return True
        if claim.definite:
            return False
        if self._lines[index].node.tag in ("dt", "th"):
            value = self._value_of(index)
            return value not in vocabulary.YES and timestamp(value) is None
        return self._position.is_beside_open_status(index)

    def _is_an_aside(self, line: Line) -> bool:
        """Whether it is a bullet, on a cut-off page, or two words beside an Apply button."""
        if line.in_list or self._document.is_unfinished:
            return True
        return len(words(line.folded)) <= 2 and self._position.can_apply

    def _replaces_apply_button(self, index: int, line: Line) -> bool:
        """Whether the line is a disabled button that says "Closed", and no other one works."""
        if self._visible is None or len(line.text) > _LONGEST_APOLOGY:
            return False
        if not _is_disabled_button(line) or self._names_future_date(line.text):
            return False
        claim, position = read_claim(line.folded), self._position
        if not (
            claim.final and claim.is_plain if claim else vocabulary.BADGE.fullmatch(line.folded)
        ):
            return False
        return not (
            position.can_apply or position.is_in_card(index) or position.has_hidden_name(index)
        )

    def _is_badge(self, index: int, line: Line) -> bool:
        """Whether the line is a status such as "Closed", in or beside the job's title."""
        title_at = self._position.title_at
        if title_at is None or line.href or len(line.text) > 200:
            return False
        if index == title_at:
            is_marked = any(map(_is_closing_mark, _marks_in(line.folded)))
            return is_marked and not self._names_future_date(line.text)
        badge = vocabulary.BADGE.fullmatch(line.folded)
        if badge is None or self._names_future_date(line.text):
            return False
        if self._position.is_in_card(index) or self._position.has_hidden_name(index):
            return False
        previous = self._label_of(index)
        if badge[1] or vocabulary.STATUS_LABEL.fullmatch(previous):
            return index < title_at + 20
        if self._follows_until(index):
            return False
        # "Closed" may itself be a label, of a date or of a "no".
        is_label = (
            line.text.endswith(":")
            or self._value_of(index) in vocabulary.NO
            or line.node.tag in ("dt", "th")
            or self._labels_future_date(index)
        )
        is_set_off = (
            abs(index - title_at) == 1
            or bool(badge[2])
            or self._position.is_styled_as_notice(index)
        )
        return not is_label and is_set_off and self._position.is_by_title(index)

    def _is_doubtful_badge(self, index: int, line: Line) -> bool:
        """One word with no subject does not outweigh a working Apply button."""
        position = self._position
        previous = self._label_of(index)
        is_bare = len(words(line.folded)) == 1 and not vocabulary.STATUS_LABEL.fullmatch(previous)
        if index != position.title_at and (
            position.is_beside_open_status(index) or position.is_under_other_role(index)
        ):
            return True
        return position.may_be_hidden(index) or (is_bare and position.can_apply)

    def _continues_previous(self, claim: Claim, index: int, line: Line) -> bool:
        """Whether the line depends on its neighbour for its meaning.

        It may answer a question, be an item under "if:", or be a label whose value is "no".
        """
        if self._value_of(index) in vocabulary.NO or self._follows_until(index):
            return True
        if self._visible is None or index == 0:
            return False
        while index > 1 and line.in_list and self._lines[index - 1].in_list:
            index -= 1
        previous = self._lines[index - 1]
        if previous.text.endswith(":"):
            return len(words(previous.folded)) > 2
        if previous.text.endswith("?") and len(words(previous.folded)) > 3:
            return not claim.definite or vocabulary.OPEN_QUESTION.match(previous.folded) is not None
        return line.text[0].islower() and not previous.heading and previous.text[-1].isalpha()

    def _follows_until(self, index: int) -> bool:
        return self._label_of(index).rstrip(": ").endswith(("until", "until the"))

    def _names_future_date(self, sentence: str) -> bool:
        """Whether the sentence names a day after the response's `Date` header."""
        now, day = self._now, timestamp(sentence[-80:])
        is_ahead = now is not None and day is not None and day > now
        self.awaits_date |= is_ahead
        return is_ahead

    def _may_name_coming_day(self, sentence: str) -> bool:
        """Whether it has part of a date: a day of the next few months, or a year not yet over."""
        now = self._now
        if now is None or timestamp(sentence[-80:]) is not None:
            return False
        year = gmtime(now).tm_year
        if named := _YEAR.search(sentence):
            return int(named[0]) >= year
        days = (timestamp(f"{sentence[-70:]} {one}") for one in (year, year + 1))
        return any(day is not None and now < day < now + _LONGEST_WAIT for day in days)


def _marks_in(folded_title: str) -> list[str]:
    marks = filter(None, (pattern.search(folded_title) for pattern in _TITLE_MARKS))
    return [mark[1].strip() for mark in marks]


def _may_be_closing_mark(folded: str) -> bool:
    """Whether this part of a title is only a word such as "zakończona", with no subject."""
    return folded in _ENDED_WORDS or vocabulary.DOUBTFUL_MARK.fullmatch(folded) is not None


def _is_closing_mark(folded: str) -> bool:
    """Whether this part of a title says that the job is over, as "position filled" does."""
    if vocabulary.BADGE.fullmatch(folded):
        # The Spanish for "filled" is also a ship's deck.
        return folded != "cubierta"
    # A state may be the job's subject, as in "Agent - Expired Listing" or "Tutor (Offline)".
    if vocabulary.BADGE.match(folded) or " " not in folded:
        return False
    claim = read_claim(folded) or read_claim(f"job {folded}")
    return claim is not None and claim.final and claim.is_plain


def _is_disabled_button(line: Line) -> bool:
    attributes = line.node.attributes
    return (
        "disabled" in attributes
        or attributes.get("aria-disabled", "false") != "false"
        or _DISABLED_CLASS.search(attributes.get("class") or "") is not None
    )
