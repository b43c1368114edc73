"""The progress of enriching and indexing the stored jobs again."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    counts = ("enrichment_version", "index_version", "next_job", "jobs_done", "jobs_in_all")
    op.create_table(
        "reindexing",
        sa.Column("id", sa.Integer(), autoincrement=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in counts),
        sa.Column("enriches", sa.Boolean(), nullable=False),
        sa.Column("claimed_by", sa.Text()),
        sa.Column("claimed_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_reindexing"),
    )
