"""Opening and ending a lane's incidents."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, insert, select, update

from stillopen.model.closing import INCIDENT_WINDOW, MAX_INCIDENT_DURATION, is_incident
from stillopen.store import locks
from stillopen.store.checking.due import wake_jobs
from stillopen.store.tables import boards, incidents, jobs

_CANARIES = 6
_NEWEST = (
    select(incidents)
    .where(incidents.c.lane == bindparam("lane"))
    .order_by(incidents.c.id.desc())
    .limit(1)
)


@dataclass(frozen=True, slots=True)
class Incident:
    lane: str
    started_at: float
    boards_lost: int
    boards_read: int

    @property
    def ends_at(self) -> float:
        return self.started_at + MAX_INCIDENT_DURATION


def update_incident(conn: Connection, lane: str, now: float, *, board_lost: bool = False) -> bool:
    """Bring the lane's incident up to date, and return whether one is open."""
    newest = conn.execute(_NEWEST, {"lane": lane}).first()
    if locks.are_needed(conn) and (board_lost or (newest and newest.ended_at is None)):
        # Without the lock, two boards that are lost at once would not count each other.
        locks.lock_lane(conn, lane)
        newest = conn.execute(_NEWEST, {"lane": lane}).first()
    if newest is not None and newest.ended_at is None:
        if now >= newest.started_at + MAX_INCIDENT_DURATION:
            end(conn, lane, now, "time")
            return False
        # Count from the incident's start, or a half hour with no reads would look like recovery.
        since = newest.started_at - INCIDENT_WINDOW
        lost, read = _count_lost_and_read(conn, lane, since, since)
        if not is_incident(lost, read):
            end(conn, lane, now, "recovery")
        return is_incident(lost, read)
    if not board_lost:
        return False
    # Only fresh losses count. Confirmations re-read just the boards that lost, and a board that
    # outlasted one incident must not start the next.
    since = now - INCIDENT_WINDOW
    lost, read = _count_lost_and_read(
        conn, lane, since, max(since, newest.ended_at) if newest else since
    )
    if is_incident(lost, read):
        row = {"lane": lane, "started_at": now, "boards_lost": lost, "boards_read": read}
        conn.execute(insert(incidents), row)
    return is_incident(lost, read)


def end(conn: Connection, lane: str, now: float, cause: str) -> bool:
    is_open = (incidents.c.lane == lane) & incidents.c.ended_at.is_(None)
    if not conn.execute(
        update(incidents).where(is_open).values(ended_at=now, ended_by=cause)
    ).rowcount:
        return False
    # Nothing closes on what was seen during the incident: each doubted job is probed again.
    in_lane = jobs.c.board_id.in_(select(boards.c.id).where(boards.c.lane == lane))
    wake_jobs(conn, now, in_lane, jobs.c.gone > 1, jobs.c.hold.is_(None))
    return True


def send_canaries(conn: Connection, lane: str, now: float, min_interval: float) -> None:
    """Read some of the lane's other boards now: a quiet lane would never see five fail together."""
    healthy = (
        select(boards.c.id)
        .where(boards.c.lane == lane, boards.c.read_due_at > now, boards.c.listed_jobs > 0)
        .where(boards.c.read_at <= now - min(min_interval, INCIDENT_WINDOW), boards.c.failures == 0)
        .order_by(boards.c.read_due_at)
        .limit(_CANARIES)
        .with_for_update(skip_locked=True, key_share=True)
    )
    conn.execute(update(boards).where(boards.c.id.in_(healthy)).values(read_due_at=now))


def current(conn: Connection, now: float) -> dict[str, Incident]:
    query = select(incidents).where(
        incidents.c.ended_at.is_(None), incidents.c.started_at > now - MAX_INCIDENT_DURATION
    )
    return {
        row.lane: Incident(row.lane, row.started_at, row.boards_lost, row.boards_read)
        for row in conn.execute(query)
    }


def _count_lost_and_read(
    conn: Connection, lane: str, read_since: float, lost_since: float
) -> tuple[int, int]:
    query = select(func.count().filter(boards.c.lost_since > lost_since), func.count()).where(
        boards.c.lane == lane, boards.c.read_at >= read_since
    )
    lost, read = conn.execute(query).one()
    return lost, read
