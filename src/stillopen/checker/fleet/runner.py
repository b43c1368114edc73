"""The fleet runner: one of any number of equal workers, who get their lanes from PgQueuer.

The queue only dispatches. Now and then two workers run one lane, which is harmless: the budget,
the claims on boards and the conditional writes do not depend on it.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta

from pgqueuer import Job, QueueManager
from pgqueuer.domain.errors import RetryRequested
from pgqueuer.domain.types import Channel, JobId

from stillopen.aio import run_until_one_ends, stop_all
from stillopen.checker import chores
from stillopen.checker.context import Context
from stillopen.checker.fleet.balance import LaneShare, next_room
from stillopen.checker.fleet.queue import ENTRYPOINT, HEARTBEAT_TIMEOUT, LaneQueue
from stillopen.checker.report import VisitReport
from stillopen.checker.shift import run_shift
from stillopen.model.errors import UnavailableError
from stillopen.model.times import MINUTE
from stillopen.parsing.allowance import shared_allowance
from stillopen.store.checking import due
from stillopen.store.chores import claim_chore

# Every error that PgQueuer would log is also raised to us by the queue's driver.
logging.getLogger("pgqueuer").propagate = False

_BATCH = 50
_POLL = 0.5
# Looking for due lanes scans the backlog, so it gets at most a tenth of the time.
_SCAN_INTERVAL_FACTOR, _MAX_SCAN_INTERVAL = 10, 10.0
# A younger shift will probably end by itself.
_MIN_AGE_TO_HAND_OVER = 5.0


class Fleet:
    """Checks continuously, until its task is cancelled or the database fails."""

    def __init__(
        self, context: Context, on_report: Callable[[VisitReport], None] = lambda report: None
    ) -> None:
        self.context, self.on_report, self._db = context, on_report, context.db
        self._queue = LaneQueue(context.db.url or "", context.worker)
        self._manager = QueueManager(self._queue, Channel(self._queue.names.channel))
        self._manager.queue_manager_id = self._queue.worker
        self._manager.entrypoint(ENTRYPOINT)(self._serve)
        self.share = LaneShare(0)
        self._held: dict[JobId, _LaneAssignment] = {}
        self._shifts: set[asyncio.Task[None]] = set()
        self._busy = asyncio.Event()

    async def run(self) -> None:
        with closing(self._queue):
            # Give back any lanes that this worker still held when the database failed.
            await self._queue.leave()
            try:
                await self._queue.heartbeat()
                await run_until_one_ends(
                    self._dispatch(),
                    self._heartbeat_and_rebalance(),
                    self._scan_for_due_lanes(),
                    self._prune(),
                    chores.renew_claims(self.context, self._busy),
                    chores.tidy_hourly(self.context),
                )
            finally:
                with suppress(UnavailableError):
                    await chores.hand_over(self.context)
                    await self._queue.leave()

    async def _dispatch(self) -> None:
        managing = asyncio.create_task(
            self._manager.run(
                dequeue_timeout=timedelta(seconds=_POLL),
                batch_size=_BATCH,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                log_aggregation_interval=timedelta(0),
            )
        )
        try:
            await asyncio.shield(managing)
        finally:
            # Even when cancelled, PgQueuer would wait for its jobs, and a shift may never end.
            self._manager.shutdown.set()
            await stop_all(self._shifts)
            await asyncio.gather(managing, return_exceptions=True)

    async def _serve(self, job: Job) -> None:
        if self._manager.shutdown.is_set():
            return
        assignment = _LaneAssignment((job.payload or b"").decode(), self)
        shift = asyncio.create_task(self._work(assignment))
        shift.add_done_callback(lambda _: assignment.over.set())
        self._shifts.add(shift)
        self._busy.set()
        self._held[job.id] = assignment
        await assignment.over.wait()
        del self._held[job.id]
        if assignment.requeue_after is not None:
            raise RetryRequested(timedelta(seconds=assignment.requeue_after))

    async def _work(self, assignment: "_LaneAssignment") -> None:
        await run_shift(self.context, assignment.lane, assignment)
        if (pause := self.context.penalty(assignment.lane).paused_until - self.context.clock()) > 0:
            # A job that waits keeps its lane from being queued again at every scan.
            assignment.requeue_after = min(pause, MINUTE)

    async def _heartbeat_and_rebalance(self) -> None:
        lateness = 0.0
        while True:
            wake_at = time.monotonic() + _POLL
            await asyncio.sleep(_POLL)
            lateness = (lateness + min(time.monotonic() - wake_at, _POLL)) / 2
            for shift in [each for each in self._shifts if each.done()]:
                self._shifts.remove(shift)
                shift.result()
            if not self._shifts:
                self._busy.clear()
            self._queue.room = next_room(
                self.share.lanes, len(self._held), lateness, is_full=shared_allowance().is_full
            )
            await self._queue.heartbeat()
            self.share = await self._queue.share()
            if self._held:
                await self._give_up_lanes()

    async def _give_up_lanes(self) -> None:
        """Ends shifts on lanes taken over while this worker was frozen, or beyond its share."""
        assignments = dict(self._held)
        still_ours = await self._queue.held()
        kept = [assignment for job, assignment in assignments.items() if job in still_ours]
        for assignment in {*assignments.values()} - {*kept}:
            assignment.hand_over()
        # If the fleet is crowded, no other worker has room, and shifts end by themselves.
        excess = 0 if self.share.is_crowded else max(len(kept) - self.share.lanes, 0)
        for assignment in kept[:excess]:
            if time.monotonic() - assignment.began_at > _MIN_AGE_TO_HAND_OVER:
                assignment.hand_over()

    async def _scan_for_due_lanes(self) -> None:
        def find(now: float) -> list[str]:
            with self._db.reading() as conn:
                return due.due_lanes(conn, now, now)

        rest = 0.0
        while True:
            if await self._queue.claim_scan(max(rest, _POLL)):
                began_at = time.monotonic()
                lanes = await asyncio.to_thread(find, self.context.clock())
                await self._queue.offer(lanes)
                rest = min(
                    _SCAN_INTERVAL_FACTOR * (time.monotonic() - began_at), _MAX_SCAN_INTERVAL
                )
            await asyncio.sleep(_POLL)

    async def _prune(self) -> None:
        while True:
            if await self._db.write(claim_chore, "prune_queue", self.context.clock(), MINUTE):
                await self._queue.prune()
            await asyncio.sleep(MINUTE)


class _LaneAssignment:
    """A lane that the queue gave to this worker. It is the `ShiftOwner` of that lane's shift."""

    poll = 1.0

    def __init__(self, lane: str, fleet: Fleet) -> None:
        self.lane, self._fleet = lane, fleet
        self.began_at = time.monotonic()
        self.over = asyncio.Event()
        self.requeue_after: float | None = None
        """Seconds until the lane's queue job runs again, or None to drop it from the queue."""

    def hand_over(self) -> None:
        """The lane is free for others at once, while the visits under way here finish."""
        if not self.over.is_set():
            self.requeue_after = 0.0
            self.over.set()

    def horizon(self) -> float:
        return -1.0 if self.over.is_set() else self._fleet.context.clock()

    def is_crowded(self) -> bool:
        return self._fleet.share.is_crowded

    async def visited(self, report: VisitReport) -> None:
        self._fleet.on_report(report)
