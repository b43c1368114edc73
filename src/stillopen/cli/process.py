"""Settings for Python's cycle collector, which by default costs a short command a third more."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

# Nearly all that we allocate is freed by its reference count, or lives as long as the process.
_YOUNG_OBJECTS = 100_000


@cache
def collect_seldom() -> None:
    gc.set_threshold(_YOUNG_OBJECTS, 5, 5)
    # Or else the interpreter would take every module apart, only to exit.
    atexit.register(gc.freeze)


# For commands that write a file, and have no event loop to take their signals.


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """As on Ctrl-C, so that the unfinished file is cleared away."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
