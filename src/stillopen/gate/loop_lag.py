"""Measures how far the event loop is behind, so that its lag is not mistaken for a slow server.

A response that is only waiting for us to read it is no reason to open another connection, whose
handshake would put us further behind.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from stillopen.model.times import Clock

_SAMPLE_EVERY = 0.02
_HALF_LIFE = 0.5
_NEGLIGIBLE = 0.005
# A request takes several iterations of the loop, however fast the server is.
_ITERATIONS_PER_REQUEST = 8
_LONGEST_DELAY = 1.0


class LoopLag:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._peak, self._sampled_at = 0.0, -math.inf
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def is_significant(self) -> bool:
        now = self._clock()
        if (since := abs(now - self._sampled_at)) >= _SAMPLE_EVERY:
            self._peak *= 0.5 ** (since / _HALF_LIFE)
            self._sampled_at = now
            asyncio.get_running_loop().call_soon(self._record_sample, now)
        return self._peak > _NEGLIGIBLE

    def _record_sample(self, scheduled_at: float) -> None:
        self._peak = max(self._peak, min(self._clock() - scheduled_at, _LONGEST_DELAY))

    @asynccontextmanager
    async def one_by_one(self, host: str) -> AsyncIterator[None]:
        """Delays the host's next request until this one ends, or outlasts what our lag explains."""
        lock = self._locks.setdefault(host, asyncio.Lock())
        await lock.acquire()
        held = [lock]

        def release() -> None:
            if held:
                held.pop().release()

        delay = min(_ITERATIONS_PER_REQUEST * self._peak, _LONGEST_DELAY)
        timer = asyncio.get_running_loop().call_later(delay, release)
        try:
            yield
        finally:
            timer.cancel()
            release()
