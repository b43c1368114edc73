"""Bounds the memory that large responses take, and parses them off the event loop.

A large body counts against one allowance from its download until it is parsed. Small bodies are
neither counted nor kept waiting. One download at a time may overdraw the allowance, so a body that
is larger than all of it still arrives, and half-read bodies cannot wait for each other for ever.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakKeyDictionary

from stillopen.model.http import MAX_PAGE_BYTES, OverloadError

T = TypeVar("T")

SMALL_BODY = 256_000
_LIMIT = 64_000_000
# A slow server keeps room that it has not filled for only this many seconds.
_RESERVATION_LASTS = 5.0
# Each download that waits halfway has a connection with full buffers.
_MAX_STALLED = 64

# Parsing holds the interpreter's lock, so more threads would only hold more trees in memory.
_PARSER = ThreadPoolExecutor(1, thread_name_prefix="stillopen-parser")


class Allowance:
    def __init__(self, limit: int = _LIMIT) -> None:
        self._limit = limit
        self._unparsed = 0
        self._downloads: dict[Download, None] = {}
        """Only the large ones, oldest first."""
        self._overdrawn: Download | None = None
        self._parsing = asyncio.Lock()

    @property
    def is_full(self) -> bool:
        return any(download.waiter for download in self._downloads)

    @contextmanager
    def download(
        self, on_growth: Callable[[int], None] = lambda size: None
    ) -> Iterator["Download"]:
        download = Download(self, on_growth)
        try:
            yield download
        finally:
            download.close()
            if download in self._downloads:
                # By then the caller has queued the body for parsing, which counts it again.
                asyncio.get_running_loop().call_soon(self._release, download)

    async def parse(self, size: int, work: Callable[[], T]) -> T:
        self._unparsed += size
        try:
            async with self._parsing:
                return await asyncio.get_running_loop().run_in_executor(_PARSER, work)
        finally:
            self._unparsed -= size
            self.share_out()

    def enqueue(self, download: "Download") -> None:
        self._downloads.setdefault(download)
        self.share_out()
        stalled = sum(bool(each.waiter and each.received) for each in self._downloads)
        if download.waiter and download.received and stalled > _MAX_STALLED:
            raise OverloadError("too many large responses arrived at once")

    def share_out(self) -> None:
        """Gives room to the downloads that wait for it, oldest first."""
        used = self._unparsed + sum(download.room for download in self._downloads)
        for download in self._downloads:
            if download.waiter is None:
                continue
            used += download.wanted - download.room
            if used > self._limit and download is not self._overdrawn:
                # Parsing will soon make room, whereas other downloads may be waiting too.
                if self._unparsed or self._overdrawn:
                    continue
                self._overdrawn = download
            download.grant()

    def _release(self, download: "Download") -> None:
        del self._downloads[download]
        if self._overdrawn is download:
            self._overdrawn = None
        self.share_out()


class Download:
    """One response's part of the allowance."""

    def __init__(self, allowance: Allowance, on_growth: Callable[[int], None]) -> None:
        self._allowance, self._on_growth = allowance, on_growth
        self.received = self.room = self.wanted = 0
        self.waiter: asyncio.Future[None] | None = None
        self.has_stalled = False
        """Whether we kept the server waiting in the middle of the body."""
        self._expiry: asyncio.TimerHandle | None = None
        self._is_slow = self._is_closed = False

    async def reserve(self, size: int) -> None:
        """Waits for room for a body of this size."""
        if self._is_closed or size <= max(self.room, SMALL_BODY):
            return
        self.wanted = size
        self.waiter = waiter = asyncio.get_running_loop().create_future()
        self._allowance.enqueue(self)
        self.has_stalled |= bool(self.waiter and self.received)
        await waiter

    def add(self, size: int) -> bool:
        """Counts bytes that have arrived. If it returns False, await `grow` before reading on."""
        self.received += size
        return self.received <= max(self.room, SMALL_BODY)

    async def grow(self) -> None:
        # A compressed body's size is unknown until it ends, so this makes room for a whole page.
        size = self.received + (0 if self._is_slow else MAX_PAGE_BYTES)
        self._on_growth(size)
        await self.reserve(size)

    def grant(self) -> None:
        self.room = self.wanted
        self._wake()
        if self._expiry is None:
            self._expiry = asyncio.get_running_loop().call_later(_RESERVATION_LASTS, self._expire)

    def close(self) -> None:
        self._is_closed = True
        self._wake()
        if self._expiry:
            self._expiry.cancel()

    def _wake(self) -> None:
        if self.waiter and not self.waiter.done():
            self.waiter.set_result(None)
        self.waiter = None

    def _expire(self) -> None:
        self._is_slow, self.room = True, min(self.room, self.received)
        self._allowance.share_out()


_ALLOWANCES: WeakKeyDictionary[asyncio.AbstractEventLoop, Allowance] = WeakKeyDictionary()


def shared_allowance() -> Allowance:
    """The allowance of the running event loop, which the gate and the sources both draw on."""
    loop = asyncio.get_running_loop()
    if loop not in _ALLOWANCES:
        for closed in [each for each in _ALLOWANCES if each.is_closed()]:
            del _ALLOWANCES[closed]
        _ALLOWANCES[loop] = Allowance()
    return _ALLOWANCES[loop]


async def parse_body(body: bytes, work: Callable[[], T]) -> T:
    """Runs `work`, which parses `body`. Call it as soon as the body is fetched."""
    if len(body) <= SMALL_BODY:
        return work()
    return await shared_allowance().parse(len(body), work)


async def read_parsed(body: bytes, work: Callable[[], T]) -> T:
    """Runs more work on a parsed body. It goes before other bodies, so its tree is freed sooner."""
    if len(body) <= SMALL_BODY:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_PARSER, work)
