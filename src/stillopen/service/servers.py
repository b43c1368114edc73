"""Where a running server is, so that a command can print a link to it."""

import asyncio
import platform
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stillopen.model.errors import StorageError
from stillopen.store import servers
from stillopen.store.chores import BEAT_EVERY
from stillopen.store.database import Database
from stillopen.store.servers import Server


@contextmanager
def registered(db: Database, address: str) -> Iterator[Server]:
    """Storage errors are ignored, because a database that cannot be written can still be served."""
    server = Server(uuid.uuid4().hex, platform.node(), address)
    with suppress(StorageError):
        db.transact(servers.record, server, db.clock())
    try:
        yield server
    finally:
        with suppress(StorageError):
            db.transact(servers.forget, server)


async def stay_registered(db: Database, server: Server) -> None:
    while True:
        await asyncio.sleep(BEAT_EVERY)
        with suppress(StorageError):
            await db.write(servers.record, server, db.clock())


def running_address(db: Database) -> str | None:
    with db.reading() as conn:
        return servers.nearest_address(conn, platform.node(), db.clock())
