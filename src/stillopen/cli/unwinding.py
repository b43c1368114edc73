"""For commands that write a file, and have no event loop to take their signals."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """As on Ctrl-C, so that the unfinished file is cleared away."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
