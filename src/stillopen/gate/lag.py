"""How far the event loop is behind, and not mistaking that for a slow server.

An answer that only waits for us to read it is no reason to open another connection, whose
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
# A request takes several turns of the loop, however quick its server.
_TURNS_OF_A_REQUEST = 8
_LONGEST_HOLD = 1.0


class Lag:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._worst, self._sampled_at = 0.0, -math.inf
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def matters(self) -> bool:
        now = self._clock()
        if (since := abs(now - self._sampled_at)) >= _SAMPLE_EVERY:
            self._worst *= 0.5 ** (since / _HALF_LIFE)
            self._sampled_at = now
            asyncio.get_running_loop().call_soon(self._note, now)
        return self._worst > _NEGLIGIBLE

    def _note(self, asked_at: float) -> None:
        self._worst = max(self._worst, min(self._clock() - asked_at, _LONGEST_HOLD))

    @asynccontextmanager
    async def one_by_one(self, host: str) -> AsyncIterator[None]:
        """Holds back the host's next request for as long as our lag can explain this one's time."""
        lock = self._locks.setdefault(host, asyncio.Lock())
        await lock.acquire()
        held = [lock]

        def release() -> None:
            if held:
                held.pop().release()

        hold = min(_TURNS_OF_A_REQUEST * self._worst, _LONGEST_HOLD)
        timer = asyncio.get_running_loop().call_later(hold, release)
        try:
            yield
        finally:
            timer.cancel()
            release()
