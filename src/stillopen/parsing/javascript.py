"""Reads values that are written as JavaScript, without running it.

`chompjs` does the parsing. It cannot say where a value ends, or tell the variable `a` from the
string "a", so a scan first finds the end and marks the variables.
"""

import json
import re
from collections.abc import Container
from typing import Any

from stillopen.parsing.documents import LENIENT_JSON
from stillopen.parsing.references import link

# These bound the characters that are read from one page, however many attempts fail.
_MAX_SCANNED = 1_500_000
_JSON_PASSES = 8
_SHORTEST_SCAN = 50
_MAX_LIST_LENGTH = 1000

_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?)"""
    r"|//[^\n]*|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
    r"|(?P<word>void 0|![01]|Array\(\d+\)|[\w$.]++)(?P<key>\s*+:)?|[\[\]{}();]",
    re.DOTALL,
)
_CONSTANTS = {"void 0": "null", "undefined": "null", "!0": "true", "!1": "false"}
_ESCAPE = re.compile(r"""\\x([0-9a-fA-F]{2})|\\["\\/bfnrtu]|\\(.)|(")""", re.DOTALL)
_FUNCTION = re.compile(r"\(function\(([\w$,\s]*+)\)\s*\{\s*")
_STATEMENT = re.compile(r"([\w$]++)(?:\.([\w$]+)|\[(\d{1,9})\]|\[\"([^\"]*)\"\])=")
_ARGUMENTS = re.compile(r"[\s;]*+\}\)?(?=\()")
_VARIABLE_MARK = "\x01"


class Literals:
    """Reads the values on one page. An unreadable one raises `ValueError`."""

    def __init__(self, page_length: int) -> None:
        self._scan_room = _MAX_SCANNED
        self._json_room = _JSON_PASSES * page_length

    def value(self, script: str, start: int) -> object:
        """The object, array or string that starts here."""
        if self._json_room > 0:
            try:
                value, end = LENIENT_JSON.raw_decode(script, start)
            except json.JSONDecodeError as error:
                # To build its message, the error counts the lines from the start of the script.
                self._json_room -= len(script) if "string" in error.msg else error.pos
            except RecursionError:
                self._json_room -= len(script)
                raise
            else:
                self._json_room -= end - start
                return value
        return _parse(self._scan(script, start)[0])[0]

    def call(self, script: str, start: int) -> object:
        """The result of `(function(a, b) {b.id = a; return {job: b}}(7, {}))`, as Nuxt 2 writes."""
        head = _FUNCTION.match(script, start)
        if head is None:
            raise ValueError("not a function")
        names = dict.fromkeys(name.strip() for name in head[1].split(","))
        at, members, sources = head.end(), [], []
        while statement := _STATEMENT.match(script, at):
            source, end = self._scan(script, statement.end(), names, until_semicolon=True)
            members.append(statement)
            sources.append(source)
            at = end
        if not script.startswith("return", at):
            raise ValueError("not a function that only returns data")
        source, at = self._scan(script, at + len("return"), names)
        tail = _ARGUMENTS.match(script, at)
        if tail is None:
            raise ValueError("the function is not called")
        arguments = _parse(self._scan(script, tail.end())[0][1:-1])
        variables = {
            _VARIABLE_MARK + name: one for name, one in zip(names, arguments, strict=False)
        }
        values = _parse(",".join([*sources, source]))
        link(values, lambda one: variables.get(one) if _is_variable(one) else one)
        for statement, value in zip(members, values[:-1], strict=True):
            target = variables.get(_VARIABLE_MARK + statement[1])
            if isinstance(target, dict):
                target[statement[2] or statement[3] or statement[4]] = value
            elif isinstance(target, list) and len(target) < _MAX_LIST_LENGTH:
                target.append(value)
        return values[-1]

    def _scan(
        self, script: str, start: int, names: Container[str] = (), *, until_semicolon: bool = False
    ) -> tuple[str, int]:
        """The value's source, made ready for `chompjs`, and where it ends."""
        pieces, at, depth = [], start, 0
        limit = start + max(self._scan_room, 0)
        for token in _TOKEN.finditer(script, start, limit):
            text = token[0]
            depth += (text in "[{(") - (text in "]})")
            pieces += [script[at : token.start()], _rewritten(token, names)]
            at = token.end()
            if depth <= 0 and (text == ";" or not until_semicolon) and at < limit:
                self._scan_room -= max(at - start, _SHORTEST_SCAN)
                return "".join(pieces).removesuffix(";"), at
        self._scan_room -= len(script) - start
        raise ValueError("the value is cut off, or too long")


def _is_variable(value: object) -> bool:
    return isinstance(value, str) and value.startswith(_VARIABLE_MARK)


def _rewritten(token: re.Match[str], names: Container[str]) -> str:
    if string := token["string"]:
        return f'"{_ESCAPE.sub(_json_escape, string[1:-1])}"'
    word = token["word"]
    if not word or token["key"]:
        return "" if token[0].startswith("/") else token[0]
    if word in names:
        return json.dumps(_VARIABLE_MARK + word)
    return "[]" if word.startswith("Array(") else _CONSTANTS.get(word, word)


def _json_escape(escape: re.Match[str]) -> str:
    if escape[1]:
        return f"\\u00{escape[1]}"
    return '\\"' if escape[3] else escape[2] or escape[0]


def _parse(values: str) -> list[Any]:
    """Parses values that are parted by commas."""
    import chompjs

    parsed: list[Any] = chompjs.parse_js_object(f"[{values}]", loader=LENIENT_JSON.decode)
    return parsed or [None]
