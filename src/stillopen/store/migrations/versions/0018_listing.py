"""Listing rules, hidden and edited jobs, copies, and the filters of webhooks."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    for name, kind in (
        ("requisition", sa.Text()),
        ("not_listed", sa.Text()),
        ("hidden_at", sa.Double()),
        ("copy_key", sa.Text()),
        ("copy_of", sa.BigInteger()),
        ("edits", sa.JSON()),
        ("unedited", sa.JSON()),
    ):
        op.add_column("jobs", sa.Column(name, kind))
    for columns in (["copy_key"], ["standing", "not_listed"]):
        where = sa.text(f"{columns[-1]} IS NOT NULL")
        name = "_".join(["ix_jobs", *columns])
        op.create_index(name, "jobs", columns, sqlite_where=where, postgresql_where=where)
    op.create_table(
        "listing_rules",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("filters", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_listing_rules"),
    )
    op.add_column(
        "reindexing",
        sa.Column("only_lists", sa.Boolean(), nullable=False, server_default=sa.text("false")),
    )
    op.add_column("webhooks", sa.Column("filters", sa.Text()))
    op.create_table(
        "webhook_jobs",
        sa.Column("webhook_id", Id, nullable=False),
        sa.Column("job_id", Id, nullable=False),
        sa.Column("event", sa.BigInteger(), nullable=False),
        sa.Column("change", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("webhook_id", "job_id", name="pk_webhook_jobs"),
        sa.ForeignKeyConstraint(["webhook_id"], ["webhooks.id"], name="fk_webhook_jobs_webhook_id"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_webhook_jobs_job_id"),
        sqlite_with_rowid=False,
    )
