"""How one event loop's writes take turns at a database that has a single writer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Turns:
    """Writes on the thread go one by one. Between any two, all tiny ones go, on the loop itself.

    Were tiny writes to join the thread's queue they would keep it from ever emptying, and every
    slot would be stale by the time that the loop heard of it.
    """

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._thread, self._idle = asyncio.Lock(), asyncio.Event()
        self._idle.set()

    @asynccontextmanager
    async def on_thread(self) -> AsyncIterator[None]:
        async with self._thread:
            self._idle.clear()
            try:
                yield
            finally:
                self._idle.set()

    async def between(self) -> None:
        while not self._idle.is_set():
            await self._idle.wait()
