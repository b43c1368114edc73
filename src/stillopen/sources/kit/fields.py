"""Reads typed fields from a vendor's row. Nothing here raises: a bad value reads as empty."""

import html
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from stillopen.model.jobs import Place
from stillopen.model.urls import MAX_URL_LENGTH
from stillopen.parsing import values

# Sources read every kind of field through this module, including these two.
markup, text = values.markup, values.text

Row = Mapping[str, object]


def record(value: object, *path: str) -> Row:
    """The object at this path of keys, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    """The value as a list. A lone value is a list of one, since XML cannot tell them apart."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def records(value: object) -> list[Row]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def identifier(value: object) -> str | None:
    """An id exactly as published. A damaged one is not repaired, as it could name another job."""
    if isinstance(value, bool) or not isinstance(value, int | str):
        return None
    stripped = str(value).strip()
    return (
        stripped
        if len(stripped) <= 255 and stripped.isprintable() and stripped.strip(".")
        else None
    )


def escaped_markup(value: object) -> str | None:
    """HTML that was published with its tags written as entities."""
    if not isinstance(value, str):
        return None
    # These are nearly all of the entities, and `unescape` would make a call for each one.
    tagged = value.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"')
    try:
        return markup(html.unescape(tagged))
    except ValueError:  # A character reference with thousands of digits.
        return None


def sections(parts: Iterable[tuple[object, object]]) -> str | None:
    """One description from pairs of a plain heading and an HTML body."""
    pieces = []
    for raw_heading, raw_body in parts:
        if body := markup(raw_body):
            heading = text(raw_heading)
            pieces.append(
                f"<h3>{html.escape(heading, quote=False)}</h3>{body}" if heading else body
            )
    return "\n".join(pieces) or None


def link(value: object) -> str | None:
    """The value if it is an absolute HTTP or HTTPS URL."""
    url = text(value)
    if url is None or len(url) > MAX_URL_LENGTH:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in parts.netloc:
        return None
    return url.replace(" ", "%20")


def flag(value: object) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def moment(value: object) -> float | None:
    """A date or time as seconds since the epoch."""
    return values.timestamp(value, exact=True)


def deadline(value: object) -> float | None:
    """Like `moment`, but a bare date lasts through that day."""
    return values.timestamp(value, end_of_day=True, exact=True)


def place(
    name: object = None, *, city: object = None, region: object = None, country: object = None
) -> Place:
    return Place(text(name), text(city), text(region), text(country))


def address(city: object, region: object, country: object, code: object = None) -> Place:
    """A place that is published only in parts. `code` is the country's code."""
    name = ", ".join(filter(None, map(text, (city, region, country))))
    return place(name, city=city, region=region, country=text(code) or country)


def places(candidates: Iterable[Place]) -> tuple[Place, ...]:
    """The places in order, without duplicates or empty ones."""
    return tuple(each for each in dict.fromkeys(candidates) if each != Place())
