"""Reads one kind of ledger across sites."""

from collections.abc import Collection

from sqlalchemy import exists, select

from awmd.core.site.ledger import Entry, Ledger
from awmd.store.database import Database, in_chunks
from awmd.store.schema import ledger_entries, sites


def sites_with_entries(database: Database, kind: str) -> list[tuple[int, str, str]]:
    """The id, namespace and name of each site whose ledger of that kind is not empty."""
    has_entry = exists().where(ledger_entries.c.site_id == sites.c.id, ledger_entries.c.kind == kind)
    with database.read() as connection:
        rows = connection.execute(select(sites.c.id, sites.c.namespace, sites.c.name).where(has_entry))
        return [(row.id, row.namespace, row.name) for row in rows]


def entry_by_site(
    database: Database, kind: str, model: type[Entry], key: str, site_ids: Collection[int]
) -> dict[int, Entry]:
    """The entry with that key, of each of these sites that has one."""
    query = select(ledger_entries.c.site_id, ledger_entries.c.body).filter_by(kind=kind, key=key)
    with database.read() as connection:
        return {
            site_id: entry
            for chunk in in_chunks(list(site_ids))
            for site_id, body in connection.execute(query.where(ledger_entries.c.site_id.in_(chunk)))
            if (entry := Ledger(model, {key: body}).get(key))
        }
