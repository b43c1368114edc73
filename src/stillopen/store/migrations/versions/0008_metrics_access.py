"""Whether a key may read the metrics, which until now followed from its name."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    # False by default, so that an older server that is still running gives no stranger access.
    op.add_column(
        "api_keys",
        sa.Column(
            "may_read_metrics", sa.Boolean(), server_default=sa.text("false"), nullable=False
        ),
    )
    # LIKE would ignore case on SQLite.
    op.execute(
        "UPDATE api_keys SET may_read_metrics = true "
        "WHERE name != 'sign-up' AND substr(name, 1, 8) != 'sign-up:'"
    )
