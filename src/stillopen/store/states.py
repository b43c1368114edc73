"""Jobs' states as rows: loading them, and saving them with the events that follow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, case, insert, select, update

from stillopen.model.closing import ClosedReason, Evidence, Hold, JobState, step
from stillopen.model.jobs import JobRef
from stillopen.model.observations import Outcome
from stillopen.model.standing import Change, Standing, change_of
from stillopen.store import indexing, locks
from stillopen.store.statements import AnyRow
from stillopen.store.tables import boards, counter, events, jobs


class Presence(StrEnum):
    LISTED = "listed"
    ABSENT = "absent"


class Watch(StrEnum):
    BOARD = "board"
    OWN = "own"
    NONE = "none"


STATE_FIELDS = tuple(each.name for each in fields(JobState))
BOARD_STATE_FIELDS = ("last_outcome", "verified_at", "blocked", "error", "unclear")
_ENUMS = {
    "last_outcome": Outcome,
    "hold": Hold,
    "own_word": ClosedReason,
    "closed_reason": ClosedReason,
}


def state_column(name: str) -> ColumnElement[Any]:
    """A field of the job's state, wherever it is kept. Needs `boards` joined."""
    if name not in BOARD_STATE_FIELDS:
        return jobs.c[name]
    return case((jobs.c.watch == Watch.BOARD.value, boards.c[name]), else_=jobs.c[name]).label(name)


SELECT_RECORDS = select(
    *(jobs.c[name] for name in ("id", "board_id", "external_id", "handle", "url", "title")),
    *(jobs.c[name] for name in ("standing", "presence", "watch", "probe_due_at", "expires_at")),
    jobs.c.digest,
    and_(
        boards.c.removed_at.is_(None),
        jobs.c.caller_ids.is_not(None) | (~boards.c.tracked_only & jobs.c.twin_id.is_(None)),
    ).label("wanted"),
    *map(state_column, STATE_FIELDS),
).join_from(jobs, boards)
_UPDATE_JOB = update(jobs).where(jobs.c.id == bindparam("job"))


@dataclass(slots=True)
class JobRecord:
    """A job's bookkeeping, to be changed in memory and then saved."""

    id: int
    board_id: int
    external_id: str
    handle: str
    url: str
    title: str
    standing: Standing
    presence: Presence
    watch: Watch
    probe_due_at: float | None
    expires_at: float | None
    digest: str
    wanted: bool
    """False once its board is removed, its URL is no longer tracked, or it has a twin."""
    state: JobState
    stored_standing: Standing | None = field(kw_only=True)
    edited: bool = False

    @property
    def ref(self) -> JobRef:
        # A tracked job's address stands in for its title until it is seen.
        return JobRef(self.handle, self.url, None if self.title == self.url else self.title)

    def take(self, evidence: Evidence) -> None:
        self.state = step(self.state, evidence, self.expires_at)
        if self.state.closed:
            self.standing = Standing.CLOSED
        elif self.state.last_outcome is Outcome.OPEN and self.state.verified_at == evidence.at:
            self.standing = Standing.LIVE if self.wanted else Standing.REMOVED

    def watch_alone(self) -> None:
        # A repeated listing can reopen only a job that it lists.
        settled = self.state.closed and self.presence is not Presence.LISTED
        self.watch = Watch.NONE if settled else Watch.OWN


def state_of(row: AnyRow, names: Iterable[str] = STATE_FIELDS) -> JobState:
    values = {name: getattr(row, name) for name in names}
    for name, kind in _ENUMS.items():
        if values.get(name) is not None:
            values[name] = kind(values[name])
    return JobState(**values)


def records_of(rows: Iterable[AnyRow]) -> list[JobRecord]:
    return [
        JobRecord(
            id=row.id,
            board_id=row.board_id,
            external_id=row.external_id,
            handle=row.handle,
            url=row.url,
            title=row.title,
            standing=Standing(row.standing),
            presence=Presence(row.presence),
            watch=Watch(row.watch),
            probe_due_at=row.probe_due_at,
            expires_at=row.expires_at,
            digest=row.digest,
            wanted=bool(row.wanted),
            state=state_of(row),
            stored_standing=Standing(row.standing),
        )
        for row in rows
    ]


def load_records(conn: Connection, *conditions: ColumnElement[bool]) -> list[JobRecord]:
    return records_of(conn.execute(SELECT_RECORDS.where(*conditions)))


def save_records(conn: Connection, records: Sequence[JobRecord], now: float) -> list[Change]:
    """Write the jobs and their events. Call it last in a transaction: it locks the counter."""
    if not records:
        return []
    rows = [
        {
            "job": record.id,
            "standing": record.standing,
            "presence": record.presence,
            "watch": record.watch,
            "probe_due_at": record.probe_due_at,
            **{name: getattr(record.state, name) for name in STATE_FIELDS},
        }
        for record in records
    ]
    conn.execute(_UPDATE_JOB, rows)
    moves = [
        (each, change_of(each.stored_standing, each.standing, each.edited)) for each in records
    ]
    changes = [(record.id, change) for record, change in moves if change]
    reopened: list[dict[str, Any]] = [
        {"job": record.id, "closed_at_ms": None}
        for record in records
        if record.stored_standing is Standing.CLOSED and record.standing is not Standing.CLOSED
    ]
    relisted: list[dict[str, Any]] = [
        {"job": job, "listed_at": now} for job, change in changes if change is Change.CREATED
    ]
    for rows in filter(None, (reopened, relisted)):
        conn.execute(_UPDATE_JOB, rows)
    # The slow part of indexing needs no counter, for which every other board's changes wait.
    begun = indexing.begin(conn, (record.id for record in records if _needs_indexing(record)))
    if changes or begun:
        indexing.finish(conn, begun, *_emit(conn, changes, now))
    return [change for _, change in changes]


def _needs_indexing(record: JobRecord) -> bool:
    # A retraction can change why a job closed, and that is a filter too.
    return record.edited or record.standing is not record.stored_standing or record.state.closed


def _emit(
    conn: Connection, changes: Sequence[tuple[int, Change]], now: float
) -> tuple[dict[int, int], dict[int, int]]:
    """By job: the number of its event, and the millisecond at which it closed."""
    last = locks.lock_counter(conn)
    closed_at_ms = last.last_closed_at_ms
    closed, numbers, rows = {}, {}, []
    for number, (job_id, change) in enumerate(changes, last.last_event + 1):
        numbers[job_id] = number
        rows.append({"number": number, "job_id": job_id, "change": change, "at": now})
        if change is Change.DELISTED:
            # Strictly increasing, so that a feed can resume after any one of them.
            closed[job_id] = closed_at_ms = max(closed_at_ms + 1, int(now * 1000))
    if closed:
        conn.execute(_UPDATE_JOB, [{"job": job, "closed_at_ms": at} for job, at in closed.items()])
    if rows:
        conn.execute(insert(events), rows)
        moved_on = {"last_event": last.last_event + len(rows), "last_closed_at_ms": closed_at_ms}
        conn.execute(update(counter), moved_on)
    return numbers, closed
