"""Tasks take the place of the miner's state. A workflow joins its task with the next run that asks for it."""

import json
import re
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OF_THE_MINER = (
    *("routine", "routine_instances", "routine_sighting", "routine_withdrawn", "dead_end"),
    *("task.2", "task_examples.2", "task_use.2", "whole_run.2", "checked_task.2", "checked_examples.2"),
    *("model_due", "model_shown", "model_authored", "model_grounds"),
)
# One user's copy of a workflow had that workflow's id, two dashes and a mark.
_COPY = re.compile(r"(.+)--[0-9a-f]{6}")

_entries = sa.table("ledger_entries", *map(sa.column, ("site_id", "kind", "key", "body")))
_memberships = sa.table("memberships", *map(sa.column, ("site_id", "workflow")))


def upgrade() -> None:
    op.execute(_entries.delete().where(_entries.c.kind.in_(_OF_THE_MINER)))
    merged = [
        {"site_id": site, "kind": "merged", "key": id, "body": json.dumps({"into": copy[1]})}
        for site, id in sorted(set(_workflow_ids()))
        if (copy := _COPY.fullmatch(id))
    ]
    if merged:
        op.bulk_insert(_entries, merged)


def _workflow_ids() -> Iterator[tuple[int, str]]:
    """With their sites: all that was served, learned or decided on."""
    run, site, kind = op.get_bind().execute, _entries.c.site_id, _entries.c.kind
    yield from map(tuple, run(sa.select(_memberships).distinct()))
    yield from map(tuple, run(sa.select(site, _entries.c.key).where(kind.in_(("candidate", "replay_off")))))
    for row in run(sa.select(site, _entries.c.body).where(kind == "block")):
        yield row.site_id, json.loads(row.body)["workflow"]["id"]
