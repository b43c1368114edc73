"""A bounded turn of work on one lane."""

import asyncio
from typing import Protocol

from stillopen.aio import stop_all
from stillopen.checker.context import Context
from stillopen.checker.report import VisitReport
from stillopen.checker.visit import Visit
from stillopen.model.budget import Charge, gap_of
from stillopen.store.checking import claims

_SHIFT_LENGTH = 60.0
_LONGEST_POLL = 8.0
# While some boards are parsed and stored, others keep the places in flight full.
SPARE_VISITS = 2
_LONG_VISIT, _GAPS_OF_A_LONG_VISIT = 60.0, 20
# On a slow lane, a probe that queued behind many visits would outlive its control.
_LONGEST_QUEUE = 120.0
_MOST_WIDTHS = 5


class ShiftOwner(Protocol):
    """What a shift needs from whoever runs it."""

    poll: float

    def horizon(self) -> float:
        """Boards due by this time are to be visited."""

    def is_crowded(self) -> bool:
        """Whether other lanes are waiting for a shift."""

    async def visited(self, report: VisitReport) -> None:
        """Called while the board is still claimed."""


async def run_shift(context: Context, lane: str, roster: ShiftOwner) -> None:
    """Visit the lane's due boards until none is left, it is paused, or others need the place."""
    await context.admission.wait()
    clock = context.clock
    ends_at = clock() + _SHIFT_LENGTH
    widest = context.settings.in_flight_of(lane) + SPARE_VISITS
    visits: dict[asyncio.Task[None], tuple[Visit, float]] = {}
    charge = Charge(lane, 1 / context.settings.rate_of(lane))
    taken, poll = 0, roster.poll

    def has_room(gap: float) -> bool:
        width = min(widest, max(2, int(_LONGEST_QUEUE / gap)))
        # Boards of hundreds of pages must not fill the places, or their neighbours would wait.
        long_ago = clock() - max(_LONG_VISIT, _GAPS_OF_A_LONG_VISIT * gap)
        short = sum(at > long_ago or not visit.requests for visit, at in visits.values())
        is_over = clock() > ends_at and roster.is_crowded()
        return short < width and len(visits) < _MOST_WIDTHS * width and not is_over

    try:
        while True:
            budget = context.budget(lane)
            penalty, gap = budget.penalty, gap_of(budget, charge, clock())
            while has_room(gap):
                if penalty.paused_until > clock() or (penalty.on_trial and visits):
                    break
                taken += 1
                wish = claims.ClaimRequest(
                    lane,
                    context.worker,
                    roster.horizon(),
                    context.settings.timing,
                    turn=taken,
                    trial_avoiding=penalty.refused_boards if penalty.on_trial else None,
                )
                claim = await context.db.write_on_loop(claims.claim, wish, clock())
                if claim is None:
                    # A thousand shifts with one long visit each would do little else but ask.
                    poll = max(min(2 * poll, _LONGEST_POLL), roster.poll)
                    break
                poll = roster.poll
                visit = Visit(context, claim)
                visits[asyncio.create_task(_run(context, visit, roster))] = visit, clock()
            if not visits:
                return
            done, _ = await asyncio.wait(visits, timeout=poll, return_when=asyncio.FIRST_COMPLETED)
            visits = {task: each for task, each in visits.items() if task not in done}
            await asyncio.gather(*done)
    finally:
        await stop_all(visits)


async def _run(context: Context, visit: Visit, roster: ShiftOwner) -> None:
    report = await visit.run()
    claim = report.claim
    await roster.visited(report)
    paused = report.paused
    # The lane's own pause stops the shift. Any other is the board's alone to wait out.
    elsewhere = paused is not None and context.penalty(claim.lane).paused_until < paused.until
    deferred_until = paused.until if paused and elsewhere else None
    await context.db.write_on_loop(claims.release, claim.id, context.worker, deferred_until)
