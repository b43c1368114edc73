"""Loading and saving jobs: their states, their content, and the events for their changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, insert, select, update

from stillopen.model.boards import Board
from stillopen.model.closing import ClosedReason, Evidence, Hold, JobState, step
from stillopen.model.jobs import Change, Content, JobRef, Standing, change_of, public_id
from stillopen.model.observations import Outcome
from stillopen.store import locks
from stillopen.store.search import indexing
from stillopen.store.sql import AnyRow, upsert
from stillopen.store.tables import (
    Presence,
    Watch,
    boards,
    counter,
    descriptions,
    events,
    jobs,
    state_column,
)
from stillopen.util import batches

PLACEHOLDER_DIGEST = ""
"""The digest of a tracked job that has not been seen yet."""

_TEXTS = ("description", "description_html")
_COLUMNS = tuple(each.name for each in fields(Content) if each.name not in _TEXTS)
# A new digest or the vendor's own timestamp changes nothing that a reader would want to hear of.
_VISIBLE = tuple(name for name in (*_COLUMNS, *_TEXTS) if name not in ("digest", "updated_at"))
_UPSERT_TEXTS = upsert(descriptions)

STATE_FIELDS = tuple(each.name for each in fields(JobState))
_ENUMS = {
    "last_outcome": Outcome,
    "hold": Hold,
    "own_word": ClosedReason,
    "closed_reason": ClosedReason,
}


SELECT_RECORDS = select(
    *(jobs.c[name] for name in ("id", "board_id", "external_id", "handle", "url", "title")),
    *(jobs.c[name] for name in ("standing", "presence", "watch", "probe_due_at", "expires_at")),
    jobs.c.digest,
    and_(
        boards.c.removed_at.is_(None),
        jobs.c.caller_ids.is_not(None) | (~boards.c.tracked_only & jobs.c.twin_id.is_(None)),
    ).label("is_followed"),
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
    is_followed: bool
    """False once its board is removed, its URL is no longer tracked, or it has a twin."""
    state: JobState
    stored_standing: Standing | None = field(kw_only=True)
    edited: bool = False

    @property
    def ref(self) -> JobRef:
        # A tracked job's address stands in for its title until it is seen.
        return JobRef(self.handle, self.url, None if self.title == self.url else self.title)

    def apply(self, evidence: Evidence) -> None:
        self.state = step(self.state, evidence, self.expires_at)
        if self.state.closed:
            self.standing = Standing.CLOSED
        elif self.state.last_outcome is Outcome.OPEN and self.state.verified_at == evidence.at:
            self.standing = Standing.LIVE if self.is_followed else Standing.REMOVED

    def detach_from_board(self) -> None:
        """Stops the job from sharing its board's state."""
        # A repeated listing can reopen only a job that it lists.
        settled = self.state.closed and self.presence is not Presence.LISTED
        self.watch = Watch.NONE if settled else Watch.OWN


def state_of(row: object, names: Iterable[str] = STATE_FIELDS) -> JobState:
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
            is_followed=bool(row.is_followed),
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
    # Do the slow part of indexing before locking the counter, which blocks all other boards.
    begun = indexing.begin(conn, (record.id for record in records if _needs_indexing(record)))
    if changes or begun:
        indexing.finish(conn, begun, *_write_events(conn, changes, now))
    return [change for _, change in changes]


def _needs_indexing(record: JobRecord) -> bool:
    # A retraction can change why a job closed, which is also indexed for search.
    return record.edited or record.standing is not record.stored_standing or record.state.closed


def _write_events(
    conn: Connection, changes: Sequence[tuple[int, Change]], now: float
) -> tuple[dict[int, int], dict[int, int]]:
    """Writes the events. Returns, by job, the event's number and the closing time in ms."""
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
        advanced = {"last_event": last.last_event + len(rows), "last_closed_at_ms": closed_at_ms}
        conn.execute(update(counter), advanced)
    return numbers, closed


# Jobs' content: creating jobs, and editing known ones.


def digests(conn: Connection, board_id: int) -> dict[str, str]:
    query = select(jobs.c.external_id, jobs.c.digest).where(
        jobs.c.board_id == board_id, jobs.c.watch.in_([Watch.BOARD, Watch.OWN])
    )
    return {row.external_id: row.digest for row in conn.execute(query)}


def load(conn: Connection, job_id: int) -> Content:
    columns = [*(jobs.c[name] for name in _COLUMNS), *(descriptions.c[name] for name in _TEXTS)]
    query = select(*columns).join_from(jobs, descriptions).where(jobs.c.id == job_id)
    return Content(**conn.execute(query).one()._asdict())


def create_jobs(
    conn: Connection, board_id: int, board: Board, contents: Mapping[str, Content], now: float
) -> list[JobRecord]:
    """Inserts jobs with no evidence yet. The caller must apply some, and then save them."""
    created = []
    for batch in batches(contents):
        rows = [
            {
                "public_id": public_id(board.source, board.key, external_id),
                "board_id": board_id,
                "external_id": external_id,
                "standing": Standing.LIVE,
                "presence": Presence.ABSENT,
                "watch": Watch.OWN,
                "first_seen_at": now,
                "listed_at": now,
                **_columns(contents[external_id], now),
            }
            for external_id in batch
        ]
        conn.execute(insert(jobs), rows)
        records = load_records(conn, jobs.c.board_id == board_id, jobs.c.external_id.in_(batch))
        for record in records:
            record.stored_standing = None
        conn.execute(_UPSERT_TEXTS, [_texts(r.id, contents[r.external_id]) for r in records])
        created += records
    return created


def edit_jobs(conn: Connection, edits: list[tuple[JobRecord, Content]]) -> None:
    for batch in batches(edits):
        query = select(jobs, *(descriptions.c[name] for name in _TEXTS)).join(descriptions)
        ids = [record.id for record, _ in batch]
        stored = {row.id: row for row in conn.execute(query.where(jobs.c.id.in_(ids)))}
        rows = []
        for record, content in batch:
            old = stored[record.id]
            record.edited = any(getattr(old, name) != getattr(content, name) for name in _VISIBLE)
            record.expires_at = content.expires_at
            rows.append({"job": record.id, **_columns(content, old.first_seen_at)})
        conn.execute(update(jobs).where(jobs.c.id == bindparam("job")), rows)
        conn.execute(_UPSERT_TEXTS, [_texts(record.id, content) for record, content in batch])


def _columns(content: Content, first_seen_at: float) -> dict[str, Any]:
    columns = {name: getattr(content, name) for name in _COLUMNS}
    return {**columns, "posted_at": content.published_at or int(first_seen_at)}


def _texts(job_id: int, content: Content) -> dict[str, Any]:
    return {"job_id": job_id, **{name: getattr(content, name) for name in _TEXTS}}
