"""The embedded runner: shifts for all due lanes, side by side, in one process."""

import asyncio
import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from stillopen.checker.context import Context
from stillopen.checker.shift import run_shift
from stillopen.checker.tasks import stop_all
from stillopen.checker.visit import Report
from stillopen.model.times import HOUR, MINUTE
from stillopen.store import claims, due, following
from stillopen.store.statements import batches

log = logging.getLogger(__name__)

_MAX_SHIFTS = 1000
# Looking for due lanes scans the backlog, so a burst of finished shifts shares one look.
_LEAST_BETWEEN_LOOKS = 0.05


class Runner:
    """Checks continuously, until its task is cancelled."""

    def __init__(
        self,
        context: Context,
        on_report: Callable[[Report], None] = lambda report: None,
        poll: float = 1.0,
    ) -> None:
        self.poll = poll
        """How soon work that has come due, or that another process added, is noticed."""
        self._context, self._on_report = context, on_report
        self._db, self._clock = context.db, context.clock
        self._shifts: dict[str, asyncio.Task[None]] = {}
        self._waiting: deque[str] = deque()
        self._paused: dict[str, float] = {}
        self._woken, self._busy = asyncio.Event(), asyncio.Event()
        self._looked_at = -math.inf

    def horizon(self) -> float:
        return self._clock()

    def is_crowded(self) -> bool:
        return len(self._shifts) >= _MAX_SHIFTS

    async def visited(self, report: Report) -> None:
        if report.moved:
            self._woken.set()
        self._on_report(report)

    async def run(self) -> None:
        chores = [asyncio.create_task(each) for each in (self._renew_claims(), self._tidy_hourly())]
        try:
            while True:
                self._woken.clear()
                for lane in [lane for lane, task in self._shifts.items() if task.done()]:
                    self._shifts.pop(lane).result()
                for chore in filter(asyncio.Task.done, chores):
                    chore.result()
                await self._context.gate.meter.save_if_due()
                await self._start_shifts()
                if not self._shifts and self._is_finished():
                    return
                wake_at = min([self._clock() + self.poll, *self._paused.values()])
                with suppress(TimeoutError):
                    async with asyncio.timeout(wake_at - self._clock()):
                        await self._woken.wait()
        finally:
            await stop_all([*chores, *self._shifts.values()])
            await self._db.write(claims.release_all, self._context.worker)
            await self._context.gate.meter.save()

    def _is_finished(self) -> bool:
        return False

    def _may_wait(self, lane: str, until: float) -> bool:
        """Called once for each pause that holds up due boards."""
        return True

    async def _start_shifts(self) -> None:
        if not self._waiting:
            await asyncio.sleep(min(self._looked_at - self._clock(), 0) + _LEAST_BETWEEN_LOOKS)
            self._looked_at = self._clock()
            self._waiting.extend(self._db.peek(due.due_lanes, self.horizon(), self._clock()))
        now = self._clock()
        self._paused = {lane: until for lane, until in self._paused.items() if until > now}
        while self._waiting and not self.is_crowded():
            lane = self._waiting.popleft()
            if lane in self._shifts or lane in self._paused:
                continue
            if (until := self._context.penalty(lane).paused_until) > now:
                self._paused[lane] = until if self._may_wait(lane, until) else math.inf
            else:
                self._shifts[lane] = asyncio.create_task(run_shift(self._context, lane, self))
                self._shifts[lane].add_done_callback(lambda _: self._woken.set())
                self._busy.set()

    async def _renew_claims(self) -> None:
        while True:
            await self._busy.wait()
            await asyncio.sleep(claims.LEASE / 3)
            if self._shifts:
                await self._db.write(claims.renew, self._context.worker, self._clock())
            else:
                self._busy.clear()

    async def _tidy_hourly(self) -> None:
        # Not at once: after a long time switched off, boards deserve a read first.
        await asyncio.sleep(10 * MINUTE)
        while True:
            await self._withdraw_stale()
            await asyncio.sleep(HOUR)

    async def _withdraw_stale(self) -> None:
        now = self._clock()

        def find() -> list[int]:
            with self._db.reading() as conn:
                return following.find_stale(conn, now)

        for batch in batches(await asyncio.to_thread(find)):
            count = await self._db.write(following.withdraw_stale, batch, now)
            log.warning("%d jobs left the live list after 30 days unverified", count)
