"""Runs keep their page digests, and forgettings can be looked up. Format 0001 leaves these columns null."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("pages", sa.LargeBinary(), nullable=True))
    op.add_column("forgettings", sa.Column("subject", sa.Text(), nullable=True))
    op.add_column("forgettings", sa.Column("until", sa.DateTime(), nullable=True))
    op.create_index("forgettings_by_subject", "forgettings", ["namespace", "subject", "until"])
