"""An event loop that skips its waits, so that the demo's day of checking takes seconds."""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# Added to a Unix time, anything much smaller is lost, and a wait for it would never end.
_LEAST_STEP = 1e-6


class FastForward:
    """Only for work that uses no sockets."""

    def __init__(self, start: float) -> None:
        self._start, self._skipper = start, _Skipper()

    def now(self) -> float:
        return self._start + self._skipper.skipped

    async def run(self, work: Coroutine[Any, Any, None]) -> None:
        """On a thread of its own, so that the caller's loop can still cancel it."""
        loop = _Loop(self._skipper)
        task = loop.create_task(work)
        running = asyncio.create_task(asyncio.to_thread(loop.run_until_complete, task))
        try:
            await asyncio.shield(running)
        except asyncio.CancelledError:
            loop.call_soon_threadsafe(task.cancel)
            with suppress(asyncio.CancelledError):
                await running
            raise
        finally:
            loop.close()


class _Skipper(selectors.SelectSelector):
    skipped = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None:
            return super().select()
        self.skipped += timeout and max(timeout, _LEAST_STEP)
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self, skipper: _Skipper) -> None:
        self._skipper = skipper
        super().__init__(skipper)

    def time(self) -> float:
        return self._skipper.skipped

    def run_in_executor(
        self, executor: Any, func: Callable[[*Ts], T], *args: *Ts
    ) -> asyncio.Future[T]:
        """At once, or hours would be skipped while the other thread worked."""
        future: asyncio.Future[T] = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future
