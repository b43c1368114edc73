"""What every part of one checker works with."""

import asyncio
import uuid

from sqlalchemy import Connection

from stillopen.aio import Cache
from stillopen.gate.gate import Gate
from stillopen.gate.network import Network
from stillopen.gate.robots import FRESH_FOR
from stillopen.model.budget import Budget, usable_rate
from stillopen.model.penalties import Penalty
from stillopen.model.robots import parse_rules
from stillopen.model.schedule import IntervalPolicy, plan_intervals
from stillopen.model.times import HOUR, Clock
from stillopen.model.traffic import period_of
from stillopen.settings import Settings
from stillopen.store import budgets, hosts
from stillopen.store.checking import due
from stillopen.store.database import Database

# Takes on more lanes only as fast as the process keeps up with those that it has.
#
# An overloaded loop is late for its slots, and would blame servers for its own timeouts.

_AT_ONCE = 4
_REST = 0.005
_CALM_LATENESS = 0.005
_MOST_QUEUED_WRITES = 16
# A few heavy lanes may keep the process busy for hours, and must not shut the others out.
_LONGEST_WAIT = 1.0


class Admission:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock
        self._door = asyncio.Lock()
        self._admitted = 0

    async def wait(self) -> None:
        async with self._door:
            self._admitted += 1
            if self._admitted % _AT_ONCE == 0:
                await self._until_calm()

    async def _until_calm(self) -> None:
        first = self._clock()
        while 0 <= (now := self._clock()) - first < _LONGEST_WAIT:
            await asyncio.sleep(_REST)
            is_late = self._clock() - now > _REST + _CALM_LATENESS
            if not is_late and self._db.queued <= _MOST_QUEUED_WRITES:
                return


# Each lane's share-out, worked out afresh every so often. Every worker comes to the same.

_TIMES_PER_TARGET = 36
_BOARDS_INLINE = 500
_LATELY = 2 * HOUR


class IntervalPolicies:
    def __init__(self, db: Database, clock: Clock, settings: Settings) -> None:
        self._db, self._clock, self._settings = db, clock, settings
        self._known: Cache[str, IntervalPolicy] = Cache(clock)

    async def of(self, lane: str) -> IntervalPolicy:
        return await self._known.get(lane, lambda: self._work_out(lane))

    async def _work_out(self, lane: str) -> tuple[IntervalPolicy, float]:
        def on_a_thread() -> IntervalPolicy:
            with self._db.reading() as conn:
                return self._share(conn, lane)

        if self._db.read_on_loop(due.has_more_boards, lane, _BOARDS_INLINE):
            share = await asyncio.to_thread(on_a_thread)
        else:
            share = self._db.read_on_loop(self._share, lane)
        return share, self._settings.target / _TIMES_PER_TARGET

    def _share(self, conn: Connection, lane: str) -> IntervalPolicy:
        settings, timing = self._settings, self._settings.timing
        since = period_of((now := self._clock()) - _LATELY)
        found = due.lane_activity(conn, lane, since)
        only_host = min(found.hosts) if len(found.hosts) == 1 else None
        robots = only_host and hosts.load_robots(conn, f"https://{only_host}")
        rate = usable_rate(
            settings.rate_of(lane),
            settings.in_flight_of(lane),
            found.latency,
            parse_rules(robots.rules).crawl_delay if robots else 0.0,
            only_host,
        )
        for_robots = len(found.hosts) / FRESH_FOR
        left = rate - for_robots - found.probed_jobs / timing.longest
        return plan_intervals(
            found.boards, left, timing, found.robots_fetched / (now - since) - for_robots
        )


class Context:
    def __init__(self, db: Database, network: Network, settings: Settings) -> None:
        network = network.timed_by(db.clock)
        self.db, self.settings, self.clock = db, settings, network.clock
        self.gate = Gate(db, network, settings)
        self.interval_policies = IntervalPolicies(db, network.clock, settings)
        self.admission = Admission(db, network.clock)
        self.worker = uuid.uuid4().hex

    def budget(self, lane: str) -> Budget:
        key = budgets.lane_key(lane)
        return self.db.read_on_loop(budgets.load, [key])[key]

    def penalty(self, lane: str) -> Penalty:
        return self.budget(lane).penalty

    def is_paused(self, lane: str) -> bool:
        return self.penalty(lane).paused_until > self.clock()
