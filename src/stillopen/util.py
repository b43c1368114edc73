"""Small helpers for text and batches that several packages use."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_LONGEST_STORED = 500


def counted(number: int, noun: str) -> str:
    """Formats a number with its noun, as in "1 job" or "1,200 jobs"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """The default size suits an SQL `IN` list, and keeps a transaction short."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def storable(text: str, limit: int = _LONGEST_STORED) -> str:
    """Truncates untrusted text, and blanks characters that could upset a database or terminal."""
    text = text[:limit]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def is_out_of_descriptors() -> bool:
    """For libraries whose errors hide this cause. A few spare descriptors count as none."""
    try:
        with ExitStack() as stack:
            for _ in range(4):
                stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return False
