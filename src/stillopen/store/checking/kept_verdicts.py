"""Stores what a job's probe leaves for the next one. Losing it costs only time."""

from sqlalchemy import Connection, bindparam, select, update

from stillopen.store.sql import Prepared
from stillopen.store.tables import jobs

_THIS_JOB = jobs.c.id == bindparam("job")
_LOAD = Prepared(select(jobs.c.kept_verdict).where(_THIS_JOB))
_SAVE = Prepared(
    update(jobs)
    .where(_THIS_JOB, jobs.c.kept_verdict.is_distinct_from(bindparam("verdict")))
    .values(kept_verdict=bindparam("verdict"))
)


def load(conn: Connection, job_id: int) -> str | None:
    row = _LOAD.first(conn, {"job": job_id})
    return row.kept_verdict if row else None


def save(conn: Connection, job_id: int, verdict: str | None) -> None:
    _SAVE.run(conn, {"job": job_id, "verdict": verdict})
