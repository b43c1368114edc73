"""The schema. Times are Unix seconds unless the name says otherwise.

`observations` and `memberships` are the evidence, and are only ever appended to or marked void.
A job's state columns are what `model.closing.replay` makes of them.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Computed,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite numbers rows itself only in a column declared as INTEGER.
_Id = BigInteger().with_variant(Integer, "sqlite")
_Json = JSON(none_as_null=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _count(name: str) -> Column[Any]:
    return Column(name, BigInteger, nullable=False, server_default=text("0"))


def _flag(name: str) -> Column[Any]:
    return Column(name, Boolean, nullable=False, server_default=text("false"))


def _link(name: str, table: str, **options: Any) -> Column[Any]:
    return Column(name, _Id, ForeignKey(f"{table}.id"), **{"nullable": False, **options})


def _where_set(name: str, *columns: str) -> Index:
    """An index of just the rows whose last column has a value."""
    where = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


boards = Table(
    "boards",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("source", Text),
    _required("key", Text),
    _required("host", Text),
    _required("url", Text),
    _required("name", Text),
    _required("memo", _Json),
    Column("validator", _Json),
    _required("lane", Text),
    _required("added_at", Double),
    Column("removed_at", Double),
    Column("read_due_at", Double),
    Column("probe_due_at", Double),
    Column("claimed_by", Text),
    # Without `claimed_by`, the board waits for a pause in another lane to end.
    Column("claimed_until", Double),
    Column("read_at", Double),
    Column("listing_started_at", Double),
    Column("incomplete", Text),
    Column("detail", Text),
    _count("failures"),
    _count("listed_jobs"),
    Column("lost_since", Double),
    # The state of every job that the board watches: see `jobs.watch`.
    Column("last_outcome", Text),
    Column("verified_at", Double),
    _count("blocked"),
    _count("error"),
    _count("unclear"),
    UniqueConstraint("source", "key"),
    Index(None, "lane", "read_due_at"),
    Index(None, "lane", "read_at", "lost_since"),
    Index(None, "read_due_at"),
    _where_set("ix_boards_lane_probe_due_at", "lane", "probe_due_at"),
    _where_set("ix_boards_claimed_by", "claimed_by"),
)

# What a board was added as, where the checker then found it to be something else.
board_aliases = Table(
    "board_aliases",
    metadata,
    Column("source", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    _link("board_id", "boards"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("public_id", Text, nullable=False, unique=True),
    _link("board_id", "boards"),
    _required("external_id", Text),
    _required("standing", Text),
    _required("first_seen_at", Double),
    _required("listed_at", Double),
    _required("posted_at", BigInteger),
    # Unique, and in order of `posted_at`: the key of every list and the row id for search.
    Column(
        "sort_id",
        BigInteger,
        Computed("posted_at * 1073741824 + (id & 1073741823)", persisted=True),
        unique=True,
    ),
    Column("closed_at_ms", BigInteger),
    # In the board's newest listing; `memberships` holds the changes.
    _required("presence", Text),
    # Where the job's state is kept: on its board (so that a listing verifies any number of jobs
    # in one write), in its own columns below, or nowhere that a repeated listing could change.
    _required("watch", Text),
    Column("probe_due_at", Double),
    # `model.closing.JobState`
    _count("gone"),
    _count("blocked"),
    _count("error"),
    _count("unclear"),
    Column("last_outcome", Text),
    Column("verified_at", Double),
    Column("first_missed_at", Double),
    Column("doubted_since", Double),
    Column("probed_at", Double),
    Column("control_at", Double),
    _flag("absent"),
    _flag("unlisted"),
    Column("own_word", Text),
    Column("hold", Text),
    _flag("released"),
    Column("closed_reason", Text),
    # `model.content.Content`
    _required("digest", Text),
    _required("handle", Text),
    _required("title", Text),
    _required("url", Text),
    _required("apply_url", Text),
    _required("company", Text),
    _required("company_slug", Text),
    Column("company_logo", Text),
    Column("employer_website", Text),
    Column("location", Text),
    _required("places", _Json),
    Column("city", Text),
    Column("region", Text),
    Column("country", Text),
    Column("remote", Text),
    Column("employment_type", Text),
    Column("seniority", Text),
    Column("category", Text),
    Column("department", Text),
    Column("team", Text),
    Column("salary_min", Double),
    Column("salary_max", Double),
    Column("salary_currency", Text),
    Column("salary_period", Text),
    Column("salary_text", Text),
    Column("salary_min_annual_eur", Double),
    Column("salary_max_annual_eur", Double),
    Column("published_at", BigInteger),
    Column("updated_at", Double),
    Column("expires_at", Double),
    _required("field_sources", _Json),
    _count("description_length"),
    UniqueConstraint("board_id", "external_id"),
    Index(None, "board_id", "watch"),
    Index(None, "standing", "sort_id"),
    _where_set("ix_jobs_closed_at_ms", "closed_at_ms"),
    _where_set("ix_jobs_board_id_probe_due_at", "board_id", "probe_due_at"),
    _where_set("ix_jobs_board_id_expires_at", "board_id", "expires_at"),
)

# Apart from `jobs`, so that lists and state changes do not page through long texts.
descriptions = Table(
    "descriptions",
    metadata,
    _link("job_id", "jobs", primary_key=True),
    Column("description", Text),
    Column("description_html", Text),
)

observations = Table(
    "observations",
    metadata,
    Column("id", _Id, primary_key=True),
    _link("board_id", "boards"),
    _link("job_id", "jobs", nullable=True),
    _required("kind", Text),
    _required("at", Double),
    _required("lane", Text),
    Column("outcome", Text),
    _required("rule", Text),
    _required("detail", Text),
    Column("url", Text),
    Column("status", Integer),
    # What the closing rules knew at the time, so that a replay needs nothing else.
    _required("confirm_after", Double),
    _flag("trusted_probe"),
    _flag("complete"),
    _flag("collapsed"),
    _flag("in_incident"),
    _flag("by_status"),
    Column("voided_at", Double),
    Index(None, "board_id", "job_id", "id"),
    Index(None, "at"),
    sqlite_autoincrement=True,
)

memberships = Table(
    "memberships",
    metadata,
    _link("job_id", "jobs", primary_key=True),
    _link("observation_id", "observations", primary_key=True),
    _required("presence", Text),
    sqlite_with_rowid=False,
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("lane", Text),
    _required("started_at", Double),
    _count("boards_lost"),
    _count("boards_read"),
    Column("ended_at", Double),
    Column("ended_by", Text),
    Index(None, "lane", "id"),
)

events = Table(
    "events",
    metadata,
    Column("number", _Id, primary_key=True, autoincrement=False),
    _link("job_id", "jobs"),
    _required("change", Text),
    _required("at", Double),
    Index(None, "job_id"),
    Index(None, "at"),
)

# One row. Locked last in a transaction, so that event numbers appear in the order of commits.
counter = Table(
    "counter",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _count("last_event"),
    _count("last_closed_at_ms"),
)

# `model.budget.Budget`, keyed `lane:…`, `endpoint:…` or `host:…`.
budgets = Table(
    "budgets",
    metadata,
    Column("key", Text, primary_key=True),
    _required("slot_at", Double),
    _required("next_at", Double),
    _required("asked_gap", Double),
    _required("asked_until", Double),
    _count("requests"),
    _count("strikes"),
    _required("paused_until", Double),
    _required("cause", Text),
    _flag("on_trial"),
    _required("trial_taken_until", Double),
    _required("slowdown", Double),
    _count("refusals"),
    _required("refused_boards", Text),
)

hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    _required("lane", Text),
    _required("why", Text),
    _required("chain", _Json),
    _required("addresses", _Json),
    Column("endpoint", Text),
    _required("placed_at", Double),
    Index(None, "lane"),
)

robots = Table(
    "robots",
    metadata,
    Column("origin", Text, primary_key=True),
    _required("rules", Text),
    _required("fetched_at", Double),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("name", Text),
    _required("prefix", Text),
    Column("hash", Text, nullable=False, unique=True),
    _required("created_at", Double),
    Column("revoked_at", Double),
)
