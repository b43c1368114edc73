"""The inverted index, on SQLite's FTS5.

FTS5 is quick only in the order of its row ids, so each order of the lists has its own table.
"""

import math
from collections.abc import Iterable, Sequence

from sqlalchemy import BigInteger, Connection, column, func, select, table

from stillopen.model.query import Order
from stillopen.store.search.matches import TABLES, AllOf, AnyOf, Document, Match, Search
from stillopen.store.sql import AnySelect
from stillopen.util import batches

_INDEXES = {
    order: table(name, column("rowid", BigInteger), column(name)) for order, name in TABLES.items()
}
_NO_TERM = '":"'
_WIDEST_OR = 20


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


def find(conn: Connection, search: Search, limit: int) -> Sequence[int]:
    keys = _keys(search)
    return conn.scalars(keys.order_by(keys.selected_columns[0].desc()).limit(limit)).all()


def count(conn: Connection, search: Search) -> int:
    return conn.execute(select(func.count()).select_from(_keys(search).subquery())).scalar_one()


def _keys(search: Search) -> AnySelect:
    index = _INDEXES[search.order]
    key, matches = index.c.rowid, index.c[index.name].op("MATCH")(_to_fts_query(search.match))
    return select(key).where(matches, key >= search.least, key < search.below, *search.checks(key))


def _to_fts_query(match: Match) -> str:
    if isinstance(match, str):
        return '"' + match.replace('"', '""') + '"'
    if not match.parts:
        return _NO_TERM
    if isinstance(match, AnyOf) and len(match.parts) > _WIDEST_OR:
        # Each row costs a visit to every branch of an OR. A NOT keeps nested ones from merging.
        groups = batches(match.parts, math.isqrt(len(match.parts)) + 1)
        return _to_fts_query(AnyOf([AllOf([AnyOf(group)], [AnyOf(())]) for group in groups]))
    if isinstance(match, AnyOf):
        return f"({' OR '.join(map(_to_fts_query, match.parts))})"
    wanted = f"({' AND '.join(map(_to_fts_query, match.parts))})"
    return f"({wanted} NOT {_to_fts_query(AnyOf(match.but_not))})" if match.but_not else wanted
