"""How many jobs each lane closed and reopened."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, exists, func, or_, select

from stillopen.model.jobs import Change
from stillopen.store.tables import boards, events, jobs, observations
from stillopen.util import batches

_MOVES: tuple[Any, ...] = (
    func.count(),
    func.count(jobs.c.board_id.distinct()),
    func.min(jobs.c.public_id),
)


@dataclass(frozen=True, slots=True)
class Moves:
    jobs: int
    boards: int
    job_id: str
    """The public id of one of the jobs, as an example."""


def closed(conn: Connection, since: float, seen_within: float) -> dict[str, Moves]:
    """By lane, of jobs that had been seen open shortly before they were missed.

    The others are tracked URLs that were dead from the start, or a backlog after time switched off.
    """
    lately = select(events.c.job_id).where(events.c.change == Change.DELISTED, events.c.at >= since)
    query = (
        select(boards.c.lane, *_MOVES)
        .join_from(jobs, boards)
        .where(jobs.c.id.in_(lately))
        .where(jobs.c.first_missed_at - jobs.c.verified_at <= seen_within)
    )
    return {lane: Moves(*counts) for lane, *counts in conn.execute(query.group_by(boards.c.lane))}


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
) -> dict[str, Moves]:
    """By lane. Those that a retraction reopened are no news to whoever retracted."""
    earlier = events.alias("earlier")
    before = (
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
        select(boards.c.lane, *_MOVES)
        .select_from(events.join(jobs).join(boards))
        .where(events.c.change == Change.CREATED, events.c.at.between(since, until))
        .where(before == Change.DELISTED, ~by_retraction)
        .group_by(boards.c.lane)
    )
    parts = (
        [query] if lanes is None else [query.where(boards.c.lane.in_(x)) for x in batches(lanes)]
    )
    return {lane: Moves(*counts) for part in parts for lane, *counts in conn.execute(part)}
