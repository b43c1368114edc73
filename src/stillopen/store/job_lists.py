"""Reading jobs for the API, the pages and the commands."""

import re
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, select

from stillopen.model.jobs import job_slug
from stillopen.model.standing import Standing
from stillopen.store.statements import AnyRow, AnySelect
from stillopen.store.states import BOARD_STATE_FIELDS, state_column
from stillopen.store.tables import boards, descriptions, jobs

JobRow = AnyRow

_ID_OR_PREFIX = re.compile(r"[0-9a-f]{8}(-[0-9a-f-]{1,27})?")
_SLUG = re.compile(r"[a-z0-9-]+-([0-9a-f]{8})")
_SELECT = select(
    *(column for column in jobs.columns if column.name not in BOARD_STATE_FIELDS),
    *map(state_column, BOARD_STATE_FIELDS),
    boards.c.source,
    boards.c.lane,
    boards.c.url.label("board_url"),
).join_from(jobs, boards)
_WITH_TEXT = _SELECT.add_columns(
    descriptions.c.description, descriptions.c.description_html
).join_from(jobs, descriptions)


class Status(StrEnum):
    LIVE = "live"
    CLOSED = "closed"
    ANY = "any"


class Order(StrEnum):
    """Named after the unique column that a list runs down, which is also its cursor."""

    POSTED = "sort_id"
    CLOSED = "closed_at_ms"


@dataclass(frozen=True, slots=True)
class JobQuery:
    status: Status = Status.LIVE
    order: Order = Order.POSTED
    with_description: bool = False


def list_jobs(conn: Connection, query: JobQuery, before: int | None, limit: int) -> list[JobRow]:
    key = jobs.c[query.order]
    statement = _matching(query).where(key.is_not(None) if before is None else key < before)
    return list(conn.execute(statement.order_by(key.desc()).limit(limit)))


def find_job(conn: Connection, name: str) -> JobRow | None:
    """By id or slug. A slug outlives an edit of the title, since it ends in part of the id."""
    name = name.strip().lower()
    if _ID_OR_PREFIX.fullmatch(name):
        prefix = name
    elif slug := _SLUG.fullmatch(name):
        prefix = slug[1]
    else:
        return None
    rows = conn.execute(_WITH_TEXT.where(jobs.c.public_id.between(prefix, prefix + "g"))).all()
    if len(rows) > 1:
        rows = [row for row in rows if job_slug(row.title, row.public_id) == name]
    return rows[0] if rows else None


def find_job_at(conn: Connection, board_id: int, handle: str) -> JobRow | None:
    query = _WITH_TEXT.where(jobs.c.board_id == board_id, jobs.c.handle == handle)
    return conn.execute(query.order_by(jobs.c.id.desc())).first()


def find_job_by_url(conn: Connection, url: str) -> JobRow | None:
    """A scan of every job: for a person at the command line, not for the API."""
    return conn.execute(_WITH_TEXT.where((jobs.c.url == url) | (jobs.c.apply_url == url))).first()


def _matching(query: JobQuery) -> AnySelect:
    statement = _WITH_TEXT if query.with_description else _SELECT
    if query.order is Order.CLOSED:
        return statement
    if query.status is Status.ANY:
        return statement.where(jobs.c.standing != Standing.REMOVED)
    return statement.where(jobs.c.standing == query.status)
