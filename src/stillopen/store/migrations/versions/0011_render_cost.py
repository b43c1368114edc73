"""The requests that a browser adds to each probe of a board's jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("boards", sa.Column("render_cost", sa.Double()))
