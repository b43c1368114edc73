"""PostgreSQL's search tables, and its indexes for text that is too long for a B-tree."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    for name in ("fts_posted", "fts_closed"):
        op.execute(f"CREATE TABLE {name} (key bigint PRIMARY KEY, terms tsvector NOT NULL)")
        op.execute(f"CREATE INDEX {name}_terms ON {name} USING gin (terms)")
