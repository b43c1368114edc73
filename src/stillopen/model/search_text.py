"""Text as search sees it: whole words, without case or accents."""

import re
import unicodedata

_LONGEST_WORD = 64
# Scripts written without spaces: Thai, Lao, kana, Han and (for its particles) Hangul.
_UNSPACED = "\u0e00-\u0eff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_SPECIAL = r"\.net(?![a-z0-9])|[a-z](?:\+\+|#)"
_ASCII_WORD = re.compile(f"{_SPECIAL}|[a-z0-9]{{1,{_LONGEST_WORD}}}")
_WORD = re.compile(f"{_SPECIAL}|[{_UNSPACED}]|{_LETTER}{{1,{_LONGEST_WORD}}}")
_RUN = re.compile(f"[{_UNSPACED}]{{2,}}")
_QUOTED = re.compile('["“„«]([^"“”„«»]*)["”“»]')
# Accents, Hebrew and Arabic vowel points, and the soft hyphen.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u00ad]")
# Letters that Unicode does not take apart.
_PLAIN = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i"}
_PLAIN |= {"æ": "ae", "œ": "oe", "þ": "th"}
_ODD_LETTER = re.compile(f"[{''.join(_PLAIN)}]")

Phrase = tuple[str, ...]
"""Words that must stand next to each other. Often just one."""


def fold_for_search(text: str) -> str:
    """The search index stores this function's output, so changing it means indexing again."""
    if text.isascii():
        return text.lower()
    # "Acme™" is not the word "acmetm".
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text.replace("™", " ")).casefold())
    return unicodedata.normalize("NFC", _ODD_LETTER.sub(lambda odd: _PLAIN[odd[0]], bare))


def search_words(text: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    folded = fold_for_search(text)
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


def unspaced_runs(text: str) -> list[Phrase]:
    return [] if text.isascii() else [tuple(run) for run in _RUN.findall(fold_for_search(text))]


def phrases(typed: str) -> list[Phrase]:
    """What a person asks for. Quotes make a phrase, and nothing else is an operator."""
    quoted = [tuple(search_words(each)) for each in _QUOTED.findall(typed)]
    rest = fold_for_search(_QUOTED.sub(" ", typed))
    single = [(word,) for word in search_words(_RUN.sub(" ", rest))]
    return list(dict.fromkeys(filter(None, [*quoted, *unspaced_runs(rest), *single])))
