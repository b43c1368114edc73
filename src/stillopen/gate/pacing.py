"""Makes each request wait for its slot, and tells the penalty box how it was answered."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from weakref import WeakValueDictionary

from stillopen.gate.lag import Lag
from stillopen.gate.ledger import Ledger
from stillopen.model.budget import (
    HORIZON,
    Budget,
    Charge,
    Paused,
    Wait,
    free_at,
    gap_of,
    may_send,
    quota_charge,
)
from stillopen.model.http import PausedError
from stillopen.model.penalties import Reply, Signal, after_reply
from stillopen.model.rate_headers import Quota, quota, retry_after
from stillopen.model.times import Clock
from stillopen.model.vendors import PUBLISHED_LIMITS
from stillopen.settings import Settings
from stillopen.store import budgets
from stillopen.store.database import Database, StorageError

# Servers hang up on a connection that stays silent for longer.
_LONGEST_IDLE = 4.0
_MAX_CONNECTIONS = 512
# For this long after a forfeit, no slot is booked ahead.
_WARY_GAPS, _LONGEST_WARY = 8, 10.0
# Taking a slot reads the pause. Within this long, that reading is "just before sending".
_JUST_NOW = 0.002
# Spreading a quota any thinner would stall a lane. Once it is spent, the lane pauses anyway.
_LONGEST_ASKED_GAP = 60.0


class TooEarlyError(Exception):
    """The slot is so far off that the connection should be given up and made again."""


class Pacer:
    def __init__(self, db: Database, clock: Clock, settings: Settings) -> None:
        self._settings, self._ledger = settings, Ledger(db, clock)
        self._in_flight: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._queued_until: dict[str, float] = {}
        self._lag = Lag(clock)
        self._last_host: dict[str, str] = {}
        self._queues_kept = 0

    @asynccontextmanager
    async def turn(
        self,
        lane: str,
        endpoint: str | None,
        host: str,
        crawl_delay: float,
        board: str,
        is_failing: bool,
    ) -> AsyncIterator["Turn"]:
        gap = 1 / self._settings.rate_of(lane)
        server = [Charge(budgets.lane_key(lane), gap)]
        if endpoint:
            server.append(Charge(budgets.endpoint_key(endpoint), gap))
        own = [Charge(budgets.host_key(host), crawl_delay)] if crawl_delay > gap else []
        if host in PUBLISHED_LIMITS:
            own.append(quota_charge(f"quota:{host}", *PUBLISHED_LIMITS[host]))
        about = Signal(Reply.NEUTRAL, 0.0, board, was_failing=is_failing)
        turn = Turn(self._ledger, self._settings.first_pause, lane, server, own, about)
        if own:
            # Before taking a place in flight, which the lane's other hosts could be using.
            await self._queue(turn, own, HORIZON)
        if (places := self._in_flight.get(lane)) is None:
            places = self._in_flight[lane] = asyncio.Semaphore(self._settings.in_flight_of(lane))
        async with places:
            # Coming no sooner than its slot, a request finds the previous one's connection free.
            is_connected = self._last_host.get(server[0].key) == host
            self._last_host[server[0].key] = host
            await self._queue(turn, server, 0.0 if is_connected else HORIZON)
            is_behind = self._lag.matters()
            async with (
                self._lag.one_by_one(host) if is_behind else nullcontext(),
                self._connections,
            ):
                yield turn

    async def start_crawl_delay(self, lane: str, host: str, delay: float) -> None:
        """The request for robots.txt, sent before its Crawl-delay was known, counts too."""
        until = self._ledger.clock() + delay
        await self._ledger.amend(
            lane,
            [budgets.host_key(host)],
            lambda budget: replace(budget, next_at=max(budget.next_at, until)),
        )

    async def _queue(self, turn: "Turn", charges: Sequence[Charge], lead: float) -> None:
        """Sleep until `lead` seconds before the slot is likely, first come first served.

        The database alone decides who sends. This only spares servers idle connections.
        """
        stored, now = self._ledger.glance(turn.lane, turn.keys), self._ledger.clock()
        free = max(free_at(stored[charge.key], charge, now) for charge in charges)
        at = max(
            free, *(self._queued_until.get(charge.key, 0.0) - charge.credit for charge in charges)
        )
        if len(self._queued_until) > 2 * self._queues_kept + 1000:
            self._queued_until = {k: t for k, t in self._queued_until.items() if t > now}
            self._last_host = {k: h for k, h in self._last_host.items() if k in self._queued_until}
            self._queues_kept = len(self._queued_until)
        for charge in charges:
            queued = max(at, self._queued_until.get(charge.key, 0.0))
            self._queued_until[charge.key] = queued + gap_of(stored[charge.key], charge, now)
        if at - lead > now:
            await asyncio.sleep(at - lead - now)
            self._ledger.glance(turn.lane, turn.keys)


class Turn:
    """One request's dealings with the budget and the penalty box."""

    def __init__(
        self,
        ledger: Ledger,
        first_pause: float,
        lane: str,
        server: list[Charge],
        own: list[Charge],
        about: Signal,
    ) -> None:
        self.lane, self._first_pause, self._about = lane, first_pause, about
        self._ledger, self._clock = ledger, ledger.clock
        self._charges = server + own
        self.keys = [charge.key for charge in self._charges]
        self._server_keys = self.keys[: len(server)]
        self.sent_at: float | None = None
        self.reply: Reply | None = None
        self._calm_at: int | None = None
        """The ledger's count of amendments, if the server had nothing against it at sending."""

    async def take(self) -> None:
        ledger, idle_until = self._ledger, self._clock() + _LONGEST_IDLE
        while True:
            await self._until_free(idle_until)
            asked_at, amendments = self._clock(), ledger.amendments
            slot = await ledger.take_slot(self._charges)
            if isinstance(slot, Paused):
                raise PausedError(self.lane, slot.until)
            if isinstance(slot, Wait):
                if slot.until > idle_until:
                    raise TooEarlyError
                await asyncio.sleep(slot.until - self._clock())
                continue
            while (early := slot.at - self._clock()) > 1e-6:
                # Timers round to milliseconds, and a clock set back must not hold us.
                await asyncio.sleep(max(min(early, HORIZON), 0.001))
                if early > 2 * HORIZON:
                    raise TooEarlyError
            if self._clock() - asked_at <= _JUST_NOW and ledger.amendments == amendments:
                ledger.refuse_if_paused(self.lane, stored := slot.budgets)
            else:
                stored = ledger.look(self.lane, self.keys)
            if may_send(slot, stored, self._charges, self._clock()):
                self.sent_at = slot.at
                if all(budget.penalty.is_calm for budget in stored.values()):
                    self._calm_at = ledger.amendments
                return
            # Forfeited. If it was the trial, let the next request be that.
            await self._tell(Signal(Reply.NEUTRAL, slot.at))
            wary_for = min(max(_WARY_GAPS * self._charges[0].gap, 1.0), _LONGEST_WARY)
            ledger.wary_until = self._clock() + wary_for

    async def _until_free(self, idle_until: float) -> None:
        """A process that woke late will do so again, so it waits for a slot that needs no sleep."""
        while 0 < self._ledger.wary_until - self._clock() <= _LONGEST_WARY:
            stored, now = self._ledger.glance(self.lane, self.keys), self._clock()
            free = max(free_at(stored[charge.key], charge, now) for charge in self._charges)
            if free <= now:
                return
            if free > idle_until:
                raise TooEarlyError
            await asyncio.sleep(max(free - now, 0.001))

    async def heard(self, status: int, headers: Mapping[str, str]) -> None:
        now = self._clock()
        asked = quota(headers, now)
        if status == 429 or (status == 503 and "retry-after" in headers):
            wait = retry_after(headers, now)
            spent = asked.seconds if asked and asked.remaining < 1 else None
            await self.report(Reply.THROTTLED, f"HTTP {status}", wait or spent)
        elif asked:
            await self._slow_down(asked, now)

    async def report(self, reply: Reply, cause: str = "", wait: float | None = None) -> None:
        """Only the first report counts."""
        if self.reply or (self.sent_at is None and reply is not Reply.REFUSED):
            return
        self.reply = reply
        if reply in (Reply.SERVED, Reply.NEUTRAL) and self._calm_at == self._ledger.amendments:
            return  # There is no trial to end and no run of refusals to break.
        sent_at = self._clock() if self.sent_at is None else self.sent_at
        try:
            await self._tell(
                replace(self._about, reply=reply, sent_at=sent_at, cause=cause, retry_after=wait)
            )
        except StorageError:
            self.reply = None  # It may be told again once the database is back.
            raise

    async def _tell(self, signal: Signal) -> None:
        now, first_pause = self._clock(), self._first_pause
        await self._amend(
            lambda budget: replace(
                budget, penalty=after_reply(budget.penalty, signal, now, first_pause)
            )
        )

    async def _slow_down(self, asked: Quota, now: float) -> None:
        until, gap = now + asked.seconds, min(asked.gap, _LONGEST_ASKED_GAP)
        if asked.remaining < 1:
            # A pause, so that slots already taken are given up. It is no refusal, so no strike.
            await self._amend(
                lambda budget: replace(
                    budget,
                    penalty=replace(
                        budget.penalty,
                        paused_until=max(budget.penalty.paused_until, until),
                        cause="its RateLimit quota is spent",
                    ),
                )
            )
        elif gap > self._charges[0].gap:
            await self._amend(
                lambda budget: replace(
                    budget,
                    next_at=max(budget.next_at, budget.slot_at + gap),
                    asked_gap=gap,
                    asked_until=until,
                )
            )

    async def _amend(self, change: Callable[[Budget], Budget]) -> None:
        await self._ledger.amend(self.lane, self._server_keys, change)
