"""Who may use the API, and what it looks jobs up by.

Everything below the keys is derived from `jobs` by `store.indexing`. The full-text tables are not
here, since each database has its own kind: see `store.fts`.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    LargeBinary,
    Table,
    Text,
    text,
)

from stillopen.store.tables.base import Id, count, flag, link, metadata, required, where_set
from stillopen.store.tables.checking import boards, events, jobs

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    required("name", Text),
    required("prefix", Text),
    Column("hash", Text, nullable=False, unique=True),
    required("created_at", Double),
    Column("revoked_at", Double),
    Column("scope", Text, nullable=False, server_default="read"),
    # `model.quotas.Limits`
    Column("per_minute", BigInteger),
    Column("per_day", BigInteger),
    Column("per_month", BigInteger),
    flag("may_read_metrics"),
)

# What a key or an address has used of one limit, in that limit's newest window.
usage = Table(
    "usage",
    metadata,
    Column("who", Text, primary_key=True),
    Column("meter", Text, primary_key=True),
    required("resets_at", BigInteger),
    count("used"),
    Index(None, "resets_at"),
    sqlite_with_rowid=False,
)

search_entries = Table(
    "search_entries",
    metadata,
    link("job_id", "jobs", primary_key=True),
    required("board_id", Id),
    required("sort_id", BigInteger),
    Column("closed_at_ms", BigInteger),
    # What was indexed. The index keeps no copy, and forgets only what it is told again.
    required("document", LargeBinary),
    Index(None, "sort_id", "board_id"),
    where_set("ix_search_entries_closed_at_ms", "closed_at_ms"),
)

companies = Table(
    "companies",
    metadata,
    Column("slug", Text, primary_key=True),
    required("name", Text),
    # The name's search words, each between spaces.
    required("words", Text),
    Column("website", Text),
    Column("logo", Text),
    required("first_seen_at", Double),
    count("open_roles"),
    sqlite_with_rowid=False,
)

# Live jobs with each value of a facet: for one company or, under an empty slug, for all.
tallies = Table(
    "tallies",
    metadata,
    Column("company_slug", Text, primary_key=True),
    Column("facet", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    count("jobs"),
    sqlite_with_rowid=False,
)

# The countries that a job was in just before or just after an event.
event_countries = Table(
    "event_countries",
    metadata,
    Column("country", Text, primary_key=True),
    Column("number", Id, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# Spelled out, since SQLite uses a partial index only for a query that repeats its very words.
WATCHED_ALONE = text("watch = 'own'")
WITHDRAWAL = text("change = 'withdrawn'")

Index("ix_boards_verified_at", boards.c.verified_at)
Index(
    "ix_jobs_verified_alone",
    jobs.c.verified_at,
    jobs.c.board_id,
    jobs.c.standing,
    sqlite_where=WATCHED_ALONE,
)
Index("ix_events_withdrawn", events.c.number, sqlite_where=WITHDRAWAL)
