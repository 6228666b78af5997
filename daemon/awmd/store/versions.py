"""Reads a site's history."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, or_, select

from awmd.core.model.errors import NotFound
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Snapshot, Version
from awmd.store import revisions, schema
from awmd.store.database import Database, in_chunks
from awmd.store.schema import OPEN_ENDED, memberships, sites, versions

# A stored workflow begins with its id and its name.
_HEAD_CHARS = 600


@dataclass(frozen=True)
class Tenure:
    """A revision, and the versions that held it."""

    workflow: Workflow
    since: int
    until: int | None
    runs: list[str]


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(
        self, site_id: int, *, search: str = "", limit: int | None = None, offset: int = 0
    ) -> tuple[list[Version], int]:
        """Newest first, and how many match in all."""
        matching = [versions.c.site_id == site_id]
        if search:
            matching.append(versions.c.body.icontains(search, autoescape=True))
        newest_first = select(versions.c.body).where(*matching).order_by(versions.c.version.desc())
        with self._database.read() as connection:
            total = connection.execute(select(func.count()).where(*matching)).scalar_one()
            bodies = connection.scalars(newest_first.limit(limit).offset(offset))
            return [Version.model_validate_json(body) for body in bodies], total

    def between(self, site_id: int, after: int, up_to: int, limit: int) -> list[Version]:
        """Newest first."""
        query = select(versions.c.body).where(
            versions.c.site_id == site_id, versions.c.version > after, versions.c.version <= up_to
        )
        with self._database.read() as connection:
            bodies = connection.scalars(query.order_by(versions.c.version.desc()).limit(limit))
            return [Version.model_validate_json(body) for body in bodies]

    def oldest(self, site_id: int) -> int | None:
        with self._database.read() as connection:
            first: int | None = connection.scalar(
                select(func.min(versions.c.version)).filter_by(site_id=site_id)
            )
        return first

    def numbers_with(self, site_id: int, texts: Collection[str]) -> set[int]:
        """Of the versions that have any of these texts, and of those that may follow an unpromoted canary."""
        number, of_site = versions.c.version, versions.c.site_id == site_id
        has_text = or_(*(versions.c.body.icontains(text, autoescape=True) for text in texts))
        following = select(number + 1).where(of_site, ~versions.c.was_stable)
        query = (
            select(number).where(of_site, has_text).union(following, select(func.min(number)).where(of_site))
        )
        with self._database.read() as connection:
            return set(connection.scalars(query))

    def times(self, site_id: int, since: datetime) -> list[tuple[int, datetime]]:
        """When each version from `since` on was made, oldest first."""
        query = select(versions.c.version, versions.c.at).where(
            versions.c.site_id == site_id, versions.c.at >= since
        )
        with self._database.read() as connection:
            return [(version, at) for version, at in connection.execute(query.order_by(versions.c.version))]

    def snapshot(self, site_id: int, version: int, known: Iterable[Workflow] = ()) -> Snapshot:
        with self._database.read() as connection:
            return snapshot(connection, site_id, version, known)

    def stable_before(self, site_id: int, moment: datetime) -> int:
        """The newest version from before `moment` that was served to everyone."""
        earlier = (versions.c.site_id == site_id, versions.c.at < moment, versions.c.was_stable)
        with self._database.read() as connection:
            version: int | None = connection.scalar(select(func.max(versions.c.version)).where(*earlier))
        if version is None:
            raise NotFound(f"no version is older than {moment.isoformat()}; version 0 is the empty memory")
        return version

    def was_stable(self, site_id: int, version: int) -> bool:
        """False for a canary that never went to everyone."""
        query = select(versions.c.was_stable).filter_by(site_id=site_id, version=version)
        with self._database.read() as connection:
            return connection.scalar(query) is not False

    def numbered(self, site_id: int, numbers: Collection[int]) -> list[Version]:
        query = select(versions.c.body).filter_by(site_id=site_id)
        with self._database.read() as connection:
            return [
                Version.model_validate_json(body)
                for chunk in in_chunks(list(numbers))
                for body in connection.scalars(query.where(versions.c.version.in_(chunk)))
            ]

    def touched(self, site_id: int, wanted: Collection[Version]) -> dict[int, list[str]]:
        """By version, the ids of the workflows in which it differs from its parent."""
        numbers = {number for one in wanted for number in range(one.parent + 1, one.version + 1)}
        edges = defaultdict(list)
        with self._database.read() as connection:
            for edge, sign in ((memberships.c.since, 1), (memberships.c.until, -1)):
                query = select(edge, memberships.c.workflow, memberships.c.revision).filter_by(
                    site_id=site_id
                )
                for chunk in in_chunks(list(numbers)):
                    for number, id, revision in connection.execute(query.where(edge.in_(chunk))):
                        edges[number].append((id, revision, sign))
        found = {}
        for version in wanted:
            net = Counter[tuple[str, str]]()
            for number in range(version.parent + 1, version.version + 1):
                for id, revision, sign in edges.get(number, ()):
                    net[id, revision] += sign
            found[version.version] = sorted({id for (id, _), change in net.items() if change})
        return found

    def latest(
        self, site_id: int, workflow_ids: Iterable[str], up_to: int = OPEN_ENDED
    ) -> dict[str, Workflow]:
        """The newest revision of each that a version has held, in service or not."""
        held = select(memberships.c.workflow, func.max(memberships.c.since).label("since"))
        held = held.where(memberships.c.site_id == site_id, memberships.c.since <= up_to)
        newest: list[str] = []
        with self._database.read() as connection:
            for chunk in in_chunks(list(workflow_ids)):
                last = (
                    held.where(memberships.c.workflow.in_(chunk)).group_by(memberships.c.workflow).subquery()
                )
                query = select(memberships.c.revision).filter_by(site_id=site_id)
                newest += connection.scalars(query.where(*(memberships.c[one.name] == one for one in last.c)))
            return {one.id: one for one in revisions.read(connection, site_id, newest).values()}

    def named(self, namespace: str, site_id: int | None, text: str) -> list[tuple[int, str]]:
        """The sites and ids of the workflows whose id or latest name has this text, and perhaps others."""
        places = memberships.c.site_id, memberships.c.workflow
        of_sites = select(sites.c.id).filter_by(namespace=namespace) if site_id is None else [site_id]
        held = select(*places, func.max(memberships.c.since).label("since"))
        last = held.where(memberships.c.site_id.in_(of_sites)).group_by(*places).subquery()
        query = select(*places).where(
            *(memberships.c[one.name] == one for one in last.c),
            *(schema.revisions.c[name] == memberships.c[name] for name in ("site_id", "revision")),
            func.substr(schema.revisions.c.body, 1, _HEAD_CHARS).icontains(text, autoescape=True),
        )
        with self._database.read() as connection:
            return [(site, id) for site, id in connection.execute(query)]

    def changing(self, site_id: int, workflow_ids: Collection[str]) -> list[int]:
        """The versions that differ from the one before in any of these workflows, in order."""
        spans = select(memberships.c.since, memberships.c.until).filter_by(site_id=site_id)
        with self._database.read() as connection:
            return sorted(
                number
                for chunk in in_chunks(list(workflow_ids))
                for span in connection.execute(spans.where(memberships.c.workflow.in_(chunk)))
                for number in span
            )

    def tenures(self, site_id: int, workflow_id: str, limit: int = 100) -> list[Tenure]:
        """One workflow's revisions, newest first."""
        query = select(memberships).where(
            memberships.c.site_id == site_id, memberships.c.workflow == workflow_id
        )
        with self._database.read() as connection:
            spans = connection.execute(query.order_by(memberships.c.since.desc()).limit(limit)).all()
            found = revisions.read(connection, site_id, {span.revision for span in spans})
            runs = revisions.sources(connection, site_id, found)
        return [
            Tenure(
                found[span.revision],
                span.since,
                None if span.until == OPEN_ENDED else span.until,
                runs[span.revision],
            )
            for span in spans
            if span.revision in found
        ]


def snapshot(connection: Connection, site_id: int, version: int, known: Iterable[Workflow] = ()) -> Snapshot:
    """Version 0 is the empty memory that every site starts with."""
    if version == 0:
        return Snapshot()
    of_site = versions.c.site_id == site_id
    if not connection.scalar(select(versions.c.version).where(of_site, versions.c.version == version)):
        kept = select(func.min(versions.c.version), func.max(versions.c.version)).where(of_site)
        oldest, newest = connection.execute(kept).one()
        span = f"versions {oldest} to {newest}" if newest else "no versions yet"
        raise NotFound(f"there is no version {version}: the site has {span}")
    return revisions.snapshot(connection, site_id, version, known)
