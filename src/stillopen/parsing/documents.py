"""Parses JSON, XML and JSON-LD into plain lists and dicts.

A stray character in one job must not make a whole listing unreadable, so the parsers are lenient
about characters. They never repair a listing's structure, since one that was cut off would then
look complete. Only JSON-LD, which describes the jobs of one page, is repaired.
"""

import json
import re
from collections.abc import Container
from typing import TYPE_CHECKING

from stillopen.parsing.decoding import decode
from stillopen.parsing.values import unescape

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


_MAX_XML_DEPTH = 64
_FORBIDDEN_IN_XML = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcef]|1[0-9a-f]);",
    re.IGNORECASE,
)

# Repairing JSON-LD can take time in proportion to its length times its number of brackets.
_MAX_REPAIR_LENGTH = 40_000
_MAX_REPAIR_BRACKETS = 400
_ENTITY_ESCAPED = re.compile(r"\{\s*&(?:quot|#0?34|#x22);")
# json-repair would keep the backslash of `\/` and `\&`, and split an emoji into its two halves.
_ESCAPE = re.compile(r'(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4})|\\["\\bfnrtu]|\\(.)')
# It would also read JavaScript's `undefined` as a word.
_UNDEFINED = re.compile(r'(?<=":)\s*undefined\b')


class MalformedError(Exception):
    """A body is not the expected document. The message completes "the answer …"."""


def _integer(digits: str) -> int | None:
    # int() raises on thousands of digits.
    return int(digits) if len(digits) < 100 else None


# Unlike msgspec, this accepts the NaN, lone surrogates and control characters that vendors send.
LENIENT_JSON = json.JSONDecoder(strict=False, parse_int=_integer)


def parse_json(body: bytes) -> object:
    """Parse a whole JSON document, or raise `MalformedError`."""
    try:
        return LENIENT_JSON.decode(body.decode("utf-8-sig", "replace"))
    except RecursionError:
        raise MalformedError("is nested too deeply") from None
    except ValueError:
        raise MalformedError("is not JSON, or is cut off") from None


def json_rows(document: object, key: str | None = None) -> list[object]:
    """The list under this key, or the document itself when it should be a bare list."""
    if key is not None:
        document = document.get(key) if isinstance(document, dict) else None
    if not isinstance(document, list):
        raise MalformedError(f"has no list of {key or 'jobs'}")
    return document


def parse_json_ld(text: str) -> list[object]:
    """The top-level values of a JSON-LD script, repaired if its template wrote invalid JSON."""
    try:
        return [json.loads(text, strict=False, parse_constant=str)]
    except (ValueError, RecursionError):
        small = (
            len(text) <= _MAX_REPAIR_LENGTH and sum(map(text.count, "{[(")) <= _MAX_REPAIR_BRACKETS
        )
        return _repair_json_ld(text) if small else []


def _repair_json_ld(text: str) -> list[object]:
    import json_repair

    if _ENTITY_ESCAPED.search(text, 0, 200):
        text = unescape(text)
    text = _UNDEFINED.sub("null", _ESCAPE.sub(_fix_escape, text.replace("<![CDATA[", "", 1)))
    try:
        # Outside a list, json-repair keeps only the last of several objects with the same keys.
        values = json_repair.loads(f"[{text}\n]")
    except (ValueError, RecursionError):
        return []
    return values if isinstance(values, list) else [values]


def _fix_escape(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[1]}"')) if escape[1] else escape[2] or escape[0]


def xml_rows(
    body: bytes, root_tag: str, row_tag: str, *, beside: Container[str] = ()
) -> list[object]:
    """The root's rows in JSON's shape: text, or a dict in which repeated tags make a list.

    `beside` names the elements that even a feed without rows has.
    """
    root = _parse_xml(body)
    if _local_name(root) != root_tag:
        raise MalformedError(f"is not a <{root_tag}> feed")
    # An unknown element with children may hold jobs, so it counts as a row that has no id.
    rows = [
        _as_data(child, 1) if _local_name(child) == row_tag else None
        for child in root
        if _local_name(child) == row_tag or len(child)
    ]
    if not any(_local_name(child) == row_tag for child in root) and (
        any(_local_name(child) not in beside for child in root) or (root.text or "").strip()
    ):
        raise MalformedError(f"holds something other than <{row_tag}> elements")
    return rows


def rss_channel(body: bytes) -> dict[str, object]:
    """The channel of an RSS feed. Namespaces are dropped, so `g:id` reads as `id`."""
    channel, *others = xml_rows(body, "rss", "channel") or [None]
    if others or not isinstance(channel, dict):
        raise MalformedError("is not a feed of one channel")
    return channel


def rss_items(body: bytes) -> list[object]:
    items = rss_channel(body).get("item", [])
    return items if isinstance(items, list) else [items]


def atom_entries(body: bytes) -> list[object]:
    """The entries of an Atom feed. An entry's `link` is the address of its page."""
    root = _parse_xml(body)
    if _local_name(root) != "feed":
        raise MalformedError("is not an Atom feed")
    entries: list[object] = []
    for entry in root.iterfind(".//{*}entry"):
        data, links = _as_data(entry, 1), entry.iterfind("{*}link")
        pages = (link.get("href") for link in links if link.get("rel", "alternate") == "alternate")
        entries.append({**data, "link": next(pages, None)} if isinstance(data, dict) else None)
    return entries


def xml_text(body: bytes) -> str:
    # XML that declares no encoding is UTF-8. Left to guess, the decoder would read a whole feed as
    # Windows-1252 because of one stray byte.
    text = decode(body.lstrip(), "" if b"encoding" in body[:100] else "text/xml; charset=utf-8")
    # Text pasted from a word processor brings characters that XML forbids.
    return _FORBIDDEN_IN_XML.sub("", text).lstrip()


def _parse_xml(body: bytes) -> "Element":
    from xml.etree.ElementTree import ParseError

    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import fromstring

    try:
        return fromstring(xml_text(body))
    except DefusedXmlException:
        raise MalformedError("declares XML entities") from None
    except (ParseError, ValueError):
        raise MalformedError("is not XML, or is cut off") from None


def _local_name(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


def _as_data(element: "Element", depth: int) -> object:
    if depth > _MAX_XML_DEPTH:
        raise MalformedError("is nested too deeply")
    if not len(element):
        return element.text
    by_tag: dict[str, list[object]] = {}
    for child in element:
        by_tag.setdefault(_local_name(child), []).append(_as_data(child, depth + 1))
    return {tag: values[0] if len(values) == 1 else values for tag, values in by_tag.items()}
