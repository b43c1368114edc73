"""PgQueuer's connection: opened like all our others, and used on a thread of its own."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import psycopg
from pgqueuer.core.tm import TaskManager
from pgqueuer.ports.driver import Driver, NotifyCallback
from psycopg.rows import dict_row

from stillopen.store.engines.postgres_driver import Address

# Every statement is its own transaction, so a frozen worker holds no lock on the queue.
_SESSION = """
    SET application_name = 'stillopen queue'; SET jit = off; SET lock_timeout = '5s';
    SET default_transaction_isolation = 'read committed';
"""


class QueueDriver(Driver):
    """After one failure, every call fails with it. So none is hidden by PgQueuer's own retries.

    It polls and never listens: each change to the queue would wake every worker, and one frozen
    listener keeps the server from discarding notifications.
    """

    def __init__(self, url: str) -> None:
        self._address = Address(url)
        # Not the writer's: a heartbeat must not wait behind a long listing.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="stillopen-queue")
        self._connection: psycopg.Connection | None = None
        self._failure: Exception | None = None
        self._shutdown, self._tasks = asyncio.Event(), TaskManager()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """PgQueuer enters and leaves, but the connection is ours to close."""

    @property
    def shutdown(self) -> asyncio.Event:
        return self._shutdown

    @property
    def tm(self) -> TaskManager:
        return self._tasks

    async def fetch(self, query: str, *args: object) -> list[dict[str, object]]:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, self._fetch, query, args)

    async def execute(self, query: str, *args: object) -> str:
        await self.fetch(query, *args)
        return ""

    async def add_listener(self, channel: str, callback: NotifyCallback) -> None:
        pass

    async def notify(self, channel: str, payload: str) -> None:
        pass

    def close(self) -> None:
        self._thread.submit(self._disconnect)
        self._thread.shutdown(wait=False)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()

    def _fetch(self, query: str, args: tuple[object, ...]) -> list[dict[str, object]]:
        if self._failure is None:
            try:
                self._connection = self._connection or self._address.connect(_SESSION)
                with psycopg.RawCursor(self._connection, row_factory=dict_row) as cursor:
                    cursor.execute(query, args or None)
                    return cursor.fetchall() if cursor.description else []
            except Exception as error:
                self._failure = self._address.explain(error) or error
        raise self._failure
