"""Makes each request wait for its slot, and tells the penalty box how it was answered."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from weakref import WeakValueDictionary

from stillopen.model.budget import (
    HORIZON,
    Budget,
    Charge,
    Paused,
    Slot,
    Wait,
    free_at,
    gap_of,
    may_send,
    pause_of,
    quota_charge,
)
from stillopen.model.errors import StorageError
from stillopen.model.http import PausedError
from stillopen.model.penalties import Penalty, ReplyKind, Signal, after_reply
from stillopen.model.rate_headers import Quota, quota, retry_after
from stillopen.model.times import Clock, format_duration, format_time
from stillopen.model.vendors import PUBLISHED_LIMITS
from stillopen.settings import Settings
from stillopen.store import budgets
from stillopen.store.database import Database

log = logging.getLogger(__name__)

# One process's dealings with the budgets that all share.

_RECENT = 1.5
_MOST_REMEMBERED = 4096


class SharedBudgets:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self.clock = db, clock
        self.amendments = 0
        """While this stands still, the process has learnt nothing new about any server."""
        self.wary_until = 0.0
        """Set when the process was too late for a slot."""
        self._seen: dict[str, tuple[Budget, float]] = {}
        # A refusal stops this process at once, even while its write waits for the database.
        self._unsaved_pauses: dict[str, float] = {}

    def load(self, lane: str, keys: Sequence[str]) -> dict[str, Budget]:
        """The budgets as they stand. Raises if one is paused."""
        stored = self._db.read_on_loop(budgets.load, keys)
        self.refuse_if_paused(lane, stored)
        return stored

    def load_cached(self, lane: str, keys: Sequence[str]) -> dict[str, Budget]:
        """As they stood a moment ago: good enough for queueing, never for sending."""
        now, stored = self.clock(), {}
        for key in keys:
            seen = self._seen.get(key)
            if seen is None or not 0 <= now - seen[1] <= _RECENT:
                return self.load(lane, keys)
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
        slot = await self._db.write_on_loop(budgets.take_slot, charges, self.clock)
        if len(self._seen) > _MOST_REMEMBERED or not isinstance(slot, Slot):
            self._seen.clear()
        elif self.amendments == before:
            now = self.clock()
            for key, budget in slot.budgets.items():
                self._seen[key] = (budget, now)
        return slot

    async def update(
        self, lane: str, keys: Sequence[str], change: Callable[[Budget], Budget]
    ) -> None:
        before = self._db.read_on_loop(budgets.load, keys)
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
        await asyncio.shield(self._db.write_on_loop(budgets.amend, keys, change))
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


# How far the event loop is behind, and not mistaking that for a slow server.
#
# An answer that only waits for us to read it is no reason to open another connection, whose
# handshake would put us further behind.

_SAMPLE_EVERY = 0.02
_HALF_LIFE = 0.5
_NEGLIGIBLE = 0.005
# A request takes several turns of the loop, however quick its server.
_TURNS_OF_A_REQUEST = 8
_LONGEST_HOLD = 1.0


class LoopLag:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._worst, self._sampled_at = 0.0, -math.inf
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def matters(self) -> bool:
        now = self._clock()
        if (since := abs(now - self._sampled_at)) >= _SAMPLE_EVERY:
            self._worst *= 0.5 ** (since / _HALF_LIFE)
            self._sampled_at = now
            asyncio.get_running_loop().call_soon(self._note, now)
        return self._worst > _NEGLIGIBLE

    def _note(self, asked_at: float) -> None:
        self._worst = max(self._worst, min(self._clock() - asked_at, _LONGEST_HOLD))

    @asynccontextmanager
    async def one_by_one(self, host: str) -> AsyncIterator[None]:
        """Holds back the host's next request for as long as our lag can explain this one's time."""
        lock = self._locks.setdefault(host, asyncio.Lock())
        await lock.acquire()
        held = [lock]

        def release() -> None:
            if held:
                held.pop().release()

        hold = min(_TURNS_OF_A_REQUEST * self._worst, _LONGEST_HOLD)
        timer = asyncio.get_running_loop().call_later(hold, release)
        try:
            yield
        finally:
            timer.cancel()
            release()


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
        self._settings, self._ledger = settings, SharedBudgets(db, clock)
        self._in_flight: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._queued_until: dict[str, float] = {}
        self._lag = LoopLag(clock)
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
    ) -> AsyncIterator["PacedTurn"]:
        gap = 1 / self._settings.rate_of(lane)
        server = [Charge(budgets.lane_key(lane), gap)]
        if endpoint:
            server.append(Charge(budgets.endpoint_key(endpoint), gap))
        own = [Charge(budgets.host_key(host), crawl_delay)] if crawl_delay > gap else []
        if host in PUBLISHED_LIMITS:
            own.append(quota_charge(f"quota:{host}", *PUBLISHED_LIMITS[host]))
        about = Signal(ReplyKind.NEUTRAL, 0.0, board, was_failing=is_failing)
        turn = PacedTurn(self._ledger, self._settings.first_pause, lane, server, own, about)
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
        await self._ledger.update(
            lane,
            [budgets.host_key(host)],
            lambda budget: replace(budget, next_at=max(budget.next_at, until)),
        )

    async def _queue(self, turn: "PacedTurn", charges: Sequence[Charge], lead: float) -> None:
        """Sleep until `lead` seconds before the slot is likely, first come first served.

        The database alone decides who sends. This only spares servers idle connections.
        """
        stored, now = self._ledger.load_cached(turn.lane, turn.keys), self._ledger.clock()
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
            self._ledger.load_cached(turn.lane, turn.keys)


class PacedTurn:
    """One request's dealings with the budget and the penalty box."""

    def __init__(
        self,
        ledger: SharedBudgets,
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
        self.reply: ReplyKind | None = None
        self._calm_at: int | None = None
        """The ledger's count of amendments, if the server had nothing against it at sending."""

    async def wait_for_slot(self) -> None:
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
                stored = ledger.load(self.lane, self.keys)
            if may_send(slot, stored, self._charges, self._clock()):
                self.sent_at = slot.at
                if all(budget.penalty.is_calm for budget in stored.values()):
                    self._calm_at = ledger.amendments
                return
            # Forfeited. If it was the trial, let the next request be that.
            await self._tell(Signal(ReplyKind.NEUTRAL, slot.at))
            wary_for = min(max(_WARY_GAPS * self._charges[0].gap, 1.0), _LONGEST_WARY)
            ledger.wary_until = self._clock() + wary_for

    async def _until_free(self, idle_until: float) -> None:
        """A process that woke late will do so again, so it waits for a slot that needs no sleep."""
        while 0 < self._ledger.wary_until - self._clock() <= _LONGEST_WARY:
            stored, now = self._ledger.load_cached(self.lane, self.keys), self._clock()
            free = max(free_at(stored[charge.key], charge, now) for charge in self._charges)
            if free <= now:
                return
            if free > idle_until:
                raise TooEarlyError
            await asyncio.sleep(max(free - now, 0.001))

    async def on_headers(self, status: int, headers: Mapping[str, str]) -> None:
        now = self._clock()
        asked = quota(headers, now)
        if status == 429 or (status == 503 and "retry-after" in headers):
            wait = retry_after(headers, now)
            spent = asked.seconds if asked and asked.remaining < 1 else None
            await self.report(ReplyKind.THROTTLED, f"HTTP {status}", wait or spent)
        elif asked:
            await self._slow_down(asked, now)

    async def report(self, reply: ReplyKind, cause: str = "", wait: float | None = None) -> None:
        """Only the first report counts."""
        if self.reply or (self.sent_at is None and reply is not ReplyKind.REFUSED):
            return
        self.reply = reply
        if (
            reply in (ReplyKind.SERVED, ReplyKind.NEUTRAL)
            and self._calm_at == self._ledger.amendments
        ):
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
        await self._ledger.update(self.lane, self._server_keys, change)
