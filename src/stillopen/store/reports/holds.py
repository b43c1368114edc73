"""The jobs whose closing is held, by board."""

from dataclasses import dataclass

from sqlalchemy import Connection, case, func, select

from stillopen.model.closing import HELD_FOR, Hold
from stillopen.store.reports.freshness import BOARD_NAME, watched_alone
from stillopen.store.tables import boards, jobs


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
