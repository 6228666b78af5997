"""What operators did, which no run would teach again. It goes to Kafka, for a restored store to repeat.

An entry is `unpublished`, or `due` to be repeated here, or `done`. Then only its id is kept.
"""

import uuid
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, JsonValue
from sqlalchemy import Connection, delete, func, insert, select, update

from awmd.core.admission.blocks import Block
from awmd.core.model.evidence import Value
from awmd.core.model.forgetting import Forgetting
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.core.site.trust import SwitchedOff
from awmd.store.database import Database, in_chunks
from awmd.store.schema import journal

State = Literal["unpublished", "due", "done"]


class SiteChange(Value):
    """What an edit did, and not the order for it: a restored store numbers its versions differently."""

    # By id. None left service.
    served: dict[str, Workflow | None] = Field(default_factory=dict)
    ends_canary: bool = False
    blocked: tuple[Block, ...] = ()
    unblocked: tuple[str, ...] = ()
    # The runs behind each of those revisions.
    sources: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    policy: dict[str, JsonValue] = Field(default_factory=dict)
    # None was switched on again.
    replay_off: dict[str, SwitchedOff | None] = Field(default_factory=dict)

    def rewritten(self, replacements: Mapping[str, Workflow | None]) -> Self:
        """With other workflows, or none, in the place of those revisions."""

        def new(old: Workflow | None) -> Workflow | None:
            return old and replacements.get(old.revision, old)

        kept = {revision: runs for revision, runs in self.sources.items() if revision not in replacements}
        moved = {
            one.revision: self.sources[old]
            for old, one in replacements.items()
            if one and old in self.sources
        }
        blocked = [
            one.model_copy(update={"workflow": left}) for one in self.blocked if (left := new(one.workflow))
        ]
        served = {id: new(workflow) for id, workflow in self.served.items()}
        return self.model_copy(update={"served": served, "blocked": tuple(blocked), "sources": kept | moved})


class Entry(Value):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    namespace: str
    kind: str
    reason: str
    actor: str
    at: datetime
    # One of these says what was done.
    forgetting: Forgetting | None = None
    forgotten_runs: tuple[str, ...] = ()
    # A run's id, and whether it succeeded.
    outcome: tuple[str, bool] | None = None
    revoked_token: str | None = None
    # A pattern and its site, or none if it was removed.
    alias: tuple[str, str | None] | None = None
    change: SiteChange | None = None
    # The site of a change.
    site: str | None = None

    @classmethod
    def of(cls, namespace: str, cause: Cause, **done: Any) -> Self:
        return cls(
            namespace=namespace, kind=cause.kind, reason=cause.reason, actor=cause.actor, at=cause.at, **done
        )


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def unpublished(self, limit: int) -> list[Entry]:
        """Oldest first."""
        waiting = select(journal.c.body).filter_by(state="unpublished").order_by(journal.c.position)
        with self._database.read() as connection:
            return list(map(Entry.model_validate_json, connection.scalars(waiting.limit(limit))))

    def mark_done(self, ids: Collection[str]) -> None:
        with self._database.write() as connection:
            mark_done(connection, ids)

    def note(self, entry: Entry, state: State) -> None:
        with self._database.write() as connection:
            add(connection, entry, state)

    def known(self, ids: Collection[str]) -> set[str]:
        with self._database.read() as connection:
            return {
                id
                for chunk in in_chunks(list(ids))
                for id in connection.scalars(select(journal.c.id).where(journal.c.id.in_(chunk)))
            }

    def due(self) -> dict[tuple[str, str], datetime]:
        """The time of each site's earliest due change."""
        site = (journal.c.namespace, journal.c.site)
        earliest = select(*site, func.min(journal.c.at)).where(journal.c.state == "due").group_by(*site)
        with self._database.read() as connection:
            return {(namespace, name): at for namespace, name, at in connection.execute(earliest)}

    def next_due(self, namespace: str, site: str) -> Entry | None:
        due = select(journal.c.body).filter_by(state="due", namespace=namespace, site=site)
        with self._database.read() as connection:
            body = connection.scalar(due.order_by(journal.c.position).limit(1))
        return Entry.model_validate_json(body) if body else None

    def remove_before(self, moment: datetime) -> None:
        with self._database.write() as connection:
            connection.execute(delete(journal).where(journal.c.at < moment, journal.c.state != "due"))


def add(connection: Connection, entry: Entry, state: State = "unpublished") -> None:
    """In the transaction of what it records. An id that is there already raises Conflict."""
    body = None if state == "done" else entry.model_dump_json()
    row = entry.model_dump(include={"id", "namespace", "site", "at"})
    connection.execute(insert(journal), row | {"state": state, "body": body})


def mark_done(connection: Connection, ids: Collection[str]) -> int:
    """Gives how many were not done yet."""
    finish = update(journal).where(journal.c.state != "done").values(state="done", body=None)
    return sum(
        connection.execute(finish.where(journal.c.id.in_(chunk))).rowcount for chunk in in_chunks(list(ids))
    )


def rewrite(
    connection: Connection, namespace: str, site: str, replacements: Mapping[str, Workflow | None]
) -> None:
    """For `forget`: entries that wait hold whole workflows."""
    waiting = select(journal.c.body).filter_by(namespace=namespace, site=site)
    for body in connection.scalars(waiting.where(journal.c.state.in_(("unpublished", "due")))).all():
        entry = Entry.model_validate_json(body)
        if entry.change and not replacements.keys().isdisjoint(entry.change.sources):
            entry = entry.model_copy(update={"change": entry.change.rewritten(replacements)})
            this = update(journal).where(journal.c.id == entry.id, journal.c.state != "done")
            connection.execute(this.values(body=entry.model_dump_json()))
