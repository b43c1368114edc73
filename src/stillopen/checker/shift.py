"""A bounded turn of work on one lane."""

import asyncio
from typing import Protocol

from stillopen.checker.context import Context
from stillopen.checker.tasks import stop_all
from stillopen.checker.visit import Report, Visit
from stillopen.store import claims

_SHIFT_LENGTH = 60.0
# While some boards are parsed and stored, others keep the places in flight full.
SPARE_VISITS = 2
_LONG_VISIT = 60.0
_MOST_WIDTHS = 5
# A visit fetches a dozen details, so they get about half of a busy lane.
_DETAILS_EVERY = 12


class Roster(Protocol):
    """What a shift needs from whoever runs it."""

    poll: float

    def horizon(self) -> float:
        """Boards due by this time are to be visited."""

    def is_crowded(self) -> bool:
        """Whether other lanes are waiting for a shift."""

    async def visited(self, report: Report) -> None:
        """Called while the board is still claimed."""


async def run_shift(context: Context, lane: str, roster: Roster) -> None:
    """Visit the lane's due boards until none is left, it is paused, or others need the place."""
    clock = context.clock
    ends_at = clock() + _SHIFT_LENGTH
    width = context.settings.in_flight_of(lane) + SPARE_VISITS
    visits: dict[asyncio.Task[None], float] = {}
    taken = 0

    def has_room() -> bool:
        # Boards of hundreds of pages must not fill the places, or their neighbours would wait.
        recent = sum(clock() - began_at < _LONG_VISIT for began_at in visits.values())
        is_over = clock() > ends_at and roster.is_crowded()
        return recent < width and len(visits) < _MOST_WIDTHS * width and not is_over

    try:
        while True:
            while has_room():
                penalty = context.penalty(lane)
                if penalty.paused_until > clock() or (penalty.on_trial and visits):
                    break
                taken += 1
                wish = claims.Wish(
                    lane,
                    context.worker,
                    roster.horizon(),
                    context.settings.timing,
                    details_first=taken % _DETAILS_EVERY == 0,
                    trial_avoiding=penalty.refused_boards if penalty.on_trial else None,
                )
                claim = await context.db.write_at_once(claims.claim, wish, clock())
                if claim is None:
                    break
                visits[asyncio.create_task(_visit(context, claim, roster))] = clock()
            if not visits:
                return
            done, _ = await asyncio.wait(
                visits, timeout=roster.poll, return_when=asyncio.FIRST_COMPLETED
            )
            visits = {task: at for task, at in visits.items() if task not in done}
            await asyncio.gather(*done)
    finally:
        await stop_all(visits)


async def _visit(context: Context, claim: claims.Claim, roster: Roster) -> None:
    report = await Visit(context, claim).run()
    await roster.visited(report)
    paused = report.paused
    # The lane's own pause stops the shift. Any other is the board's alone to wait out.
    elsewhere = paused is not None and context.penalty(claim.lane).paused_until < paused.until
    deferred_until = paused.until if paused and elsewhere else None
    await context.db.write_at_once(claims.release, claim.id, context.worker, deferred_until)
