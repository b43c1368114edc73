"""Keys' scopes and limits, search, and the counts behind companies and facets."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("scope", sa.Text(), server_default="read", nullable=False))
    for name in ("per_minute", "per_day", "per_month"):
        op.add_column("api_keys", sa.Column(name, sa.BigInteger()))
    op.create_table(
        "usage",
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("meter", sa.Text(), nullable=False),
        sa.Column("resets_at", sa.BigInteger(), nullable=False),
        sa.Column("used", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("who", "meter", name="pk_usage"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "search_entries",
        sa.Column("job_id", _Id, nullable=False),
        sa.Column("board_id", _Id, nullable=False),
        sa.Column("sort_id", sa.BigInteger(), nullable=False),
        sa.Column("closed_at_ms", sa.BigInteger()),
        sa.Column("document", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_search_entries_job_id"),
        sa.PrimaryKeyConstraint("job_id", name="pk_search_entries"),
    )
    op.create_table(
        "companies",
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("website", sa.Text()),
        sa.Column("logo", sa.Text()),
        sa.Column("first_seen_at", sa.Double(), nullable=False),
        sa.Column("open_roles", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("slug", name="pk_companies"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tallies",
        sa.Column("company_slug", sa.Text(), nullable=False),
        sa.Column("facet", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("jobs", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("company_slug", "facet", "value", name="pk_tallies"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "event_countries",
        sa.Column("country", sa.Text(), nullable=False),
        sa.Column("number", _Id, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("country", "number", name="pk_event_countries"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_usage_resets_at", "usage", ["resets_at"])
    op.create_index("ix_search_entries_sort_id_board_id", "search_entries", ["sort_id", "board_id"])
    op.create_index("ix_boards_verified_at", "boards", ["verified_at"])
    for name, table, columns, condition in (
        (
            "ix_search_entries_closed_at_ms",
            "search_entries",
            ["closed_at_ms"],
            "closed_at_ms IS NOT NULL",
        ),
        (
            "ix_jobs_verified_alone",
            "jobs",
            ["verified_at", "board_id", "standing"],
            "watch = 'own'",
        ),
        ("ix_events_withdrawn", "events", ["number"], "change = 'withdrawn'"),
    ):
        where = sa.text(condition)
        op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)
    if op.get_bind().dialect.name == "sqlite":
        for name in ("fts_posted", "fts_closed"):
            op.get_bind().exec_driver_sql(
                f"CREATE VIRTUAL TABLE {name} USING fts5(terms, content='', detail=none, "
                "columnsize=0, tokenize=\"ascii tokenchars ':+#._%~-'\")"
            )
