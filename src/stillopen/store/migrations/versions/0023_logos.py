"""The logos that we have fetched, so that a visitor's browser never asks the employer for one."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "logos",
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("tried_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("failures", sa.BigInteger(), nullable=False, server_default=sa.text("0")),
        sa.Column("problem", sa.Text()),
        sa.Column("digest", sa.Text()),
        sa.Column("width", sa.Integer()),
        sa.Column("height", sa.Integer()),
        sa.Column("tone", sa.Text()),
        sa.Column("png", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("url", name="pk_logos"),
    )
    op.create_index("ix_logos_digest", "logos", ["digest"])
