"""The fleet's queue: one PgQueuer job for each lane that has work, and the workers who share them.

Nothing here needs to last. A job that is lost is queued again at the next look for due lanes.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from pgqueuer import Job, Queries
from pgqueuer.adapters.persistence import qb
from pgqueuer.domain.models import TracebackRecord
from pgqueuer.domain.settings import DBSettings
from pgqueuer.domain.types import JOB_STATUS, JobId, QueueEntrypoint, QueueManagerId
from pgqueuer.ports.repository import EntrypointExecutionParameter

from stillopen.model.workload import FEWEST_LANES, Portion, fair_share
from stillopen.store.queue_driver import QueueDriver
from stillopen.store.statements import batches

ENTRYPOINT = "shift"
SILENCE = timedelta(seconds=8)
"""After this long without a word, a worker no longer counts, and its lanes go to the others."""
_LOG_KEPT = timedelta(minutes=10)

_ATTEND = """
    INSERT INTO workers (id, seen_at, room) VALUES ($1, now(), $2)
    ON CONFLICT (id) DO UPDATE SET seen_at = now(), room = excluded.room
"""
_LOAD = """
    SELECT (SELECT count(*) FROM pgqueuer WHERE execute_after <= now()) AS lanes,
        array(SELECT room FROM workers WHERE id <> $1 AND seen_at > now() - $2::interval) AS rooms
"""
_TAKE_LOOK = """
    UPDATE workers SET next_look_at = now() + $2::interval
    WHERE id = $1 AND NOT EXISTS (
        SELECT FROM workers WHERE next_look_at BETWEEN now() AND now() + interval '1 minute'
    ) RETURNING id
"""


class LaneQueue(Queries):
    """One worker's view. Close it after any failure, and open another."""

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
        self.room = FEWEST_LANES
        """The most lanes that this worker can take on."""

    def close(self) -> None:
        self.driver.close()

    async def attend(self) -> None:
        await self.driver.execute(_ATTEND, self.worker, self.room)

    async def leave(self) -> None:
        await self.driver.execute("DELETE FROM workers WHERE id = $1", self.worker)
        await self.driver.execute("DELETE FROM pgqueuer WHERE queue_manager_id = $1", self.worker)

    async def share(self) -> Portion:
        """Of the lanes that are being worked on, or waiting to be."""
        [load] = await self._rows(_LOAD, self.worker, SILENCE)
        return fair_share(load["lanes"], self.room, load["rooms"])

    async def held(self) -> set[JobId]:
        rows = await self._rows("SELECT id FROM pgqueuer WHERE queue_manager_id = $1", self.worker)
        return {row["id"] for row in rows}

    async def take_look(self, rest: float) -> bool:
        """Whether it is our turn to look for due lanes. If so, nobody's comes for `rest`."""
        return bool(await self._rows(_TAKE_LOOK, self.worker, timedelta(seconds=rest)))

    async def offer(self, lanes: Sequence[str]) -> None:
        if not lanes:
            return
        queued = {row["dedupe_key"] for row in await self._rows("SELECT dedupe_key FROM pgqueuer")}
        for batch in batches([lane for lane in lanes if lane not in queued]):
            # In one order, or two workers who offer at once could deadlock.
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

    async def dequeue(
        self,
        batch_size: int,
        entrypoints: dict[QueueEntrypoint, EntrypointExecutionParameter],
        queue_manager_id: QueueManagerId,
        global_concurrency_limit: int | None,
        heartbeat_timeout: timedelta,
    ) -> list[Job]:
        """No more than our share, or whoever asked first would take every lane."""
        most = (await self.share()).lanes
        return await super().dequeue(
            batch_size, entrypoints, queue_manager_id, most, heartbeat_timeout
        )

    # PgQueuer lets a worker that was frozen end a job which has since become another's.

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
