"""The fleet's queue: one PgQueuer job for each lane that has work, and the workers who share them.

Nothing here needs to last. A job that is lost is queued again at the next scan for due lanes.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any, Self
from uuid import UUID

import psycopg
from pgqueuer import Job, Queries
from pgqueuer.adapters.persistence import qb
from pgqueuer.core.tm import TaskManager
from pgqueuer.domain.models import TracebackRecord
from pgqueuer.domain.settings import DBSettings
from pgqueuer.domain.types import JOB_STATUS, JobId, QueueEntrypoint, QueueManagerId
from pgqueuer.ports.driver import Driver, NotifyCallback
from pgqueuer.ports.repository import EntrypointExecutionParameter
from psycopg.rows import dict_row

from stillopen.checker.fleet.balance import MIN_LANES, LaneShare, fair_share
from stillopen.model.times import CLOCK_TOLERANCE
from stillopen.store.engines.postgres import ServerAddress
from stillopen.util import batches

ENTRYPOINT = "shift"
HEARTBEAT_TIMEOUT = timedelta(seconds=8)
"""After this long without a heartbeat, a worker counts as dead and its lanes go to the others."""
_LOG_KEPT = timedelta(minutes=10)

_HEARTBEAT = """
    INSERT INTO workers (id, seen_at, room) VALUES ($1, now(), $2)
    ON CONFLICT (id) DO UPDATE SET seen_at = now(), room = excluded.room
"""
_LOAD = """
    SELECT (SELECT count(*) FROM pgqueuer WHERE execute_after <= now()) AS lanes,
        array(SELECT room FROM workers WHERE id <> $1 AND seen_at > now() - $2::interval) AS rooms
"""
_CLAIM_SCAN = """
    UPDATE workers SET next_look_at = now() + $2::interval
    WHERE id = $1 AND NOT EXISTS (
        SELECT FROM workers WHERE next_look_at BETWEEN now() AND now() + interval '1 minute'
    ) RETURNING id
"""
# Every statement is its own transaction, so a frozen worker holds no lock on the queue.
_SESSION = """
    SET application_name = 'stillopen queue'; SET jit = off; SET lock_timeout = '5s';
    SET default_transaction_isolation = 'read committed';
"""


class QueueDriver(Driver):
    """PgQueuer's connection, which is opened like all our others and used on its own thread.

    After one failure every call raises that error, so that PgQueuer's retries cannot hide it.

    It polls and never listens: each change to the queue would wake every worker, and one frozen
    listener keeps the server from discarding notifications.
    """

    def __init__(self, url: str) -> None:
        self._address = ServerAddress(url)
        # On the database's writer thread, a heartbeat could wait behind a long listing.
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


class LaneQueue(Queries):
    """One worker's handle on the queue. Close it after any failure, and open another."""

    driver: QueueDriver

    def __init__(self, url: str, worker: str) -> None:
        # The names are the migration's, whatever PgQueuer's variables in the environment say.
        self.names = names = DBSettings.model_construct()
        super().__init__(
            QueueDriver(url),
            qb.QueryBuilderEnvironment(names),
            qb.QueryQueueBuilder(names),
            qb.QuerySchedulerBuilder(names),
        )
        self.worker = QueueManagerId(UUID(worker))
        self.room = MIN_LANES
        """The most lanes that this worker can take on."""

    def close(self) -> None:
        self.driver.close()

    async def heartbeat(self) -> None:
        await self.driver.execute(_HEARTBEAT, self.worker, self.room)

    async def leave(self) -> None:
        await self.driver.execute("DELETE FROM workers WHERE id = $1", self.worker)
        await self.driver.execute("DELETE FROM pgqueuer WHERE queue_manager_id = $1", self.worker)

    async def share(self) -> LaneShare:
        """This worker's share of the lanes that are being worked on or waiting."""
        [load] = await self._rows(_LOAD, self.worker, HEARTBEAT_TIMEOUT)
        return fair_share(load["lanes"], self.room, load["rooms"])

    async def held(self) -> set[JobId]:
        rows = await self._rows("SELECT id FROM pgqueuer WHERE queue_manager_id = $1", self.worker)
        return {row["id"] for row in rows}

    async def claim_scan(self, rest: float) -> bool:
        """Whether this worker may scan for due lanes. If so, none may for `rest` seconds."""
        return bool(await self._rows(_CLAIM_SCAN, self.worker, timedelta(seconds=rest)))

    async def offer(self, lanes: Sequence[str]) -> None:
        if not lanes:
            return
        queued = {row["dedupe_key"] for row in await self._rows("SELECT dedupe_key FROM pgqueuer")}
        for batch in batches([lane for lane in lanes if lane not in queued]):
            # Without a fixed order, two workers that enqueue at once could deadlock.
            new = sorted(batch)
            await self.enqueue(
                [ENTRYPOINT] * len(new),
                [lane.encode() for lane in new],
                [0] * len(new),
                dedupe_key=[*new],
                on_conflict="skip",
            )

    async def prune(self) -> None:
        for table, column in (("pgqueuer_log", "created"), ("workers", "seen_at")):
            old = f"DELETE FROM {table} WHERE {column} < now() - $1::interval"
            await self.driver.execute(old, _LOG_KEPT)
        # After the server's clock was set back, these would hold their lanes until it caught up.
        for table, at in (
            ("pgqueuer", "greatest(execute_after, heartbeat)"),
            ("pgqueuer_log", "created"),
            ("workers", "seen_at"),
        ):
            ahead = f"DELETE FROM {table} WHERE {at} > now() + $1::interval"
            await self.driver.execute(ahead, timedelta(seconds=CLOCK_TOLERANCE))

    async def dequeue(
        self,
        batch_size: int,
        entrypoints: dict[QueueEntrypoint, EntrypointExecutionParameter],
        queue_manager_id: QueueManagerId,
        global_concurrency_limit: int | None,
        heartbeat_timeout: timedelta,
    ) -> list[Job]:
        """Takes at most this worker's share, or the first to ask would take every lane."""
        most = (await self.share()).lanes
        return await super().dequeue(
            batch_size, entrypoints, queue_manager_id, most, heartbeat_timeout
        )

    # PgQueuer would let a worker that was frozen end a job that another has since taken over. These
    # two overrides prevent that.

    async def log_jobs(
        self, job_status: list[tuple[Job, JOB_STATUS, TracebackRecord | None]]
    ) -> None:
        held = await self.held()
        await super().log_jobs([each for each in job_status if each[0].id in held])

    async def retry_job(
        self, job: Job, delay: timedelta, traceback_record: TracebackRecord | None
    ) -> None:
        own = "SELECT id FROM pgqueuer WHERE id = $1 AND queue_manager_id = $2"
        if await self._rows(own, job.id, self.worker):
            await super().retry_job(job, delay, None)

    async def _rows(self, query: str, *args: object) -> list[dict[str, Any]]:
        return await self.driver.fetch(query, *args)
