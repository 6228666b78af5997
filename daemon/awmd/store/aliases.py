"""Patterns that map hosts to sites."""

from sqlalchemy import Connection, delete, insert, select

from awmd.core.model.errors import NotFound
from awmd.core.site.history import Event
from awmd.store import events
from awmd.store.database import Database
from awmd.store.schema import aliases
from awmd.store.sites import interrupt_writers


class Aliases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, namespace: str) -> dict[str, str]:
        with self._database.read() as connection:
            return read(connection, namespace)

    def set(self, pattern: str, site: str | None, event: Event) -> None:
        """With no site, removes the alias. The namespace is the event's."""
        key = {"namespace": event.namespace, "pattern": pattern}
        with self._database.write() as connection:
            removed = connection.execute(delete(aliases).filter_by(**key)).rowcount
            if site:
                connection.execute(insert(aliases).values(site=site, **key))
            elif not removed:
                raise NotFound(f"there is no alias {pattern!r}")
            events.append(connection, [event])
            # Inducers read the aliases when they load a site.
            interrupt_writers(connection, event.namespace)


def read(connection: Connection, namespace: str) -> dict[str, str]:
    query = select(aliases).filter_by(namespace=namespace).order_by(aliases.c.pattern)
    return {row.pattern: row.site for row in connection.execute(query)}
