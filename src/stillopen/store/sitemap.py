"""Live jobs in parts, by ranges of their row ids, so that a job never moves to another part."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, select

from stillopen.model.standing import Standing
from stillopen.store.statements import AnyRow
from stillopen.store.tables import jobs

PART_SIZE = 10_000
"""A sitemap may hold 50,000 addresses; smaller parts are answered sooner."""

# Joined to nothing, so that the range of ids is what is read, not the index of all live jobs.
_LIVE = jobs.c.standing.concat("") == Standing.LIVE
_FIRST_FROM = select(jobs.c.id).where(jobs.c.id >= bindparam("start"), _LIVE).order_by(jobs.c.id)


def parts(conn: Connection) -> list[int]:
    """The numbers of the parts that have a live job. Each is read only as far as its first."""
    found: list[int] = []
    start = 0
    while (first := conn.scalar(_FIRST_FROM.limit(1), {"start": start})) is not None:
        found.append(first // PART_SIZE)
        start = (found[-1] + 1) * PART_SIZE
    return found


def jobs_in(conn: Connection, part: int) -> Sequence[AnyRow]:
    columns = select(jobs.c.public_id, jobs.c.title, jobs.c.listed_at, jobs.c.updated_at)
    within = jobs.c.id.between(part * PART_SIZE, (part + 1) * PART_SIZE - 1)
    return conn.execute(columns.where(within, _LIVE).order_by(jobs.c.id)).all()
