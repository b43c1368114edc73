"""How many sockets this process may open, and how to tell that the system has run short."""

import errno
import os
import socket
import sys
from functools import cache
from pathlib import Path

_SHORTAGES = frozenset({errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM})
_MAX_IN_FLIGHT = 512
# For the database's connections and files, DNS, the event loop and modules that load late.
_RESERVED_DESCRIPTORS = 64
# The rest is left for the API's clients.
_SHARE_FOR_REQUESTS = 0.75
_MIN_SOCKETS = 4


def max_sockets() -> int:
    """The most outgoing sockets to have open, whether busy, idle in the pool or closing."""
    if sys.platform == "win32":
        return 2 * _MAX_IN_FLIGHT
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return sys.maxsize
    free = limit - _RESERVED_DESCRIPTORS - _already_open()
    return max(int(free * _SHARE_FOR_REQUESTS), _MIN_SOCKETS)


@cache
def _already_open() -> int:
    """A parent process, or a program that imports stillopen, may have many files open."""
    try:
        return len(list(Path("/dev/fd").iterdir()))
    except OSError:
        return 0


def max_in_flight() -> int:
    """The most requests to have under way. It leaves half of the sockets for the idle pool."""
    return min(max_sockets() // 2, _MAX_IN_FLIGHT)


class Sockets:
    """Opens a transport's sockets, and keeps their number within `max_sockets`."""

    def __init__(self) -> None:
        self._limit = max_sockets()
        self._open: list[socket.socket] = []

    def open(self, address_info: tuple[int, int, int, str, object]) -> socket.socket:
        self._open = [each for each in self._open if each.fileno() >= 0]
        if len(self._open) >= self._limit:
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        self._open.append(socket.socket(*address_info[:3]))
        return self._open[-1]

    @property
    def may_keep_alive(self) -> bool:
        """Whether one more idle connection would still leave room for the requests in flight."""
        return len(self._open) < self._limit // 2


def find_shortage(error: BaseException | None) -> str | None:
    """What this machine ran out of, if that is what caused the error."""
    while error is not None:
        if isinstance(error, MemoryError):
            return os.strerror(errno.ENOMEM)
        if isinstance(error, OSError) and error.errno in _SHORTAGES:
            return os.strerror(error.errno)
        error = error.__cause__ or error.__context__
    return None
