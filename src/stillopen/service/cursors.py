"""The cursors of job lists: the last job's position, as text that callers need not understand."""

import base64
import math

from stillopen.model.query import JobQuery, Sort
from stillopen.service.parameters import BadParameterError
from stillopen.store.search.rankings import NO_VALUE
from stillopen.store.search.sorting import Position


def write_cursor(position: Position, as_of: float, query: JobQuery) -> str:
    """`as_of` is the time of the list's first page."""
    parts = [f"{query.order.name[0]}{position.key}"]
    if query.sort is not Sort.DATE:
        parts += [query.sort, repr(float(position.value))]
    if query.sort is Sort.VERIFIED:
        parts.append(repr(float(as_of)))
    return base64.urlsafe_b64encode(" ".join(parts).encode()).decode().rstrip("=")


def read_cursor(cursor: str, query: JobQuery) -> tuple[Position, float]:
    try:
        key, *rest = base64.urlsafe_b64decode(cursor + "===")[1:].split(b" ")
        position = Position(float(rest[1]) if rest[1:] else NO_VALUE, int(key))
        as_of = float(rest[2]) if rest[2:] else 0
    except ValueError:
        position, as_of = Position(NO_VALUE, -1), 0
    is_possible = 0 <= position.key < 2**63 and position.value < math.inf and math.isfinite(as_of)
    if not is_possible or write_cursor(position, as_of, query) != cursor:
        raise BadParameterError("cursor", "give a next_cursor from this same list")
    return position, as_of
