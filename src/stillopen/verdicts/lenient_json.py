"""JSON as templates write it: wrapped, badly escaped, and short of commas or rich in them."""

import json
import re

import msgspec

from stillopen.verdicts.fields import unescape

_MAX_DEPTH = 40
_MAX_REPAIRED = 1_000_000

_START = re.compile(r"(?<!<!)(?<!CDATA)[{\[]")
_GAP = re.compile(r"(?:[\s,;:]++|//[^\n]*+|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
# A quote ends a string only where JSON could go on from it; any other is part of the text.
_GOES_ON = r"""\s*+(?:[:}\]]|\Z|/[/*]|,\s*+(?:["'{}\[\]\d]|/[/*]|\w++\s*+:|\Z)|"[@\w]++"\s*+:)"""
_STRINGS = {
    mark: re.compile(rf"{mark}((?:[^{mark}\\]++|\\.|{mark}(?!{_GOES_ON}))*+){mark}?", re.DOTALL)
    for mark in "\"'"
}
_BARE = re.compile(r"[^\s,:{}\[\]\"]+|.", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?")
_NEEDS_REPAIR = re.compile(r'(\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\(.?)|"', re.DOTALL)
_LITERALS = {"true": True, "false": False, "null": None, "undefined": None}


def read_json(text: str) -> list[object]:
    """Every top-level value that can be made out."""
    try:
        return [msgspec.json.decode(text)]
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        pass
    if len(text) > _MAX_REPAIRED:
        return []
    if re.search(r"\{\s*&(?:quot|#0?34|#x22);", text[:200]):
        text = unescape(text)
    reader = _Reader(text)
    values = []
    try:
        while start := _START.search(text, reader.position):
            reader.position = start.start()
            values.append(reader.value(0))
    except _TooDeepError:
        return []
    return values


class _TooDeepError(Exception):
    pass


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def value(self, depth: int) -> object:
        if depth > _MAX_DEPTH:
            raise _TooDeepError
        first = self._peek()
        if first in ("", "}", "]"):
            return None
        if first == "{":
            self.position += 1
            members = {}
            while not self._closed():
                key = self.value(depth + 1)
                # `"a": ,` is what a template writes for a missing value.
                is_blank = re.match(r"\s*:\s*,", self.text[self.position : self.position + 20])
                if isinstance(key, str) and not is_blank:
                    members[key] = self.value(depth + 1)
            return members
        if first == "[":
            self.position += 1
            items = []
            while not self._closed():
                items.append(self.value(depth + 1))
            return items
        if first in _STRINGS:
            return _string(self._take(_STRINGS[first])[1])
        word = self._take(_BARE)[0]
        if number := _NUMBER.fullmatch(word):
            return float(word) if number[1] else int(word)
        return _LITERALS.get(word, word)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self.text, self.position)
        assert found, "each pattern matches wherever it is tried"
        self.position = found.end()
        return found

    def _peek(self) -> str:
        self._take(_GAP)
        return self.text[self.position : self.position + 1]

    def _closed(self) -> bool:
        following = self._peek()
        if following in ("}", "]"):
            self.position += 1
        return following in ("", "}", "]")


def _string(written: str) -> str:
    repaired = _NEEDS_REPAIR.sub(
        lambda bad: bad[1] or ('\\"' if bad[0] == '"' else bad[2]), written
    )
    return str(json.loads(f'"{repaired}"', strict=False))
