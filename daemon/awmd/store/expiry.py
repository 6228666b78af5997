"""Finds and removes old rows. What must stay is decided in `pipeline.retention`."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, select, tuple_, update

from awmd.store.database import Database, in_chunks
from awmd.store.schema import events, memberships, revision_sources, revisions, runs, sites, versions

_ROWS_AT_ONCE = 5000


def sites_with_old_rows(
    database: Database, runs_before: datetime, versions_before: datetime, versions_kept: int
) -> list[tuple[str, str]]:
    old_run = exists().where(runs.c.site_id == sites.c.id, *_old_and_behind_nothing(runs_before))
    old_version = exists().where(
        versions.c.site_id == sites.c.id,
        versions.c.at < versions_before,
        versions.c.version <= sites.c.stable - versions_kept,
    )
    with database.read() as connection:
        rows = connection.execute(select(sites.c.namespace, sites.c.name).where(old_run | old_version))
        return [(row.namespace, row.name) for row in rows]


def old_runs(connection: Connection, site_id: int, before: datetime, limit: int) -> list[str]:
    """The oldest runs that no stored revision rests on."""
    query = select(runs.c.id).where(runs.c.site_id == site_id, *_old_and_behind_nothing(before))
    return list(connection.scalars(query.order_by(runs.c.received_at).limit(limit)))


def first_version_since(connection: Connection, site_id: int, moment: datetime) -> int | None:
    newer = select(func.min(versions.c.version)).where(versions.c.site_id == site_id, versions.c.at >= moment)
    first: int | None = connection.scalar(newer)
    return first


def remove_versions(connection: Connection, site_id: int, below: int, keep: Collection[str]) -> int:
    """Also removes the revisions that only they held, but for those in `keep`. Gives how many versions."""
    removed = connection.execute(
        delete(versions).where(versions.c.site_id == site_id, versions.c.version < below)
    ).rowcount
    if removed:
        of_site = memberships.c.site_id == site_id
        connection.execute(delete(memberships).where(of_site, memberships.c.until <= below))
        stored = set(connection.scalars(select(revisions.c.revision).filter_by(site_id=site_id)))
        stored.update(connection.scalars(select(revision_sources.c.revision).filter_by(site_id=site_id)))
        held = connection.scalars(select(memberships.c.revision).where(of_site))
        for chunk in in_chunks(list(stored.difference(held, keep))):
            for table in (revisions, revision_sources):
                connection.execute(
                    delete(table).where(table.c.site_id == site_id, table.c.revision.in_(chunk))
                )
    return removed


def remove_run_ids(database: Database, before: datetime) -> int:
    """The ids of forgotten runs stay, so that no replay brings one back."""
    key = (runs.c.namespace, runs.c.id)
    old = select(*key).where(runs.c.state.in_(("expired", "awaited")), runs.c.received_at < before)
    total = 0
    while True:
        with database.write() as connection:
            count = connection.execute(
                delete(runs).where(tuple_(*key).in_(old.limit(_ROWS_AT_ONCE)))
            ).rowcount
        total += count
        if count < _ROWS_AT_ONCE:
            return total


def remove_orphaned_pages(database: Database) -> None:
    """A replica that knows only format 0001 erases a run and leaves its pages."""
    orphaned = (runs.c.state.in_(("expired", "forgotten")), runs.c.pages.is_not(None))
    with database.read() as connection:
        # Searched first, so that SQLite's one write lock is not held for the search.
        keys = [
            tuple(row) for row in connection.execute(select(runs.c.namespace, runs.c.id).where(*orphaned))
        ]
    for chunk in in_chunks(keys):
        with database.write() as connection:
            this = (runs.c.namespace == bindparam("of"), runs.c.id == bindparam("run"), runs.c.body.is_(None))
            connection.execute(
                update(runs).where(*this).values(pages=None), [{"of": of, "run": id} for of, id in chunk]
            )
    if keys:
        database.flush_erased()


def remove_events(database: Database, before: datetime) -> int:
    """Those that wait to be published stay, and so does the record of each `forget`."""
    old = (events.c.at < before, events.c.published, events.c.kind != "forget")
    with database.write() as connection:
        return connection.execute(delete(events).where(*old)).rowcount


def _old_and_behind_nothing(before: datetime) -> tuple[ColumnElement[bool], ...]:
    is_source = exists().where(
        revision_sources.c.site_id == runs.c.site_id, revision_sources.c.run == runs.c.id
    )
    return runs.c.received_at < before, ~is_source.correlate(runs)
