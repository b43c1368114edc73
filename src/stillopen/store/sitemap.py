"""Live jobs in parts, by ranges of their row ids, so that a job never moves to another part."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from stillopen.model.standing import Standing
from stillopen.store.reports.freshness import stands
from stillopen.store.statements import AnyRow
from stillopen.store.tables import jobs

PART_SIZE = 10_000
"""A sitemap may hold 50,000 addresses; smaller parts are answered sooner."""


def parts(conn: Connection) -> list[int]:
    """The numbers of the parts that have a live job."""
    # The row id is the low part of `sort_id`. Taken from there, it needs only the index of live
    # jobs, however many closed ones there are.
    numbers = select(jobs.c.sort_id % 2**30 // PART_SIZE).where(jobs.c.standing == Standing.LIVE)
    return sorted(conn.scalars(numbers.distinct()))


def jobs_in(conn: Connection, part: int) -> Sequence[AnyRow]:
    columns = select(jobs.c.public_id, jobs.c.title, jobs.c.listed_at, jobs.c.updated_at)
    within = jobs.c.id.between(part * PART_SIZE, (part + 1) * PART_SIZE - 1)
    return conn.execute(columns.where(within, stands(Standing.LIVE)).order_by(jobs.c.id)).all()
