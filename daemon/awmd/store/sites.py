"""Loads a site, and commits all that happened to it in one transaction."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Executable, Row, bindparam, delete, func, insert, select, update

from awmd.core.model.errors import Conflict, NotFound
from awmd.core.model.policy import Policy
from awmd.core.site.ledger import Entry, Ledger
from awmd.core.site.site import Site
from awmd.core.site.summary import Summary
from awmd.store import events, revisions, schema
from awmd.store.database import Database, in_chunks
from awmd.store.schema import ledger_entries, memberships, sites, versions


@dataclass(frozen=True)
class SiteRow:
    """A site without its workflows and learning state."""

    id: int
    namespace: str
    name: str
    epoch: int
    erasures: int
    stable: int
    canary: int | None
    workflows: int
    policy: Policy
    summary: Summary
    updated_at: datetime

    @property
    def head(self) -> int:
        return max(self.stable, self.canary or 0)


class Sites:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, namespace: str, name: str) -> SiteRow | None:
        with self._database.read() as connection:
            return _find(connection, namespace, name)

    def get(self, namespace: str, name: str) -> SiteRow:
        if row := self.find(namespace, name):
            return row
        raise unknown_site(namespace, name)

    def page(
        self, namespace: str | None, *, search: str = "", limit: int | None = None, offset: int = 0
    ) -> tuple[list[SiteRow], int]:
        """Sites in trouble first, then the busiest, and how many match in all. None is every namespace."""
        matching = [sites.c.name.contains(search.lower(), autoescape=True)]
        if namespace is not None:
            matching.append(sites.c.namespace == namespace)
        order = (sites.c.trouble.desc(), sites.c.runs.desc(), sites.c.name)
        with self._database.read() as connection:
            total = connection.execute(select(func.count()).select_from(sites).where(*matching)).scalar_one()
            rows = connection.execute(
                select(sites).where(*matching).order_by(*order).limit(limit).offset(offset)
            )
            return [_site_row(row) for row in rows], total

    def namespaces(self) -> list[str]:
        with self._database.read() as connection:
            return sorted(connection.scalars(select(sites.c.namespace).distinct()))

    def ledger(self, site_id: int, kind: str, model: type[Entry]) -> Ledger[Entry]:
        """One ledger as it is now. Changes to it go nowhere."""
        entries = select(ledger_entries.c.key, ledger_entries.c.body).where(
            ledger_entries.c.site_id == site_id, ledger_entries.c.kind == kind
        )
        with self._database.read() as connection:
            return Ledger(model, {row.key: row.body for row in connection.execute(entries)})

    def entry(self, site_id: int, kind: str, model: type[Entry], key: str) -> Entry | None:
        with self._database.read() as connection:
            body: str | None = connection.scalar(
                select(ledger_entries.c.body).filter_by(site_id=site_id, kind=kind, key=key)
            )
        return Ledger(model, {key: body} if body else {}).get(key)

    def stored_bytes(self, namespace: str, names: Collection[str]) -> dict[str, int]:
        """The length of the JSON that `load` reads: the ledgers, and the workflows in service."""
        return self._of_each(_STORED_BYTES, namespace, names)

    def epochs(self, namespace: str, names: Collection[str]) -> dict[str, int]:
        return self._of_each(_EPOCHS, namespace, names)

    def load(self, connection: Connection, namespace: str, name: str) -> Site:
        """A site that is not stored yet comes back empty, at epoch 0."""
        stored_row = connection.execute(_FIND, {"of_namespace": namespace, "of_name": name}).first()
        if not stored_row:
            return Site(namespace, name)
        row = _site_row(stored_row)
        stable = revisions.snapshot(connection, row.id, row.stable)
        canary = None
        if row.canary:
            canary = revisions.snapshot(connection, row.id, row.canary, stable.workflows.values())
        stored: dict[str, dict[str, str]] = defaultdict(dict)
        for entry in connection.execute(select(ledger_entries).where(ledger_entries.c.site_id == row.id)):
            stored[entry.kind][entry.key] = entry.body
        return Site(
            namespace,
            name,
            epoch=row.epoch,
            policy=row.policy,
            summary=row.summary,
            head=canary if canary and canary.version > stable.version else stable,
            stable=stable,
            canary=canary,
            stored_ledgers=dict(stored),
        )

    def lock(self, connection: Connection, namespace: str, name: str) -> int | None:
        """Keeps other writers out until the transaction ends. Gives the site's id, if it is stored."""
        named = (sites.c.namespace == namespace, sites.c.name == name)
        site_id: int | None = connection.scalar(select(sites.c.id).where(*named).with_for_update())
        return site_id

    def is_current(self, connection: Connection, site: Site) -> bool:
        """Whether no other writer has changed it since it was loaded or saved."""
        found = connection.execute(_EPOCHS, {"of_namespace": site.namespace, "names": [site.name]}).first()
        return found is not None and found.epoch == site.epoch

    def create(self, connection: Connection, namespace: str, name: str) -> int:
        """Stores an empty site. Raises Conflict if another writer has just done so."""
        return _swap(connection, Site(namespace, name))

    def save(self, connection: Connection, site: Site) -> int:
        """Raises Conflict if the site has changed since it was loaded. Gives its id.

        If the transaction fails, `site` no longer matches the store, and must be loaded again.
        """
        return self.save_all(connection, [site])[0]

    def save_all(self, connection: Connection, changed: Sequence[Site]) -> list[int]:
        """As `save`. Several must be stored already, in one namespace, and held by no other writer."""
        site_ids = _swap_all(connection, changed) if len(changed) > 1 else [_swap(connection, changed[0])]
        by_id = dict(zip(site_ids, changed, strict=True))
        for site_id, site in by_id.items():
            self._save_versions(connection, site_id, site)
        self._save_ledgers(connection, by_id)
        events.append(connection, [event for site in changed for event in site.new_events])
        for site in changed:
            site.mark_saved()
        return site_ids

    def note_erasure(self, connection: Connection, site_id: int) -> None:
        connection.execute(update(sites).where(sites.c.id == site_id).values(erasures=sites.c.erasures + 1))

    def _of_each(self, query: Executable, namespace: str, names: Collection[str]) -> dict[str, int]:
        """A number for each of those sites that is stored."""
        found: dict[str, int] = {}
        for chunk in in_chunks(list(names)):
            with self._database.read() as connection:
                rows = connection.execute(query, {"of_namespace": namespace, "names": chunk})
                found |= {name: int(number) for name, number in rows}
        return found

    def _save_versions(self, connection: Connection, site_id: int, site: Site) -> None:
        if site.new_versions:
            rows = [
                {"version": version.version, "at": version.at, "body": version.model_dump_json()}
                for version, _ in site.new_versions
            ]
            connection.execute(insert(versions).values(site_id=site_id, was_stable=False), rows)
            changes = {version.version: changed for version, changed in site.new_versions}
            workflows = [
                workflow for changed in changes.values() for workflow in changed.values() if workflow
            ]
            revisions.write(self._database, connection, site_id, workflows)
            revisions.write_memberships(connection, site_id, changes)
        if site.newly_stable:
            these = (versions.c.site_id == site_id, versions.c.version.in_(site.newly_stable))
            connection.execute(update(versions).where(*these).values(was_stable=True))
        revisions.write_sources(self._database, connection, site_id, site.new_sources)

    def _save_ledgers(self, connection: Connection, by_id: Mapping[int, Site]) -> None:
        changes = [
            {"site_id": site_id, "kind": kind, "key": key, "body": body}
            for site_id, site in by_id.items()
            for kind, ledger in site.ledgers.items()
            for key, body in ledger.take_changes().items()
        ]
        if written := [change for change in changes if change["body"] is not None]:
            upsert = self._database.insert(ledger_entries)
            key = list(ledger_entries.primary_key)
            connection.execute(
                upsert.on_conflict_do_update(index_elements=key, set_={"body": upsert.excluded.body}), written
            )
        if deleted := [change for change in changes if change["body"] is None]:
            entry = [column == bindparam(column.name) for column in ledger_entries.primary_key]
            connection.execute(delete(ledger_entries).where(*entry), deleted)


def interrupt_writers(connection: Connection, namespace: str) -> None:
    """Makes every commit that is being prepared in this namespace conflict, and so decide again."""
    connection.execute(update(sites).where(sites.c.namespace == namespace).values(epoch=sites.c.epoch + 1))


def unknown_site(namespace: str, name: str) -> NotFound:
    return NotFound(f"there is no site {name!r} in the namespace {namespace!r}")


def _columns(site: Site) -> dict[str, object]:
    return {
        "epoch": site.epoch + 1,
        "stable": site.stable.version,
        "canary": site.canary.version if site.canary else None,
        "policy": site.policy.model_dump_json(exclude_defaults=True),
        "summary": site.summary.model_dump_json(exclude_defaults=True),
        "workflows": sum(workflow.kind == "workflow" for workflow in site.stable.workflows.values()),
        "runs": site.summary.runs,
        "trouble": site.summary.trouble,
        "updated_at": datetime.now(UTC),
    }


def _swap(connection: Connection, site: Site) -> int:
    site_id: int | None
    if site.epoch == 0:
        named = {"namespace": site.namespace, "name": site.name, "erasures": 0}
        site_id = connection.scalar(_INSERT, _columns(site) | named)
    else:
        named = {"of_namespace": site.namespace, "of_name": site.name, "of_epoch": site.epoch}
        site_id = connection.scalar(_SWAP, _columns(site) | named)
    if site_id is None:
        raise Conflict("another writer came first")
    return int(site_id)


def _swap_all(connection: Connection, changed: Sequence[Site]) -> list[int]:
    """It waits for no site's lock while it holds another's, so it cannot deadlock over them."""
    wanted = {"of_namespace": changed[0].namespace, "names": [site.name for site in changed]}
    locked = {(row.name, row.epoch): row.id for row in connection.execute(_LOCK_THE_FREE, wanted)}
    if any((site.name, site.epoch) not in locked for site in changed):
        raise Conflict("another writer came first")
    site_ids = [locked[site.name, site.epoch] for site in changed]
    rows = [_columns(site) | {"of_id": id} for id, site in zip(site_ids, changed, strict=True)]
    connection.execute(_UPDATE, rows)
    return site_ids


_NAMED: Sequence[Any] = (sites.c.namespace == bindparam("of_namespace"), sites.c.name == bindparam("of_name"))
_FIND = select(sites).where(*_NAMED)
_INSERT = insert(sites).returning(sites.c.id)
_SWAP = update(sites).where(*_NAMED, sites.c.epoch == bindparam("of_epoch")).returning(sites.c.id)
_UPDATE = update(sites).where(sites.c.id == bindparam("of_id"))
_AMONG: Sequence[Any] = (_NAMED[0], sites.c.name.in_(bindparam("names", expanding=True)))
_EPOCHS = select(sites.c.name, sites.c.epoch).where(*_AMONG)
_LOCK_THE_FREE = _EPOCHS.add_columns(sites.c.id).with_for_update(skip_locked=True)
_LEDGER_BYTES = select(func.coalesce(func.sum(func.length(ledger_entries.c.body)), 0)).where(
    ledger_entries.c.site_id == sites.c.id
)
_WORKFLOW_BYTES = select(func.coalesce(func.sum(func.length(schema.revisions.c.body)), 0)).where(
    memberships.c.site_id == sites.c.id,
    memberships.c.until > sites.c.stable,
    schema.revisions.c.site_id == memberships.c.site_id,
    schema.revisions.c.revision == memberships.c.revision,
)
_STORED_BYTES = select(
    sites.c.name, _LEDGER_BYTES.scalar_subquery() + _WORKFLOW_BYTES.scalar_subquery()
).where(*_AMONG)


def _find(connection: Connection, namespace: str, name: str) -> SiteRow | None:
    row = connection.execute(_FIND, {"of_namespace": namespace, "of_name": name}).first()
    return _site_row(row) if row else None


def _site_row(row: Row[*tuple[Any, ...]]) -> SiteRow:
    return SiteRow(
        id=row.id,
        namespace=row.namespace,
        name=row.name,
        epoch=row.epoch,
        erasures=row.erasures,
        stable=row.stable,
        canary=row.canary,
        workflows=row.workflows,
        policy=Policy.model_validate_json(row.policy),
        summary=Summary.model_validate_json(row.summary),
        updated_at=row.updated_at,
    )
