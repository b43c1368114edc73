"""The names of boards and jobs inside URLs."""

import re
from urllib.parse import quote

from yarl import URL

from stillopen.model.errors import BadInputError

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DIGITS = re.compile(r"[0-9]{1,30}(?![0-9])")
_SEPARATORS = re.compile(r"[-_\s]+")
_SITE_FILES = frozenset({"robots.txt", "favicon.ico", "sitemap.xml"})


class Path:
    """A URL's decoded, non-empty segments. Past the end, every segment is ""."""

    def __init__(self, url: URL) -> None:
        self._segments = [segment for part in url.parts[1:] if (segment := part.strip())]

    def __getitem__(self, index: int) -> str:
        return self._segments[index] if index < len(self._segments) else ""

    def has(self, *words: str, at: int = 0) -> bool:
        """Whether these lower-case words come next, in any case."""
        return all(self[index].lower() == word for index, word in enumerate(words, at))


def parameter(url: URL, name: str) -> str:
    if not url.raw_query_string:
        return ""
    # Links copied out of HTML keep their "&amp;".
    wanted = (name, f"amp;{name}")
    return next((value.strip() for key, value in url.query.items() if key.lower() in wanted), "")


def is_slug(typed: str) -> bool:
    return (
        len(typed) <= 255
        and typed.isprintable()
        and bool(typed.strip("."))
        and typed.lower() not in _SITE_FILES
    )


def numeric_handle(typed: str) -> str | None:
    match = _DIGITS.match(typed)
    return match[0] if match else None


def uuid_handle(typed: str) -> str | None:
    """A job's id, where a word such as "embed" would be a page of the board instead."""
    if match := _UUID.match(typed):
        return match[0].lower()
    return typed if is_slug(typed) and any(map(str.isdigit, typed)) else None


def encode(slug: str) -> str:
    return quote(slug, safe="", errors="replace")


def readable(slug: str) -> str:
    words = _SEPARATORS.sub(" ", slug).split()
    return " ".join(word[0].upper() + word[1:] for word in words) or slug


def no_board(url: URL, vendor: str, example: str) -> BadInputError:
    where = f"{url.raw_host}{url.raw_path}"[:80]
    return BadInputError(
        f"{where} belongs to {vendor} but names no board; paste an address like {example}"
    )
