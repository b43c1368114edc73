"""Spots markup that would be slow to parse, before the parser sees it.

lexbor is quadratic in nesting depth, in one tag's attributes and in one list's options, and it
copies every unclosed formatting element into each later block. It cannot be interrupted, so
this follows the tags once and estimates that work.
"""

import re

MAX_DEPTH = 400
_MAX_TAGS = 150_000
_MAX_ATTRIBUTES = 300
_MAX_OPTIONS = 5000
_MAX_COPIED_BYTES = 50_000_000
_MAX_STEPS = 2_000_000
_NODE_BYTES = 200
# Below both of these, the worst markup still parses in a fraction of a second.
_FEW_TAGS = 1200
_FEW_CHARACTERS = 64_000

# This many tags parse quickly however they are nested, if each has a few short attributes.
_ORDINARY_TAGS = 5000
_LONGEST_PLAIN_LINK = 7500

_ANY_TOKEN = r"""<(?:
    !--(?:-?>|.*?(?:--!?>|\Z))
  | (script|style|textarea|title|iframe|xmp|noembed|noframes)(?=[\s/>])
    ((?:[^<]++|<(?!/\1))*+)
  | (/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)
)"""
_TOKEN = re.compile(_ANY_TOKEN, re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII)
# Passes over text and the commonest tags, and captures the next token of another kind.
_ODD_TOKEN = re.compile(
    r"""[^<]*+(?:<(?:
        /[a-z1-6]++
      | (?:div|a|span|li|p|ul|path|svg|img|meta|link|br|h[1-6]|t[dr]|option|button|input|g)
        (?:[ \t\r\n]++[a-zA-Z0-9:_-]{1,50}+(?:="[^"]{0,300}+")?+){0,20}+[ \t\r\n]*+/?
    )>[^<]*+)*+"""
    rf"(?i:{_ANY_TOKEN}|<|\Z)",
    re.DOTALL | re.VERBOSE | re.ASCII,
)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?""")


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _tags("area base br col embed hr img input link meta param source track wbr head")
_FORMATTING = _tags("a b big code em font i nobr s small strike strong tt u")
_SCOPES = _tags("table object marquee applet template")
_BLOCKS = _SCOPES | _tags(
    "address article aside blockquote button center dd details div dl dt fieldset figure footer "
    "form h1 h2 h3 h4 h5 h6 header li main nav ol p pre section select tbody td tfoot th thead "
    "tr ul"
)
_ENDS_SILENTLY = {
    "p": _tags("p"),
    "a": _tags("a"),
    "li": _tags("p li"),
    "dd": _tags("p dd dt"),
    "dt": _tags("p dd dt"),
    "td": _tags("p td th"),
    "th": _tags("p td th"),
    "tr": _tags("p td th tr"),
    "option": _tags("option"),
}


def too_complex(source: str) -> str | None:
    """What makes this markup unsafe to parse, if anything does."""
    brackets = source.count("<")
    if brackets <= _FEW_TAGS and len(source) <= _FEW_CHARACTERS:
        return None
    if brackets > _MAX_TAGS:
        return f"has more than {_MAX_TAGS:,} tags"
    return None if _is_ordinary(source, brackets) else _follow_tags(source)


def _is_ordinary(source: str, brackets: int) -> bool:
    """Whether the markup is safe in any order. This spares most pages the following of each tag."""
    opened = brackets - source.count("</") if brackets <= _ORDINARY_TAGS else brackets
    # A page that closes few of its tags is likely to be too deep.
    if opened > brackets * 3 // 4:
        return False
    formatting, link, root_attributes, in_raw_text = 0, _LONGEST_PLAIN_LINK, 0, 0
    for _, raw, closes, name, attributes in _ODD_TOKEN.findall(source):
        in_raw_text += raw.count("<")
        if not name or closes:
            continue
        name = name.lower()
        if name == "a":
            link = max(link, len(attributes))
        elif name in _FORMATTING:
            formatting += _NODE_BYTES + len(attributes)
        elif name in ("html", "body"):
            root_attributes += len(_ATTRIBUTE.findall(attributes))
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _has_too_many(attributes):
            return False
    # Inside SVG, a script's or a style's text is markup that we have not looked at.
    if in_raw_text > MAX_DEPTH:
        return False
    # At worst every formatting tag stays open, with one link, and each element copies them all.
    return (formatting + link) * opened <= _MAX_COPIED_BYTES and root_attributes <= _MAX_ATTRIBUTES


def _has_too_many(attributes: str) -> bool:
    return len(_ATTRIBUTE.findall(attributes)) > _MAX_ATTRIBUTES


def _follow_tags(source: str) -> str | None:
    stack: list[str] = []
    formatting: dict[str, list[str]] = {name: [] for name in _FORMATTING}
    unclosed = copied = steps = options = root_attributes = 0
    for _, raw, closes, name, attributes in _TOKEN.findall(source):
        if not name:
            # Inside SVG or MathML, the content of these elements is parsed as markup.
            if "<" in raw and ("svg" in stack or "math" in stack):
                stack += ["?"] * min(raw.count("<"), MAX_DEPTH)
                if len(stack) > MAX_DEPTH:
                    return f"is nested more than {MAX_DEPTH} deep"
            continue
        if steps > _MAX_STEPS:
            return "has too many misplaced tags"
        name = name.lower()
        if closes:
            if stack and stack[-1] == name:
                stack.pop()
            elif name in stack:
                steps += _close(stack, name)
            if formatting.get(name):
                unclosed -= _NODE_BYTES + len(formatting[name].pop())
            continue

        if name in ("html", "body"):
            # The parser merges every such tag into one element.
            root_attributes += len(_ATTRIBUTE.findall(attributes))
            if root_attributes > _MAX_ATTRIBUTES:
                return f"has a tag with more than {_MAX_ATTRIBUTES} attributes"
            continue
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _has_too_many(attributes):
            return f"has a tag with more than {_MAX_ATTRIBUTES} attributes"
        if name in _VOID or (attributes.endswith("/") and name not in _BLOCKS and "svg" in stack):
            continue
        if name in _ENDS_SILENTLY:
            steps += _close_implied(stack, _ENDS_SILENTLY[name])
        stack.append(name)
        if len(stack) > MAX_DEPTH:
            return f"is nested more than {MAX_DEPTH} deep"

        if name in _BLOCKS:
            copied += unclosed
            if copied > _MAX_COPIED_BYTES:
                return "leaves too many formatting tags unclosed"
        elif name in _FORMATTING:
            alike = formatting[name]
            if name == "a" and alike:
                unclosed -= _NODE_BYTES + len(alike.pop())
            # The parser remembers at most three identical formatting tags.
            if alike[-3:].count(attributes) < 3:
                alike.append(attributes)
                unclosed += _NODE_BYTES + len(attributes)
        elif name == "option":
            options += 1
            if options > _MAX_OPTIONS:
                return f"has more than {_MAX_OPTIONS:,} options"
    return None


def _close_implied(stack: list[str], ended: frozenset[str]) -> int:
    """Close the row, cell or item that a new one ends, looking past inline elements."""
    depth = index = len(stack)
    while index and (stack[index - 1] in ended or stack[index - 1] not in _BLOCKS):
        index -= 1
        if stack[index] in ended:
            del stack[index:]
    return depth - index


def _close(stack: list[str], name: str) -> int:
    """Close `name` and everything open inside it, as the parser would. Return the steps."""
    barriers = _SCOPES if name in _BLOCKS else _BLOCKS
    for steps, open_name in enumerate(reversed(stack), 1):
        if open_name == name:
            del stack[-steps:]
            return steps
        if open_name in barriers:
            if name in _FORMATTING:
                # `<b><p></b>` closes the `b` alone.
                del stack[-1 - stack[::-1].index(name)]
            return steps
    return len(stack)
