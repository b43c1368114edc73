"""Infers the work model and employment type when the employer has no field for them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice

from stillopen.enrich.places import resolve_places
from stillopen.enrich.titles import found_alone, found_in, opens_with_stage, parts_of, phrases
from stillopen.enrich.words import word_lists
from stillopen.model.jobs import EmploymentType, Remote

_CONTEXT = 90
_REACH = 60
"""How far a match may run past its anchor."""
_NOT_REMOTE = "not_remote"
_MAX_MATCHES_PER_ANCHOR = 25
"""This bounds the work on a text that repeats one keyword many times."""
_SENTENCE_END = re.compile(r"[.!?;\n]")


# These outrank full-time and part-time, so a full-time internship is an internship. Sources read
# the employer's own field in the same way.
_BEFORE_HOURS = (EmploymentType.INTERNSHIP, EmploymentType.TEMPORARY, EmploymentType.CONTRACT)


def work_model(title: str, location: str | None, lowered: str) -> Remote | None:
    """`lowered` is the description in lower case. Evidence that disagrees gives None."""
    found = _models_in_title(title) | _models_in_location(location or "")
    stated = _stated_in_description("remote", lowered)
    found |= stated - {_NOT_REMOTE}
    is_denied = Remote.REMOTE in found and _NOT_REMOTE in stated
    return Remote(next(iter(found))) if len(found) == 1 and not is_denied else None


def employment_type(title: str, lowered: str) -> EmploymentType | None:
    stated = _stated_in_description("employment_type", lowered)
    found = _types_in_title(title) or stated
    if kind := next((kind for kind in _BEFORE_HOURS if kind in found), None):
        return kind
    found = found | stated.difference(_BEFORE_HOURS)
    return EmploymentType(next(iter(found))) if len(found) == 1 else None


@lru_cache(maxsize=4096)
def _models_in_title(title: str) -> frozenset[str]:
    parts = parts_of(title)
    return frozenset(
        meaning
        for number, part in enumerate(parts)
        for start, end, meaning in phrases("remote").find(part)
        if meaning != "none" and _is_about_the_job(parts[:number], part, start, end, meaning)
    )


def _is_about_the_job(
    earlier: list[list[str]], part: list[str], start: int, end: int, meaning: str
) -> bool:
    """Before another word, it often names the work: "Remote Execution", "Hybrid Sales Manager"."""
    if end == len(part) or not found_alone("also_names_work", [part[start:end]]):
        return True
    if _is_about_terms(part[end:]):
        return True
    before = [words for words in (*earlier, part[:start]) if words]
    return meaning == Remote.REMOTE and all(
        _is_about_terms(words) or found_alone("seniority", [words]) for words in before
    )


def _is_about_terms(words: list[str]) -> bool:
    """Whether the words start with a place, a number or a word about how one is employed."""
    lists = ("about_terms", "employment_type", "remote")
    if words[0][0].isdigit() or any(at == 0 for n in lists for at, _, _ in phrases(n).find(words)):
        return True
    return any(each.place.country for each in resolve_places((), " ".join(words).title()))


@lru_cache(maxsize=4096)
def _models_in_location(location: str) -> frozenset[str]:
    parts = parts_of(location)
    return frozenset(found_in("remote", parts) or found_alone("remote_alone", parts))


@lru_cache(maxsize=4096)
def _types_in_title(title: str) -> frozenset[str]:
    parts = parts_of(title)
    found = found_in("employment_type", parts) | found_alone("employment_type_alone", parts)
    if opens_with_stage(parts):
        found.add(EmploymentType.INTERNSHIP)
    # Both halves of "Voll- oder Teilzeit" and "Full or Part Time" count.
    if EmploymentType.PART_TIME in found and any({"full", "voll"} & {*part} for part in parts):
        found.add(EmploymentType.FULL_TIME)
    return frozenset(found)


def _stated_in_description(topic: str, lowered: str) -> set[str]:
    """Every value that the lower-case text states for `remote` or `employment_type`."""
    if not lowered:
        return set()
    anchors, pattern, meanings, doubts = _rules(topic)
    offsets = sorted(
        at for anchor in anchors for at in islice(_find(lowered, anchor), _MAX_MATCHES_PER_ANCHOR)
    )
    found = set()
    for start, end in _windows(offsets):
        for match in pattern.finditer(lowered, start, end):
            before = lowered[max(0, match.start() - _CONTEXT) : match.start()]
            if match.lastgroup and not doubts.search(_SENTENCE_END.split(before)[-1]):
                found.add(meanings[match.lastgroup])
    return found


def _find(text: str, anchor: str) -> Iterator[int]:
    at = text.find(anchor)
    while at >= 0:
        yield at
        at = text.find(anchor, at + len(anchor))


def _windows(offsets: list[int]) -> list[tuple[int, int]]:
    windows: list[tuple[int, int]] = []
    for at in offsets:
        start = windows.pop()[0] if windows and windows[-1][1] >= at - _CONTEXT else at - _CONTEXT
        windows.append((max(0, start), at + _REACH))
    return windows


@cache
def _rules(topic: str) -> tuple[list[str], re.Pattern[str], dict[str, str], re.Pattern[str]]:
    lists = word_lists("descriptions")
    patterns = lists[topic]["patterns"]
    meanings = {f"m{number}": meaning for number, meaning in enumerate(patterns)}
    source = "|".join(f"(?P<{group}>{patterns[meaning]})" for group, meaning in meanings.items())
    source = re.sub("[A-Z]{3,}", lambda name: lists["parts"][name[0]], source)
    # Every match starts at a word, and checking that first avoids most of the attempts.
    pattern = re.compile(rf"(?<!\w)(?=[\w\#])(?:{source})", re.VERBOSE)
    return lists[topic]["anchors"], pattern, meanings, re.compile(lists["doubts"], re.VERBOSE)
