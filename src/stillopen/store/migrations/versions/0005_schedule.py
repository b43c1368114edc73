"""What the schedule learns about boards, and what the operator looks at."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _counts() -> list[sa.Column[Any]]:
    names = ("answered", "throttled", "refused", "failed", "robots")
    return [
        *(
            sa.Column(n, sa.BigInteger(), server_default=sa.text("0"), nullable=False)
            for n in names
        ),
        sa.Column("seconds", sa.Double(), nullable=False),
    ]


def upgrade() -> None:
    for name in ("read_by", "read_cost", "changes", "watched_for"):
        op.add_column("boards", sa.Column(name, sa.Double()))
    for columns in (["lane", "read_by"], ["probe_due_at"]):
        where = sa.text(f"{columns[-1]} IS NOT NULL")
        name = "_".join(["ix_boards", *columns])
        op.create_index(name, "boards", columns, sqlite_where=where, postgresql_where=where)
    op.add_column("boards", sa.Column("retracted_at", sa.Double()))
    for table, name in (("boards", "thinned_to"), ("observations", "thinned")):
        zero = sa.text("0")
        op.add_column(table, sa.Column(name, sa.BigInteger(), server_default=zero, nullable=False))
    op.create_index("ix_memberships_observation_id", "memberships", ["observation_id"])
    op.create_table(
        "traffic",
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        *_counts(),
        sa.PrimaryKeyConstraint("lane", "at", "source", name="pk_traffic"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_traffic_at", "traffic", ["at"])
    op.create_table(
        "traffic_totals",
        sa.Column("label", sa.Text(), nullable=False),
        *_counts(),
        sa.PrimaryKeyConstraint("label", name="pk_traffic_totals"),
    )
    op.create_table(
        "checkers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("stopped_at", sa.Double()),
        sa.PrimaryKeyConstraint("name", name="pk_checkers"),
    )
    op.create_table(
        "sign_ins",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key_id", _Id),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["api_keys.id"], name="fk_sign_ins_key_id"),
        sa.PrimaryKeyConstraint("hash", name="pk_sign_ins"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", _Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("findings", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("post_due_at", sa.Double()),
        sa.Column("post_attempts", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_reviews"),
    )
    op.create_table(
        "chores",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_chores"),
    )
