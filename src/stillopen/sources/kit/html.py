"""Helps to read lists and jobs that a vendor publishes only as HTML.

The parser is imported late, because commands that only locate URLs should not wait for it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from stillopen.model.http import Response
from stillopen.parsing.decoding import decode
from stillopen.parsing.documents import MalformedError
from stillopen.sources.kit import fields

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode


def parse_html(source: str) -> LexborHTMLParser:
    from selectolax.lexbor import LexborHTMLParser

    from stillopen.parsing.html.limits import too_complex

    if reason := too_complex(source):
        raise MalformedError(reason)
    return LexborHTMLParser(source)


def whole_page(response: Response) -> LexborHTMLParser:
    """Parses a page, and rejects one that was cut off, which would pass for a shorter list."""
    source = decode(response.body, response.headers.get("content-type", ""))
    if "</html>" not in source.lower():
        raise MalformedError("is not HTML, or is cut off")
    return parse_html(source)


def text(scope: LexborHTMLParser | LexborNode, selector: str) -> str | None:
    node = scope.css_first(selector)
    return fields.text(node.text()) if node else None


def href(scope: LexborNode, selector: str) -> str:
    node = scope.css_first(selector)
    return (node.attributes.get("href") or "") if node else ""


def longest_html(scope: LexborHTMLParser, selector: str) -> str | None:
    """The inner HTML of the longest element that matches the selector."""
    found = (node.inner_html or "" for node in scope.css(selector))
    return fields.markup(max(found, key=len, default=""))


def next_element(label: LexborNode) -> LexborNode | None:
    node = label.next
    while node is not None and not node.is_element_node:
        node = node.next
    return node
