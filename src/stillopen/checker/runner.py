"""The embedded runner: concurrent shifts for all due lanes, in one process."""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stillopen.aio import stop_all
from stillopen.checker import chores
from stillopen.checker.context import Context
from stillopen.checker.report import VisitReport
from stillopen.checker.shift import run_shift
from stillopen.store.checking import due

_MAX_SHIFTS = 1000
# Finding the due lanes scans the backlog, so a burst of finished shifts shares one scan, and a
# long backlog is scanned less often.
_MIN_SCAN_INTERVAL, _MAX_SCAN_INTERVAL = 0.05, 10.0
_SCAN_INTERVAL_PER_BOARD = 0.0001


class Runner:
    """Checks continuously, until its task is cancelled."""

    def __init__(
        self,
        context: Context,
        on_report: Callable[[VisitReport], None] = lambda report: None,
        poll: float = 1.0,
    ) -> None:
        self.poll = poll
        """How soon work that has come due, or that another process added, is noticed."""
        self._context, self._on_report = context, on_report
        self._db, self._clock = context.db, context.clock
        self._shifts: dict[str, asyncio.Task[None]] = {}
        self._ended: list[str] = []
        self._waiting: deque[str] = deque()
        self._paused: dict[str, float] = {}
        self._woken, self._busy = asyncio.Event(), asyncio.Event()
        self._scanned_at, self._backlog = -math.inf, 0

    def horizon(self) -> float:
        return self._clock()

    def is_crowded(self) -> bool:
        return len(self._shifts) >= _MAX_SHIFTS

    async def visited(self, report: VisitReport) -> None:
        if report.moved:
            self._woken.set()
        self._on_report(report)

    async def run(self) -> None:
        work = (chores.renew_claims(self._context, self._busy), chores.tidy_hourly(self._context))
        background = [asyncio.create_task(each) for each in work]
        try:
            while True:
                self._woken.clear()
                while self._ended:
                    self._shifts.pop(self._ended.pop()).result()
                for chore in filter(asyncio.Task.done, background):
                    chore.result()
                await self._start_shifts()
                if not self._shifts:
                    self._busy.clear()
                    if self._is_finished():
                        return
                wake_at = min([self._clock() + self.poll, *self._paused.values()])
                with suppress(TimeoutError):
                    async with asyncio.timeout(wake_at - self._clock()):
                        await self._woken.wait()
        finally:
            await stop_all([*background, *self._shifts.values()])
            await chores.hand_over(self._context)

    def _is_finished(self) -> bool:
        return False

    def _may_wait(self, lane: str, until: float) -> bool:
        """Whether to resume the lane after this pause. Called once for each pause."""
        return True

    async def _start_shifts(self) -> None:
        if not self._waiting:
            await self._scan_for_due_lanes()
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
                self._shifts[lane].add_done_callback(partial(self._on_shift_done, lane))
                self._busy.set()

    async def _scan_for_due_lanes(self) -> None:
        elapsed = max(self._clock() - self._scanned_at, 0.0)
        interval = min(self._backlog * _SCAN_INTERVAL_PER_BOARD, _MAX_SCAN_INTERVAL)
        if self._shifts and 0 < elapsed < interval:
            return
        await asyncio.sleep(_MIN_SCAN_INTERVAL - elapsed)
        self._scanned_at = self._clock()
        backlog = self._db.read_on_loop(due.backlog, self.horizon(), self._clock())
        self._waiting.extend(backlog)
        self._backlog = sum(backlog.values())

    def _on_shift_done(self, lane: str, _: object) -> None:
        self._ended.append(lane)
        self._woken.set()
