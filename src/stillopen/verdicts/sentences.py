"""Decides whether one sentence says, without conditions, that a job or a page is gone."""

import re
from collections.abc import Iterator

from msgspec import Struct

from stillopen.parsing.text import words
from stillopen.util import replace
from stillopen.verdicts.languages import (
    LANGUAGES,
    NOTICE_PATTERNS,
    PATTERN_DOUBTS,
    PATTERN_KEYWORDS,
    PATTERN_PREFIXES,
    Language,
)
from stillopen.verdicts.vocabulary import NO, YES

_LONGEST_SENTENCE = 300
_LONGEST_BADGE = 4
_SENTENCE = re.compile(r"(?:[^.!?。！？]|[.!?](?=\w))++[.!?。！？]*+")
_QUOTED = re.compile(r"""["“„«「][^"“”„«»「」]*+["”“»」]|(?<!\w)'[^']*+'(?!\w)""")
# Hyphens stay inside words, so "closed-loop" is not "closed".
_TOKEN = re.compile(r"\w+(?:[-./]\w+)*|[,;|·•:()\[\]–—-]")
_STOPS = frozenset(",;|·•")
_LABELS = frozenset(":()[]–—-")
_PUNCTUATION = _STOPS | _LABELS
_DENSE_CLAUSE = re.compile(r"[^,、。.!:|()\[\]【】]+")
_FOR_ONE_YEAR = re.compile(
    r" for (?:the )?(?:20\d\d(?:[/-]\d+)?|this (?:year|season))(?: (?:intake|season|cohort))?\b"
)
_TITLE = "_title_"


# A state word is one such as "filled", "available" or "found".
def _index_by_state() -> dict[str, list[Language]]:
    index: dict[str, list[Language]] = {}
    for language in LANGUAGES:
        for word in language.ended | language.live | language.found:
            index.setdefault(word, []).append(language)
    return index


_BY_STATE = _index_by_state()
_STATES = frozenset(_BY_STATE)


def _has_state(text: str, language: Language) -> bool:
    return any(language in _BY_STATE.get(word, ()) for word in words(text))


# These rewrites produce a state word from text that has none in their language, so `may_claim` must
# look for them too.
_REWRITTEN = tuple(
    (old, language)
    for language in LANGUAGES
    for old, new in language.rewrites
    if _has_state(new, language) and not _has_state(old, language)
)
_OLD_PHRASES = tuple(old for old, _ in _REWRITTEN)


def _signs_of_rewrites() -> Iterator[str]:
    """The longest word of each such phrase, also with the endings that its state word can take."""
    for old, language in _REWRITTEN:
        longest, last = max(words(old), key=len), words(dict(language.rewrites)[old])[-1]
        yield longest
        yield from (longest + word[len(last) :] for word in _STATES if word.startswith(last))


_SIGNS = _STATES.union(_signs_of_rewrites())


class Claim(Struct, frozen=True):
    """What a sentence says is gone, and how firmly."""

    about_page: bool
    """The subject is the page, not a job."""
    final: bool
    """It says filled, expired or "no longer". An outage can also cause a mere "not found"."""
    definite: bool
    """It says "this job", or "the job you asked for"."""
    qualified: bool
    """It has unknown words around it, so it may be about another job or another time."""
    about_period: bool = False
    """The subject is the application period, not the job."""
    is_label: bool = False
    """A value follows it, as in "Applications closed: 30 May"."""
    is_for_one_year: bool = False
    """It says "for 2031", so another year's applications may be open."""

    @property
    def is_plain(self) -> bool:
        """Whether it stands by itself, with nothing around it that may change its meaning."""
        return not (self.qualified or self.is_label or self.is_for_one_year)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text)]


def may_claim(folded: str) -> bool:
    """A quick filter that saves parsing most lines. It passes every line with a claim."""
    signs = _SIGNS.intersection(words(folded))
    if signs and (not _STATES.isdisjoint(signs) or any(map(folded.__contains__, _OLD_PHRASES))):
        return True
    return not folded.isascii() and PATTERN_KEYWORDS.search(folded) is not None


def read_claim(folded: str, title: str = "") -> Claim | None:
    """The strongest claim in a folded sentence. The folded `title` may be its subject."""
    if len(folded) > _LONGEST_SENTENCE or "?" in folded or not may_claim(folded):
        return None
    if title and title in folded:
        folded = re.sub(rf"""["“„«']?\b{re.escape(title)}(?!\w)["”“»']?""", f" {_TITLE} ", folded)
    folded = _QUOTED.sub(" _quoted_ ", folded)
    folded, years = _FOR_ONE_YEAR.subn("", folded)
    claims = [claim for language in _languages_of(folded) for claim in _claims(folded, language)]
    claims += _pattern_claims(folded)
    best = min(claims, key=lambda one: (one.about_page, one.qualified, not one.final), default=None)
    return replace(best, is_for_one_year=True) if best and years else best


def _languages_of(folded: str) -> list[Language]:
    found = [language for word in words(folded) if word in _STATES for language in _BY_STATE[word]]
    found += [language for old, language in _REWRITTEN if old in folded]
    return list(dict.fromkeys(found))


def _claims(folded: str, language: Language) -> Iterator[Claim]:
    for old, new in language.rewrites:
        folded = folded.replace(old, new)
    tokens = _TOKEN.findall(folded)
    if not tokens or tokens[0] in language.openers:
        return
    for index, token in enumerate(tokens):
        is_state = token in language.ended or token in language.live or token in language.found
        if is_state and (claim := _claim_at(tokens, index, language)):
            yield claim
        if token in language.others:
            return
        if token in language.doubts and not _is_homonym(tokens, index):
            return


def _is_homonym(tokens: list[str], index: int) -> bool:
    """The "after" of "the job you were after" and the "May" of a date cast no doubt."""
    before = tokens[index - 1] if index else ""
    if tokens[index] == "after":
        return before in ("are", "re", "were")
    return tokens[index] == "may" and before.isdigit()


def _claim_at(tokens: list[str], state: int, language: Language) -> Claim | None:
    """The claim made by the clause around the state word at index `state`, if any."""
    end = _clause_end(tokens, state, language)
    after = tokens[state + 1 : end]
    following = tokens[end + 1 : end + 3]
    if following and (following[0] in language.doubts or set(following) <= NO):
        return None
    if following and _is_unfinished(after):
        return None
    value = tokens[end + 1 :] if following and tokens[end] == ":" else []
    if _is_before_subject(tokens, state, end, language) or "until" in value:
        return None
    by_someone = tokens[state] in language.ended and not language.agents.isdisjoint(after[:1])
    if not (by_someone or _is_plain(after, language) or _is_date(after, language)):
        return None

    start, qualified = _clause_start(tokens, state, language)
    clause = {*tokens[start:state], *(() if by_someone else after)}
    is_job = _TITLE in clause or not clause.isdisjoint(language.jobs)
    is_period = not clause.isdisjoint(language.periods)
    is_page = not is_job and not is_period and not clause.isdisjoint(language.pages)
    if not (is_job or is_period or is_page):
        return None
    definite = is_job and not clause.isdisjoint(language.this)
    negated = not clause.isdisjoint(language.nots)
    final = not clause.isdisjoint(language.anymore)

    word = tokens[state]
    if word in language.ended:
        # A page that has "expired" is about a session.
        if negated or is_page or not clause.isdisjoint(language.becoming):
            return None
        final = True
    elif not negated or not (final or definite or (word in language.found and not is_period)):
        return None
    names_employer = word in language.taking and definite
    if qualified and not names_employer and not _opens_with_subject(tokens[start:state], language):
        return None
    # "This page is no longer available" is also what a site says when it has moved.
    final = final and not is_page
    return Claim(
        is_page,
        final,
        definite,
        qualified or by_someone,
        about_period=is_period and not is_job,
        is_label=not is_page and not definite and _is_value(value),
    )


def _is_unfinished(after: list[str]) -> bool:
    """Whether a restriction is to come, as it is after "not available in:"."""
    return bool(after) and after[-1] in ("in", "to", "for") and "apply" not in after


def _is_before_subject(tokens: list[str], state: int, end: int, language: Language) -> bool:
    """Whether it is a condition, as "Finalizado el plazo, …" is: "once the period has ended"."""
    return (
        state == 0
        and tokens[end : end + 1] == [","]
        and tokens[0] in language.ended
        and tokens[1] in language.fillers
    )


def _is_value(tokens: list[str]) -> bool:
    """Whether the words after a colon are a field's value, and not the rest of a notice."""
    if not tokens or tokens[0] in YES or _TITLE in tokens:
        return False
    return len(tokens) <= 2 or any(token[0].isdigit() for token in tokens[:3])


def _clause_end(tokens: list[str], state: int, language: Language) -> int:
    for index in range(state + 1, len(tokens)):
        if tokens[index] in _PUNCTUATION or tokens[index] in language.joins:
            return index
    return len(tokens)


def _clause_start(tokens: list[str], state: int, language: Language) -> tuple[int, bool]:
    """Where the clause starts, and whether an unknown word comes just before it."""
    has_subject = False
    for index in range(state - 1, -1, -1):
        token = tokens[index]
        if token in _STOPS or token in language.joins:
            # Before the subject is reached, commas only set off a relative clause.
            if has_subject or token != ",":
                return index + 1, False
        elif token in _LABELS or token in language.known or token == _TITLE:
            has_subject |= token in language.jobs or token in language.pages or token == _TITLE
            has_subject |= token in language.periods
        elif not _is_reference(token):
            if "," in tokens[index:state] and not has_subject:
                return index + 1, False
            if tokens[index + 1] not in _LABELS:
                return index + 1, True
            # "Payroll Clerk: position filled" names another job outright.
            if state - index <= _LONGEST_BADGE:
                return state, True
            # A dash between two whole clauses is only a pause.
            return index + 1, tokens[index + 1] not in "–—-" or index < _LONGEST_BADGE - 2
    return 0, False


def _opens_with_subject(clause: list[str], language: Language) -> bool:
    """Whether a clause that follows an unknown word starts with its subject.

    "Clerk position is closed" does, and "the phone line for this job is closed" does not.
    """
    first = clause[0] if clause else ""
    return first in _LABELS or first in language.jobs or first in language.pages or first == _TITLE


def _is_reference(token: str) -> bool:
    """Whether the token is a job id or a status code. Four digits would be a year."""
    digits = sum(map(str.isdigit, token))
    return token in ("404", "410") or (digits >= 5 and "/" not in token)


def _is_plain(tokens: list[str], language: Language) -> bool:
    return all(token in language.known or token == _TITLE for token in tokens)


def _is_date(tokens: list[str], language: Language) -> bool:
    if not tokens or not (tokens[0] in language.dated or tokens[0][0].isdigit()):
        return False
    named = [one for one in tokens[1:] if not one[0].isdigit() and one not in language.known]
    has_number = any(token[0].isdigit() for token in tokens)
    return has_number and len(named) <= 2 and (len(tokens) <= 3 or tokens[-1][0].isdigit())


def _pattern_claims(folded: str) -> Iterator[Claim]:
    """The claims in Chinese, Japanese or Korean, which are matched by patterns."""
    if not PATTERN_KEYWORDS.search(folded) or PATTERN_DOUBTS.search(folded):
        return
    for clause in _DENSE_CLAUSE.findall(folded):
        found = NOTICE_PATTERNS.search(clause)
        if found and not clause[found.end() :].strip():
            lead = clause[: found.start()].replace(_TITLE, "").lstrip()
            qualified = PATTERN_PREFIXES.fullmatch(lead) is None
            definite = bool(lead) and not qualified
            is_label = not definite and f"{clause}:" in folded
            yield Claim(False, True, definite, qualified, is_label=is_label)
