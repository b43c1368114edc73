"""Sanitises employers' HTML so that it is safe to show, and converts it to plain text."""

import re
from collections.abc import Collection

import nh3

from stillopen.model.jobs import MAX_DESCRIPTION_CHARACTERS

# Within these limits, even the worst markup is sanitised in under a tenth of a second.
_HARMLESS_CHARACTERS, _HARMLESS_TAGS = 30_000, 400

_BLOCK_NAMES = "blockquote dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p pre table tr ul"
_INLINE_NAMES = "a b br code em i s strong sub sup tbody td tfoot th thead u"
_BLOCKS, _INLINE = frozenset(_BLOCK_NAMES.split()), frozenset(_INLINE_NAMES.split())
_HIDDEN = {"script", "style", "noscript", "template", "title", "iframe"}
# Images are removed, because loading them would tell the employer who reads our pages.
_CLEANER = nh3.Cleaner(
    tags={*_BLOCKS, *_INLINE},
    attributes={"a": {"href"}, "*": set()},
    clean_content_tags=_HIDDEN,
    url_schemes={"http", "https", "mailto", "tel"},
    url_relative="deny",
    link_rel="nofollow noopener noreferrer",
)
_TAG = re.compile(r"""<(/?[a-z0-9]+)(?:[^>"]++|"[^"]*+")*+>""")
# NUL marks a bullet until its text is found. Sanitised HTML never contains one.
_BREAKS = {
    slash + name: "\n\n" if name in _BLOCKS else {"br": "\n", "td": " ", "th": " "}.get(name, "")
    for name in (*_BLOCKS, *_INLINE)
    for slash in ("", "/")
} | {"li": "\n\0"}
# These are the only entities that the sanitiser writes.
_ENTITIES = (("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"))

# Limits and tag sets for `_flatten`.
_MAX_DEPTH = 32
_VOID = frozenset({"br", "hr"})
# Each of these ends an open one of its kind, when nothing but inline tags lie between.
_SIBLINGS = frozenset({"p", "li", "dd", "dt", "td", "th", "tr"})
_WITHIN_LINKS = frozenset({"b", "br", "code", "em", "i", "s", "strong", "sub", "sup", "u"})
_HREF = re.compile(r"""\shref\s?=\s?(?:"([^"]*)"|'([^'"]*)'|([^\s"']+))""", re.IGNORECASE)


def sanitise(markup: str) -> str:
    if not markup:
        return ""
    markup = markup[:MAX_DESCRIPTION_CHARACTERS]
    if len(markup) <= _HARMLESS_CHARACTERS and markup.count("<") <= _HARMLESS_TAGS:
        clean = _CLEANER.clean(markup)
        # Longer output means that the parser has copied unclosed tags over and over.
        if len(clean) <= _HARMLESS_CHARACTERS * 2:
            return clean.strip()
    return _CLEANER.clean(_flatten(markup, _BLOCKS, _INLINE, _HIDDEN)).strip()


def html_to_text(sanitised: str) -> str:
    """Convert the output of `sanitise`, whose tags are regular enough for a regex."""
    pieces = _TAG.split(sanitised.replace("\n", " "))
    pieces[1::2] = [_BREAKS.get(tag, "") for tag in pieces[1::2]]
    text = "".join(pieces)
    for entity, character in _ENTITIES if "&" in text else ():
        text = text.replace(entity, character)
    lines: list[str] = []
    gap, bullet = False, ""
    for raw in text.split("\n"):
        if not raw:
            gap = True
            continue
        if raw[0] == "\0":
            raw, bullet = raw[1:], "- "
        # The only white space that is printable is the space, so most lines need no splitting.
        line = raw.strip() if raw.isprintable() and "  " not in raw else " ".join(raw.split())
        if not line:
            gap = True
            continue
        line = bullet + line
        if gap and lines and not (line.startswith("- ") and lines[-1].startswith("- ")):
            lines.append("")
        lines.append(line)
        gap, bullet = False, ""
    return "\n".join(lines)


def _flatten(
    markup: str, blocks: Collection[str], inline: Collection[str], hidden: Collection[str]
) -> str:
    """Rewrite markup to be well nested and shallow, with only the given tags and `href`.

    A parser's work grows with the square of the nesting depth, and of one tag's attributes.
    Counting tags cannot bound either, since comments and mismatched tags fool a count, so the
    parser is given only tags that we wrote. This is for speed: the sanitiser still runs afterwards.
    """
    # No branch can fail after a long scan: each runs to the end, or stops at the next "<".
    token = re.compile(
        rf"<!--.*?(?:-->|\Z)|<({'|'.join(sorted(hidden))})[\s>].*?(?:</\1[^<>]*+>|\Z)"
        r"""|<(/?)([a-z][\w:-]*+)((?:[^<>"]++|"[^<"]*+")*+|[^<>]*+)>|<[!?][^<>]*+>|(<)""",
        re.IGNORECASE | re.DOTALL,
    )
    stack: list[str] = []

    def close(name: str) -> str:
        at = len(stack) - stack[::-1].index(name) - 1
        closed, stack[at:] = stack[at:], []
        return "".join(f"</{each}>" for each in reversed(closed))

    def rewrite(found: re.Match[str]) -> str:
        _, closing, written, attributes, stray = found.groups("")
        name = written.lower()
        if name not in blocks and name not in inline:
            return "&lt;" if stray else ""
        # The parser would copy an open link, address and all, into every later block.
        unlink = close("a") if "a" in stack and name not in _WITHIN_LINKS else ""
        return unlink + tag(name, attributes, closing=bool(closing))

    def tag(name: str, attributes: str, *, closing: bool) -> str:
        if name in _VOID:
            return f"<{name}>"
        if closing:
            return close(name) if name in stack else ""
        nearest = next((each for each in reversed(stack) if each == name or each in blocks), None)
        ended = close(name) if name in _SIBLINGS and nearest == name else ""
        if len(stack) >= _MAX_DEPTH:
            return ended + ("<br>" if name in blocks else "")
        stack.append(name)
        link = _HREF.search(attributes) if name == "a" else None
        return f'{ended}<a href="{"".join(link.groups(""))}">' if link else f"{ended}<{name}>"

    return token.sub(rewrite, markup)
