"""Processed runs. A run's row is also what makes a second delivery of it change nothing."""

import zlib
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

from awmd.core.model.errors import Conflict
from awmd.core.model.evidence import JudgedRun, PageDigest, Verdict, VerdictKind
from awmd.core.model.forgetting import Selector
from awmd.store.database import Database, in_chunks
from awmd.store.schema import runs, sites

_WITH_IDS = (runs.c.namespace == bindparam("of"), runs.c.id.in_(bindparam("ids", expanding=True)))
_STATES = select(runs.c.id, runs.c.state).where(*_WITH_IDS)
# Not narrowed by state: SQLite would then go by that index, and read every run in the store.
_BODIES = select(runs.c.id, runs.c.state, runs.c.body).where(*_WITH_IDS)
_BODIES_AND_PAGES = _BODIES.add_columns(runs.c.pages)
_PAGES = TypeAdapter(tuple[PageDigest, ...])


@dataclass(frozen=True)
class RunPoint:
    """As much of a run as a chart needs."""

    received_at: datetime
    verdict: VerdictKind
    steps: int


class _Goal(BaseModel):
    goal: str


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, namespace: str, id: str) -> JudgedRun | None:
        with self._database.read() as connection:
            return read(connection, namespace, [id]).get(id)

    def find_all(self, namespace: str, ids: Collection[str]) -> list[JudgedRun]:
        """Those that are still stored, newest first."""
        with self._database.read() as connection:
            found = read(connection, namespace, ids).values()
        return sorted(found, key=lambda run: run.received_at, reverse=True)

    def goals(self, namespace: str, ids: Collection[str]) -> dict[str, str]:
        """Of those that are still stored, by id."""
        with self._database.read() as connection:
            return {
                row.id: _Goal.model_validate_json(row.body).goal
                for chunk in in_chunks(list(ids))
                for row in connection.execute(_BODIES, {"of": namespace, "ids": chunk})
                if row.state == "recorded"
            }

    def last_received(self, site_ids: Collection[int]) -> dict[int, datetime | None]:
        """When each site's latest stored run came."""
        latest = select(func.max(runs.c.received_at)).where(runs.c.site_id == sites.c.id).scalar_subquery()
        with self._database.read() as connection:
            return {
                id: at
                for chunk in in_chunks(list(site_ids))
                for id, at in connection.execute(select(sites.c.id, latest).where(sites.c.id.in_(chunk)))
            }

    def state(self, namespace: str, id: str) -> str | None:
        with self._database.read() as connection:
            return states(connection, namespace, [id]).get(id)

    def page(
        self, site_id: int, *, verdict: str | None = None, search: str = "", limit: int = 50, offset: int = 0
    ) -> list[JudgedRun]:
        """Newest first."""
        query = select(runs.c.body).where(runs.c.site_id == site_id, runs.c.body.is_not(None))
        if verdict:
            query = query.where(runs.c.verdict == verdict)
        if search:
            query = query.where(runs.c.body.icontains(search, autoescape=True))
        query = query.order_by(runs.c.received_at.desc()).limit(limit).offset(offset)
        with self._database.read() as connection:
            return [JudgedRun.model_validate_json(body) for body in connection.scalars(query)]

    def ids_with(self, site_id: int, text: str) -> set[str]:
        """Of the runs that have this text anywhere."""
        query = select(runs.c.id).where(
            runs.c.site_id == site_id, runs.c.body.icontains(text, autoescape=True)
        )
        with self._database.read() as connection:
            return set(connection.scalars(query))

    def points(self, site_id: int, limit: int) -> list[RunPoint]:
        """The latest runs, oldest first."""
        query = select(runs.c.received_at, runs.c.verdict, runs.c.steps).where(runs.c.site_id == site_id)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(runs.c.received_at.desc()).limit(limit)).all()
        return [RunPoint(*row) for row in reversed(rows)]

    def hold_verdict(
        self, connection: Connection, namespace: str, id: str, verdict: Verdict, at: datetime
    ) -> bool:
        """Keeps a verdict for a run that has not come yet. False if the run has come."""
        row = {"namespace": namespace, "id": id, "state": "awaited", "received_at": at}
        connection.execute(delete(runs).filter_by(namespace=namespace, id=id, state="awaited"))
        held = self._database.insert(runs).on_conflict_do_nothing().returning(runs.c.id)
        return connection.scalar(held, row | {"body": verdict.model_dump_json()}) is not None

    def forget_ahead(self, namespace: str, ids: Collection[str], at: datetime) -> None:
        """Those of them that have not come yet are dropped when they do."""
        upsert = self._database.insert(runs).on_conflict_do_update(
            index_elements=list(runs.primary_key),
            set_={"state": "forgotten", "body": None},
            where=runs.c.state == "awaited",
        )
        rows = [{"namespace": namespace, "id": id, "state": "forgotten", "received_at": at} for id in ids]
        with self._database.write() as connection:
            connection.execute(upsert, rows)

    def select(self, namespace: str, selector: Selector) -> dict[str, dict[str, VerdictKind]]:
        """The verdict of each matching run, by site and id."""
        query = select(sites.c.name, runs.c.id, runs.c.verdict).join(sites, sites.c.id == runs.c.site_id)
        query = query.where(runs.c.namespace == namespace)
        if selector.runs:
            query = query.where(runs.c.id.in_(selector.runs))
        for column, value in ((runs.c.user, selector.user), (runs.c.agent, selector.agent)):
            if value:
                query = query.where(column == value)
        if selector.site:
            query = query.where(sites.c.name == selector.site)
        if selector.since:
            query = query.where(runs.c.at >= selector.since)
        if selector.until:
            query = query.where(runs.c.at < selector.until)
        found: dict[str, dict[str, VerdictKind]] = {}
        with self._database.read() as connection:
            for row in connection.execute(query):
                found.setdefault(row.name, {})[row.id] = row.verdict
        return found


def states(connection: Connection, namespace: str, ids: Collection[str]) -> dict[str, str]:
    return {
        row.id: row.state
        for chunk in in_chunks(list(ids))
        for row in connection.execute(_STATES, {"of": namespace, "ids": chunk})
    }


def read(
    connection: Connection, namespace: str, ids: Collection[str], *, with_pages: bool = False
) -> dict[str, JudgedRun]:
    """Those that are still stored, by id."""
    query = _BODIES_AND_PAGES if with_pages else _BODIES
    return {
        row.id: _run_of(row.body, row.pages if with_pages else None)
        for chunk in in_chunks(list(ids))
        for row in connection.execute(query, {"of": namespace, "ids": chunk})
        if row.state == "recorded"
    }


def of_site(
    connection: Connection, site_id: int, *, after: JudgedRun | None = None, limit: int = 500
) -> list[JudgedRun]:
    """A site's stored runs with their pages, by arrival and then by id. For more, pass the last as `after`.

    That holds even if the run has been erased since. A run that is recorded meanwhile, and arrived
    before `after`, is passed over.
    """
    query = select(runs.c.body, runs.c.pages).where(runs.c.site_id == site_id)
    if after:
        query = query.where(
            runs.c.received_at >= after.received_at,
            or_(runs.c.received_at > after.received_at, runs.c.id > after.id),
        )
    rows = connection.execute(query.order_by(runs.c.received_at, runs.c.id).limit(limit))
    return [_run_of(row.body, row.pages) for row in rows]


def verdicts(connection: Connection, site_id: int) -> dict[str, VerdictKind]:
    """Of a site's stored runs, by id."""
    rows = connection.execute(select(runs.c.id, runs.c.verdict).where(runs.c.site_id == site_id))
    return {row.id: row.verdict for row in rows}


def containing(connection: Connection, site_id: int, text: str) -> Generator[JudgedRun, None, None]:
    """A site's runs whose JSON holds the text, in any case. Close it if you stop early."""
    query = select(runs.c.body).where(runs.c.site_id == site_id, runs.c.body.icontains(text, autoescape=True))
    with connection.execute(query.execution_options(yield_per=100)) as rows:
        yield from (JudgedRun.model_validate_json(row.body) for row in rows)


def held_verdicts(connection: Connection, namespace: str, ids: Collection[str]) -> dict[str, Verdict]:
    return {
        row.id: Verdict.model_validate_json(row.body)
        for chunk in in_chunks(list(ids))
        for row in connection.execute(_BODIES, {"of": namespace, "ids": chunk})
        if row.state == "awaited"
    }


def release_verdicts(connection: Connection, namespace: str, used: Mapping[str, Verdict]) -> None:
    """Makes room for the runs that these verdicts waited for. Raises Conflict if one has changed."""
    for id, verdict in used.items():
        this = delete(runs).filter_by(namespace=namespace, id=id, state="awaited").returning(runs.c.body)
        body = connection.scalar(this)
        if body is None or Verdict.model_validate_json(body) != verdict:
            raise Conflict("a newer outcome came")


def record(connection: Connection, by_site_id: Mapping[int, Sequence[JudgedRun]]) -> None:
    """Each with the pages that it carries. An id that is already there raises Conflict."""
    rows = [
        {
            "namespace": run.namespace,
            "id": run.id,
            "state": "recorded",
            "site_id": site_id,
            "steps": len(run.steps),
            "user": run.user,
            "agent": run.agent.name,
            "at": run.at,
            "received_at": run.received_at,
            "pages": _packed(run.pages),
            **_judged_columns(run),
        }
        for site_id, new in by_site_id.items()
        for run in new
    ]
    if rows:
        connection.execute(insert(runs), rows)


def revise(connection: Connection, run: JudgedRun) -> None:
    """Leaves the stored pages as they are."""
    connection.execute(
        update(runs).filter_by(namespace=run.namespace, id=run.id).values(_judged_columns(run))
    )


def erase(
    connection: Connection, namespace: str, ids: Collection[str], state: Literal["forgotten", "expired"]
) -> None:
    """Leaves only the id, so that no replay brings the run back."""
    blank = dict.fromkeys(("site_id", "verdict", "steps", "user", "agent", "at", "body", "pages"))
    for chunk in in_chunks(list(ids)):
        connection.execute(
            update(runs).where(*_WITH_IDS).values(state=state, **blank), {"of": namespace, "ids": chunk}
        )


def _packed(pages: tuple[PageDigest, ...]) -> bytes | None:
    """Together, because the pages of one run share most of their controls."""
    return zlib.compress(_PAGES.dump_json(pages, exclude_defaults=True)) if pages else None


def _run_of(body: str, pages: bytes | None) -> JudgedRun:
    run = JudgedRun.model_validate_json(body)
    return run.model_copy(update={"pages": _PAGES.validate_json(zlib.decompress(pages))}) if pages else run


def _judged_columns(run: JudgedRun) -> dict[str, str]:
    return {
        "verdict": run.verdict.kind,
        "body": run.model_dump_json(exclude={"pages"}, exclude_defaults=True),
    }
