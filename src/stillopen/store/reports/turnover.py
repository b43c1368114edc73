"""How many jobs each lane closed and reopened."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, exists, func, or_, select

from stillopen.model.jobs import Change
from stillopen.store.tables import boards, events, jobs, observations
from stillopen.util import batches

_TURNOVER_COLUMNS: tuple[Any, ...] = (
    func.count(),
    func.count(jobs.c.board_id.distinct()),
    func.min(jobs.c.public_id),
)


@dataclass(frozen=True, slots=True)
class Turnover:
    """How many jobs a lane closed or reopened, and on how many boards."""

    jobs: int
    boards: int
    job_id: str
    """The public id of one of the jobs, as an example."""


def closed(conn: Connection, since: float, seen_within: float) -> dict[str, Turnover]:
    """Counts each lane's closed jobs that were seen open shortly before they went missing.

    That leaves out tracked URLs that were dead from the start, and the backlog after downtime.
    """
    query = (
        select(boards.c.lane, *_TURNOVER_COLUMNS)
        .join_from(jobs, boards)
        .where(jobs.c.closed_at_ms >= int(since * 1000))
        .where(jobs.c.first_missed_at - jobs.c.verified_at <= seen_within)
    )
    return {
        lane: Turnover(*counts) for lane, *counts in conn.execute(query.group_by(boards.c.lane))
    }


def closings(
    conn: Connection, lanes: Collection[str], since: float, until: float
) -> dict[str, int]:
    """Counts closings by lane, whether or not the job is still closed."""
    is_closing = (events.c.change == Change.DELISTED) & events.c.at.between(since, until)
    query = select(boards.c.lane, func.count()).select_from(events.join(jobs).join(boards))
    query = query.where(is_closing).group_by(boards.c.lane)
    return {
        lane: count
        for batch in batches(lanes)
        for lane, count in conn.execute(query.where(boards.c.lane.in_(batch)))
    }


def reopened(
    conn: Connection, since: float, until: float, lanes: Collection[str] | None = None
) -> dict[str, Turnover]:
    """Counts each lane's reopened jobs, except those that the operator reopened by retraction."""
    earlier = events.alias("earlier")
    previous_change = (
        select(earlier.c.change)
        .where(earlier.c.job_id == events.c.job_id, earlier.c.number < events.c.number)
        .order_by(earlier.c.number.desc())
        .limit(1)
        .scalar_subquery()
    )
    voided = (observations.c.voided_at, observations.c.absences_voided_at)
    by_retraction = exists().where(
        observations.c.board_id == jobs.c.board_id, or_(*(at == events.c.at for at in voided))
    )
    query = (
        select(boards.c.lane, *_TURNOVER_COLUMNS)
        .select_from(events.join(jobs).join(boards))
        .where(events.c.change == Change.CREATED, events.c.at.between(since, until))
        .where(previous_change == Change.DELISTED, ~by_retraction)
        .group_by(boards.c.lane)
    )
    parts = (
        [query]
        if lanes is None
        else [query.where(boards.c.lane.in_(batch)) for batch in batches(lanes)]
    )
    return {lane: Turnover(*counts) for part in parts for lane, *counts in conn.execute(part)}
