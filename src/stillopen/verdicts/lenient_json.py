"""Reading the JSON-LD in a page, which templates often write with mistakes."""

import json
import re

from stillopen.verdicts.fields import unescape

# The time that a repair takes can grow with the length times the number of brackets.
_MAX_REPAIRED = 40_000
_MAX_BRACKETS = 400
_ENTITY_ESCAPED = re.compile(r"\{\s*&(?:quot|#0?34|#x22);")
# json-repair would keep the backslash of `\/` and `\&`, and split an emoji into its two halves.
_ESCAPE = re.compile(r'(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4})|\\["\\bfnrtu]|\\(.)')
# It would also read JavaScript's `undefined` as a word.
_UNDEFINED = re.compile(r'(?<=":)\s*undefined\b')


def read_json(text: str) -> list[object]:
    """Every top-level value that can be made out."""
    try:
        return [json.loads(text, strict=False, parse_constant=str)]
    except (ValueError, RecursionError):
        small = len(text) <= _MAX_REPAIRED and sum(map(text.count, "{[(")) <= _MAX_BRACKETS
        return _repaired(text) if small else []


def _repaired(text: str) -> list[object]:
    import json_repair

    if _ENTITY_ESCAPED.search(text, 0, 200):
        text = unescape(text)
    text = _UNDEFINED.sub("null", _ESCAPE.sub(_unescaped, text.replace("<![CDATA[", "", 1)))
    try:
        # Outside a list, json-repair keeps only the last of several objects with the same keys.
        values = json_repair.loads(f"[{text}\n]")
    except (ValueError, RecursionError):
        return []
    return values if isinstance(values, list) else [values]


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[1]}"')) if escape[1] else escape[2] or escape[0]
