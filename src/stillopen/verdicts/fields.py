"""Untrusted values as text, addresses and numbers. What cannot be read is None."""

import html
import re

from yarl import URL

from stillopen.model.urls import MAX_URL_LENGTH

_LONGEST_TEXT = 2000
_PLACEHOLDERS = frozenset({"", "unavailable", "n/a", "null", "none", "undefined", "-", "unknown"})
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_ESCAPED_TAG = re.compile(r"&(?:amp;)?(?:lt|#0?60|#x3[cC]);/?[a-zA-Z]")
_UNSTORABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
# `html.unescape` alone would also read the `&reg` in `?a=1&region=2`, and fails on huge numbers.
_ENTITY = re.compile(r"&(?:\w{2,32}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});", re.ASCII)


def markup(value: object) -> str | None:
    """A string that any database and encoder will take, with its inner spacing kept."""
    return _UNSTORABLE.sub("", value).strip() or None if isinstance(value, str) else None


def text(value: object) -> str | None:
    """One line."""
    return " ".join((markup(value) or "").split()) or None


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def plain_text(value: object) -> str | None:
    """One line without tags or entities, even doubly escaped ones."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    line = text(_TAG.sub(" ", unescape(unescape(str(value)[:_LONGEST_TEXT]))))
    return None if line is None or line.lower() in _PLACEHOLDERS else line


def rich_text(value: object) -> str | None:
    """HTML, from HTML, escaped HTML or plain text."""
    if not isinstance(value, str):
        return None
    body = value
    for _ in range(2):
        if _ESCAPED_TAG.search(body) and not _TAG.search(body):
            body = unescape(body)
    body = markup(body.replace("\\r", "").replace("\\n", "\n")) or ""
    if len(body) < _LONGEST_TEXT and plain_text(body) is None:
        return None
    if _TAG.search(body):
        return body
    lines = (unescape(line).strip() for line in body.splitlines())
    return "".join(f"<p>{html.escape(line, quote=False)}</p>" for line in lines if line) or None


def web_url(value: object, base: str = "") -> str | None:
    """An absolute http or https URL."""
    if not isinstance(value, str) or len(value) > MAX_URL_LENGTH:
        return None
    written = markup(value) or ""
    if written.lower() in _PLACEHOLDERS:
        return None
    try:
        url = URL(base).join(URL(written))
        return str(url) if url.scheme in ("http", "https") and url.raw_host else None
    except (ValueError, IndexError):
        return None


def amount(value: object, *, per_unit: int = 1) -> float | None:
    """A positive number. Forms that need a figure get 0 from employers who state none."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value) / per_unit
    except (ValueError, OverflowError):
        return None
    return number if 0 < number < 1e12 else None
