"""Which elements a visitor sees, and what part of the page each belongs to."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

Attributes = Mapping[str, str | None]


class Zone(Enum):
    """The part of the page that an element belongs to."""

    MAIN = auto()
    COLLAPSED = auto()
    """Content that a click or a script may reveal: accordions, tabs, conditional templates."""
    CONTROL = auto()
    """Buttons and labels."""
    ELSEWHERE = auto()
    """About something else: other jobs, questions and answers, pop-ups."""
    NAVIGATION = auto()
    """The site's menus and footer."""


_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?:left|top|indent)\s*:\s*-\d{4}"
    r"|(?<![\w-])(?:opacity|font-size|max-height|height)\s*:\s*0(?:px)?\s*(?:[;!}]|$)",
    re.IGNORECASE,
)
_ANIMATION = re.compile(r"transform|transition\s*:\s*opacity")
_TRANSPARENT = re.compile(r"opacity\s*:\s*0\s*(?:;|$)")
_HIDING_CLASS = re.compile(
    r"(?:(?:is|u|js|ng|w|tw|uk|slds|w3|govuk|a|state|element|visually|w-condition)[-_]?)?"
    r"(?:hide|hidden|invisible)|.+--hidden|d-none|display-?none|no-?display|sr-only|offscreen"
    r"|screen-?reader(?:-text|-only)?|w-form-(?:done|fail)|material-(?:icons|symbols).*"
)
# This pattern is too loose for dropping an element's text, but a notice in such an element is
# ignored.
_HIDING_NAME = re.compile(
    r"(?<!overflow-)(?<!overflow-[xy]-)(?<!un)(?<!not-)(?<!auto)(?<!\w:)"
    r"(?:hidden|hide|invisible)(?![_-](?:on|for|xs|sm|md|lg|xl|print|mobile|phone|tablet))"
    r"|collapsed|cloak|(?:^| )(?:dn|none|opacity-0|off)(?: |$)|[_-](?:template|tpl|tmpl)(?: |$)"
    r"|not-?(?:shown|visible|displayed)|no-?show|versteckt|ausgeblendet|ocult[oa]|masque|verborgen"
)
_HIDING_STATES = {
    "data-hidden": ("", "true", None),
    "data-visible": ("false",),
    "data-active": ("false",),
    "data-state": ("hidden",),
    "data-visibility": ("hidden",),
}
_SHOWING_CLASS = re.compile(
    r"(?:is-)?(?:active|show|shown|open|visible|in)|d-(?:sm|md|lg|xl)-(?!none).+"
    r"|(?:sm|md|lg|xl):(?:block|flex|grid|inline.*|table)"
)
_ZONE_CLASSES = (
    (
        Zone.ELSEWHERE,
        re.compile(
            r"(?:^|[ _-])(?:related|similar|recommend|suggest|faq|testimonial|comments?\b|legend\b)"
            r"|(?:other|more|recent|latest|featured|saved|viewed)[_-]?(?:jobs|roles|vacancies)"
            r"|(?:cookies?|consent|gdpr)[_-]?(?:banner|bar|notice|consent|popup|dialog)|onetrust"
            r"|(?:^| )(?:cookies?|filters?|facets?|tooltip|toast|snackbar|dropdown-menu)(?: |$)"
            r"|report[_-]?(?:job|form|reason)"
        ),
    ),
    (
        Zone.NAVIGATION,
        re.compile(
            r"(?:^| )(?:(?:site|main|top)[_-]?)?(?:nav|navbar|menu|footer|breadcrumbs?)(?: |$)"
        ),
    ),
)
_POP_UP = re.compile(r"(?:^|[ _-])(?:(?:re)?modal|popup|popover|lightbox)(?: |$)")
_COLLAPSED = re.compile(r"(?:^| )(?:collapse|tab-pane|accordion[\w-]*)(?: |$)")
_SCRIPTED = frozenset(
    {"v-if", "v-else", "v-else-if", "v-show", "x-show", "x-cloak", "ng-if", "ng-show", "ng-hide"}
    | {"data-ng-if", "data-ng-show", "ng-switch-when", "data-bind", "popover", "inert"}
    | {"x-if", "*ngif", "data-if", "data-show", "data-show-if", "data-show-when", "data-visible-if"}
)
VISIBILITY_ATTRIBUTES = _SCRIPTED | {"id", "style", "hidden", "role", "aria-hidden"}
"""The attributes besides `class` that `is_hidden` and `zone_of` read."""

_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CSS_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
_CSS_HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|left\s*:\s*-\d{4}|clip\s*:\s*rect"
    r"|max-height\s*:\s*0(?:px)?\s*(?:[;!}]|$)",
    re.IGNORECASE,
)
# Pages often fade content in from these states, so they only make a notice doubtful.
_CSS_FADES = re.compile(
    r"(?<![\w-])(?:opacity|height)\s*:\s*0(?:px)?\s*(?:[;!}]|$)|translate[XY]?\(-?100%"
)
_STEP = re.compile(r"(?:\[[^\]]*+\]|[^\s>])++")
_LAST_NAME = re.compile(r"[.#][\w-]+$")
_MAX_QUERIES = 50
_MAX_CSS = 1_000_000
_MAX_CACHED_CSS = 100_000


@dataclass(frozen=True, slots=True)
class _Rules:
    """The selectors in a page's CSS that hide elements."""

    names: frozenset[str]
    """Classes and ids that hide an element by themselves."""
    by_last_name: Mapping[str, list[str]]
    others: list[str]
    conditional: frozenset[str]
    all_names: frozenset[str]


def _read_rules(css: str) -> _Rules:
    faded = map(_LAST_NAME.search, _selectors(css, _CSS_FADES))
    conditional = {last[0] for last in faded if last}
    names, others = set(), []
    by_last_name: dict[str, list[str]] = {}
    for selector in dict.fromkeys(_selectors(css, _CSS_HIDES)):
        last = _LAST_NAME.search(selector)
        if last and last.start() == 0:
            names.add(selector)
        elif last:
            by_last_name.setdefault(last[0], []).append(selector)
            if selector[last.start() - 1] in " >":
                conditional.add(last[0])
        elif "[" in selector or "." in selector or "#" in selector:
            others.append(selector)
    all_names = frozenset({*names, *by_last_name})
    return _Rules(frozenset(names), by_last_name, others, frozenset(conditional), all_names)


# The pages of one site usually have the same CSS.
_cached_rules = lru_cache(maxsize=256)(_read_rules)


class Styles:
    """What the page's own `<style>` rules hide. Linked stylesheets are never fetched."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._queries = 0
        self.matched: set[int] = set()
        # A query walks the whole tree, so it runs only once its last class or id has been seen.
        self._queried_names: set[str] = set()
        css = "".join(style.text() for style in tree.tags("style") if _is_for_screens(style))
        read = _cached_rules if len(css) <= _MAX_CACHED_CSS else _read_rules
        self._rules = read(css[:_MAX_CSS])
        self.names = self._rules.all_names
        """While `matched` is empty, only an element with one of these names can be hidden."""
        for selector in self._rules.others:
            self._query(selector)

    def hide(self, node: LexborNode, names: tuple[str, ...]) -> bool:
        for name in filter(self.names.__contains__, names):
            if name in self._rules.names:
                return True
            if name not in self._queried_names:
                self._queried_names.add(name)
                for selector in self._rules.by_last_name[name]:
                    self._query(selector)
        return node.mem_id in self.matched if self.matched else False

    def may_hide(self, node: LexborNode) -> bool:
        """Whether a rule fades it out, or would hide it under a class that a script may set."""
        return not self._rules.conditional.isdisjoint(names_of(node.attributes))

    def _query(self, selector: str) -> None:
        self._queries += 1
        if self._queries > _MAX_QUERIES:
            return
        # Each step of a selector multiplies the cost of matching it in a deep tree. Dropping the
        # outer ones can only hide more.
        steps = _STEP.findall(selector)
        if len(steps) > 2:
            selector = " ".join(steps[-2:])
        try:
            self.matched.update(node.mem_id for node in self._tree.css(selector))
        except SelectolaxError:
            return


def names_of(attributes: Attributes) -> tuple[str, ...]:
    classes = (attributes.get("class") or "").split()
    return (*(f".{name}" for name in classes), f"#{attributes.get('id')}")


def _is_for_screens(style: LexborNode) -> bool:
    in_noscript = style.parent is not None and style.parent.tag == "noscript"
    return not in_noscript and style.attributes.get("media") != "print"


def _selectors(css: str, declaration: re.Pattern[str]) -> Iterator[str]:
    if not declaration.search(css):
        return
    heads: list[str] = []
    for text, brace in _CSS_PIECE.findall(_CSS_COMMENT.sub("", css)):
        if brace == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif heads:
            head = heads.pop()
            # A rule for print or for small screens leaves the element visible to others.
            if declaration.search(text) and not (heads and re.search("print|max-", heads[0][:99])):
                for selector in head.split(","):
                    if len(selector) < 200 and not re.search(r"[~+]|:(?!not\()", selector):
                        yield selector.strip()


def is_hidden(attributes: Attributes) -> bool | None:
    """Whether the attributes hide the element, or None if that depends on the page's CSS."""
    style = attributes.get("style")
    # React streams a page's content in hidden pieces, which its script moves into place.
    if (attributes.get("id") or "").startswith("S:"):
        return False
    if "hidden" in attributes or (
        style and _HIDING_STYLE.search(style) and not _fades_in(attributes)
    ):
        return True
    hides, shows = _hides_and_shows((attributes.get("class") or "")[:1000])
    if shows or (style and "display" in style):
        return False
    return hides or None


def _fades_in(attributes: Attributes) -> bool:
    """Whether only an entrance animation hides it, as site builders do with whole sections."""
    style, faded = _TRANSPARENT.subn("", attributes.get("style") or "")
    is_animated = "data-w-id" in attributes or bool(_ANIMATION.search(style))
    return bool(faded) and is_animated and not _HIDING_STYLE.search(style)


def has_hidden_name(attributes: Attributes) -> bool:
    """Whether its attributes suggest that an external stylesheet hides it."""
    if any(attributes.get(name, "unset") in values for name, values in _HIDING_STATES.items()):
        return True
    classes = (attributes.get("class") or "")[:1000]
    if _hides_and_shows(classes)[1] or "display" in (attributes.get("style") or ""):
        return False
    return _HIDING_NAME.search(classes.lower()) is not None


@lru_cache(maxsize=4096)
def _hides_and_shows(classes: str) -> tuple[bool, bool]:
    """Whether any of the classes usually hides an element, and whether any shows it."""
    names = classes.lower().split()
    return any(map(_HIDING_CLASS.fullmatch, names)), any(map(_SHOWING_CLASS.fullmatch, names))


def zone_of(attributes: Attributes) -> Zone | None:
    """The zone that these attributes start, if they start one."""
    role = attributes.get("role")
    if role in ("navigation", "contentinfo"):
        return Zone.NAVIGATION
    if role in ("tooltip", "menu", "listbox"):
        return Zone.ELSEWHERE
    zone = _zone_named(f"{attributes.get('class') or ''} {attributes.get('id') or ''}"[:300])
    if zone is None and (
        attributes.get("aria-hidden") == "true"
        or not _SCRIPTED.isdisjoint(attributes)
        or ("opacity" in (attributes.get("style") or "") and _fades_in(attributes))
    ):
        return Zone.COLLAPSED
    return zone


@lru_cache(maxsize=4096)
def _zone_named(names: str) -> Zone | None:
    names = names.lower()
    for zone, pattern in _ZONE_CLASSES:
        if pattern.search(names):
            return zone
    if _hides_and_shows(names)[1]:
        return None
    if _POP_UP.search(names):
        return Zone.ELSEWHERE
    return Zone.COLLAPSED if _COLLAPSED.search(names) else None
