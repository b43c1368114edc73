"""Splits a job title into words, and finds the phrases of `data/titles.toml` in it."""

import re
from functools import cache, lru_cache

from stillopen.enrich.words import Phrases, lookup_words, word_lists

LONGEST_TITLE = 300
_PART_END = re.compile(r"[,;:|()\[\]–—•]| [-/]|- ")
# "(m/w/d)", "H/F" and the like, and the feminine endings in "Entwickler:in" and "Chargé(e)".
_GENDER = re.compile(
    r"\b[mwfhdvx](?: ?[/|] ?[mwfhdvx]){1,3}\b"
    r"|(?<=\w)(?:[:*_/·]|/-|\()(?:in|innen|e|a|r|se|ne)\b\)?",
    re.IGNORECASE,
)


@lru_cache(maxsize=8)
def parts_of(title: str) -> list[list[str]]:
    """The words of each part of the title, split at punctuation. Do not modify: it is cached."""
    parts = _PART_END.split(_GENDER.sub("", title[:LONGEST_TITLE]))
    return [found for part in parts if (found := lookup_words(part))]


@cache
def phrases(name: str) -> Phrases[str]:
    listed = word_lists("titles")[name]
    return Phrases([(name, listed)] if isinstance(listed, str) else listed.items())


def found_in(name: str, parts: list[list[str]]) -> set[str]:
    """The meanings of the phrases from the list `name` that occur in the title."""
    return {meaning for part in parts for meaning in phrases(name).meanings(part)} - {"none"}


def found_alone(name: str, parts: list[list[str]]) -> set[str]:
    """Like `found_in`, but only for phrases that make up a whole part."""
    return {
        meaning
        for part in parts
        for start, end, meaning in phrases(name).find(part)
        if end - start == len(part)
    }


def opens_with_stage(parts: list[list[str]]) -> bool:
    """Whether the title starts with "stage" in its sense of an internship.

    That is its meaning in French, Dutch and Italian, but not in "Stage Manager".
    """
    return bool(parts) and parts[0][0] == "stage" and not found_in("theatre", [parts[0][:2]])
