"""How long ago live jobs were verified.

Most jobs keep their state on their board's row. Those are counted from an index, and only the
rest are read, so that nothing here scans the jobs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Subquery,
    case,
    cast,
    func,
    literal,
    select,
    true,
    union_all,
)

from stillopen.model.closing import HELD_FOR, Hold
from stillopen.model.jobs import Standing
from stillopen.store.sql import AnyRow, AnySelect
from stillopen.store.tables import Watch, boards, jobs, stands

BOARD_NAME = func.coalesce(boards.c.company, boards.c.name).label("name")
# What was never verified counts from when it was added.
BOARD_SINCE = func.coalesce(boards.c.verified_at, boards.c.added_at)
_JOB_SINCE = func.coalesce(jobs.c.verified_at, jobs.c.first_seen_at)


@dataclass(frozen=True, slots=True)
class Ages:
    live_jobs: int
    within: tuple[int, ...]
    """For each age that was asked for, the jobs verified at most so long ago."""
    never_verified: int
    oldest_verified_at: float | None


@dataclass(frozen=True, slots=True)
class LaneFreshness:
    boards: int = 0
    overdue_boards: int = 0
    unvisited_boards: int = 0
    """Added over a target ago, and not even tried."""
    live_jobs: int = 0
    overdue_jobs: int = 0
    """Unverified for longer than the target. One never verified counts from when it was added."""
    held_jobs: int = 0
    overdue_held_jobs: int = 0


@dataclass(frozen=True, slots=True)
class LateBoard:
    url: str
    name: str
    lane: str
    since: float
    """When it, or the longest unverified of its late jobs, was last verified."""
    jobs: int
    last_outcome: str | None
    failures: int
    detail: str | None
    deferred_until: float | None


Lanes = str | AnySelect | None
"""One lane, those that a query names, or all."""


def in_lanes(column: ColumnElement[str], lane: Lanes) -> ColumnElement[bool]:
    if lane is None:
        return true()
    return column == lane if isinstance(lane, str) else column.in_(lane)


def followed(lane: Lanes) -> ColumnElement[bool]:
    return boards.c.removed_at.is_(None) & in_lanes(boards.c.lane, lane)


def listed_counts(lane: Lanes) -> AnySelect:
    """By board, the jobs that its newest listing vouches for. All of them are live."""
    query = select(jobs.c.board_id, func.count().label("jobs")).where(jobs.c.watch == Watch.BOARD)
    if lane is not None:
        query = query.where(jobs.c.board_id.in_(select(boards.c.id).where(followed(lane))))
    return query.group_by(jobs.c.board_id)


def watched_alone(lane: Lanes, *columns: Any, standing: Standing = Standing.LIVE) -> AnySelect:
    return select(*columns).where(
        jobs.c.board_id.in_(select(boards.c.id).where(followed(lane))),
        jobs.c.watch == Watch.OWN,
        stands(standing),
    )


def ages(conn: Connection, now: float, limits: Sequence[float], lane: str | None = None) -> Ages:
    live = _live(lane)
    query = select(
        _jobs(live, true()),
        _jobs(live, live.c.verified_at.is_(None)),
        func.min(live.c.verified_at),
        *(_jobs(live, live.c.verified_at >= now - limit) for limit in limits),
    )
    total, never, oldest, *within = conn.execute(query).one()
    return Ages(int(total), tuple(map(int, within)), int(never), oldest)


def by_lane(
    conn: Connection, now: float, target: float, lane: str | None = None
) -> dict[str, LaneFreshness]:
    live, limit = _live(lane), now - target
    late, held = live.c.since < limit, live.c.hold.is_not(None)
    sums = (_jobs(live, each) for each in (true(), late, held, late & held))
    counted = {
        row[0]: row[1:] for row in conn.execute(select(live.c.lane, *sums).group_by(live.c.lane))
    }
    overdue = _is_overdue(limit)
    query = select(
        boards.c.lane,
        func.count(),
        func.count().filter(overdue),
        func.count().filter(overdue, boards.c.read_at.is_(None)),
    )
    return {
        name: LaneFreshness(*of_boards, *map(int, counted.get(name, ())))
        for name, *of_boards in conn.execute(query.where(followed(lane)).group_by(boards.c.lane))
    }


def overdue_boards(
    conn: Connection, now: float, target: float, lane: str | None = None, limit: int = 50
) -> list[LateBoard]:
    """Boards whose listing is over the target, the oldest first."""
    is_live = jobs.c.watch.in_([Watch.BOARD, Watch.OWN]) & jobs.c.closed_at_ms.is_(None)
    query = select(boards.c.id).where(followed(lane), _is_overdue(now - target))
    count = select(func.count()).where(jobs.c.board_id == boards.c.id, is_live).scalar_subquery()
    order = (BOARD_SINCE, boards.c.id)
    oldest = boards.c.id.in_(query.order_by(*order).limit(limit))
    rows = conn.execute(_late_boards(BOARD_SINCE, count).where(oldest).order_by(*order))
    return [LateBoard(*row) for row in rows]


def late_alone(conn: Connection, before: float, limit: int) -> Sequence[AnyRow]:
    """Boards that are not overdue themselves, with the `jobs` that are and are not held."""
    sums = (func.count().label("jobs"), func.min(_JOB_SINCE).label("since"))
    late = (
        watched_alone(None, jobs.c.board_id, *sums)
        .where(before > _JOB_SINCE, jobs.c.hold.is_(None))
        .group_by(jobs.c.board_id)
        .subquery()
    )
    query = (
        select(boards.c.url, boards.c.lane, BOARD_NAME, late.c.jobs, late.c.since)
        .join_from(late, boards, boards.c.id == late.c.board_id)
        .where(~_is_overdue(before))
    )
    return conn.execute(query.order_by(late.c.since, boards.c.id).limit(limit)).all()


def unverified_since(conn: Connection, before: float) -> list[LateBoard]:
    """Boards with jobs last verified before then, or withdrawn as stale. Held jobs are left out."""
    live = _live(None)
    late = union_all(
        select(live.c.board_id, live.c.since, live.c.jobs).where(
            live.c.since < before, live.c.hold.is_(None)
        ),
        watched_alone(None, jobs.c.board_id, _JOB_SINCE, literal(1), standing=Standing.STALE),
    ).subquery()
    sums = (func.min(late.c.since).label("since"), func.sum(late.c.jobs).label("jobs"))
    each = select(late.c.board_id, *sums).group_by(late.c.board_id).subquery()
    query = _late_boards(each.c.since, each.c.jobs).join(each, each.c.board_id == boards.c.id)
    return [LateBoard(*row) for row in conn.execute(query)]


def _late_boards(since: ColumnElement[Any], count: ColumnElement[Any]) -> AnySelect:
    return select(
        boards.c.url,
        BOARD_NAME,
        boards.c.lane,
        since,
        cast(count, Integer),
        boards.c.last_outcome,
        boards.c.failures,
        boards.c.detail,
        case((boards.c.claimed_by.is_(None), boards.c.claimed_until)),
    ).select_from(boards)


def _is_overdue(limit: float) -> ColumnElement[bool]:
    return boards.c.read_due_at.is_not(None) & (limit > BOARD_SINCE)


def _live(lane: str | None) -> Subquery:
    """Live jobs, in groups that share a board and a state."""
    listed = listed_counts(lane).subquery()
    by_board = select(
        boards.c.lane,
        listed.c.board_id,
        boards.c.verified_at,
        BOARD_SINCE.label("since"),
        literal(None, jobs.c.hold.type).label("hold"),
        listed.c.jobs,
    ).join_from(listed, boards, boards.c.id == listed.c.board_id)
    alone = watched_alone(
        lane,
        boards.c.lane,
        jobs.c.board_id,
        jobs.c.verified_at,
        _JOB_SINCE,
        jobs.c.hold,
        literal(1),
    ).join_from(jobs, boards)
    return union_all(by_board, alone).subquery()


def _jobs(live: Subquery, condition: ColumnElement[bool]) -> ColumnElement[Any]:
    return func.coalesce(func.sum(live.c.jobs).filter(condition), 0)


# The jobs whose closing is held, by board.


@dataclass(frozen=True, slots=True)
class HeldBoard:
    board_id: int
    url: str
    name: str
    lane: str
    hold: Hold
    jobs: int
    since: float
    """When the first of them was held."""
    until: float
    """When the last of them may close."""
    job_id: str
    """The public id of one."""


def held_boards(conn: Connection, lane: str | None = None) -> list[HeldBoard]:
    """One for each board and kind of hold, those with most jobs first."""
    since = func.coalesce(
        case((jobs.c.hold != Hold.BOARD_GONE.value, jobs.c.doubted_since)), jobs.c.first_missed_at
    )
    held = (
        watched_alone(
            lane,
            jobs.c.board_id,
            jobs.c.hold,
            func.count().label("jobs"),
            func.min(since).label("first"),
            func.max(since).label("last"),
            func.min(jobs.c.public_id).label("job_id"),
        )
        .where(jobs.c.hold.is_not(None))
        .group_by(jobs.c.board_id, jobs.c.hold)
        .subquery()
    )
    query = select(boards.c.url, BOARD_NAME, boards.c.lane, held).join_from(
        held, boards, boards.c.id == held.c.board_id
    )
    return [
        HeldBoard(
            board_id=row.board_id,
            url=row.url,
            name=row.name,
            lane=row.lane,
            hold=Hold(row.hold),
            jobs=row.jobs,
            since=row.first,
            until=row.last + HELD_FOR[Hold(row.hold)],
            job_id=row.job_id,
        )
        for row in conn.execute(query.order_by(held.c.jobs.desc(), boards.c.id))
    ]
