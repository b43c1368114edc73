"""Employers' HTML, made safe to show and turned into plain text."""

import re

import nh3

from stillopen.enrich.nesting import flattened

# Longer than any real advert.
_MAX_CHARACTERS = 200_000
# Up to here, even the worst markup costs the sanitiser under a tenth of a second.
_HARMLESS_CHARACTERS, _HARMLESS_TAGS = 30_000, 400

_BLOCK_NAMES = "blockquote dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p pre table tr ul"
_INLINE_NAMES = "a b br code em i s strong sub sup tbody td tfoot th thead u"
_BLOCKS, _INLINE = frozenset(_BLOCK_NAMES.split()), frozenset(_INLINE_NAMES.split())
_HIDDEN = {"script", "style", "noscript", "template", "title", "iframe"}
# No images: they would tell the employer who reads our pages.
_CLEANER = nh3.Cleaner(
    tags={*_BLOCKS, *_INLINE},
    attributes={"a": {"href"}, "*": set()},
    clean_content_tags=_HIDDEN,
    url_schemes={"http", "https", "mailto", "tel"},
    url_relative="deny",
    link_rel="nofollow noopener noreferrer",
)
_TAG = re.compile(r"""<(/?[a-z0-9]+)(?:[^>"]++|"[^"]*+")*+>""")
# NUL marks a bullet until its text is found: sanitised HTML never holds one.
_BREAKS = {
    slash + name: "\n\n" if name in _BLOCKS else {"br": "\n", "td": " ", "th": " "}.get(name, "")
    for name in (*_BLOCKS, *_INLINE)
    for slash in ("", "/")
} | {"li": "\n\0"}
# The sanitiser writes no others.
_ENTITIES = (("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"))


def sanitise(markup: str) -> str:
    markup = markup[:_MAX_CHARACTERS]
    if len(markup) <= _HARMLESS_CHARACTERS and markup.count("<") <= _HARMLESS_TAGS:
        clean = _CLEANER.clean(markup)
        # More means that the parser has copied unclosed tags over and over.
        if len(clean) <= _HARMLESS_CHARACTERS * 2:
            return clean.strip()
    return _CLEANER.clean(flattened(markup, _BLOCKS, _INLINE, _HIDDEN)).strip()


def plain_text(sanitised: str) -> str:
    """Takes the output of `sanitise`, whose tags are regular enough for a pattern."""
    pieces = _TAG.split(sanitised.replace("\n", " "))
    pieces[1::2] = [_BREAKS.get(tag, "") for tag in pieces[1::2]]
    text = "".join(pieces)
    for entity, character in _ENTITIES:
        text = text.replace(entity, character)
    lines: list[str] = []
    gap, bullet = False, ""
    for raw in text.split("\n"):
        if raw.startswith("\0"):
            raw, bullet = raw[1:], "- "
        line = raw and " ".join(raw.split())
        if not line:
            gap = True
            continue
        line = bullet + line
        if gap and lines and not (line.startswith("- ") and lines[-1].startswith("- ")):
            lines.append("")
        lines.append(line)
        gap, bullet = False, ""
    return "\n".join(lines)
