"""Discovery, and details that are fetched apart from their listing."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("boards", sa.Column("company", sa.Text()))
    op.add_column("boards", sa.Column("website", sa.Text()))
    op.add_column("boards", sa.Column("detail_due_at", sa.Double()))
    op.add_column("jobs", sa.Column("twin_id", sa.BigInteger()))
    op.create_table(
        "discoveries",
        sa.Column("site_id", _Id, nullable=False),
        sa.Column("board_id", _Id, nullable=False),
        sa.Column("found_at", sa.Double(), nullable=False),
        sa.Column("is_current", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("is_only_reason", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["boards.id"], name="fk_discoveries_site_id"),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name="fk_discoveries_board_id"),
        sa.PrimaryKeyConstraint("site_id", "board_id", name="pk_discoveries"),
    )
    op.create_index("ix_discoveries_board_id", "discoveries", ["board_id"])
    op.create_table(
        "details",
        sa.Column("job_id", _Id, nullable=False),
        sa.Column("board_id", _Id, nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("failures", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("row", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_details_job_id"),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name="fk_details_board_id"),
        sa.PrimaryKeyConstraint("job_id", name="pk_details"),
    )
    op.create_index("ix_details_board_id_due_at", "details", ["board_id", "due_at"])
    where = sa.text("detail_due_at IS NOT NULL")
    op.create_index(
        "ix_boards_lane_detail_due_at",
        "boards",
        ["lane", "detail_due_at"],
        sqlite_where=where,
        postgresql_where=where,
    )
