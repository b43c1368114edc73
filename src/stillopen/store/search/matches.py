"""What the inverted index holds, and what it can be asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement

from stillopen.model.query import Order

TABLES = {Order.POSTED: "fts_posted", Order.CLOSED: "fts_closed"}

Document = tuple[int, str]
"""A job's key in the list's order, and its terms with spaces between."""


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: Sequence["Match"]


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: Sequence["Match"]
    but_not: Sequence["Match"] = ()


Match = str | AnyOf | AllOf
"""With no parts, either kind matches nothing."""


@dataclass(frozen=True, slots=True)
class Search:
    """The keys from `least` to just under `below` whose terms match."""

    order: Order
    match: Match
    least: int
    below: int
    checks: Callable[[ColumnElement[int]], Sequence[ColumnElement[bool]]]
    """What else must hold of a key. Asked only of keys that match, since it costs more."""
