"""What is due, and making things due."""

from dataclasses import dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    case,
    func,
    or_,
    select,
    union_all,
    update,
)

from stillopen.model.observations import Outcome
from stillopen.model.schedule import Activity
from stillopen.store import locks
from stillopen.store.checking.jobs import SELECT_RECORDS, JobRecord, records_of
from stillopen.store.sql import AnyRow, Prepared
from stillopen.store.tables import boards, jobs, traffic

_FIRST_PROBE = (
    select(func.min(jobs.c.probe_due_at))
    .where(jobs.c.board_id == boards.c.id, jobs.c.probe_due_at.is_not(None))
    .scalar_subquery()
)
_REFRESH = Prepared(
    update(boards).values(probe_due_at=_FIRST_PROBE).where(boards.c.id == bindparam("board"))
)
_DUE_JOBS = Prepared(
    SELECT_RECORDS.where(jobs.c.board_id == bindparam("board"))
    .where(jobs.c.probe_due_at <= bindparam("now"))
    .order_by(jobs.c.probe_due_at)
    .limit(bindparam("limit"))
)
DUE_COLUMNS = (boards.c.probe_due_at, boards.c.read_due_at, boards.c.detail_due_at)
UNCLAIMED = or_(boards.c.claimed_until.is_(None), boards.c.claimed_until <= bindparam("now"))
IS_DUE = or_(*(column <= bindparam("horizon") for column in DUE_COLUMNS))
_DUE = union_all(
    *(
        select(boards.c.lane, column.label("at")).where(column <= bindparam("horizon"), UNCLAIMED)
        for column in DUE_COLUMNS
    )
).subquery()
_BACKLOG = Prepared(
    select(_DUE.c.lane, func.count()).group_by(_DUE.c.lane).order_by(func.min(_DUE.c.at))
)


def backlog(conn: Connection, horizon: float, now: float) -> dict[str, int]:
    """How much unclaimed work is due in each lane, the lane that has waited longest first."""
    return dict(_BACKLOG.rows(conn, {"horizon": horizon, "now": now}))


def due_lanes(conn: Connection, horizon: float, now: float) -> list[str]:
    return list(backlog(conn, horizon, now))


def count_due(conn: Connection, horizon: float) -> dict[str, int]:
    query = select(boards.c.lane, func.count()).where(IS_DUE).group_by(boards.c.lane)
    return dict(conn.execute(query, {"horizon": horizon}).all())


def first_free(conn: Connection, horizon: float, now: float) -> dict[str, float]:
    """For each lane with due boards, when the first of them is neither claimed nor deferred."""
    query = (
        select(boards.c.lane, func.min(func.coalesce(boards.c.claimed_until, now)))
        .where(IS_DUE)
        .group_by(boards.c.lane)
    )
    return dict(conn.execute(query, {"horizon": horizon}).all())


def due_jobs(conn: Connection, board_id: int, now: float, limit: int) -> list[JobRecord]:
    return records_of(_DUE_JOBS.rows(conn, {"board": board_id, "now": now, "limit": limit}))


def live_siblings(conn: Connection, board_id: int) -> list[JobRecord]:
    """The two jobs most recently seen open by their probes."""
    query = SELECT_RECORDS.where(jobs.c.board_id == board_id, jobs.c.last_outcome == Outcome.OPEN)
    return records_of(conn.execute(query.order_by(jobs.c.verified_at.desc(), jobs.c.id).limit(2)))


def refresh_board(conn: Connection, board_id: int) -> None:
    """After its jobs' `probe_due_at` changed, under the board's lock."""
    _REFRESH.run(conn, {"board": board_id})


def wake_jobs(conn: Connection, at: float, *conditions: ColumnElement[bool]) -> None:
    """Bring the matching jobs' next probe forward to `at`."""
    later = (jobs.c.probe_due_at > at, *conditions)
    locks.lock_boards_of(conn, *later)
    conn.execute(
        update(boards)
        .where(boards.c.id.in_(select(jobs.c.board_id).where(*later)), boards.c.probe_due_at > at)
        .values(probe_due_at=at)
    )
    conn.execute(update(jobs).where(*later).values(probe_due_at=at))


def wake_board(conn: Connection, board_id: int, at: float, read: bool, job_ids: list[int]) -> None:
    if read:
        followed = (boards.c.id == board_id) & boards.c.read_due_at.is_not(None)
        conn.execute(update(boards).where(followed).values(read_due_at=at))
    wake_jobs(conn, at, jobs.c.id.in_(job_ids))


def wake_all(conn: Connection, now: float, confirm_after: float) -> None:
    """Every board, and every job for which a probe now could decide something."""
    conn.execute(update(boards).where(boards.c.read_due_at > now).values(read_due_at=now))
    wake_jobs(conn, now, (jobs.c.gone == 0) | (jobs.c.doubted_since <= now - confirm_after))


def postpone(conn: Connection, board_id: int, until: float, *, read: bool) -> None:
    locks.lock_boards(conn, [board_id])
    sooner = (jobs.c.board_id == board_id) & (jobs.c.probe_due_at < until)
    conn.execute(update(jobs).where(sooner).values(probe_due_at=until))
    refresh_board(conn, board_id)
    if read:
        sooner = (boards.c.id == board_id) & (boards.c.read_due_at < until)
        conn.execute(update(boards).where(sooner).values(read_due_at=until))


# What the schedule needs to know of one lane.

_IN_LANE = boards.c.lane == bindparam("lane")
_PROBED = (
    select(func.count())
    .where(jobs.c.board_id == boards.c.id, jobs.c.probe_due_at.is_not(None))
    .scalar_subquery()
)
_BOARDS = Prepared(
    select(
        *(boards.c[name] for name in ("host", "read_due_at", "listed_jobs", "verified_at")),
        *(boards.c[name] for name in ("read_cost", "changes", "watched_for")),
        case((boards.c.probe_due_at.is_(None), 0), else_=_PROBED).label("probed"),
    ).where(_IN_LANE, boards.c.removed_at.is_(None))
)
_NTH = Prepared(select(boards.c.id).where(_IN_LANE).limit(1).offset(bindparam("skipped")))
# Timeouts would pass for slow answers.
_IS_TIMED = traffic.c.failed == 0
_LATELY = Prepared(
    select(
        func.sum(traffic.c.seconds).filter(_IS_TIMED).label("seconds"),
        func.sum(traffic.c.answered).filter(_IS_TIMED).label("answered"),
        func.sum(traffic.c.robots).label("robots"),
    ).where(traffic.c.lane == bindparam("lane"), traffic.c.at >= bindparam("since"))
)


@dataclass(frozen=True, slots=True)
class LaneActivity:
    boards: list[Activity]
    """Of those that are read, which a board of tracked jobs need not be."""
    hosts: set[str]
    probed_jobs: int
    latency: float
    robots_fetched: int


def activity_of(board: AnyRow, jobs: int) -> Activity | None:
    if board.read_cost is None:
        return None
    return Activity(jobs, board.read_cost, board.changes, board.watched_for)


def has_more_boards(conn: Connection, lane: str, than: int) -> bool:
    return _NTH.first(conn, {"lane": lane, "skipped": than}) is not None


def lane_activity(conn: Connection, lane: str, since: float) -> LaneActivity:
    rows = _BOARDS.rows(conn, {"lane": lane})
    lately = _LATELY.first(conn, {"lane": lane, "since": since})
    return LaneActivity(
        [_known_or_guessed(row) for row in rows if row.read_due_at is not None],
        {row.host for row in rows},
        sum(row.probed for row in rows),
        lately.seconds / int(lately.answered) if lately.answered else 0.0,
        int(lately.robots or 0),
    )


def _known_or_guessed(board: AnyRow) -> Activity:
    jobs = max(board.listed_jobs, board.probed)
    return activity_of(board, jobs) or Activity(jobs if board.verified_at else 1)
