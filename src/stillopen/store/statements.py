"""Statement shapes that several queries need."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Insert, Row, Select, Table
from sqlalchemy.dialects.sqlite import insert

T = TypeVar("T")

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


def upsert(table: Table) -> Insert:
    statement = insert(table)
    others = {c.name: statement.excluded[c.name] for c in table.columns if not c.primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=others)


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Small enough for an `IN` list, and for a transaction that keeps nobody waiting."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
