"""The inducer: the one function that owns the order of effects for a judged run."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.errors import Conflict
from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.pipeline.defects import contained
from awmd.pipeline.site_cache import CachedSite, CacheOptions, SiteCache
from awmd.store import forgettings
from awmd.store import runs as stored_runs
from awmd.store.store import Store
from awmd.telemetry import metrics


class Inducer:
    def __init__(self, store: Store, options: LearningOptions, cache: CacheOptions | None = None) -> None:
        self._store = store
        self._options = options
        self._cache = SiteCache(store, cache or CacheOptions())

    def learn(self, runs: Sequence[JudgedRun]) -> list[JudgedRun]:
        """Records runs of one site, with the versions and events that they cause, in one transaction.

        Blocks. Runs that were seen before change nothing. Gives the others, as they were stored.
        Raises `Defect` if one of them brings out a bug, and then records none: try them one by one.
        """
        while True:
            try:
                with contained("inducer", namespace=runs[0].namespace, site=runs[0].site):
                    return self._decide_and_commit(runs)
            except Conflict:
                metrics.CONFLICTS.inc()

    def _decide_and_commit(self, runs: Sequence[JudgedRun]) -> list[JudgedRun]:
        started = time.perf_counter()
        namespace, name = runs[0].namespace, runs[0].site
        cached = self._cache.take(namespace, name) or CachedSite(self._load(namespace, name))
        learner = cached.learner
        new, late, forgotten = self._sort_out(namespace, runs)
        now = datetime.now(UTC)
        for run in new:
            learner.observe(run, now)
        versions = learner.site.new_versions
        if new:
            with self._store.database.write() as connection:
                site_id = self._store.sites.save(connection, learner.site)
                stored_runs.release_verdicts(connection, namespace, late)
                stored_runs.record(connection, site_id, new)
        self._cache.keep(cached, new)

        metrics.CACHED_SITE_BYTES.set(self._cache.bytes)
        metrics.RUNS.labels("recorded").inc(len(new))
        metrics.RUNS.labels("forgotten").inc(forgotten)
        metrics.RUNS.labels("duplicate").inc(len(runs) - len(new) - forgotten)
        for version, _ in versions:
            metrics.VERSIONS.labels(version.kind).inc()
        seconds, committed = time.perf_counter() - started, datetime.now(UTC)
        for run in new:
            metrics.STAGE_SECONDS.labels("inducer").observe(seconds / len(new))
            metrics.RUN_TO_SERVED_SECONDS.observe(max(0, (committed - run.received_at).total_seconds()))
        return new

    def _load(self, namespace: str, name: str) -> Learner:
        with self._store.database.read() as connection:
            site = self._store.sites.load(connection, namespace, name)
        return Learner(site, self._options, self._store.aliases.of(namespace))

    def _sort_out(
        self, namespace: str, runs: Sequence[JudgedRun]
    ) -> tuple[list[JudgedRun], dict[str, Verdict], int]:
        """The runs to learn from, the verdicts that came ahead of them, and how many were forgotten."""
        with self._store.database.read() as connection:
            states = stored_runs.states(connection, namespace, [run.id for run in runs])
            awaited = [id for id, state in states.items() if state == "awaited"]
            held = stored_runs.held_verdicts(connection, namespace, awaited)
        orders = forgettings.covering(self._store.database, namespace, runs)
        new: dict[str, JudgedRun] = {}
        forgotten = 0
        for run in runs:
            state = states.get(run.id, "awaited")
            if state == "forgotten" or any(forgetting.covers(run) for forgetting in orders):
                forgotten += 1
            elif state == "awaited" and run.id not in new:
                new[run.id] = run.model_copy(update={"verdict": held[run.id]}) if run.id in held else run
        return list(new.values()), {id: held[id] for id in held if id in new}, forgotten
