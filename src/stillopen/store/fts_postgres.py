"""The inverted index, on PostgreSQL's GIN. Terms go in as they are, past its text parser.

GIN finds rare matches quickly, but in no order. So a search first walks the newest rows, which
fills a page if matches are common, and asks GIN only for the rest. The planner is not left to
choose: it takes terms for independent, and would walk the whole table for a pair that never meets.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace as changed
from itertools import accumulate

from sqlalchemy import BigInteger, ColumnElement, Connection, cast, column, func, select, table
from sqlalchemy.dialects.postgresql import TSQUERY

from stillopen.store.job_query import Order
from stillopen.store.matches import TABLES, AnyOf, Document, Match, Search
from stillopen.store.statements import AnySelect

_INDEXES = {
    order: table(name, column("key", BigInteger), column("terms")) for order, name in TABLES.items()
}
_NO_TERM = "':'"
# A lexeme holds 2,046 bytes, and a character takes up to four.
_LONGEST_TERM = 500
_LONGEST_VECTOR = 1_000_000
_WALKED_PER_RESULT = 20
_LEAST_WALKED = 500
_PLANNING = "SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '32MB'"


def replace(
    conn: Connection, order: Order, old: Iterable[Document], new: Iterable[Document]
) -> None:
    name, before, after = TABLES[order], set(old), set(new)
    if keys := [key for key, _ in before - after]:
        conn.exec_driver_sql(f"DELETE FROM {name} WHERE key = ANY(%s::bigint[])", (keys,))
    if rows := [(key, _vector(terms)) for key, terms in sorted(after - before)]:
        terms = "array_to_tsvector(string_to_array(%s, ' '))"
        conn.exec_driver_sql(f"INSERT INTO {name} (key, terms) VALUES (%s, {terms})", rows)


def find(conn: Connection, search: Search, limit: int) -> Sequence[int]:
    conn.exec_driver_sql(_PLANNING)
    index = _INDEXES[search.order]
    newest = select(index.c.key).where(*_in_range(index.c.key, search)).order_by(index.c.key.desc())
    walk = max(limit * _WALKED_PER_RESULT, _LEAST_WALKED)
    walked = newest.add_columns(index.c.terms).limit(walk).subquery()
    matching = select(walked.c.key).where(_matches(walked.c.terms, search))
    found = _first(conn, matching, search, limit)
    if len(found) < limit and (last := conn.scalar(newest.offset(walk - 1).limit(1))) is not None:
        found += _first(conn, _indexed(changed(search, below=last)), search, limit - len(found))
    return found


def count(conn: Connection, search: Search) -> int:
    conn.exec_driver_sql(_PLANNING)
    keys = _indexed(search).subquery()
    counting = select(func.count()).select_from(keys).where(*search.checks(keys.c.key))
    return conn.execute(counting).scalar_one()


def _first(conn: Connection, matching: AnySelect, search: Search, limit: int) -> list[int]:
    # The offset keeps the checks outside, where they end as soon as the page is full.
    keys = matching.order_by(matching.selected_columns.key.desc()).offset(0).subquery()
    checked = select(keys.c.key).where(*search.checks(keys.c.key))
    return list(conn.scalars(checked.order_by(keys.c.key.desc()).limit(limit)))


def _indexed(search: Search) -> AnySelect:
    index = _INDEXES[search.order]
    key = index.c.key + 0  # The sum leaves GIN as the only index that fits.
    return select(key.label("key")).where(_matches(index.c.terms, search), *_in_range(key, search))


def _in_range(key: ColumnElement[int], search: Search) -> tuple[ColumnElement[bool], ...]:
    return key >= search.least, key < search.below


def _matches(terms: ColumnElement[object], search: Search) -> ColumnElement[bool]:
    return terms.bool_op("@@")(cast(_written(search.match), TSQUERY))


def _written(match: Match) -> str:
    if isinstance(match, str):
        return "'" + _fitted(match).replace("\\", "\\\\").replace("'", "''") + "'"
    if not match.parts:
        return _NO_TERM
    if isinstance(match, AnyOf):
        return f"({' | '.join(map(_written, match.parts))})"
    wanted = f"({' & '.join(map(_written, match.parts))})"
    return f"({wanted} & !{_written(AnyOf(match.but_not))})" if match.but_not else wanted


def _vector(terms: str) -> str:
    each = terms.split(" ")
    if len(terms) < _LONGEST_VECTOR / 4 and max(map(len, each)) <= _LONGEST_TERM:
        return terms
    # What has to go is the end of the advert's words, never a filter.
    each = sorted(map(_fitted, each), key=lambda term: (":" not in term, term[1:2] == ":"))
    sizes = accumulate(len(term.encode()) for term in each)
    return " ".join(term for term, size in zip(each, sizes, strict=True) if size < _LONGEST_VECTOR)


def _fitted(term: str) -> str:
    return term if len(term) <= _LONGEST_TERM else ":" + hashlib.sha256(term.encode()).hexdigest()
