"""Statement shapes that several queries need."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Row, Select

from stillopen.store.upserts import upsert

__all__ = ["AnyRow", "AnySelect", "batches", "upsert"]

T = TypeVar("T")

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Small enough for an `IN` list, and for a transaction that keeps nobody waiting."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
