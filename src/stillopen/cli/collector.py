"""Settings for Python's cycle collector, which by default costs a short command a third more."""

import atexit
import gc
from functools import cache

# Nearly all that we allocate is freed by its reference count, or lives as long as the process.
_YOUNG_OBJECTS = 100_000


@cache
def collect_seldom() -> None:
    gc.set_threshold(_YOUNG_OBJECTS, 5, 5)
    # Or else the interpreter would take every module apart, only to exit.
    atexit.register(gc.freeze)
