"""Each lane's share-out, worked out afresh every so often. Every worker comes to the same."""

import asyncio

from sqlalchemy import Connection

from stillopen.gate.cache import Cache
from stillopen.gate.robots import FRESH_FOR
from stillopen.model.budget import usable_rate
from stillopen.model.robots import parse_rules
from stillopen.model.sharing import Share, share_out
from stillopen.model.times import HOUR, Clock
from stillopen.model.traffic import period_of
from stillopen.settings import Settings
from stillopen.store import activity, hosts
from stillopen.store.database import Database

_TIMES_PER_TARGET = 36
_BOARDS_INLINE = 500
_LATELY = 2 * HOUR


class Shares:
    def __init__(self, db: Database, clock: Clock, settings: Settings) -> None:
        self._db, self._clock, self._settings = db, clock, settings
        self._known: Cache[str, Share] = Cache(clock)

    async def of(self, lane: str) -> Share:
        return await self._known.get(lane, lambda: self._work_out(lane))

    async def _work_out(self, lane: str) -> tuple[Share, float]:
        def on_a_thread() -> Share:
            with self._db.reading() as conn:
                return self._share(conn, lane)

        if self._db.peek(activity.has_more_boards, lane, _BOARDS_INLINE):
            share = await asyncio.to_thread(on_a_thread)
        else:
            share = self._db.peek(self._share, lane)
        return share, self._settings.target / _TIMES_PER_TARGET

    def _share(self, conn: Connection, lane: str) -> Share:
        settings, timing = self._settings, self._settings.timing
        since = period_of((now := self._clock()) - _LATELY)
        found = activity.load(conn, lane, since)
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
        return share_out(
            found.boards, left, timing, found.robots_fetched / (now - since) - for_robots
        )
