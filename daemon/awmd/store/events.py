"""The audit log, which is also the outbox of the releases topic."""

from collections.abc import Collection, Mapping, Sequence, Set
from datetime import datetime
from typing import Any

from pydantic import JsonValue
from sqlalchemy import Connection, Row, insert, select, update

from awmd.core.site.history import Event
from awmd.store.database import Database, in_chunks
from awmd.store.schema import events, sites

# A statement takes only so many parameters. Past this, all sites give all their events.
_MOST_UNSEARCHED = 500


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(
        self,
        namespace: str,
        *,
        site: str | None = None,
        kinds: Collection[str] = (),
        without_kinds: Collection[str] = (),
        since: datetime | None = None,
        search: str = "",
        unsearched: Collection[int] = (),
        limit: int = 100,
        offset: int = 0,
    ) -> list[Event]:
        """Newest first. The sites with the ids in `unsearched` give their events whatever the search."""
        query = select(events.c.body).where(events.c.namespace == namespace)
        if site:
            query = query.where(events.c.site == site)
        if kinds:
            query = query.where(events.c.kind.in_(kinds))
        if without_kinds:
            query = query.where(events.c.kind.not_in(without_kinds))
        if since:
            query = query.where(events.c.at >= since)
        if search and len(unsearched) <= _MOST_UNSEARCHED:
            whole = events.c.site.in_(select(sites.c.name).where(sites.c.id.in_(unsearched)))
            query = query.where(whole | events.c.body.icontains(search, autoescape=True))
        with self._database.read() as connection:
            bodies = connection.scalars(query.order_by(events.c.position.desc()).limit(limit).offset(offset))
            return [Event.model_validate_json(body) for body in bodies]

    def log(self, event: Event) -> None:
        with self._database.write() as connection:
            append(connection, [event])

    def unpublished(self, limit: int) -> list[Event]:
        """Oldest first."""
        waiting = select(events.c.body).filter_by(published=False).order_by(events.c.position).limit(limit)
        with self._database.read() as connection:
            return [Event.model_validate_json(body) for body in connection.scalars(waiting)]

    def mark_published(self, ids: Collection[str]) -> None:
        with self._database.write() as connection:
            for chunk in in_chunks(list(ids)):
                these = update(events).filter_by(published=False).where(events.c.id.in_(chunk))
                connection.execute(these.values(published=True))


def append(connection: Connection, new: Sequence[Event]) -> None:
    rows = [
        {
            "id": event.id,
            "namespace": event.namespace,
            "site": event.site,
            "kind": event.kind,
            "workflow": event.details.get("workflow"),
            "at": event.at,
            "published": event.site is None,
            "body": event.model_dump_json(),
        }
        for event in new
    ]
    if rows:
        connection.execute(insert(events), rows)


def erase_details(connection: Connection, namespace: str, site: str, workflow_ids: Collection[str]) -> None:
    for chunk in in_chunks(list(workflow_ids)):
        about = select(events).filter_by(namespace=namespace, site=site).where(events.c.workflow.in_(chunk))
        for row in connection.execute(about).all():
            _set_details(connection, row, {"workflow": row.workflow, "erased": True})


def erase_findings(connection: Connection, namespace: str, site: str, run_ids: Set[str]) -> None:
    """A drift event quotes what its runs found on their pages, whether or not they taught anything."""
    if not run_ids:
        return
    drifts = select(events).filter_by(namespace=namespace, site=site, kind="drift")
    for row in connection.execute(drifts).all():
        event = Event.model_validate_json(row.body)
        named = event.details.get("runs")
        if isinstance(named, list) and not run_ids.isdisjoint(named):
            others = [id for id in named if id not in run_ids]
            _set_details(connection, row, {**event.details, "found": "(erased)", "runs": others})


def _set_details(
    connection: Connection, row: Row[*tuple[Any, ...]], details: Mapping[str, JsonValue]
) -> None:
    event = Event.model_validate_json(row.body).model_copy(update={"details": details})
    this = update(events).where(events.c.position == row.position)
    connection.execute(this.values(body=event.model_dump_json()))
