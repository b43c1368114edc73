"""Tells the database that this process is checking, for the health route and the metrics."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from stillopen.checker.tasks import stop_all
from stillopen.model.times import Clock
from stillopen.store import checkers
from stillopen.store.database import Database, StorageError


@asynccontextmanager
async def beating(db: Database, clock: Clock) -> AsyncIterator[None]:
    """A failing database is left to the checker, which knows whether to wait or to stop."""
    name = uuid.uuid4().hex

    async def beat_for_ever() -> None:
        while True:
            await asyncio.sleep(checkers.BEAT_EVERY)
            with suppress(StorageError):
                await db.write(checkers.beat, name, clock())

    with suppress(StorageError):
        await db.write(checkers.beat, name, clock())
        await db.write(checkers.forget_silent, clock())
    task = asyncio.create_task(beat_for_ever())
    try:
        yield
    finally:
        await stop_all([task])
        with suppress(StorageError):
            await db.write(checkers.stop, name, clock())
