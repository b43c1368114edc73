"""What the operator looks at, and the chores that keep it current."""

from sqlalchemy import Column, Double, Index, Table, Text

from stillopen.store.tables.base import Id, Json, count, metadata, required

# `model.traffic.Traffic`: the requests of one period, for one source's boards in one lane.
traffic = Table(
    "traffic",
    metadata,
    Column("lane", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    Column("source", Text, primary_key=True),
    count("answered"),
    count("throttled"),
    count("refused"),
    count("failed"),
    count("robots"),
    required("seconds", Double),
    Index(None, "at"),
    sqlite_with_rowid=False,
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Double),
    required("findings", Json),
)

chores = Table(
    "chores",
    metadata,
    Column("name", Text, primary_key=True),
    required("due_at", Double),
)
