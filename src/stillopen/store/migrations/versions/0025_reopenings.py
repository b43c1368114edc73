"""The times that a closed job came back, whether or not it was listed."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "reopenings",
        sa.Column("closed_at_ms", sa.BigInteger(), nullable=False),
        sa.Column("job_id", Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_reopenings_job_id"),
        sa.PrimaryKeyConstraint("closed_at_ms", "job_id", name="pk_reopenings"),
    )
    op.create_index("ix_reopenings_at", "reopenings", ["at"])
