"""Hiding and editing single jobs. `name` is anything that `why` takes."""

from collections.abc import Callable, Collection, Mapping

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
    def work(conn: Connection, job: JobRow) -> bool:
        return curation.set_hidden(conn, job.id, True, clock())

    return db.transact(_change, name, work, "hide", "", clock, by)


def unhide(db: Database, name: str, clock: Clock, by: str = LIBRARY) -> Curated:
    def work(conn: Connection, job: JobRow) -> bool:
        return curation.set_hidden(conn, job.id, False, clock())

    return db.transact(_change, name, work, "unhide", "", clock, by)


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

    def work(conn: Connection, job: JobRow) -> bool:
        return curation.change_edits(conn, job.id, parse_edits(values, job), list(undo), clock())

    said = [f"{field} = {value}" for field, value in values.items()]
    said += [f"undo {', '.join(undo)}"] if undo else []
    return db.transact(_change, name, work, "edit", "; ".join(said), clock, by)


def _change(
    conn: Connection,
    name: str,
    work: Callable[[Connection, JobRow], bool],
    action: str,
    detail: str,
    clock: Clock,
    by: str,
) -> Curated:
    job = look_up_job(conn, name)
    if job.standing == Standing.REMOVED:
        job = served_copy(conn, job) or job
    if changed := work(conn, job):
        audit_log.record(conn, by, action, job.url, clock(), detail, job.board_id)
    job = jobs_by_id(conn, [job.id])[job.id]
    return Curated(
        id=job.public_id,
        title=job.title,
        company=job.company,
        changed=changed,
        not_listed=why_not_listed(conn, job),
        edits=edits_of(job),
    )
