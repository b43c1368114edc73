"""A title as words, and the lists that titles are read with."""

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
    """The words of each part, as punctuation divides them. Callers share the lists."""
    parts = _PART_END.split(_GENDER.sub("", title[:LONGEST_TITLE]))
    return [found for part in parts if (found := lookup_words(part))]


@cache
def phrases(name: str) -> Phrases[str]:
    listed = word_lists("titles")[name]
    return Phrases([(name, listed)] if isinstance(listed, str) else listed.items())


def found_in(name: str, parts: list[list[str]]) -> set[str]:
    return {meaning for part in parts for meaning in phrases(name).meanings(part)} - {"none"}


def found_alone(name: str, parts: list[list[str]]) -> set[str]:
    """Only the phrases that are a whole part."""
    return {
        meaning
        for part in parts
        for start, end, meaning in phrases(name).find(part)
        if end - start == len(part)
    }


def opens_with_stage(parts: list[list[str]]) -> bool:
    """In French, Dutch and Italian that is an internship, and in English a theatre's."""
    return bool(parts) and parts[0][0] == "stage" and not found_in("theatre", [parts[0][:2]])
