"""Reads a site's history."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from awmd.core.model.errors import NotFound
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Snapshot, Version
from awmd.store import revisions
from awmd.store.database import Database
from awmd.store.schema import OPEN_ENDED, memberships, versions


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

    def latest(self, site_id: int, workflow_ids: Iterable[str]) -> dict[str, Workflow]:
        """The newest revision of each that a version has held, in service or not."""
        return {id: last.workflow for id in workflow_ids for last in self.tenures(site_id, id, 1)}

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
