"""Hiding and editing single jobs. `name` is anything that `why` takes."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.jobs import Standing
from stillopen.model.times import Clock
from stillopen.service.edits import Edit, edits_of, parse_edits, require_editable
from stillopen.service.unlisted import WhyNotListed, served_copy, why_not_listed
from stillopen.service.why import look_up_job
from stillopen.store import audit_log, curation
from stillopen.store.audit_log import LIBRARY
from stillopen.store.database import Database
from stillopen.store.search.jobs import JobRow, jobs_by_id


class Curated(TypedDict):
    id: str
    title: str
    company: str
    changed: bool
    not_listed: WhyNotListed | None
    edits: list[Edit]


def hide(db: Database, name: str, clock: Clock, by: str = LIBRARY) -> Curated:
    return db.transact(_set_hidden, name, True, clock(), by)


def unhide(db: Database, name: str, clock: Clock, by: str = LIBRARY) -> Curated:
    return db.transact(_set_hidden, name, False, clock(), by)


def edit(
    db: Database,
    name: str,
    values: Mapping[str, str],
    undo: Collection[str],
    clock: Clock,
    by: str = LIBRARY,
) -> Curated:
    """Sets the fields in `values`, and gives those in `undo` back to the employer."""
    for field in undo:
        require_editable(field)
    return db.transact(_edit, name, values, undo, clock(), by)


def _set_hidden(conn: Connection, name: str, hidden: bool, now: float, by: str) -> Curated:
    job = _find(conn, name)
    if changed := curation.set_hidden(conn, job.id, hidden, now):
        action = "hide" if hidden else "unhide"
        audit_log.record(conn, by, action, job.url, now, job.title, job.board_id)
    return _result(conn, job, changed)


def _edit(
    conn: Connection,
    name: str,
    values: Mapping[str, str],
    undo: Collection[str],
    now: float,
    by: str,
) -> Curated:
    job = _find(conn, name)
    if changed := curation.change_edits(conn, job.id, parse_edits(values, job), undo, now):
        said = [f"{field} = {value}" for field, value in values.items()]
        said += [f"undo {field}" for field in job.edits or () if field in {*undo} - {*values}]
        audit_log.record(conn, by, "edit", job.url, now, "; ".join(said), job.board_id)
    return _result(conn, job, changed)


def _find(conn: Connection, name: str) -> JobRow:
    """A twin is no longer followed, so the change goes to the job that is served for it."""
    job = look_up_job(conn, name)
    return (served_copy(conn, job) or job) if job.standing == Standing.REMOVED else job


def _result(conn: Connection, job: JobRow, changed: bool) -> Curated:
    job = jobs_by_id(conn, [job.id])[job.id]
    return Curated(
        id=job.public_id,
        title=job.title,
        company=job.company,
        changed=changed,
        not_listed=why_not_listed(conn, job),
        edits=edits_of(job),
    )
