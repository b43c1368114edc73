"""Whether the database responds and a checker is running, for the health routes."""

import asyncio

from stillopen.model.errors import StorageError
from stillopen.model.times import Clock
from stillopen.store import chores
from stillopen.store.database import Database

TIMEOUT = 3.0


class HealthCheck:
    """Runs one query at a time, so that requests do not pile up threads on a hung database."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock
        self._query: asyncio.Task[chores.CheckerStatus | None] | None = None

    async def checkers(self) -> chores.CheckerStatus | None:
        """None if the database fails, or does not respond in time."""
        if self._query is None or self._query.done():
            self._query = asyncio.create_task(asyncio.to_thread(self._read))
        done, _ = await asyncio.wait([self._query], timeout=TIMEOUT)
        return done.pop().result() if done else None

    def _read(self) -> chores.CheckerStatus | None:
        try:
            with self._db.reading() as conn:
                return chores.checker_status(conn, self._clock())
        except StorageError:
            return None
