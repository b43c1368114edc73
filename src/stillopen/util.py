"""A number with its noun."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


T = TypeVar("T")


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Small enough for an `IN` list, and for a transaction that keeps nobody waiting."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


_LONGEST_STORED = 500


def storable(text: str, limit: int = _LONGEST_STORED) -> str:
    """A server's words can hold anything, including what no database or terminal should get."""
    text = text[:limit]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
