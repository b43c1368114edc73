"""Employers with ids of their own, their tags and logos, and what a sheet says of a tracked job.

`store.reindexing` gives the stored jobs their employers afterwards, in batches.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "employers",
        sa.Column("id", Id, nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("named_by", sa.Integer(), nullable=False),
        sa.Column("tags", sa.JSON()),
        sa.Column("logo", sa.Text()),
        sa.Column("chosen_tags", sa.JSON()),
        sa.Column("chosen_logo", sa.Text()),
        sa.Column("merged_into", sa.BigInteger()),
        sa.Column("pending", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="pk_employers"),
        sa.UniqueConstraint("public_id", name="uq_employers_public_id"),
    )
    op.create_table(
        "employer_slugs",
        sa.Column("slug", sa.Text(), nullable=False),
        _link("employer_slugs", "employer_id", "employers"),
        sa.PrimaryKeyConstraint("slug", "employer_id", name="pk_employer_slugs"),
    )
    op.create_table(
        "employer_names",
        _link("employer_names", "board_id", "boards"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("named_by", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("website", sa.Text(), nullable=False),
        sa.Column("account", sa.Text()),
        _link("employer_names", "employer_id", "employers"),
        sa.PrimaryKeyConstraint(
            "board_id", "name", "named_by", "website", name="pk_employer_names"
        ),
    )
    op.add_column("boards", sa.Column("tags", sa.JSON()))
    op.add_column("boards", sa.Column("logo", sa.Text()))
    op.add_column("jobs", sa.Column("employer_id", sa.BigInteger()))
    op.add_column("jobs", sa.Column("tags", sa.JSON()))
    op.add_column("jobs", sa.Column("replaced_logo", sa.Text()))
    op.add_column("tracked", sa.Column("company", sa.Text()))
    op.add_column("tracked", sa.Column("posted_at", sa.BigInteger()))
    op.add_column(
        "companies",
        sa.Column("unverified_roles", sa.BigInteger(), nullable=False, server_default=sa.text("0")),
    )
    op.add_column("companies", sa.Column("sort_key", sa.Text(), nullable=False, server_default=""))
    # This is close enough to the real key until the company's jobs are indexed again.
    op.execute("UPDATE companies SET sort_key = substr(trim(words), 1, 200)")

    op.create_index("ix_companies_sort_key_slug", "companies", ["sort_key", "slug"])
    op.create_index("ix_employer_slugs_employer_id", "employer_slugs", ["employer_id"])
    op.create_index("ix_employer_names_employer_id", "employer_names", ["employer_id"])
    op.create_index("ix_employer_names_website", "employer_names", ["website"])
    _partial_index("employer_names", "account")
    _partial_index("employers", "merged_into")
    _partial_index("employers", "pending")
    _partial_index("boards", "moved_to")
    _partial_index("jobs", "employer_id")


def _link(table: str, name: str, target: str) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}")
    return sa.Column(name, Id, key, nullable=False)


def _partial_index(table: str, name: str) -> None:
    where = sa.text(f"{name} IS NOT NULL")
    op.create_index(f"ix_{table}_{name}", table, [name], sqlite_where=where, postgresql_where=where)
