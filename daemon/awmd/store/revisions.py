"""Which workflows each version holds."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Changes, Snapshot
from awmd.store.database import Database, in_chunks
from awmd.store.schema import OPEN_ENDED, memberships, revision_sources, revisions


def snapshot(connection: Connection, site_id: int, version: int, known: Iterable[Workflow] = ()) -> Snapshot:
    """Reads only those revisions that are not among `known`."""
    members = connection.scalars(
        select(memberships.c.revision).where(
            memberships.c.site_id == site_id, memberships.c.until > version, memberships.c.since <= version
        )
    ).all()
    found = {workflow.revision: workflow for workflow in known}
    found |= read(connection, site_id, [revision for revision in members if revision not in found])
    # A revision can be missing only if it was erased between the two queries.
    workflows = {found[revision].id: found[revision] for revision in members if revision in found}
    return Snapshot(version, dict(sorted(workflows.items())))


def read(connection: Connection, site_id: int, wanted: Collection[str]) -> dict[str, Workflow]:
    return {
        row.revision: Workflow.model_validate_json(row.body)
        for chunk in in_chunks(list(wanted))
        for row in connection.execute(
            select(revisions).where(revisions.c.site_id == site_id, revisions.c.revision.in_(chunk))
        )
    }


def write(database: Database, connection: Connection, site_id: int, workflows: Iterable[Workflow]) -> None:
    bodies = {workflow.revision: workflow.model_dump_json(exclude_defaults=True) for workflow in workflows}
    if bodies:
        connection.execute(
            database.insert(revisions).on_conflict_do_nothing(),
            [{"site_id": site_id, "revision": revision, "body": body} for revision, body in bodies.items()],
        )


def write_sources(
    database: Database, connection: Connection, site_id: int, sources: Mapping[str, Collection[str]]
) -> None:
    rows = [
        {"site_id": site_id, "revision": revision, "run": run}
        for revision, runs in sources.items()
        for run in runs
    ]
    if rows:
        connection.execute(database.insert(revision_sources).on_conflict_do_nothing(), rows)


def write_memberships(connection: Connection, site_id: int, changes: Mapping[int, Changes]) -> None:
    """Takes the changes of consecutive new versions, and writes them in two statements."""
    ends: dict[str, int] = {}
    latest: dict[str, dict[str, object]] = {}
    rows = []
    for version, changed in changes.items():
        for id, workflow in changed.items():
            ends.setdefault(id, version)
            if replaced := latest.pop(id, None):
                replaced["until"] = version
            if workflow:
                span = {"since": version, "until": OPEN_ENDED, "revision": workflow.revision}
                latest[id] = {"site_id": site_id, "workflow": id, **span}
                rows.append(latest[id])
    if ends:
        open_row = (memberships.c.workflow == bindparam("ended"), memberships.c.until == OPEN_ENDED)
        connection.execute(
            update(memberships).where(memberships.c.site_id == site_id, *open_row),
            [{"ended": id, "until": version} for id, version in ends.items()],
        )
    if rows:
        connection.execute(insert(memberships), rows)


def sources(connection: Connection, site_id: int, wanted: Collection[str]) -> dict[str, list[str]]:
    """The runs behind each of these revisions."""
    found: dict[str, list[str]] = {revision: [] for revision in wanted}
    for chunk in in_chunks(list(wanted)):
        behind = select(revision_sources).where(
            revision_sources.c.site_id == site_id, revision_sources.c.revision.in_(chunk)
        )
        for row in connection.execute(behind.order_by(revision_sources.c.run)):
            found[row.revision].append(row.run)
    return found


def resting_on(connection: Connection, site_id: int, runs: Collection[str]) -> set[str]:
    return {
        revision
        for chunk in in_chunks(list(runs))
        for revision in connection.scalars(
            select(revision_sources.c.revision).where(
                revision_sources.c.site_id == site_id, revision_sources.c.run.in_(chunk)
            )
        )
    }


def rewrite(
    database: Database, connection: Connection, site_id: int, replacements: Mapping[str, Workflow | None]
) -> None:
    """Erases revisions and their sources. Every version that held one holds its replacement, if any."""
    for chunk in in_chunks(list(replacements)):
        for table in (revisions, revision_sources):
            connection.execute(delete(table).where(table.c.site_id == site_id, table.c.revision.in_(chunk)))
    write(database, connection, site_id, filter(None, replacements.values()))
    # Read first, since one revision's replacement may be another's predecessor.
    spans = connection.execute(select(memberships).where(memberships.c.site_id == site_id)).all()
    for span in spans:
        if span.revision not in replacements:
            continue
        this = (
            memberships.c.site_id == site_id,
            memberships.c.workflow == span.workflow,
            memberships.c.since == span.since,
        )
        if replacement := replacements[span.revision]:
            connection.execute(update(memberships).where(*this).values(revision=replacement.revision))
        else:
            connection.execute(delete(memberships).where(*this))
