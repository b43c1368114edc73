"""Moving a career site to its vendor's source, and reading a vendor's board as a career site."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("boards", sa.Column("fallback", sa.Text()))
    op.add_column("boards", sa.Column("adoption_due_at", sa.Double()))
    op.add_column("boards", sa.Column("adoption_cursor", sa.Text()))
    op.add_column("jobs", sa.Column("former_page", sa.Text()))
    where = sa.text("former_page IS NOT NULL")
    op.create_index(
        "ix_jobs_former_page", "jobs", ["former_page"], sqlite_where=where, postgresql_where=where
    )
