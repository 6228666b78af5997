"""The inducer: the one function that owns the order of effects for a judged run."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.errors import Conflict
from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.core.site.history import Version
from awmd.pipeline.defects import contained
from awmd.pipeline.site_cache import CachedSite, CacheOptions, SiteCache
from awmd.store import aliases, forgettings
from awmd.store import runs as stored_runs
from awmd.store.store import Store
from awmd.telemetry import metrics


class Commit(NamedTuple):
    runs: list[JudgedRun]
    # Those that had not been seen before, as they were stored.
    new: list[JudgedRun]


@dataclass
class _Batch:
    sites: dict[str, CachedSite]
    new: list[JudgedRun]
    # The verdicts that came ahead of their runs.
    late: dict[str, Verdict]
    forgotten: int

    def decide(self) -> list[Version]:
        """In memory. Gives the versions that the runs cause."""
        now = datetime.now(UTC)
        for run in self.new:
            self.sites[run.site].learner.observe(run, now)
            self.sites[run.site].note(run)
        return [version for one in self.sites.values() for version, _ in one.learner.site.new_versions]


class Inducer:
    def __init__(self, store: Store, options: LearningOptions, cache: CacheOptions | None = None) -> None:
        self._store = store
        self._options = options
        self.cache = SiteCache(store, cache or CacheOptions())

    def learn(self, runs: Sequence[JudgedRun]) -> list[JudgedRun]:
        """Records a site's runs in order, in one transaction with the versions and events that they cause.

        Blocks. Runs that were seen before change nothing. Gives the others, as they were stored.
        Raises `Defect` if one brings out a bug, and then records none of its site: try them one by one.
        """
        return [run for commit in self.commits(runs) for run in commit.new]

    def commits(self, runs: Sequence[JudgedRun]) -> Iterator[Commit]:
        """As `learn`, for a caller that has to know what was recorded before a failure."""
        for namespace, own in _grouped(runs, attrgetter("namespace")).items():
            by_site = _grouped(own, attrgetter("site"))
            # Quiet sites share a commit. One that must be loaded goes alone, since it may be large.
            ready = self.cache.current(namespace, by_site) if len(by_site) > 1 else ()
            if len(ready) > 1:
                together = [run for run in own if run.site in ready]
                try:
                    with contained("inducer", namespace=namespace):
                        new = self._decide_and_commit(namespace, together)
                except Conflict:
                    metrics.CONFLICTS.inc()
                else:
                    yield Commit(together, new)
                    by_site = {name: by_site[name] for name in by_site if name not in ready}
            for of_site in by_site.values():
                yield Commit(of_site, self._learn_alone(of_site))

    def _learn_alone(self, runs: Sequence[JudgedRun]) -> list[JudgedRun]:
        """After a conflict it takes the site's lock. Otherwise a stream of edits would always come first."""
        namespace, site, locked = runs[0].namespace, runs[0].site, None
        while True:
            try:
                with contained("inducer", namespace=namespace, site=site):
                    return self._decide_and_commit(namespace, runs, locked)
            except Conflict:
                metrics.CONFLICTS.inc()
                locked = site

    def _decide_and_commit(
        self, namespace: str, runs: Sequence[JudgedRun], locked: str | None = None
    ) -> list[JudgedRun]:
        """`locked` is the site to keep other writers from meanwhile."""
        started, database = time.perf_counter(), self._store.database
        with self.cache.turn(namespace, {run.site for run in runs}):
            if locked:
                # All on one connection: the writers that wait for the lock may hold every other.
                with database.write() as connection:
                    self._store.sites.lock(connection, namespace, locked)
                    batch = self._read(connection, namespace, runs)
                    versions = batch.decide()
                    if batch.new:
                        self._save(connection, namespace, batch)
            else:
                with database.read() as connection:
                    batch = self._read(connection, namespace, runs)
                versions = batch.decide()
                if batch.new:
                    with database.write() as connection:
                        self._save(connection, namespace, batch)
            self.cache.keep(namespace, batch.sites)

        metrics.CACHED_SITE_BYTES.set(self.cache.bytes)
        metrics.RUNS.labels("recorded").inc(len(batch.new))
        metrics.RUNS.labels("forgotten").inc(batch.forgotten)
        metrics.RUNS.labels("duplicate").inc(len(runs) - len(batch.new) - batch.forgotten)
        for version in versions:
            metrics.VERSIONS.labels(version.kind).inc()
        seconds, committed = time.perf_counter() - started, datetime.now(UTC)
        for run in batch.new:
            metrics.STAGE_SECONDS.labels("inducer").observe(seconds / len(batch.new))
            metrics.RUN_TO_SERVED_SECONDS.observe(max(0, (committed - run.received_at).total_seconds()))
        return batch.new

    def _read(self, connection: Connection, namespace: str, runs: Sequence[JudgedRun]) -> _Batch:
        sites = {
            name: self.cache.take(namespace, name) or CachedSite(self._load(connection, namespace, name))
            for name in dict.fromkeys(run.site for run in runs)
        }
        return _Batch(sites, *_sort_out(connection, namespace, runs))

    def _load(self, connection: Connection, namespace: str, name: str) -> Learner:
        site = self._store.sites.load(connection, namespace, name)
        return Learner(site, self._options, aliases.read(connection, namespace))

    def _save(self, connection: Connection, namespace: str, batch: _Batch) -> None:
        by_site = _grouped(batch.new, attrgetter("site"))
        site_ids = self._store.sites.save_all(
            connection, [batch.sites[name].learner.site for name in by_site]
        )
        stored_runs.release_verdicts(connection, namespace, batch.late)
        stored_runs.record(connection, dict(zip(site_ids, by_site.values(), strict=True)))


def _sort_out(
    connection: Connection, namespace: str, runs: Sequence[JudgedRun]
) -> tuple[list[JudgedRun], dict[str, Verdict], int]:
    """The runs to learn from, the verdicts that came ahead of them, and how many were forgotten."""
    states = stored_runs.states(connection, namespace, [run.id for run in runs])
    awaited = [id for id, state in states.items() if state == "awaited"]
    held = stored_runs.held_verdicts(connection, namespace, awaited)
    orders = forgettings.covering(connection, namespace, runs)
    new: dict[str, JudgedRun] = {}
    forgotten = 0
    for run in runs:
        state = states.get(run.id, "awaited")
        if state == "forgotten" or any(forgetting.covers(run) for forgetting in orders):
            forgotten += 1
        elif state == "awaited" and run.id not in new:
            new[run.id] = run.model_copy(update={"verdict": held[run.id]}) if run.id in held else run
    return list(new.values()), {id: held[id] for id in held if id in new}, forgotten


def _grouped(runs: Iterable[JudgedRun], key: Callable[[JudgedRun], str]) -> dict[str, list[JudgedRun]]:
    groups: dict[str, list[JudgedRun]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups
