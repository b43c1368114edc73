"""Finds the operator's own closing phrases in a line. `notices` decides whether they count."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stillopen.parsing.text import fold, one_line, weight, words
from stillopen.verdicts.languages import LANGUAGES, PATTERN_DOUBTS
from stillopen.verdicts.sentences import Claim

_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]")
_CLAUSE_END = re.compile(r"[.!?,;。，、]")
_QUESTION = re.compile(r"[^.!。]*[?？]")
_OPENING_QUOTES = tuple('"“„«「')


def phrase_claims(folded: str, phrases: tuple[str, ...]) -> Iterator[Claim]:
    """A claim for each phrase that the folded line states. In mid-sentence it is `qualified`."""
    for pattern in _patterns(phrases):
        for found in pattern.finditer(folded):
            before = _SENTENCE_END.split(folded[: found.start()])[-1]
            after = folded[found.end() :]
            if before.endswith(_OPENING_QUOTES) or _QUESTION.match(after):
                continue
            if not _is_conditional(before, found[0], _CLAUSE_END.split(after)[0]):
                yield Claim(False, final=True, definite=True, qualified=bool(words(before)))


@lru_cache(maxsize=8)
def _patterns(phrases: tuple[str, ...]) -> list[re.Pattern[str]]:
    patterns = []
    for phrase in phrases:
        text = one_line(fold(phrase)).rstrip(".!。 ")
        # Chinese and Japanese put no spaces between words.
        start, end = (r"(?<![\w-])", r"(?![\w-])") if weight(text) == len(text) else ("", "")
        patterns.append(re.compile(start + re.escape(text) + end))
    return patterns


def _is_conditional(before: str, phrase: str, after: str) -> bool:
    """Whether words such as "until" or "to agencies" surround it, in a language that we know."""
    leading, trailing = set(words(before)), set(words(after))
    sentence = leading | trailing | set(words(phrase))
    return PATTERN_DOUBTS.search(before) is not None or any(
        (leading & language.doubts or (leading | trailing) & language.others)
        and len(sentence & language.known) > 1
        for language in LANGUAGES
    )
