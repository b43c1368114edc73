"""Splits text into the words that search matches, ignoring case and accents."""

import re
import string
import unicodedata
from functools import lru_cache
from itertools import filterfalse

from Stemmer import Stemmer

_LONGEST_WORD = 64
# Thai, Lao, kana and Han have no spaces. Hangul is included because particles attach to its words.
_UNSPACED = "\u0e00-\u0eff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
# Names such as .NET, C++ and C# keep their punctuation.
_LANGUAGE_NAME = r"\.net(?![a-z0-9])|[a-z](?:\+\+|#)"
_ASCII_WORD = re.compile(f"{_LANGUAGE_NAME}|[a-z0-9]{{1,{_LONGEST_WORD}}}")
_WORD = re.compile(f"{_LANGUAGE_NAME}|[{_UNSPACED}]|{_LETTER}{{1,{_LONGEST_WORD}}}")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]{{2,}}")
_QUOTED = re.compile('["“„«]([^"“”„«»]*)["”“»]')
# Accents, Hebrew and Arabic vowel points, and the soft hyphen.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u00ad]")
# Unicode normalisation does not split these into a base letter and an accent.
_ASCII_LETTERS = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i"}
_ASCII_LETTERS |= {"æ": "ae", "œ": "oe", "þ": "th"}
_SPECIAL_LETTER = re.compile(f"[{''.join(_ASCII_LETTERS)}]")
# Puts ASCII letters in lower case, and blanks the other ASCII characters that no word can hold.
_BLANKED = bytes(each for each in range(128) if not re.match(r"[a-zA-Z0-9.+#]", chr(each)))
_TO_PIECES = bytes.maketrans(
    string.ascii_uppercase.encode() + _BLANKED,
    string.ascii_lowercase.encode() + b" " * len(_BLANKED),
)
# The stemmer would merge each of these with another trade: an accountant with an account manager.
_OWN_STEMS = {
    word: family[0]
    for family in (
        ("accountant", "accountants", "accounting", "accountancy"),
        ("animal", "animals"),
        ("customs",),
        ("engine", "engines"),
        ("execution",),
        ("officer", "officers"),
        ("operator", "operators"),
        ("physics",),
        ("production", "productions"),
        ("rails",),
    )
    for word in family
}
# Shorter words are mostly abbreviations, such as AWS and iOS.
_SHORTEST_STEMMED = 4

Phrase = tuple[str, ...]
"""Words that must appear next to each other. A single word is a phrase too."""


def fold_for_search(text: str) -> str:
    """The search index stores this function's output, so changing it means indexing again."""
    if text.isascii():
        return text.lower()
    # Normalisation would otherwise turn "Acme™" into the word "acmetm".
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text.replace("™", " ")).casefold())
    return unicodedata.normalize(
        "NFC", _SPECIAL_LETTER.sub(lambda match: _ASCII_LETTERS[match[0]], bare)
    )


def search_words(text: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    folded = fold_for_search(text)
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def vocabulary(text: str) -> tuple[str, list[Phrase]]:
    """A long text's distinct `search_words`, parted by spaces, and its `unspaced_runs`.

    It is much quicker than those, since it folds and splits only what is not a plain word already.
    """
    blanked = text.encode(errors="surrogatepass").translate(_TO_PIECES).replace(b". ", b"  ")
    pieces = dict.fromkeys(blanked.split())
    others = list(filterfalse(bytes.isalnum, pieces))
    if max(map(len, pieces), default=0) > _LONGEST_WORD:
        others += [each for each in pieces if len(each) > _LONGEST_WORD and each.isalnum()]
    for each in others:
        del pieces[each]
    rest = b" ".join(others).decode(errors="surrogatepass")
    pieces.update(dict.fromkeys(map(str.encode, search_words(rest))))
    return b" ".join(pieces).decode(), list(dict.fromkeys(unspaced_runs(rest)))


@lru_cache(maxsize=16_384)
def stem_of(word: str) -> str:
    """What a word from `search_words` shares with its other English forms. The index stores it."""
    if len(word) < _SHORTEST_STEMMED or not word.isalpha():
        return word
    # Threads cannot share a stemmer, and making one costs little.
    return _OWN_STEMS.get(word) or str(Stemmer("english", 0).stemWord(word))


def unspaced_runs(text: str) -> list[Phrase]:
    """Returns each run of characters from a script without spaces, as a phrase."""
    return (
        []
        if text.isascii()
        else [tuple(run) for run in _UNSPACED_RUN.findall(fold_for_search(text))]
    )


def phrases(typed: str) -> list[Phrase]:
    """Parses search input. Quoted words form a phrase, and there are no other operators."""
    quoted = [tuple(search_words(each)) for each in _QUOTED.findall(typed)]
    rest = fold_for_search(_QUOTED.sub(" ", typed))
    single = [(word,) for word in search_words(_UNSPACED_RUN.sub(" ", rest))]
    return list(dict.fromkeys(filter(None, [*quoted, *unspaced_runs(rest), *single])))
