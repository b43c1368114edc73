"""What the gate shares between processes."""

from sqlalchemy import (
    Column,
    Double,
    Index,
    Table,
    Text,
)

from stillopen.store.tables.base import Json, count, flag, metadata, required

# `model.budget.Budget`, keyed `lane:…`, `endpoint:…` or `host:…`.
budgets = Table(
    "budgets",
    metadata,
    Column("key", Text, primary_key=True),
    required("slot_at", Double),
    required("next_at", Double),
    required("asked_gap", Double),
    required("asked_until", Double),
    count("requests"),
    count("strikes"),
    required("paused_until", Double),
    required("cause", Text),
    flag("on_trial"),
    required("trial_taken_until", Double),
    required("slowdown", Double),
    count("refusals"),
    required("refused_boards", Text),
)

hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    required("lane", Text),
    required("why", Text),
    required("chain", Json),
    required("addresses", Json),
    Column("endpoint", Text),
    required("placed_at", Double),
    Index(None, "lane"),
)

robots = Table(
    "robots",
    metadata,
    Column("origin", Text, primary_key=True),
    required("rules", Text),
    required("fetched_at", Double),
)
