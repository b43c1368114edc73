"""The job at another vendor that a front's job is a copy of."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("original_board", sa.Text()))
    op.add_column("jobs", sa.Column("original_handle", sa.Text()))
    where = sa.text("original_board IS NOT NULL")
    op.create_index(
        "ix_jobs_original_board",
        "jobs",
        ["original_board"],
        sqlite_where=where,
        postgresql_where=where,
    )
