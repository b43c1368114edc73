"""Which elements a visitor sees, and what part of the page each belongs to."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache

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
    r"|line-through"
    r"|(?<![\w-])(?:opacity|font-size|max-height|height)\s*:\s*0(?:px)?\s*(?:[;!}]|$)",
    re.IGNORECASE,
)
_ANIMATION = re.compile(r"transform|transition\s*:\s*opacity")
_TRANSPARENT = re.compile(r"opacity\s*:\s*0\s*(?:;|$)")
_HIDING_CLASS = re.compile(
    r"(?:(?:is|u|js|ng|w|tw|uk|slds|w3|govuk|a|state|element|visually|w-condition)[-_]?)?"
    r"(?:hide|hidden|invisible)|.+(?:-|-visually)-hidden|d-none|display-?none|no-?display"
    r"|sr-only|offscreen|screen-?reader(?:-text|-only)?|w-form-(?:done|fail)|material-(?:icons|symbols).*"
)
# This pattern is too loose for dropping an element's text, but a notice in such an element is
# ignored.
_HIDING_NAME = re.compile(
    r"(?<!overflow-)(?<!overflow-[xy]-)(?<!un)(?<!not-)(?<!auto)(?<!\w:)"
    r"(?:hidden|hide|invisible)(?![_-](?:on|for|xs|sm|md|lg|xl|print|mobile|phone|tablet))"
    r"|collapsed|cloak|(?:^| )(?:dn|none|opacity-0|off)(?: |$)|[_-](?:template|tpl|tmpl)(?: |$)"
    r"|not-?(?:shown|visible|displayed)|no-?show|versteckt|ausgeblendet|ocult[oa]|masque|verborgen"
)
# Dialogs, and the messages of a form or a countdown.
_SHOWN_ON_DEMAND = re.compile(
    r"modal(?![_-]?(?:open|trigger))|popmake|pum-overlay|countdown|invalid-feedback|form-error"
    r"|(?:^| )fade(?: |$)"
)
# In a page builder, an editor switches a part off by hiding it on every size of screen.
_HIDDEN_ON_SCREENS = tuple(
    re.compile(rf"(?:hidden|hide|no)[_-](?:for-|on-)?(?:{sizes})")
    for sizes in ("lg|large|desktop", "xs|small|mobile|phone")
)
# Attributes by which a script shows an element, besides those that start a zone.
_BINDING = re.compile(
    r"(?:ph|data-ng)-(?:if|hide)|(?:if|show)\.bind|\w+-cloak|data-wp-bind--hidden|wire:loading"
    r"|data-reveal|uk-modal"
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
_ELSEWHERE = re.compile(
    r"(?:.*[_-])?(?:related|similar|recommend|suggest|faq|testimonial|comments?\b|legend\b).*"
    r"|cookies?|filters?|facets?|tooltip|snackbar|dropdown-menu"
    r"|(?:\w-)?toast(?:[_-]+(?:body|container|content|message))?",
    re.DOTALL,
)
# This may match any part of a name, whereas the patterns around it match whole names. Each of its
# alternatives starts with a letter and not a group, which makes a search several times quicker.
_PART_OF_ELSEWHERE = re.compile(
    "|".join(
        f"{start}[_-]?(?:{ends})"
        for starts, ends in (
            ("other more recent latest featured saved viewed", "jobs|roles|vacancies"),
            ("cookie cookies consent gdpr", "banner|bar|notice|consent|popup|dialog"),
            ("report", "job|form|reason"),
        )
        for start in starts.split()
    )
    + "|onetrust"
)
# The box around an advert may have classes that say what else the page has, or how it is filed.
_DESCRIBES_PAGE = re.compile(
    r"(?:with|without|has|no|tag|category)-\S+$|comments?-(?:open|closed|enabled|disabled)$"
)
_NAVIGATION = re.compile(r"(?:(?:site|main|top)[_-]?)?(?:nav|navbar|menu|footer|breadcrumbs?)")
_POP_UP = re.compile(r"(?:.*[_-])?(?:(?:re)?modal|popup|popover|lightbox)", re.DOTALL)
_COLLAPSED = re.compile(r"collapse|tab-pane|accordion[\w-]*")
_ZONE_NAMES = (_ELSEWHERE, _NAVIGATION, _POP_UP, _COLLAPSED)
_ANY_NAME = re.compile(
    "|".join(one.pattern for one in (_HIDING_CLASS, _SHOWING_CLASS, *_ZONE_NAMES)), re.DOTALL
)
_SCRIPTED = frozenset(
    {"v-if", "v-else", "v-else-if", "v-show", "x-show", "x-cloak", "ng-if", "ng-show", "ng-hide"}
    | {"data-ng-if", "data-ng-show", "ng-switch-when", "data-bind", "popover", "inert"}
    | {"x-if", "*ngif", "data-if", "data-show", "data-show-if", "data-show-when", "data-visible-if"}
)
VISIBILITY_ATTRIBUTES = _SCRIPTED | {"id", "style", "hidden", "role", "aria-hidden"}
"""The attributes besides `class` that `is_hidden` and `zone_of` read."""


def names_of(attributes: Attributes) -> tuple[str, ...]:
    classes = (attributes.get("class") or "").split()
    return (*[f".{name}" for name in classes], f"#{attributes.get('id')}")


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


def may_be_shown_on_demand(attributes: Attributes) -> bool:
    """Whether it is of a kind that pages often carry unseen, until a script or a screen asks."""
    classes, style = (attributes.get("class") or "")[:1000], attributes.get("style") or ""
    if _hides_and_shows(classes)[1] or "display" in style:
        return False
    return (
        (attributes.get("role") in ("dialog", "alertdialog") and "open" not in attributes)
        or _SHOWN_ON_DEMAND.search(classes.lower()) is not None
        or all(pattern.search(classes) for pattern in _HIDDEN_ON_SCREENS)
        or any(map(_BINDING.fullmatch, attributes))
    )


def _hides_and_shows(classes: str) -> tuple[bool, bool]:
    """Whether any of the classes usually hides an element, and whether any shows it."""
    signs = _signs_in(classes)
    return _HIDING_CLASS in signs, _SHOWING_CLASS in signs


def _signs_in(names: str) -> list[re.Pattern[str]]:
    """The patterns that match any of these classes and ids."""
    return [sign for name in names.lower().split(" ") for sign in _signs_in_name(name)]


# Sites combine the same few names in many ways, so each name is matched only once.
@lru_cache(maxsize=32768)
def _signs_in_name(name: str) -> tuple[re.Pattern[str], ...]:
    if _DESCRIBES_PAGE.match(name):
        return (_HIDING_CLASS,) if _HIDING_CLASS.fullmatch(name) else ()
    signs = [_ELSEWHERE] if _PART_OF_ELSEWHERE.search(name) else []
    # Most names say nothing, and one match shows that. A line break may still part two classes.
    if _ANY_NAME.fullmatch(name) or not name.isprintable():
        signs += [one for one in _ZONE_NAMES if one.fullmatch(name)]
        signs += [
            one for one in (_HIDING_CLASS, _SHOWING_CLASS) if any(map(one.fullmatch, name.split()))
        ]
    return tuple(signs)


def zone_of(attributes: Attributes) -> Zone | None:
    """The zone that these attributes start, if they start one."""
    role = attributes.get("role")
    # Drupal gives its status messages the role of a footer.
    is_footer = role == "contentinfo" and "messages" not in (attributes.get("class") or "")
    if is_footer or role == "navigation":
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


def _zone_named(names: str) -> Zone | None:
    if not (signs := _signs_in(names)):
        return None
    if _ELSEWHERE in signs:
        return Zone.ELSEWHERE
    if _NAVIGATION in signs:
        return Zone.NAVIGATION
    if _SHOWING_CLASS in signs:
        return None
    if _POP_UP in signs:
        return Zone.ELSEWHERE
    return Zone.COLLAPSED if _COLLAPSED in signs else None
