"""Reading jobs for the API, the pages and the commands."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from sqlalchemy import ColumnElement, Connection, select

from stillopen.model.jobs import Standing, job_slug
from stillopen.model.query import JobQuery, Order
from stillopen.store.sql import AnyRow, Prepared, is_among, unindexed_text
from stillopen.store.tables import (
    BOARD_STATE_FIELDS,
    IS_LISTED,
    Watch,
    boards,
    descriptions,
    employers,
    has_standing,
    jobs,
    state_column,
)
from stillopen.util import batches

PART_SIZE = 10_000
"""The range of row ids in one sitemap file. Splitting by id keeps each job in the same file.

A sitemap may hold 50,000 URLs, but smaller files are quicker to serve.
"""

_ID_OR_PREFIX = re.compile(r"[0-9a-f]{8}(-[0-9a-f-]{1,27})?")
_SLUG = re.compile(r"[a-z0-9-]+-([0-9a-f]{8})")
_COMPANY_ID = select(employers.c.public_id).where(employers.c.id == jobs.c.employer_id)
_SELECT = select(
    *(column for column in jobs.columns if column.name not in BOARD_STATE_FIELDS),
    *map(state_column, BOARD_STATE_FIELDS),
    boards.c.source,
    boards.c.lane,
    _COMPANY_ID.scalar_subquery().label("company_id"),
    boards.c.url.label("board_url"),
    boards.c.read_due_at.label("board_due_at"),
).join_from(jobs, boards)
_WITH_TEXT = _SELECT.add_columns(
    descriptions.c.description, descriptions.c.description_html
).join_from(jobs, descriptions)
_BY_KEYS = {
    (order, with_text): Prepared(
        (_WITH_TEXT if with_text else _SELECT).where(is_among(jobs.c[order], "keys"))
    )
    for order in Order
    for with_text in (False, True)
}


class JobRow(Protocol):
    """The columns of a job and its board that callers read."""

    id: int
    board_id: int
    sort_id: int
    posted_at: int
    gone: int
    blocked: int
    error: int
    unclear: int
    description_length: int
    public_id: str
    external_id: str
    watch: str
    title: str
    url: str
    apply_url: str
    company: str
    company_slug: str
    company_id: str | None
    employer_id: int | None
    tags: list[str] | None
    source: str
    lane: str
    board_url: str
    first_seen_at: float
    listed_at: float
    closed_at_ms: int | None
    twin_id: int | None
    copy_of: int | None
    hidden_at: float | None
    not_listed: str | None
    edits: dict[str, Any] | None
    unedited: dict[str, Any] | None
    reposts: int
    repost_of: str | None
    first_opened_at: float | None
    verified_at: float | None
    first_missed_at: float | None
    doubted_since: float | None
    probe_due_at: float | None
    board_due_at: float | None
    updated_at: float | None
    expires_at: float | None
    salary_min: float | None
    salary_max: float | None
    salary_min_annual_eur: float | None
    salary_max_annual_eur: float | None
    hold: str | None
    company_logo: str | None
    employer_website: str | None
    location: str | None
    city: str | None
    region: str | None
    country: str | None
    seniority: str | None
    category: str | None
    department: str | None
    team: str | None
    salary_currency: str | None
    salary_text: str | None
    caller_ids: list[str] | None
    places: list[dict[str, str]]
    # Each of these holds one of a fixed set of strings, which callers type in their own ways.
    standing: Any
    kind: Any
    last_outcome: Any
    closed_reason: Any
    remote: Any
    employment_type: Any
    salary_period: Any
    field_sources: dict[str, Any]
    # These two are present only if the query asked for the description.
    description: str | None
    description_html: str | None


def jobs_with_keys(conn: Connection, query: JobQuery, keys: Sequence[int]) -> list[JobRow]:
    rows = _BY_KEYS[query.order, query.with_description].rows(conn, {"keys": list(keys)})
    by_key = {getattr(row, query.order): row for row in rows}
    return [by_key[key] for key in keys if key in by_key]


def jobs_by_id(
    conn: Connection, ids: Iterable[int], *, with_description: bool = False
) -> dict[int, JobRow]:
    statement = _WITH_TEXT if with_description else _SELECT
    return {
        row.id: row
        for batch in batches(set(ids))
        for row in conn.execute(statement.where(jobs.c.id.in_(batch)))
    }


def description_lengths(conn: Connection, ids: Iterable[int]) -> dict[int, int]:
    lengths = select(jobs.c.id, jobs.c.description_length)
    return {
        job_id: length
        for batch in batches(set(ids))
        for job_id, length in conn.execute(lengths.where(jobs.c.id.in_(batch)))
    }


def find_job(conn: Connection, name: str) -> JobRow | None:
    """Finds a job by id or slug. A slug ends in part of the id, so it survives a new title."""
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


def sitemap_parts(conn: Connection) -> list[int]:
    """Returns the numbers of the sitemap files that have a live job."""
    # The low bits of `sort_id` are the row id. Using them lets the query read only the index
    # entries of live jobs, however many closed jobs there are.
    numbers = select(jobs.c.sort_id % 2**30 // PART_SIZE).where(jobs.c.standing == Standing.LIVE)
    return [
        part
        for part in sorted(conn.scalars(numbers.distinct()))
        if conn.execute(select(jobs.c.id).where(*_in_sitemap_part(part)).limit(1)).first()
    ]


def jobs_in_sitemap_part(conn: Connection, part: int) -> Sequence[AnyRow]:
    columns = select(jobs.c.public_id, jobs.c.title, jobs.c.listed_at, jobs.c.updated_at)
    return conn.execute(columns.where(*_in_sitemap_part(part)).order_by(jobs.c.id)).all()


def _in_sitemap_part(part: int) -> tuple[ColumnElement[bool], ...]:
    within = jobs.c.id.between(part * PART_SIZE, (part + 1) * PART_SIZE - 1)
    was_seen = jobs.c.verified_at.is_not(None) | (unindexed_text(jobs.c.watch) == Watch.BOARD)
    return within, has_standing(Standing.LIVE), IS_LISTED, was_seen
