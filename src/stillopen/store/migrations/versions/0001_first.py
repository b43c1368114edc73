"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", _Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("prefix", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
        sa.UniqueConstraint("hash", name="uq_api_keys_hash"),
    )
    op.create_table(
        "boards",
        sa.Column("id", _Id, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("memo", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("validator", sa.JSON(none_as_null=True)),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("removed_at", sa.Double()),
        sa.Column("tracked_only", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("read_due_at", sa.Double()),
        sa.Column("probe_due_at", sa.Double()),
        sa.Column("claimed_by", sa.Text()),
        sa.Column("claimed_until", sa.Double()),
        sa.Column("read_at", sa.Double()),
        sa.Column("listing_started_at", sa.Double()),
        sa.Column("incomplete", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.Column("failures", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("listed_jobs", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("lost_since", sa.Double()),
        sa.Column("last_outcome", sa.Text()),
        sa.Column("verified_at", sa.Double()),
        sa.Column("blocked", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("error", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("unclear", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_boards"),
        sa.UniqueConstraint("source", "key", name="uq_boards_source_key"),
    )
    op.create_index(
        "ix_boards_claimed_by",
        "boards",
        ["claimed_by"],
        sqlite_where=sa.text("claimed_by IS NOT NULL"),
        postgresql_where=sa.text("claimed_by IS NOT NULL"),
    )
    op.create_index(
        "ix_boards_lane_probe_due_at",
        "boards",
        ["lane", "probe_due_at"],
        sqlite_where=sa.text("probe_due_at IS NOT NULL"),
        postgresql_where=sa.text("probe_due_at IS NOT NULL"),
    )
    op.create_index(
        "ix_boards_lane_read_at_lost_since", "boards", ["lane", "read_at", "lost_since"]
    )
    op.create_index("ix_boards_lane_read_due_at", "boards", ["lane", "read_due_at"])
    op.create_index("ix_boards_read_due_at", "boards", ["read_due_at"])
    op.create_table(
        "budgets",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("slot_at", sa.Double(), nullable=False),
        sa.Column("next_at", sa.Double(), nullable=False),
        sa.Column("asked_gap", sa.Double(), nullable=False),
        sa.Column("asked_until", sa.Double(), nullable=False),
        sa.Column("requests", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("strikes", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("paused_until", sa.Double(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("on_trial", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("trial_taken_until", sa.Double(), nullable=False),
        sa.Column("slowdown", sa.Double(), nullable=False),
        sa.Column("refusals", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("refused_boards", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_budgets"),
    )
    op.create_table(
        "counter",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("last_event", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column(
            "last_closed_at_ms", sa.BigInteger(), server_default=sa.text("0"), nullable=False
        ),
        sa.PrimaryKeyConstraint("id", name="pk_counter"),
    )
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("chain", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("addresses", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("endpoint", sa.Text()),
        sa.Column("placed_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("host", name="pk_hosts"),
    )
    op.create_index("ix_hosts_lane", "hosts", ["lane"])
    op.create_table(
        "incidents",
        sa.Column("id", _Id, nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("boards_lost", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("boards_read", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("ended_at", sa.Double()),
        sa.Column("ended_by", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_incidents"),
    )
    op.create_index("ix_incidents_lane_id", "incidents", ["lane", "id"])
    op.create_table(
        "robots",
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("rules", sa.Text(), nullable=False),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("origin", name="pk_robots"),
    )
    op.create_table(
        "board_aliases",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("board_id", _Id, nullable=False),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name="fk_board_aliases_board_id"),
        sa.PrimaryKeyConstraint("source", "key", name="pk_board_aliases"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", _Id, nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        sa.Column("board_id", _Id, nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("first_seen_at", sa.Double(), nullable=False),
        sa.Column("listed_at", sa.Double(), nullable=False),
        sa.Column("posted_at", sa.BigInteger(), nullable=False),
        sa.Column(
            "sort_id",
            sa.BigInteger(),
            sa.Computed("posted_at * 1073741824 + (id & 1073741823)", persisted=True),
        ),
        sa.Column("closed_at_ms", sa.BigInteger()),
        sa.Column("presence", sa.Text(), nullable=False),
        sa.Column("watch", sa.Text(), nullable=False),
        sa.Column("probe_due_at", sa.Double()),
        sa.Column("caller_ids", sa.JSON(none_as_null=True)),
        sa.Column("gone", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("blocked", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("error", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("unclear", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("last_outcome", sa.Text()),
        sa.Column("verified_at", sa.Double()),
        sa.Column("first_missed_at", sa.Double()),
        sa.Column("doubted_since", sa.Double()),
        sa.Column("probed_at", sa.Double()),
        sa.Column("control_at", sa.Double()),
        sa.Column("absent", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("unlisted", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("own_word", sa.Text()),
        sa.Column("hold", sa.Text()),
        sa.Column("released", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("closed_reason", sa.Text()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("handle", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("apply_url", sa.Text(), nullable=False),
        sa.Column("company", sa.Text(), nullable=False),
        sa.Column("company_slug", sa.Text(), nullable=False),
        sa.Column("company_logo", sa.Text()),
        sa.Column("employer_website", sa.Text()),
        sa.Column("location", sa.Text()),
        sa.Column("places", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("city", sa.Text()),
        sa.Column("region", sa.Text()),
        sa.Column("country", sa.Text()),
        sa.Column("remote", sa.Text()),
        sa.Column("employment_type", sa.Text()),
        sa.Column("seniority", sa.Text()),
        sa.Column("category", sa.Text()),
        sa.Column("department", sa.Text()),
        sa.Column("team", sa.Text()),
        sa.Column("salary_min", sa.Double()),
        sa.Column("salary_max", sa.Double()),
        sa.Column("salary_currency", sa.Text()),
        sa.Column("salary_period", sa.Text()),
        sa.Column("salary_text", sa.Text()),
        sa.Column("salary_min_annual_eur", sa.Double()),
        sa.Column("salary_max_annual_eur", sa.Double()),
        sa.Column("published_at", sa.BigInteger()),
        sa.Column("updated_at", sa.Double()),
        sa.Column("expires_at", sa.Double()),
        sa.Column("field_sources", sa.JSON(none_as_null=True), nullable=False),
        sa.Column(
            "description_length", sa.BigInteger(), server_default=sa.text("0"), nullable=False
        ),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name="fk_jobs_board_id"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("board_id", "external_id", name="uq_jobs_board_id_external_id"),
        sa.UniqueConstraint("public_id", name="uq_jobs_public_id"),
        sa.UniqueConstraint("sort_id", name="uq_jobs_sort_id"),
    )
    op.create_index(
        "ix_jobs_board_id_expires_at",
        "jobs",
        ["board_id", "expires_at"],
        sqlite_where=sa.text("expires_at IS NOT NULL"),
        postgresql_where=sa.text("expires_at IS NOT NULL"),
    )
    op.create_index(
        "ix_jobs_board_id_probe_due_at",
        "jobs",
        ["board_id", "probe_due_at"],
        sqlite_where=sa.text("probe_due_at IS NOT NULL"),
        postgresql_where=sa.text("probe_due_at IS NOT NULL"),
    )
    op.create_index("ix_jobs_board_id_watch", "jobs", ["board_id", "watch"])
    op.create_index(
        "ix_jobs_closed_at_ms",
        "jobs",
        ["closed_at_ms"],
        sqlite_where=sa.text("closed_at_ms IS NOT NULL"),
        postgresql_where=sa.text("closed_at_ms IS NOT NULL"),
    )
    op.create_index("ix_jobs_standing_sort_id", "jobs", ["standing", "sort_id"])
    op.create_index("ix_jobs_url", "jobs", ["url"])
    op.create_table(
        "descriptions",
        sa.Column("job_id", _Id, nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("description_html", sa.Text()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_descriptions_job_id"),
        sa.PrimaryKeyConstraint("job_id", name="pk_descriptions"),
    )
    op.create_table(
        "events",
        sa.Column("number", _Id, autoincrement=False, nullable=False),
        sa.Column("job_id", _Id, nullable=False),
        sa.Column("change", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_events_job_id"),
        sa.PrimaryKeyConstraint("number", name="pk_events"),
    )
    op.create_index("ix_events_at", "events", ["at"])
    op.create_index("ix_events_job_id", "events", ["job_id"])
    op.create_table(
        "observations",
        sa.Column("id", _Id, nullable=False),
        sa.Column("board_id", _Id, nullable=False),
        sa.Column("job_id", _Id),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("status", sa.Integer()),
        sa.Column("confirm_after", sa.Double(), nullable=False),
        sa.Column("trusted_probe", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("complete", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("collapsed", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("in_incident", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("by_status", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("voided_at", sa.Double()),
        sa.Column("absences_voided_at", sa.Double()),
        sa.ForeignKeyConstraint(["board_id"], ["boards.id"], name="fk_observations_board_id"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_observations_job_id"),
        sa.PrimaryKeyConstraint("id", name="pk_observations"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_observations_at", "observations", ["at"])
    op.create_index(
        "ix_observations_board_id_job_id_id", "observations", ["board_id", "job_id", "id"]
    )
    op.create_table(
        "tracked",
        sa.Column("id", _Id, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("caller_id", sa.Text(), nullable=False),
        sa.Column("job_id", _Id, nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_tracked_job_id"),
        sa.PrimaryKeyConstraint("id", name="pk_tracked"),
        sa.UniqueConstraint("url", "caller_id", name="uq_tracked_url_caller_id"),
    )
    op.create_index("ix_tracked_caller_id", "tracked", ["caller_id"])
    op.create_index("ix_tracked_job_id", "tracked", ["job_id"])
    op.create_table(
        "memberships",
        sa.Column("job_id", _Id, nullable=False),
        sa.Column("observation_id", _Id, nullable=False),
        sa.Column("presence", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_memberships_job_id"),
        sa.ForeignKeyConstraint(
            ["observation_id"], ["observations.id"], name="fk_memberships_observation_id"
        ),
        sa.PrimaryKeyConstraint("job_id", "observation_id", name="pk_memberships"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO counter (id) VALUES (1)")
