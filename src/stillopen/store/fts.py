"""The inverted index, on SQLite's FTS5. No other module knows its tables or its syntax.

FTS5 is quick only in the order of its row ids, so each order of the lists has its own table.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import BigInteger, Connection, column, select, table

from stillopen.store.job_query import Order
from stillopen.store.statements import AnySelect, batches

TABLES = {Order.POSTED: "fts_posted", Order.CLOSED: "fts_closed"}
_INDEXES = {
    order: table(name, column("rowid", BigInteger), column(name)) for order, name in TABLES.items()
}
_NO_TERM = '":"'
_WIDEST_OR = 20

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


def replace(
    conn: Connection, order: Order, old: Iterable[Document], new: Iterable[Document]
) -> None:
    name = TABLES[order]
    # In rising order: FTS5 writes a new segment whenever a row id steps back.
    if rows := sorted(old):
        forget = f"INSERT INTO {name} ({name}, rowid, terms) VALUES ('delete', ?, ?)"
        conn.exec_driver_sql(forget, rows)
    if rows := sorted(new):
        conn.exec_driver_sql(f"INSERT INTO {name} (rowid, terms) VALUES (?, ?)", rows)


def keys_matching(order: Order, match: Match, least: int, below: int) -> AnySelect:
    """The keys, from the highest down."""
    index = _INDEXES[order]
    key = index.c.rowid
    return (
        select(key)
        .where(index.c[index.name].op("MATCH")(_written(match)), key >= least, key < below)
        .order_by(key.desc())
    )


def _written(match: Match) -> str:
    if isinstance(match, str):
        return '"' + match.replace('"', '""') + '"'
    if not match.parts:
        return _NO_TERM
    if isinstance(match, AnyOf) and len(match.parts) > _WIDEST_OR:
        # Each row costs a visit to every branch of an OR. A NOT keeps nested ones from merging.
        groups = batches(match.parts, math.isqrt(len(match.parts)) + 1)
        return _written(AnyOf([AllOf([AnyOf(group)], [AnyOf(())]) for group in groups]))
    if isinstance(match, AnyOf):
        return f"({' OR '.join(map(_written, match.parts))})"
    wanted = f"({' AND '.join(map(_written, match.parts))})"
    return f"({wanted} NOT {_written(AnyOf(match.but_not))})" if match.but_not else wanted
