"""One process's dealings with the budgets that all share."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence

from stillopen.model.budget import Budget, Charge, Paused, Slot, Wait, pause_of
from stillopen.model.http import PausedError
from stillopen.model.penalties import Penalty
from stillopen.model.times import Clock, format_duration, format_time
from stillopen.store import budgets
from stillopen.store.database import Database

log = logging.getLogger(__name__)

_RECENT = 1.5
_MOST_REMEMBERED = 4096


class Ledger:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self.clock = db, clock
        self.amendments = 0
        """While this stands still, the process has learnt nothing new about any server."""
        self.wary_until = 0.0
        """Set when the process was too late for a slot."""
        self._seen: dict[str, tuple[Budget, float]] = {}
        # A refusal stops this process at once, even while its write waits for the database.
        self._unsaved_pauses: dict[str, float] = {}

    def look(self, lane: str, keys: Sequence[str]) -> dict[str, Budget]:
        """The budgets as they stand. Raises if one is paused."""
        stored = self._db.peek(budgets.load, keys)
        self.refuse_if_paused(lane, stored)
        return stored

    def glance(self, lane: str, keys: Sequence[str]) -> dict[str, Budget]:
        """As they stood a moment ago: good enough for queueing, never for sending."""
        now, stored = self.clock(), {}
        for key in keys:
            seen = self._seen.get(key)
            if seen is None or not 0 <= now - seen[1] <= _RECENT:
                return self.look(lane, keys)
            stored[key] = seen[0]
        self.refuse_if_paused(lane, stored)
        return stored

    def refuse_if_paused(self, lane: str, stored: Mapping[str, Budget]) -> None:
        now = self.clock()
        if paused := pause_of(stored, now):
            raise PausedError(lane, paused.until)
        for key in stored if self._unsaved_pauses else ():
            if (until := self._unsaved_pauses.get(key, 0.0)) > now:
                raise PausedError(lane, until)

    async def take_slot(self, charges: Sequence[Charge]) -> Slot | Wait | Paused:
        before = self.amendments
        slot = await self._db.write_at_once(budgets.take_slot, charges, self.clock)
        if len(self._seen) > _MOST_REMEMBERED or not isinstance(slot, Slot):
            self._seen.clear()
        elif self.amendments == before:
            now = self.clock()
            for key, budget in slot.budgets.items():
                self._seen[key] = (budget, now)
        return slot

    async def amend(
        self, lane: str, keys: Sequence[str], change: Callable[[Budget], Budget]
    ) -> None:
        before = self._db.peek(budgets.load, keys)
        after = {key: change(budget) for key, budget in before.items()}
        if after == before:
            return
        now = self.clock()
        pauses = {key: b.penalty for key, b in after.items() if b.penalty.paused_until > now}
        if pauses and not pause_of(before, now):
            _log_pause(lane, next(iter(pauses.values())), now)
        self._unsaved_pauses |= {key: penalty.paused_until for key, penalty in pauses.items()}
        self._forget()
        # Shielded: a pause must be written even if the worker is stopping.
        await asyncio.shield(self._db.write_at_once(budgets.amend, keys, change))
        self._forget()
        for key in pauses:
            self._unsaved_pauses.pop(key, None)

    def _forget(self) -> None:
        self.amendments += 1
        self._seen.clear()


def _log_pause(lane: str, penalty: Penalty, now: float) -> None:
    length, until = format_duration(penalty.paused_until - now), format_time(penalty.paused_until)
    about = {"event": "lane_paused", "lane": lane, "until": until, "cause": penalty.cause}
    log.warning("lane %s is paused for %s: %s", lane, length, penalty.cause, extra=about)
