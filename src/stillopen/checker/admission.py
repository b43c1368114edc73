"""Takes on more lanes only as fast as the process keeps up with those that it has.

An overloaded loop is late for its slots, and would blame servers for its own timeouts.
"""

import asyncio

from stillopen.model.times import Clock
from stillopen.store.database import Database

_AT_ONCE = 4
_REST = 0.005
_CALM_LATENESS = 0.005
_MOST_QUEUED_WRITES = 16
# A few heavy lanes may keep the process busy for hours, and must not shut the others out.
_LONGEST_WAIT = 1.0


class Admission:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock
        self._door = asyncio.Lock()
        self._admitted = 0

    async def wait(self) -> None:
        async with self._door:
            self._admitted += 1
            if self._admitted % _AT_ONCE == 0:
                await self._until_calm()

    async def _until_calm(self) -> None:
        first = self._clock()
        while 0 <= (now := self._clock()) - first < _LONGEST_WAIT:
            await asyncio.sleep(_REST)
            is_late = self._clock() - now > _REST + _CALM_LATENESS
            if not is_late and self._db.queued <= _MOST_QUEUED_WRITES:
                return
