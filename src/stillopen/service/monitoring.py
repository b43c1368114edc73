"""How the whole installation stands, for the metrics and the operator's pages."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Generic, TypeVar

from sqlalchemy import Connection

from stillopen.model.penalties import Penalty
from stillopen.model.times import HOUR, MINUTE, Clock
from stillopen.settings import Settings
from stillopen.store import incidents, summaries
from stillopen.store.database import Database
from stillopen.store.incidents import Incident
from stillopen.store.job_query import Facet
from stillopen.store.reports import freshness, holds, lane_details, traffic_series
from stillopen.store.reports.freshness import Ages, LaneFreshness, LateBoard
from stillopen.store.reports.holds import HeldBoard
from stillopen.store.reports.traffic_series import Series
from stillopen.store.statements import AnyRow

T = TypeVar("T")

KEPT_FOR = 30.0
LARGE = 20_000
"""Jobs and boards, from which on counting them all is too slow to do for every request."""
MOST_LATE_BOARDS = 200
_NO_PENALTY = Penalty()
_ROUND_AGES = (
    *(minutes * MINUTE for minutes in (1, 5, 15, 30)),
    *(hours * HOUR for hours in (1, 3, 6, 12, 24, 72, 168)),
)


@dataclass(frozen=True, slots=True)
class Survey:
    """What takes a pass over the boards and jobs, of all lanes or of one."""

    at: float
    age_limits: tuple[float, ...]
    ages: Ages
    lanes: dict[str, LaneFreshness]
    total: LaneFreshness
    late: list[LateBoard]
    late_alone: Sequence[AnyRow]
    """Boards that are not overdue themselves, with jobs that are."""
    held: list[HeldBoard]


def survey(conn: Connection, target: float, now: float, lane: str | None = None) -> Survey:
    limits = (*[age for age in _ROUND_AGES if age < target][-4:], target, 2 * target)
    lanes = freshness.by_lane(conn, now, target, lane)
    total = sum_of(lanes.values())
    late: list[LateBoard] = []
    late_alone: Sequence[AnyRow] = ()
    if total.overdue_boards:
        late = freshness.overdue_boards(conn, now, target, lane, MOST_LATE_BOARDS)
    if total.overdue_jobs and lane is None:
        late_alone = freshness.late_alone(conn, now - target, MOST_LATE_BOARDS // 4)
    return Survey(
        at=now,
        age_limits=limits,
        ages=freshness.ages(conn, now, limits, lane),
        lanes=lanes,
        total=total,
        late=late,
        late_alone=late_alone,
        held=holds.held_boards(conn, lane) if total.held_jobs else [],
    )


@dataclass(frozen=True, slots=True)
class Troubles:
    """Quick to read, so never kept."""

    penalties: dict[str, Penalty]
    """The longest pause first."""
    incidents: dict[str, Incident]

    def penalty_of(self, lane: str) -> Penalty:
        return self.penalties.get(lane, _NO_PENALTY)


def troubles(conn: Connection, now: float) -> Troubles:
    penalties = lane_details.penalties(conn, now).items()
    by_pause = sorted(penalties, key=lambda each: (-each[1].paused_until, each[0]))
    return Troubles(dict(by_pause), incidents.current(conn, now))


def sum_of(lanes: Iterable[LaneFreshness]) -> LaneFreshness:
    some = list(lanes)
    names = (field.name for field in fields(LaneFreshness))
    return LaneFreshness(*(sum(getattr(each, name) for each in some) for name in names))


class Monitor:
    """One for each server. Safe to share between threads."""

    def __init__(self, db: Database, settings: Settings, clock: Clock) -> None:
        self._survey = _Kept(db, clock, lambda conn, now: survey(conn, settings.target, now))
        self._db, self._clock = db, clock
        self._traffic: dict[float, _Kept[Series]] = {}

    def survey(self) -> Survey:
        return self._survey.get()

    def traffic(self, length: float) -> Series:
        """Of all lanes together, for the last so many seconds."""
        kept = _Kept(
            self._db, self._clock, lambda conn, now: traffic_series.of_all(conn, now - length)
        )
        return self._traffic.setdefault(length, kept).get()


class _Kept(Generic[T]):
    """An answer that is worked out by one thread at a time, and kept if the database is large."""

    def __init__(self, db: Database, clock: Clock, look: Callable[[Connection, float], T]) -> None:
        self._db, self._clock, self._look = db, clock, look
        self._lock = threading.Lock()
        self._kept: tuple[float, T] | None = None

    def get(self) -> T:
        with self._lock:
            if self._kept and 0 <= self._clock() - self._kept[0] < KEPT_FOR:
                return self._kept[1]
            with self._db.reading() as conn:
                answer, is_large = self._look(conn, self._clock()), _size(conn) >= LARGE
            self._kept = (self._clock(), answer) if is_large else None
            return answer


def _size(conn: Connection) -> int:
    jobs: Counter[str] = summaries.overall(conn, Facet.STANDING)
    return jobs.total() + summaries.count_boards(conn)
