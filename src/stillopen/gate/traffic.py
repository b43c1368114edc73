"""Counts requests in memory and saves the counts in batches, to avoid a write for each request."""

from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Connection

from stillopen.model.errors import StorageError
from stillopen.model.penalties import ReplyKind
from stillopen.model.times import Clock
from stillopen.model.traffic import LaneLabels, Traffic, period_of
from stillopen.store import traffic
from stillopen.store.database import Database

_SAVE_EVERY = 30.0


class TrafficCounter:
    def __init__(self, db: Database, clock: Clock, labels: LaneLabels) -> None:
        self._db, self._clock, self._labels = db, clock, labels
        self._counted: defaultdict[traffic.Key, Traffic] = defaultdict(Traffic)
        self._saved_at = clock()

    def count(
        self, lane: str, source: str, sent_at: float, reply: ReplyKind | None, for_robots: bool
    ) -> None:
        """`reply` is None for a request that failed."""
        counts = self._counted[lane, period_of(sent_at), source]
        counts.answered += reply in (ReplyKind.SERVED, ReplyKind.NEUTRAL)
        counts.throttled += reply is ReplyKind.THROTTLED
        counts.refused += reply is ReplyKind.REFUSED
        counts.failed += reply is None
        counts.robots += for_robots
        counts.seconds += max(self._clock() - sent_at, 0.0)

    async def save_if_due(self, *, at_once: bool = False) -> None:
        if at_once or abs(self._clock() - self._saved_at) >= _SAVE_EVERY:
            await self.save()

    async def save(self) -> None:
        counted, self._counted = self._counted, defaultdict(Traffic)
        self._saved_at = self._clock()
        try:
            if counted:
                await self._db.write_on_loop(self._add, counted)
        except StorageError:
            for key, counts in counted.items():
                self._counted[key] += counts
            raise

    def _add(self, conn: Connection, counted: Mapping[traffic.Key, Traffic]) -> None:
        traffic.add(conn, counted, self._labels)
