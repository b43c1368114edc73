"""Loads the packaged word lists, and finds their phrases in text."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

T = TypeVar("T")

DATA = Path(__file__).with_name("data")
WORD = re.compile(r"[^\W_]+")

_MARKS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not take apart into a base and an accent.
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def fold_for_lookup(text: str) -> str:
    """The text in lower case and without accents, as the gazetteer and word lists are keyed.

    The packaged gazetteer was built with this function, so a change here means building it again.
    It cannot be `parsing.text.fold`, which keeps "æ" and "đ" and recomposes kana and hangul.
    """
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)


def lookup_words(text: str) -> list[str]:
    return WORD.findall(fold_for_lookup(text))


@cache
def word_lists(name: str) -> Mapping[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def entries(listed: str) -> list[str]:
    """Split a word list, which is one string with commas or line ends between entries."""
    return [entry.strip() for entry in re.split(r"[,\n]", listed) if entry.strip()]


class Phrases(Generic[T]):
    """Finds listed phrases among words, in time linear in the number of words.

    For languages that compound and inflect, `pflege*` stands for the words that start so and
    `*ingenieur` for those that end so. A whole word beats an ending, which beats a start.
    """

    _SHORTEST_STEM = 4
    _LONGEST_STEM = 24

    def __init__(self, lists: Iterable[tuple[T, str]]) -> None:
        self._whole: dict[str, T] = {}
        self._starts: dict[str, T] = {}
        self._ends: dict[str, T] = {}
        self._longest_from: dict[str, int] = {}
        self._by_stem = lru_cache(maxsize=8192)(self._search_stems)
        for meaning, listed in lists:
            for entry in entries(listed):
                self._add(entry, meaning)

    def _add(self, entry: str, meaning: T) -> None:
        parts = lookup_words(entry)
        table = self._whole
        if "*" in entry:
            if len(parts) > 1 or not self._SHORTEST_STEM <= len(parts[0]) <= self._LONGEST_STEM:
                raise ValueError(f"{entry!r} is not a usable stem")
            table = self._ends if entry.startswith("*") else self._starts
        if table.setdefault(" ".join(parts), meaning) != meaning:
            raise ValueError(f"{entry!r} is listed with two meanings")
        self._longest_from[parts[0]] = max(len(parts), self._longest_from.get(parts[0], 0))

    def find(self, among: Sequence[str]) -> Iterator[tuple[int, int, T]]:
        """The start, end and meaning of each phrase. The longest wins, and none overlap."""
        at = 0
        while at < len(among):
            end, meaning = self._at(among, at)
            if meaning is not None:
                yield at, end, meaning
            at = end

    def meanings(self, among: Sequence[str]) -> list[T]:
        return [meaning for _, _, meaning in self.find(among)]

    def _at(self, among: Sequence[str], at: int) -> tuple[int, T | None]:
        word = among[at]
        for end in range(min(len(among), at + self._longest_from.get(word, 0)), at, -1):
            phrase = " ".join(among[at:end])
            meaning = self._whole.get(phrase)
            if meaning is None and end > at + 1:
                meaning = self._whole.get(phrase.removesuffix("s"))
            if meaning is not None:
                return end, meaning
        if len(word) > self._SHORTEST_STEM and (meaning := self._whole.get(word.removesuffix("s"))):
            return at + 1, meaning
        return at + 1, self._by_stem(word) if self._ends or self._starts else None

    def _search_stems(self, word: str) -> T | None:
        sizes = range(min(len(word), self._LONGEST_STEM), self._SHORTEST_STEM - 1, -1)
        # German and French mark the feminine, and English the plural, after the ending.
        for form in dict.fromkeys((word, word.removesuffix("in"), word.rstrip("es"))):
            for size in sizes:
                if (meaning := self._ends.get(form[-size:])) is not None:
                    return meaning
        for size in sizes:
            if (meaning := self._starts.get(word[:size])) is not None:
                return meaning
        return None
