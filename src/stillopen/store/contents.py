"""Writing what jobs say: new jobs, and edits to known ones."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from stillopen.model.boards import Board
from stillopen.model.content import Content
from stillopen.model.jobs import public_id
from stillopen.model.standing import Standing
from stillopen.store.statements import batches, upsert
from stillopen.store.states import JobRecord, Presence, Watch, load_records
from stillopen.store.tables import descriptions, jobs

PLACEHOLDER_DIGEST = ""
"""Marks a tracked job that has not been seen yet."""

_TEXTS = ("description", "description_html")
_COLUMNS = tuple(each.name for each in fields(Content) if each.name not in _TEXTS)
# A new digest or the vendor's own timestamp changes nothing that a reader would want to hear of.
_VISIBLE = tuple(name for name in (*_COLUMNS, *_TEXTS) if name not in ("digest", "updated_at"))
_UPSERT_TEXTS = upsert(descriptions)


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
    """Insert jobs that no evidence speaks of yet. The caller gives them some, and saves them."""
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
