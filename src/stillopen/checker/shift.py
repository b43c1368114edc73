"""A shift: claiming one lane's due boards, and visiting several at a time."""

import asyncio
from typing import Protocol

from stillopen.aio import stop_all
from stillopen.checker.context import Context
from stillopen.checker.report import VisitReport
from stillopen.checker.visit import Visit
from stillopen.model.budget import Charge, gap_of
from stillopen.store.checking import claims

_SHIFT_LENGTH = 60.0
_MAX_POLL = 8.0
# Extra visits keep the lane's requests flowing while other boards are parsed and stored.
SPARE_VISITS = 2
# A visit is long once it has lasted this many seconds, and has had time for this many requests.
_LONG_SECONDS, _LONG_REQUESTS = 60.0, 20
_STALLED_DETAILS_GAPS = 60
# Boards whose first reads begin together fall due together, and some would then miss the target.
_EXTRA_FIRST_READS = 2
# On a slow lane, a probe that queued behind many visits would outlive its control.
_MAX_QUEUE_SECONDS = 120.0
# Long visits give up their slots, so this limits the number of visits in all.
_MAX_VISITS_PER_SLOT = 5


class ShiftOwner(Protocol):
    """What a shift needs from whoever runs it."""

    poll: float

    def horizon(self) -> float:
        """Boards due by this time are to be visited."""

    def is_crowded(self) -> bool:
        """Whether other lanes are waiting for a shift."""

    async def visited(self, report: VisitReport) -> None:
        """Called while the board is still claimed."""


async def run_shift(context: Context, lane: str, owner: ShiftOwner) -> None:
    """Visits the lane's due boards until none is left, it is paused, or others need a turn."""
    await context.admission.wait()
    clock = context.clock
    ends_at = clock() + _SHIFT_LENGTH
    max_slots = context.settings.in_flight_of(lane) + SPARE_VISITS
    visits: dict[asyncio.Task[None], tuple[Visit, claims.Claim, float]] = {}
    charge = Charge(lane, 1 / context.settings.rate_of(lane))
    turn, poll = 0, owner.poll

    def is_long(visit: Visit, claim: claims.Claim, began_at: float, gap: float) -> bool:
        # A visit that is slow only because it shares the budget must not let in yet more visits.
        # A first read may let in a few, since the new boards behind it serve no jobs at all.
        gives_way = claim.last_outcome is None and len(visits) < max_slots + _EXTRA_FIRST_READS
        own_gap = gap if gives_way else gap * len(visits)
        lasted = clock() - began_at
        return visit.requests > 0 and lasted >= max(_LONG_SECONDS, _LONG_REQUESTS * own_gap)

    def has_room(gap: float) -> bool:
        slots = min(max_slots, max(2, int(_MAX_QUEUE_SECONDS / gap)))
        # Long visits take no slot, or boards of hundreds of pages would hold up the others.
        short = sum(not is_long(*each, gap) for each in visits.values())
        is_over = clock() > ends_at and owner.is_crowded()
        return short < slots and len(visits) < _MAX_VISITS_PER_SLOT * slots and not is_over

    def fetching_details(gap: float) -> list[claims.Claim]:
        # One that takes this long is waiting for its own host, and leaves the lane's budget idle.
        long_ago = clock() - max(_LONG_SECONDS, _STALLED_DETAILS_GAPS * gap)
        return [claim for _, claim, at in visits.values() if claim.details_due and at > long_ago]

    try:
        while True:
            budget = context.budget(lane)
            penalty, gap = budget.penalty, gap_of(budget, charge, clock())
            while has_room(gap):
                if penalty.paused_until > clock() or (penalty.on_trial and visits):
                    break
                turn += 1
                request = claims.ClaimRequest(
                    lane,
                    context.worker,
                    owner.horizon(),
                    context.settings.timing,
                    turn=turn,
                    trial_avoiding=penalty.refused_boards if penalty.on_trial else None,
                    fetching_details=fetching_details(gap),
                    rate=1 / gap,
                )
                claim = await context.db.write_on_loop(claims.claim, request, clock())
                if claim is None:
                    # Back off, or many shifts with one long visit each would poll constantly.
                    poll = max(min(2 * poll, _MAX_POLL), owner.poll)
                    break
                poll = owner.poll
                visit = Visit(context, claim)
                task = asyncio.create_task(_run_visit(context, visit, owner))
                visits[task] = visit, claim, clock()
            if not visits:
                return
            done, _ = await asyncio.wait(visits, timeout=poll, return_when=asyncio.FIRST_COMPLETED)
            visits = {task: each for task, each in visits.items() if task not in done}
            await asyncio.gather(*done)
    finally:
        await stop_all(visits)


async def _run_visit(context: Context, visit: Visit, owner: ShiftOwner) -> None:
    report = await visit.run()
    claim = report.claim
    await owner.visited(report)
    paused = report.paused
    # A pause of this lane stops the shift. Any other pause defers only this board.
    is_other_pause = paused is not None and context.penalty(claim.lane).paused_until < paused.until
    deferred_until = paused.until if paused and is_other_pause else None
    await context.db.write_on_loop(claims.release, claim.id, context.worker, deferred_until)
