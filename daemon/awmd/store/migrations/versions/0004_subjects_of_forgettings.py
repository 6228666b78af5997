"""Every forgetting can be looked up by its subject, also those that format 0001 wrote."""

import json
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    connection = op.get_bind()
    forgettings = sa.Table("forgettings", sa.MetaData(), autoload_with=connection)
    for row in connection.execute(sa.select(forgettings).where(forgettings.c.subject.is_(None))).all():
        body = json.loads(row.body)
        subject = body.get("user") or body.get("agent") or ""
        until = datetime.fromisoformat(body["until"]).astimezone(UTC).replace(tzinfo=None)
        connection.execute(sa.update(forgettings).filter_by(id=row.id).values(subject=subject, until=until))
