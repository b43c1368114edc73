"""The queue of jobs whose listing gave only a row, and whose detail is still to be fetched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, bindparam, delete, func, select, update

from stillopen.model.jobs import Change, Content, Posting
from stillopen.model.schedule import Timing, next_try
from stillopen.store import locks
from stillopen.store.checking.jobs import edit_jobs, load_records, save_records
from stillopen.store.sql import upsert
from stillopen.store.tables import boards, details, jobs
from stillopen.util import batches

# With exponential backoff, this many attempts span a few days.
_MAX_FAILURES = 12
_UPSERT = upsert(details)
FIRST_DUE = (
    select(func.min(details.c.due_at)).where(details.c.board_id == boards.c.id).scalar_subquery()
)
"""A board's `detail_due_at`."""
_REFRESH = (
    update(boards)
    .where(boards.c.id == bindparam("board"), boards.c.removed_at.is_(None))
    .values(detail_due_at=FIRST_DUE)
)


@dataclass(frozen=True, slots=True)
class PendingDetail:
    job_id: int
    failures: int
    row: Posting


def queue(
    conn: Connection, board_id: int, rows: Sequence[Posting], digests: Mapping[str, str]
) -> None:
    locks.lock_boards(conn, [board_id])
    for batch in batches(rows):
        by_id = {row.external_id: row for row in batch}
        query = select(jobs.c.id, jobs.c.external_id).where(jobs.c.board_id == board_id)
        known = conn.execute(query.where(jobs.c.external_id.in_(by_id))).all()
        values = [
            # They are due at time 0, so that a running sweep includes them.
            {"job_id": job_id, "board_id": board_id, "due_at": 0.0, "failures": 0}
            | {"row": msgspec.json.encode(by_id[external_id]).decode()}
            for job_id, external_id in known
        ]
        if values:
            conn.execute(_UPSERT, values)
            new_digests = [
                {"job": job_id, "digest": digests[external_id]} for job_id, external_id in known
            ]
            conn.execute(update(jobs).where(jobs.c.id == bindparam("job")), new_digests)
    conn.execute(_REFRESH, {"board": board_id})


def due(conn: Connection, board_id: int, now: float, limit: int) -> list[PendingDetail]:
    query = select(details).where(details.c.board_id == board_id, details.c.due_at <= now)
    return [
        PendingDetail(each.job_id, each.failures, msgspec.json.decode(each.row, type=Posting))
        for each in conn.execute(query.order_by(details.c.due_at, details.c.job_id).limit(limit))
    ]


def record_detail(
    conn: Connection,
    pending: PendingDetail,
    content: Content,
    timing: Timing,
    now: float,
    *,
    failed: bool,
) -> list[Change]:
    """Stores the job's content. A detail is not evidence, so a failed one is only retried."""
    locks.lock_boards_of(conn, jobs.c.id == pending.job_id)
    queued = conn.scalar(select(details.c.row).where(details.c.job_id == pending.job_id))
    # A newer listing or another worker has dealt with it while this one was under way.
    if queued is None or msgspec.json.decode(queued, type=Posting) != pending.row:
        return []
    [record] = load_records(conn, jobs.c.id == pending.job_id)
    this, failures = details.c.job_id == pending.job_id, pending.failures + 1
    if failed and failures < _MAX_FAILURES and record.is_followed and not record.state.closed:
        retry = {"failures": failures, "due_at": next_try(now, failures, timing)}
        conn.execute(update(details).where(this).values(retry))
    else:
        conn.execute(delete(details).where(this))
    conn.execute(_REFRESH, {"board": record.board_id})
    edit_jobs(conn, [(record, content)])
    return save_records(conn, [record], now)


def postpone(conn: Connection, board_id: int, until: float) -> None:
    locks.lock_boards(conn, [board_id])
    sooner = (details.c.board_id == board_id) & (details.c.due_at < until)
    conn.execute(update(details).where(sooner).values(due_at=until))
    conn.execute(_REFRESH, {"board": board_id})
