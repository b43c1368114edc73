"""What the operator looks at, and the chores that keep it current."""

from typing import Any

from sqlalchemy import Column, Double, Index, Table, Text

from stillopen.store.tables.base import Id, Json, count, link, metadata, required


def _traffic_columns() -> list[Column[Any]]:
    """`model.traffic.Traffic`"""
    names = ("answered", "throttled", "refused", "failed", "robots")
    return [*map(count, names), required("seconds", Double)]


# The requests of one period, for one source's boards in one lane.
traffic = Table(
    "traffic",
    metadata,
    Column("lane", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    Column("source", Text, primary_key=True),
    *_traffic_columns(),
    Index(None, "at"),
    sqlite_with_rowid=False,
)

# Never pruned, so that the counters of `/metrics` never go down. One row for each lane label.
traffic_totals = Table(
    "traffic_totals",
    metadata,
    Column("label", Text, primary_key=True),
    *_traffic_columns(),
)

# When each checking process last said that it is running.
checkers = Table(
    "checkers",
    metadata,
    Column("name", Text, primary_key=True),
    required("seen_at", Double),
    Column("stopped_at", Double),
)

# Unused links and signed-in browsers for `/ops`. Only hashes are stored.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("hash", Text, primary_key=True),
    required("kind", Text),
    link("key_id", "api_keys", nullable=True),
    required("expires_at", Double),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Double),
    required("findings", Json),
    # Set until the webhook has taken it, or is given up.
    Column("post_due_at", Double),
    count("post_attempts"),
)

chores = Table(
    "chores",
    metadata,
    Column("name", Text, primary_key=True),
    required("due_at", Double),
)
