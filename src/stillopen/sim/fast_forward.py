"""An event loop that skips its waits, so that the demo's day of checking takes seconds."""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

# A much smaller step is lost to rounding when added to a Unix time, so a wait would never end.
_MIN_STEP = 1e-6


class FastForward:
    """Runs a coroutine on virtual time. The coroutine must not use sockets."""

    def __init__(self, start: float) -> None:
        self._start, self._clock = start, _SkippingSelector()

    def now(self) -> float:
        return self._start + self._clock.skipped

    async def run(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs `work` on its own thread, so that the caller's loop can still cancel it."""
        loop = _Loop(self._clock)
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


class _SkippingSelector(selectors.SelectSelector):
    skipped = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None:
            return super().select()
        self.skipped += timeout and max(timeout, _MIN_STEP)
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self, clock: _SkippingSelector) -> None:
        self._clock = clock
        super().__init__(clock)

    def time(self) -> float:
        return self._clock.skipped

    def run_in_executor(
        self, executor: Any, func: Callable[[*Ts], T], *args: *Ts
    ) -> asyncio.Future[T]:
        """Calls `func` directly, because virtual hours would pass while a thread ran it."""
        future: asyncio.Future[T] = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future
