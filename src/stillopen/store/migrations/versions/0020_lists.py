"""Which lists hold each board, and an index that finds a job by the vendor's name for it."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    # Nothing says where the existing boards came from, so no list may remove them.
    op.add_column(
        "boards", sa.Column("by_hand", sa.Boolean(), nullable=False, server_default=sa.text("true"))
    )
    op.create_table(
        "list_entries",
        sa.Column("board_id", Id, nullable=False),
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.PrimaryKeyConstraint("board_id", "list", name="pk_list_entries"),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name="fk_list_entries_board_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_list_entries_list", "list_entries", ["list"])
    op.create_index("ix_jobs_handle_board_id", "jobs", ["handle", "board_id"])
