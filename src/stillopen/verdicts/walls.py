"""Bot walls, at any status.

This runs on every response, so it builds no tree and gives up early on anything that has the
size or the shape of a served page.
"""

import html
import re

from stillopen.model.http import Response
from stillopen.verdicts.wall_signatures import WALLS

# Walls are small apart from inline fonts and scripts, link to little and say little.
_MOST_BYTES = 400_000
_MOST_LINKS = 30
_MOST_TEXT = 1500
_A_LINE_OR_TWO = 160

_HEADERS = [(name, start, wall.name) for wall in WALLS for name, start in wall.headers]
_HEADLINES = {wall.name: re.compile("|".join(wall.headlines)) for wall in WALLS if wall.headlines}
_WORDS = {wall.name: re.compile("|".join(wall.words)) for wall in WALLS if wall.words}

_UNSEEN = re.compile(r"<(script|style|template|svg)\b|<!--")
_TAG = re.compile(r"<[^<>]*>")
_TITLE = re.compile(r"<title[^<>]*>([^<]{1,200})<")
_HEADING = re.compile(r"<h[12][^<>]*>(.{1,300}?)</h", re.DOTALL)
_TITLE_PARTS = re.compile(r" [-|–—·] ")


def find_wall(response: Response) -> str | None:
    """The name of the bot wall that answered instead of the site, if one did."""
    for header, start, name in _HEADERS:
        value = response.headers.get(header)
        if value is not None and value.strip().lower().startswith(start):
            return name
    if response.status == 403 and response.headers.get("server", "").lower() == "akamaighost":
        return "akamai"

    body = response.body
    if not body or len(body) > _MOST_BYTES:
        return None
    opening = body[:200].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    if opening.startswith((b"{", b"[")):
        refused = response.status >= 400 and b"captcha-delivery.com/" in body[:300]
        return "datadome" if refused else None
    is_html = opening.startswith(b"<") and (b"html" in opening or not opening.startswith(b"<?xml"))
    if not is_html and response.status < 400:
        return None
    if b"JobPosting" in body or body.count(b"<a ") > _MOST_LINKS:
        return None
    return _wall_in_page(body.lower().decode(errors="replace"), refused=response.status >= 400)


def _wall_in_page(source: str, *, refused: bool) -> str | None:
    shown = _without_code(source)
    text = _plain(shown)
    if len(text) > _MOST_TEXT:
        return None
    headlines = [
        part.strip(" .…!?")
        for pattern in (_TITLE, _HEADING)
        if (found := pattern.search(shown))
        for part in _TITLE_PARTS.split(_plain(found[1]))
    ]
    # A form with a captcha, or a shell that loads the site's own program, is a served page.
    is_terse = len(text) <= _A_LINE_OR_TWO and "<input" not in shown
    tags = shown.replace("'", '"') if is_terse else ""
    is_bare = not text and source.count("<script") <= 2 and "<div" not in shown
    for wall in WALLS:
        marks = wall.markup + wall.beacons if is_bare else wall.markup
        if any(mark in source and mark not in text for mark in marks):
            return wall.name
        if any(widget in tags for widget in wall.widgets):
            return wall.name
        if wall.headlines and any(map(_HEADLINES[wall.name].fullmatch, headlines)):
            return wall.name
        if wall.words and (refused or is_terse) and _WORDS[wall.name].search(text):
            return wall.name
    return None


def _without_code(source: str) -> str:
    kept = []
    position = 0
    while found := _UNSEEN.search(source, position):
        kept.append(source[position : found.start()])
        closer = f"</{found[1]}>" if found[1] else "-->"
        end = source.find(closer, found.end())
        position = len(source) if end < 0 else end + len(closer)
    return " ".join([*kept, source[position:]])


def _plain(markup: str) -> str:
    # The cut spares work on long pages, and keeps a huge numeric entity from reaching int().
    text = " ".join(_TAG.sub(" ", markup).split())[: 2 * _MOST_TEXT]
    return " ".join(html.unescape(text).lower().replace("’", "'").split())
