"""Rewrites markup so that an HTML parser reads it in linear time.

A parser's work grows with the square of the nesting, and of one tag's attributes. Counting tags
cannot bound either, since comments and mismatched tags fool a count. So the parser is given only
tags that we wrote ourselves. This is for speed alone: the sanitiser still runs afterwards.
"""

import re
from collections.abc import Collection

_DEEPEST = 32
_VOID = frozenset({"br", "hr"})
# Each of these ends an open one of its kind, when nothing but inline tags lie between.
_SIBLINGS = frozenset({"p", "li", "dd", "dt", "td", "th", "tr"})
_WITHIN_LINKS = frozenset({"b", "br", "code", "em", "i", "s", "strong", "sub", "sup", "u"})
_HREF = re.compile(r"""\shref\s?=\s?(?:"([^"]*)"|'([^'"]*)'|([^\s"']+))""", re.IGNORECASE)


def flattened(
    markup: str, blocks: Collection[str], inline: Collection[str], hidden: Collection[str]
) -> str:
    """Well nested and shallow, with only the given tags and no attribute but `href`."""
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
        if len(stack) >= _DEEPEST:
            return ended + ("<br>" if name in blocks else "")
        stack.append(name)
        link = _HREF.search(attributes) if name == "a" else None
        return f'{ended}<a href="{"".join(link.groups(""))}">' if link else f"{ended}<{name}>"

    return token.sub(rewrite, markup)
