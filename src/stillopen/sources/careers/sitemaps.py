"""Reads the URLs in a sitemap, a sitemap index or a feed."""

import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import DefusedXMLParser

from stillopen.model.http import MAX_LISTING_BYTES
from stillopen.parsing.documents import MalformedError, json_rows, parse_json

MAX_ADDRESSES = 50_000
_MAX_DEPTH = 32
_MAX_TEXT = 4096
_PAGE_ELEMENTS = {("url", "loc"), ("item", "link"), ("job", "url")}


@dataclass(slots=True)
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def read_sitemap(body: bytes) -> Sitemap:
    """Returns the URLs before any damage. A sitemap only finds jobs, so a part is still useful."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_LISTING_BYTES)
        except zlib.error:
            return Sitemap()
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"http"):
        lines = body.split(maxsplit=MAX_ADDRESSES)[:MAX_ADDRESSES]
        return Sitemap([line[:_MAX_TEXT].decode(errors="replace") for line in lines])
    if body.startswith(b"{"):
        return _json_feed(body)
    collector = _Collector()
    parser = DefusedXMLParser(target=collector)
    # ValueError covers refused entities, unsupported encodings and our own limits.
    with suppress(ParseError, ValueError, LookupError):
        for start in range(0, len(body), 1 << 20):
            parser.feed(body[start : start + (1 << 20)])
    return collector.sitemap


def _json_feed(body: bytes) -> Sitemap:
    try:
        items = json_rows(parse_json(body), "items")[:MAX_ADDRESSES]
    except MalformedError:
        return Sitemap()
    urls = (item.get("url") for item in items if isinstance(item, dict))
    return Sitemap([url for url in urls if isinstance(url, str)])


class _Collector:
    """A parser target that keeps no tree, since a sitemap can run to 50 MB."""

    def __init__(self) -> None:
        self.sitemap = Sitemap()
        self._path = ["", ""]
        self._text = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._path.append(tag.rpartition("}")[2])
        self._text = ""
        found = len(self.sitemap.pages) + len(self.sitemap.sitemaps)
        if len(self._path) > _MAX_DEPTH or found >= MAX_ADDRESSES:
            raise ValueError("over the limit")
        if (
            self._path[-2:] == ["entry", "link"]
            and attributes.get("rel", "alternate") == "alternate"
        ):
            self.sitemap.pages.append(attributes.get("href", ""))

    def data(self, text: str) -> None:
        if len(self._text) < _MAX_TEXT:
            self._text += text

    def end(self, tag: str) -> None:
        where = tuple(self._path[-2:])
        if where in _PAGE_ELEMENTS:
            self.sitemap.pages.append(self._text.strip())
        elif where == ("sitemap", "loc"):
            self.sitemap.sitemaps.append(self._text.strip())
        self._path.pop()
