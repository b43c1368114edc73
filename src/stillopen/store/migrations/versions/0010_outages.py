"""What the closing rules need to sit out an outage: watched time, links and the lanes' health."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    # With these defaults, older evidence replays to the state that it gave at the time.
    for table, name in (
        ("boards", "unwatched"),
        ("incidents", "unwatched"),
        ("observations", "unwatched"),
        ("jobs", "unwatched"),
        ("jobs", "unwatched_at_miss"),
        ("jobs", "unwatched_at_doubt"),
    ):
        op.add_column(
            table, sa.Column(name, sa.Double(), server_default=sa.text("0"), nullable=False)
        )
    for name in ("still_linked", "total_loss", "own_trouble"):
        op.add_column(
            "observations",
            sa.Column(name, sa.Boolean(), server_default=sa.text("false"), nullable=False),
        )
    op.add_column("jobs", sa.Column("link", sa.Text()))
    op.add_column("boards", sa.Column("looked_at", sa.Double()))
    op.add_column("incidents", sa.Column("looked_at", sa.Double()))
    op.execute("UPDATE boards SET looked_at = read_at")
    op.create_table(
        "lane_health",
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("endpoint", sa.Text()),
        sa.Column("worked_at", sa.Double()),
        sa.Column("failing_since", sa.Double()),
        sa.PrimaryKeyConstraint("lane", name="pk_lane_health"),
    )
    op.create_index(
        "ix_lane_health_failing_since_worked_at", "lane_health", ["failing_since", "worked_at"]
    )
