"""Employers' HTML, made safe to show and turned into plain text."""

import html
import re

import nh3

# Longer than any real advert. The sanitiser's time grows with the square of the nesting.
_MAX_CHARACTERS = 200_000
_MAX_OPEN_TAGS = 2_000

_BLOCKS = "blockquote dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p pre table tr ul"
_INLINE = "a b br code em i s strong sub sup tbody td tfoot th thead u"
# No images: they would tell the employer who reads our pages.
_CLEANER = nh3.Cleaner(
    tags={*_BLOCKS.split(), *_INLINE.split()},
    attributes={"a": {"href"}, "*": set()},
    clean_content_tags={"script", "style", "noscript", "template", "title", "iframe"},
    url_schemes={"http", "https", "mailto", "tel"},
    url_relative="deny",
    link_rel="nofollow noopener noreferrer",
)
_TAG = re.compile(r"""<(/?)([a-z0-9]+)(?:[^>"]|"[^"]*")*>""")
_BREAKS = {**dict.fromkeys(_BLOCKS.split(), "\n\n"), "br": "\n", "td": " ", "th": " "}


def sanitise(markup: str) -> str:
    markup = markup[:_MAX_CHARACTERS]
    if markup.count("<") - 2 * markup.count("</") > _MAX_OPEN_TAGS:
        markup = re.sub(r"</?(?!br\b|script\b|style\b)[a-zA-Z][^<>]*>", " ", markup)
    return _CLEANER.clean(markup).strip()


def plain_text(sanitised: str) -> str:
    """Takes the output of `sanitise`, whose tags are regular enough for a pattern."""
    text = html.unescape(_TAG.sub(_in_place_of_tag, " ".join(sanitised.split())))
    text = re.sub(r"\0\s*", "- ", text)
    lines = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    lines = re.sub(r"\n{3,}", "\n\n", lines)
    return re.sub(r"^(- .*)\n\n(?=- )", r"\1\n", lines, flags=re.MULTILINE).strip()


def _in_place_of_tag(tag: re.Match[str]) -> str:
    closing, name = tag.groups()
    # NUL marks a bullet until the text is found: sanitised HTML never holds one.
    return "\n\0" if name == "li" and not closing else _BREAKS.get(name, "")
