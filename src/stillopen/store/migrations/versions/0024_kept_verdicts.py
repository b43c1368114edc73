"""What lets a probe skip the judging of an unchanged page."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("kept_verdict", sa.Text()))
