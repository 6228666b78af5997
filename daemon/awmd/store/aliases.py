"""Patterns that map hosts to sites."""

from sqlalchemy import Connection, delete, insert, select

from awmd.core.model.errors import NotFound
from awmd.core.site.history import Event
from awmd.store import events, journal
from awmd.store.database import Database
from awmd.store.schema import aliases
from awmd.store.sites import interrupt_writers


class Aliases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, namespace: str) -> dict[str, str]:
        with self._database.read() as connection:
            return read(connection, namespace)

    def set(self, pattern: str, site: str | None, event: Event, repeats: journal.Entry | None = None) -> None:
        """With no site, removes the alias. The namespace is the event's. `repeats` is for after a restore."""
        key = {"namespace": event.namespace, "pattern": pattern}
        why = event.model_dump(include={"namespace", "kind", "reason", "actor", "at"})
        with self._database.write() as connection:
            if repeats:
                journal.add(connection, repeats, "done")
            else:
                journal.add(connection, journal.Entry(alias=(pattern, site), **why))
            removed = connection.execute(delete(aliases).filter_by(**key)).rowcount
            if site:
                connection.execute(insert(aliases).values(site=site, **key))
            elif not (removed or repeats):
                raise NotFound(f"there is no alias {pattern!r}")
            events.append(connection, [event])
            # Inducers read the aliases when they load a site.
            interrupt_writers(connection, event.namespace)


def read(connection: Connection, namespace: str) -> dict[str, str]:
    query = select(aliases).filter_by(namespace=namespace).order_by(aliases.c.pattern)
    return {row.pattern: row.site for row in connection.execute(query)}
