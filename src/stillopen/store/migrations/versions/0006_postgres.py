"""PostgreSQL's search tables, and its indexes for text that is too long for a B-tree."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        op.execute("DELETE FROM tallies WHERE length(value) > 500")
        return
    for name in ("fts_posted", "fts_closed"):
        op.execute(f"CREATE TABLE {name} (key bigint PRIMARY KEY, terms tsvector NOT NULL)")
        # Every search reads all of the list of entries that wait to be merged into the index.
        options = "WITH (gin_pending_list_limit = 1024)"
        op.execute(f"CREATE INDEX {name}_terms ON {name} USING gin (terms) {options}")
        # Nothing is gained by analysing terms, since the planner is left no choice.
        op.execute(f"ALTER TABLE {name} ALTER terms SET STATISTICS 0")
    # A B-tree's entry holds 2,704 bytes, and a URL may be longer. So a digest keeps it unique,
    # and a hash index finds it.
    op.drop_index("ix_jobs_url", "jobs")
    for table, constraint, columns in (
        ("boards", "uq_boards_source_key", "md5(key), source"),
        ("board_aliases", "pk_board_aliases", "md5(key), source"),
        ("tracked", "uq_tracked_url_caller_id", "md5(url), caller_id"),
        ("webhooks", "uq_webhooks_url", "md5(url)"),
    ):
        op.drop_constraint(constraint, table)
        op.execute(f"CREATE UNIQUE INDEX {constraint} ON {table} ({columns})")
    for table, column in (
        ("boards", "key"),
        ("board_aliases", "key"),
        ("jobs", "url"),
        ("tracked", "url"),
    ):
        op.execute(f"CREATE INDEX ix_{table}_{column} ON {table} USING hash ({column})")
