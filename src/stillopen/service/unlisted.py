"""Says why a job is not listed, and lists the open jobs that are not."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.jobs import Standing
from stillopen.model.listing import NotListed
from stillopen.model.times import format_time
from stillopen.service.listing_rules import rules_against
from stillopen.store import curation
from stillopen.store.search.jobs import JobRow, jobs_by_id


class WhyNotListed(TypedDict):
    reason: Literal["hidden", "rules", "copy"]
    detail: str
    copy_of: str | None


class UnlistedJob(TypedDict):
    id: str
    title: str
    company: str
    location: str | None
    url: str
    not_listed: WhyNotListed


def served_copy(conn: Connection, job: JobRow) -> JobRow | None:
    """The job that stands for this one: another copy, or its twin on a vendor's board."""
    other = job.copy_of if job.not_listed == NotListed.COPY else None
    if job.standing == Standing.REMOVED:
        other = job.twin_id if job.twin_id != job.id else None
    if other is None:
        return None
    found = jobs_by_id(conn, [other])[other]
    if found.not_listed == NotListed.COPY and found.copy_of:
        return jobs_by_id(conn, [found.copy_of])[found.copy_of]
    return found


def why_not_listed(conn: Connection, job: JobRow) -> WhyNotListed | None:
    """None if it is listed, or is simply no longer followed."""
    if served := served_copy(conn, job):
        detail = f"It is a copy of job {served.public_id[:8]}, at {served.url}."
        return WhyNotListed(reason="copy", detail=detail, copy_of=served.public_id)
    if job.not_listed is None or job.standing == Standing.REMOVED:
        return None
    if job.not_listed == NotListed.HIDDEN:
        what = f"it at {format_time(job.hidden_at)}" if job.hidden_at else "a copy of it"
        return WhyNotListed(reason="hidden", detail=f"The operator hid {what}.", copy_of=None)
    if against := rules_against(conn, job.id):
        rules = "; ".join(f"{name} = {value}" for name, value in against.items())
        detail = f"The listing rules keep it out: {rules}."
    else:
        detail = "Earlier listing rules kept it out, and the new ones have yet to reach it."
    return WhyNotListed(reason="rules", detail=detail, copy_of=None)


def unlisted_jobs(
    conn: Connection, reasons: Sequence[str], offset: int, limit: int
) -> list[UnlistedJob]:
    """Open jobs by reason, and then newest first. No reasons means all of them."""
    ids = curation.unlisted(conn, reasons or list(NotListed), offset, limit)
    rows = jobs_by_id(conn, ids)
    return [
        UnlistedJob(
            id=job.public_id,
            title=job.title,
            company=job.company,
            location=job.location,
            url=job.url,
            not_listed=why,
        )
        for job in map(rows.__getitem__, ids)
        if (why := why_not_listed(conn, job))
    ]


def count_unlisted(conn: Connection) -> dict[str, int]:
    """The open jobs that are not listed, by reason."""
    return dict.fromkeys(NotListed, 0) | curation.count_unlisted(conn)
