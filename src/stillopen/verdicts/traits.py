"""What an element's tag and attributes say of it, wherever it stands."""

import re
from functools import lru_cache

from msgspec import Struct

from stillopen.verdicts.text import word_set
from stillopen.verdicts.visibility import (
    TELLING_ATTRIBUTES,
    Attributes,
    Zone,
    is_hidden,
    names_of,
    zone_of,
)

_INLINE = word_set(
    "a abbr b bdi big cite code em font i ins kbd mark nobr q small span strong sub sup time tt u "
    "wbr"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BADGE = re.compile(r"badge|status|label|tag\b|pill|chip|alert|notice|banner|ribbon|btn|button")
_ZONE_TAGS = {
    "nav": Zone.FRAME,
    "label": Zone.CONTROL,
    "blockquote": Zone.FOLDED,
    "pre": Zone.FOLDED,
}
_TELLING = TELLING_ATTRIBUTES | {"open", "disabled"}
_LONGEST_REMEMBERED = 300


class Traits(Struct, frozen=True):
    hidden: bool
    names: tuple[str, ...]
    """By which the page's styles may yet hide it. Empty if they cannot."""
    is_block: bool
    zone: Zone | None
    heading: int


def traits_of(tag: str, attributes: Attributes) -> Traits:
    classes = attributes.get("class") or ""
    if len(classes) <= _LONGEST_REMEMBERED and _TELLING.isdisjoint(attributes):
        return _of_classed(tag, classes)
    return _read(tag, attributes)


@lru_cache(maxsize=256)
def bare_traits(tag: str) -> Traits:
    return _read(tag, {})


@lru_cache(maxsize=8192)
def _of_classed(tag: str, classes: str) -> Traits:
    return _read(tag, {"class": classes})


def _read(tag: str, attributes: Attributes) -> Traits:
    hidden = is_hidden(attributes) if attributes else False
    is_heading = attributes.get("role") == "heading"
    return Traits(
        hidden=bool(hidden),
        names=names_of(attributes) if hidden is None else (),
        is_block=tag not in _INLINE or _BADGE.search(attributes.get("class") or "") is not None,
        zone=_zone(tag, attributes),
        heading=_HEADINGS.get(f"h{attributes.get('aria-level', 2)}" if is_heading else tag, 0),
    )


def _zone(tag: str, attributes: Attributes) -> Zone | None:
    if tag == "details" and "open" not in attributes:
        return Zone.FOLDED
    if tag == "button" and "disabled" not in attributes:
        return Zone.CONTROL
    return _ZONE_TAGS.get(tag) or (zone_of(attributes) if attributes else None)
