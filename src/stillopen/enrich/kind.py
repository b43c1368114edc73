"""Whether a posting is a job, a talent pool or a test. Without a clear sign it is a job."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from stillopen.enrich.titles import LONGEST_TITLE, parts_of
from stillopen.enrich.words import Phrases, entries, fold_for_lookup, lookup_words, word_lists
from stillopen.model.jobs import Kind

# Further down, a real job's description may well speak of the employer's talent pool.
_OPENING_LENGTH = 600
# A bare "Test" often names the work, as in "Engineer (Test)" and "Test - Lead". These do not.
_TEST_LABEL = re.compile(
    r"^\W*[\[(*<]\s*(?i:test|dummy)\s*[\])*>]|^(?:TEST|DUMMY)(?:\s*[:|_]| [-–])"
)
_POOL_LABEL = re.compile(r"[\[(]\s*evergreen\s*[\])]", re.IGNORECASE)


def kind_of(title: str, description: str = "") -> Kind:
    found = set(_kinds_in_title(title[:LONGEST_TITLE]))
    opening = description[:_OPENING_LENGTH].lower()
    found.update(kind for kind, pattern in _openings().items() if pattern.search(opening))
    return next((kind for kind in (Kind.TEST, Kind.TALENT_POOL) if kind in found), Kind.JOB)


@lru_cache(maxsize=4096)
def _kinds_in_title(title: str) -> frozenset[str]:
    parts = parts_of(title)
    words = [word for part in parts for word in part]
    found = {kind for part in parts for kind in _at_the_end(part)}
    found.update(kind for at, end, kind in _phrases("alone").find(words) if end - at == len(words))
    if _POOL_LABEL.search(title) or _phrases("talent_pool").meanings(words) or _names_pool(parts):
        found.add(Kind.TALENT_POOL)
    if _is_labelled_test(title) or _is_only_test(words) or _warns_off(words):
        found.add(Kind.TEST)
    if not title.isascii():
        folded = fold_for_lookup(title)
        found.update(kind for phrase, kind in _unspaced().items() if phrase in folded)
    return frozenset(found)


def _at_the_end(part: list[str]) -> Iterator[str]:
    for start, end, kind in _phrases("at_the_end").find(part):
        if kind == Kind.TEST and start and part[start - 1] in _words("tested"):
            continue
        if end == len(part) or part[end] in _words("trailing") or not part[end].isalpha():
            yield kind


def _names_pool(parts: list[list[str]]) -> bool:
    """Not if the title is for whoever runs one: "Talent Pool Manager", "Head of Talent Network"."""
    runners = _words("runners")
    for number, part in enumerate(parts):
        for start, end, _ in _phrases("pools").find(part):
            before = {word for each in (*parts[:number], part[:start]) for word in each}
            is_run_by = before & runners and before <= runners | _words("links")
            if not (is_run_by or runners.intersection(part[end : end + 1])):
                return True
    return False


def _is_labelled_test(title: str) -> bool:
    # In a title that is all capitals, "TEST" stands out no more than "Test" would.
    return bool(_TEST_LABEL.match(title)) and not (title.isupper() and title[0].isalpha())


def _is_only_test(words: list[str]) -> bool:
    bare = {word.strip("0123456789") for word in words} - {""}
    return bool(bare & _words("tests")) and bare <= _words("tests") | _words("fillers")


def _warns_off(words: list[str]) -> bool:
    return any(
        _words("addressees").isdisjoint(words[max(start - 2, 0) : end + 1])
        for start, end, _ in _phrases("warnings").find(words)
    )


@cache
def _phrases(name: str) -> Phrases[str]:
    listed = word_lists("kinds")[name]
    return Phrases([(name, listed)] if isinstance(listed, str) else listed.items())


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(lookup_words(word_lists("kinds")[name]))


@cache
def _unspaced() -> dict[str, str]:
    lists = word_lists("kinds")["unspaced"]
    return {fold_for_lookup(each): kind for kind in lists for each in entries(lists[kind])}


@cache
def _openings() -> dict[str, re.Pattern[str]]:
    patterns = word_lists("kinds")["openings"]
    return {kind: re.compile(each, re.VERBOSE | re.MULTILINE) for kind, each in patterns.items()}
