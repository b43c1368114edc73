"""Process-wide settings: garbage collection and SIGTERM handling."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

# Nearly all that we allocate is freed by its reference count, or lives as long as the process.
_GC_THRESHOLD = 100_000
# This is more than the imports of any command create.
_GC_THRESHOLD_AT_START = 300_000


@cache
def tune_garbage_collector() -> None:
    """With the default thresholds, the cycle collector makes a short command a third slower."""
    gc.set_threshold(_GC_THRESHOLD_AT_START, 5, 5)
    # Freezing skips the collection at exit, which would only waste time.
    atexit.register(gc.freeze)


@cache
def end_start_up() -> None:
    """Spares the cycle collector from ever searching the modules that are loaded by now."""
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD, 5, 5)


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM into `SystemExit`, so that an unfinished file is removed as on Ctrl-C.

    This is for commands that write a file and have no event loop to handle their signals.
    """
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
