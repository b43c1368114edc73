"""A job's kind and reposts, and whether it was open before we first looked."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

_FIRST_READS = """
    UPDATE boards SET first_read_at = coalesce(
        (
            SELECT first_seen_at FROM jobs
            WHERE id = (SELECT min(id + 0) FROM jobs WHERE board_id = boards.id)
        ),
        verified_at
    )
    WHERE verified_at IS NOT NULL AND removed_at IS NULL AND NOT tracked_only
"""


def upgrade() -> None:
    op.add_column("jobs", sa.Column("kind", sa.Text(), nullable=False, server_default="job"))
    op.add_column(
        "jobs", sa.Column("reposts", sa.BigInteger(), nullable=False, server_default=sa.text("0"))
    )
    op.add_column("jobs", sa.Column("first_opened_at", sa.Double()))
    op.add_column("jobs", sa.Column("already_open", sa.Boolean()))
    for name in ("fingerprint", "repost_of"):
        op.add_column("jobs", sa.Column(name, sa.Text()))
        where = sa.text(f"{name} IS NOT NULL")
        op.create_index(
            f"ix_jobs_{name}", "jobs", [name], sqlite_where=where, postgresql_where=where
        )
    op.add_column("boards", sa.Column("first_read_at", sa.Double()))
    op.execute(_FIRST_READS)
