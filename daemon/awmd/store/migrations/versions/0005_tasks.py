"""Tasks take the place of the miner's state. A workflow joins its task with the next run that asks for it."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OF_THE_MINER = (
    *("routine", "routine_instances", "routine_sighting", "routine_withdrawn", "dead_end"),
    *("task.2", "task_examples.2", "task_use.2", "whole_run.2", "checked_task.2", "checked_examples.2"),
    *("model_due", "model_shown", "model_authored", "model_grounds"),
)


def upgrade() -> None:
    entries = sa.table("ledger_entries", *map(sa.column, ("site_id", "kind", "key", "body")))
    op.execute(entries.delete().where(entries.c.kind.in_(_OF_THE_MINER)))
    # One user's copy of a workflow had that workflow's id, two dashes and a mark. It is the same task.
    copies = sa.select(entries.c.site_id, entries.c.key).where(
        entries.c.kind == "candidate", entries.c.key.like("%--%")
    )
    merged = [
        {"site_id": site, "kind": "merged", "key": id, "body": json.dumps({"into": id.partition("--")[0]})}
        for site, id in op.get_bind().execute(copies)
    ]
    if merged:
        op.bulk_insert(entries, merged)
