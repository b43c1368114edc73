"""A runner for cron, which checks everything that is due once and then exits."""

import math
from collections import Counter
from collections.abc import Callable

from stillopen.checker import chores
from stillopen.checker.context import Context
from stillopen.checker.pauses import is_short_wait
from stillopen.checker.report import VisitReport
from stillopen.checker.runner import Runner
from stillopen.model.observations import Outcome
from stillopen.store.checking import details, due

_MAX_DEFERRALS_PER_BOARD = 3


class Sweep(Runner):
    """Waits out a short pause and retries once. After a longer pause, boards stay due."""

    def __init__(
        self, context: Context, on_report: Callable[[VisitReport], None] = lambda report: None
    ) -> None:
        super().__init__(context, on_report, poll=0.25)
        self._began_at = context.clock()
        self._retried: set[int] = set()
        self._deferrals: Counter[int] = Counter()
        self._waited_without_success: set[str] = set()
        self._given_up: Counter[str] = Counter()

    async def prepare(self, *, everything: bool) -> int:
        """Returns how many boards are due."""
        if everything:
            await self._db.write(due.wake_all, self._began_at, self._context.settings.confirm_after)
        return sum(self._db.read_on_loop(due.count_due, self._began_at).values())

    async def run(self) -> None:
        await super().run()
        await chores.withdraw_stale(self._context)

    def not_checked(self) -> Counter[str]:
        """The number of boards in each lane that a pause kept from being checked."""
        return self._given_up + Counter(self._db.read_on_loop(due.count_due, self._began_at))

    def horizon(self) -> float:
        return self._began_at

    async def visited(self, report: VisitReport) -> None:
        board, lane = report.claim.id, report.claim.lane
        if report.read is Outcome.OPEN or report.probes[Outcome.OPEN] + report.probes[Outcome.GONE]:
            self._waited_without_success.discard(lane)
        if (report.throttled_read or report.throttled_jobs) and board not in self._retried:
            self._retried.add(board)
            await self._db.write(
                due.wake_board, board, self._began_at, report.throttled_read, report.throttled_jobs
            )
        elif report.paused and self._context.penalty(lane).paused_until < report.paused.until:
            # The pause is not this lane's, so `_may_wait` does not limit how often it recurs.
            self._deferrals[board] += 1
            if self._deferrals[board] == _MAX_DEFERRALS_PER_BOARD:
                self._given_up[lane] += 1
                await self._db.write(due.postpone, board, report.paused.until, read=True)
                await self._db.write(details.postpone, board, report.paused.until)
        await super().visited(report)

    def _may_wait(self, lane: str, until: float) -> bool:
        if lane in self._waited_without_success or not is_short_wait(until, self._clock()):
            return False
        self._waited_without_success.add(lane)
        return True

    def _is_finished(self) -> bool:
        if any(until < math.inf for until in self._paused.values()):
            return False
        # Another process's claim ends soon, with the board read or the claim expired.
        now = self._clock()
        free_at = self._db.read_on_loop(due.first_free, self._began_at, now)
        return all(
            lane in self._paused or not is_short_wait(at, now) for lane, at in free_at.items()
        )
