"""Finds the place names in a line of text, without yet choosing among their meanings."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from msgspec import Struct, field

from stillopen.enrich.gazetteer import (
    PlaceKind,
    Reading,
    is_name_prefix,
    key_of,
    key_word,
    readings,
)
from stillopen.enrich.words import WORD, entries, word_lists

_LONGEST_NAME = 8
METROPOLIS = 400_000
NEW_PLACE = re.compile(r"[|;\n•·/&+]")
NEW_PHRASE = re.compile(r"[,()\[\]:>_–—-]")
_ENDS_NAME = re.compile(r"[,|;\n•·]")


class _PlaceWords(NamedTuple):
    """The lists in `data/places.toml`, which explains each of them."""

    nowhere: frozenset[str]
    premises: frozenset[str]
    filler: frozenset[str]
    conjunctions: frozenset[str]
    exclusions: frozenset[str]
    not_a_place: frozenset[str]
    town_endings: frozenset[str]
    ordinary: frozenset[str]
    doubtful_codes: frozenset[str]
    contested_codes: frozenset[str]


class Mention(Struct, dict=True):
    """A place name in the text, with every place that it can mean."""

    key: str
    readings: tuple[Reading, ...]
    start: int
    end: int
    among_unknown_words: bool = False
    """Its phrase holds words that we do not know, so it may be part of another name."""

    @cached_property
    def meanings(self) -> frozenset[tuple[object, ...]]:
        """Its readings without their weights."""
        return frozenset(reading[:4] for reading in self.readings)

    @property
    def is_code(self) -> bool:
        return self.key.isupper()

    @property
    def is_metropolis(self) -> bool:
        return any(each.city and each.weight >= METROPOLIS for each in self.readings)


class Clause(Struct):
    """The text between two separators of places, such as "|" or "or"."""

    start: int
    end: int
    after_conjunction: bool = False
    mentions: list[Mention] = field(default_factory=list)


class Term(NamedTuple):
    """A name, a listed phrase or an unknown word."""

    key: str
    start: int
    end: int
    gap: str
    """The text between it and the previous term."""


@cache
def place_words() -> _PlaceWords:
    listed = word_lists("places")
    return _PlaceWords(
        *(
            frozenset(map(str if name.endswith("codes") else key_of, entries(listed[name])))
            for name in _PlaceWords._fields
        )
    )


def clauses(text: str) -> list[Clause]:
    """Split the text into clauses, each with the place names that it mentions."""
    terms = list(terms_in(text))
    found: list[tuple[Clause, list[Term]]] = [(Clause(0, len(text)), [])]
    for at, term in enumerate(terms):
        clause, members = found[-1]
        if _is_conjunction(terms, at):
            clause.end = term.start
            found.append((Clause(term.end, len(text), after_conjunction=True), []))
        elif members and (mark := NEW_PLACE.search(term.gap)):
            clause.end = members[-1].end + mark.start()
            found.append((Clause(clause.end + 1, len(text), mark[0] in "&+"), [term]))
        else:
            members.append(term)
    excluding = False
    for clause, members in found:
        excluding &= clause.after_conjunction
        cut = next(
            (at for at, term in enumerate(members) if term.key in place_words().exclusions), None
        )
        if not excluding:
            for phrase in _phrases(members[:cut]):
                clause.mentions += _mentions(text, phrase)
        excluding |= cut is not None
    return [clause for clause, members in found if members]


def names_no_place(text: str) -> bool:
    """Whether this is only words such as "Remote" or "Multiple locations"."""
    keys = {term.key for term in terms_in(text)}
    return bool(keys & place_words().nowhere) and keys <= _skipped()


def could_name_a_town(name: str) -> bool:
    keys = [term.key for term in terms_in(name)]
    if any(key in place_words().nowhere or key in place_words().premises for key in keys):
        return False
    is_street = keys[-1] in place_words().not_a_place
    is_wider = any(each.kind is PlaceKind.COUNTRY for each in readings(key_of(name))[:1])
    return not (is_street or is_wider or all(key in place_words().filler for key in keys))


@cache
def _skipped() -> frozenset[str]:
    return place_words().nowhere | place_words().premises | place_words().filler


@cache
def _phrases_and_starts(extra: frozenset[str]) -> tuple[frozenset[str], frozenset[str]]:
    phrases = _skipped() | extra
    split = [phrase.split() for phrase in phrases]
    starts = (" ".join(parts[:size]) for parts in split for size in range(1, len(parts)))
    return phrases, frozenset(starts)


def terms_in(text: str, extra_phrases: frozenset[str] = frozenset()) -> Iterator[Term]:
    phrases, starts = _phrases_and_starts(extra_phrases)
    found = list(WORD.finditer(text))
    keys = [key_word(word[0]) for word in found]
    at = previous_end = 0
    while at < len(found):
        key = longest = keys[at]
        last = at
        for ahead in range(at + 1, min(len(found), at + _LONGEST_NAME)):
            gap = text[found[ahead - 1].end() : found[ahead].start()]
            if _ENDS_NAME.search(gap) or not (key in starts or is_name_prefix(key)):
                break
            key = f"{key} {keys[ahead]}"
            if key in phrases or readings(key):
                longest, last = key, ahead
        start, end = found[at].start(), found[last].end()
        yield Term(longest, start, end, text[previous_end:start])
        at, previous_end = last + 1, end


def _is_conjunction(terms: list[Term], at: int) -> bool:
    if terms[at].key not in place_words().conjunctions or not 0 < at < len(terms) - 1:
        return False
    before, term, after = terms[at - 1 : at + 2]
    # "Portland, OR 97201", "US-OR-Salem" and "Bend OR or Boise" all mean Oregon.
    return (
        after.gap == " "
        and term.gap.endswith(" ")
        and not (after.key.isdigit() or (after.key in ("us", "usa") and "," in term.gap))
        and not (after.key in place_words().conjunctions or before.key.isdigit())
    )


def _phrases(terms: list[Term]) -> list[list[Term]]:
    phrases: list[list[Term]] = []
    for term in terms:
        if not phrases or NEW_PHRASE.search(term.gap):
            phrases.append([])
        phrases[-1].append(term)
    return phrases


def _mentions(text: str, phrase: list[Term]) -> list[Mention]:
    mentions, among_unknown_words = [], False
    for at, term in enumerate(phrase):
        written = text[term.start : term.end]
        following = phrase[at + 1].key if at + 1 < len(phrase) else ""
        is_part = following in place_words().not_a_place or following in place_words().town_endings
        if is_part or (at and phrase[at - 1].key == "new"):
            among_unknown_words = True
        elif key := _code(written, alone=len(phrase) == 1, following=following):
            mentions.append(Mention(key, readings(key), term.start, term.end))
        elif term.key in _skipped() or any(map(str.isdigit, written)):
            continue
        elif found := readings(term.key):
            mentions.append(Mention(term.key, found, term.start, term.end))
        else:
            among_unknown_words = True
    for mention in mentions:
        mention.among_unknown_words = among_unknown_words
    return mentions


def _code(written: str, *, alone: bool, following: str) -> str | None:
    """The word as a country or region code, if it is written like one and is known."""
    if len(written) > 4 or not (written.isupper() or (alone and len(written) == 2)):
        return None
    code = written.upper()
    # In "REMOTE IN SPAIN" and "AT HOME", "IN" and "AT" are words, not codes.
    if following.isalpha() and code.lower() in place_words().filler and following != "usa":
        return None
    return code if readings(code) else None
