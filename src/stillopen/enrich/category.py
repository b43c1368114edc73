"""A job's category, from its title or, failing that, its department."""

from enum import IntEnum
from functools import cache, lru_cache

from stillopen.enrich.titles import parts_of
from stillopen.enrich.words import Phrases, word_lists

# The words after one of these name whom the job serves, as in "Recruiter for Engineers".
_PREPOSITIONS = frozenset({"for", "to", "at", "with", "fur", "im", "in", "pour", "para", "voor"})
# Romance languages put the main noun first, as in "Technicien de laboratoire".
_AFTER_HEAD = frozenset({"de", "d", "di", "en", "em"})


class _Strength(IntEnum):
    NEUTRAL = 0
    HINT = 1
    FIELD = 2
    ROLE = 3


_Clue = tuple[_Strength, str]


@lru_cache(maxsize=4096)
def category_of(title: str, department: str | None, team: str | None) -> str | None:
    parts = [words for part in parts_of(title) for words in _split_at_prepositions(part)]
    # The first part names the job and later ones its context: "Engineer, Marketing Tools".
    for part in parts:
        clues = _clues(part)
        strongest = max((strength for strength, _ in clues), default=_Strength.NEUTRAL)
        if strongest >= _Strength.FIELD:
            # English puts the main noun last, so a "nurse recruiter" is a recruiter.
            return [category for strength, category in clues if strength is strongest][-1]
    hinted = _hints(parts)
    if len(hinted) == 1:
        return hinted.pop()
    from_unit = _category_of_unit(team) or _category_of_unit(department)
    return from_unit if not hinted or from_unit in hinted else None


def _hints(parts: list[list[str]]) -> set[str]:
    """The categories of weak words, which count only as the main noun or in a short part."""
    hinted = set()
    for part in parts[:1] + [part for part in parts[1:] if len(part) <= 2]:
        for start, end, (strength, category) in _phrases().find(part):
            if strength is not _Strength.HINT:
                continue
            if start == 0 and _AFTER_HEAD.intersection(part[end : end + 1]):
                return {category}
            if end >= len(part) - 1:
                hinted.add(category)
    return hinted


def _category_of_unit(name: str | None) -> str | None:
    """The category of a department or team, if its name suggests exactly one."""
    clues = [clue for part in parts_of(name or "") for clue in _clues(part)]
    firm = {category for strength, category in clues if strength >= _Strength.FIELD}
    categories = firm or {category for _, category in clues}
    return categories.pop() if len(categories) == 1 else None


def _split_at_prepositions(part: list[str]) -> list[list[str]]:
    inside = {at for start, end, _ in _phrases().find(part) for at in range(start, end)}
    cuts = [at for at, word in enumerate(part) if word in _PREPOSITIONS and at not in inside]
    return [part[start:end] for start, end in zip([0, *cuts], [*cuts, len(part)], strict=True)]


def _clues(words: list[str]) -> list[_Clue]:
    return [clue for clue in _phrases().meanings(words) if clue[0] is not _Strength.NEUTRAL]


@cache
def _phrases() -> Phrases[_Clue]:
    lists = dict(word_lists("categories"))
    neutral = ((_Strength.NEUTRAL, ""), lists.pop("neutral"))
    clues = [
        ((_Strength[strength.upper()], category), listed)
        for category, by_strength in lists.items()
        for strength, listed in by_strength.items()
    ]
    return Phrases([neutral, *clues])
