"""What the schedule learns about boards, and the traffic, reviews and chores."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name in ("read_by", "read_cost", "changes", "watched_for"):
        op.add_column("boards", sa.Column(name, sa.Double()))
    where = sa.text("read_by IS NOT NULL")
    op.create_index(
        "ix_boards_lane_read_by",
        "boards",
        ["lane", "read_by"],
        sqlite_where=where,
        postgresql_where=where,
    )
    op.create_table(
        "traffic",
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        *(
            sa.Column(name, sa.BigInteger(), server_default=sa.text("0"), nullable=False)
            for name in ("answered", "throttled", "refused", "failed", "robots")
        ),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("lane", "at", "source", name="pk_traffic"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_traffic_at", "traffic", ["at"])
    op.create_table(
        "reviews",
        sa.Column("id", _Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("findings", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_reviews"),
    )
    op.create_table(
        "chores",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_chores"),
    )
