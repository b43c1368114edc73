"""The terms that an advert's text states outright."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from stillopen.enrich.words import word_lists

_REACH = 90
_MOST_LOOKS = 25
"""Per anchor. It bounds the work on a text that repeats one word."""
_SENTENCE_END = re.compile(r"[.!?;\n]")


def stated(topic: str, lowered: str) -> set[str]:
    """Every value that the lower-case text states for `remote` or `employment_type`."""
    anchors, pattern, meanings, doubts = _rules(topic)
    places = sorted(at for anchor in anchors for at in islice(_find(lowered, anchor), _MOST_LOOKS))
    found = set()
    for start, end in _windows(places):
        for match in pattern.finditer(lowered, start, end):
            before = lowered[max(0, match.start() - _REACH) : match.start()]
            if match.lastgroup and not doubts.search(_SENTENCE_END.split(before)[-1]):
                found.add(meanings[match.lastgroup])
    return found


def _find(text: str, anchor: str) -> Iterator[int]:
    at = text.find(anchor)
    while at >= 0:
        yield at
        at = text.find(anchor, at + len(anchor))


def _windows(places: list[int]) -> list[tuple[int, int]]:
    windows: list[tuple[int, int]] = []
    for at in places:
        start = windows.pop()[0] if windows and windows[-1][1] >= at - _REACH else at - _REACH
        windows.append((max(0, start), at + _REACH // 2))
    return windows


@cache
def _rules(topic: str) -> tuple[list[str], re.Pattern[str], dict[str, str], re.Pattern[str]]:
    lists = word_lists("descriptions")
    patterns = lists[topic]["patterns"]
    meanings = {f"m{number}": meaning for number, meaning in enumerate(patterns)}
    source = "|".join(f"(?P<{group}>{patterns[meaning]})" for group, meaning in meanings.items())
    source = re.sub("[A-Z]{3,}", lambda name: lists["parts"][name[0]], source)
    # Every statement starts a word, and saying so first spares most of the attempts.
    pattern = re.compile(rf"(?<!\w)(?=[\w\#])(?:{source})", re.VERBOSE)
    return lists[topic]["anchors"], pattern, meanings, re.compile(lists["doubts"], re.VERBOSE)
