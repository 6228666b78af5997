"""Serves memory from a cache, so that an agent does not wait for the store, or fail with it."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import structlog
from cachetools import LRUCache

from awmd.core.model.errors import NotFound, Transient
from awmd.core.model.hosts import through_aliases
from awmd.core.model.policy import Policy
from awmd.core.model.runs import Arm
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.arms import arm_of
from awmd.core.retrieval.budget import Selection
from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.retrieval.replayable import Records, records_of
from awmd.core.site.history import Snapshot
from awmd.pipeline.embeddings import Embeddings
from awmd.store.sites import SiteRow
from awmd.store.store import Store
from awmd.telemetry import metrics

_CACHED_SITES = 2000
_READERS = 8
# A view older than this is refreshed behind the answer.
_REFRESH_AFTER = 0.1
# A view older than this is served only if the store does not answer within `_PATIENCE`.
_TRUSTED_FOR = 0.5
_PATIENCE = 0.4
# A busy site's records are read again this seldom, and a quiet one's after each commit.
_RECORDS_SECONDS = 2
_FEW_COMMITS = 1

log = structlog.get_logger()


@dataclass(frozen=True)
class Request:
    namespace: str
    site: str
    query: Query
    version: int | None = None
    run_id: str | None = None


@dataclass(frozen=True)
class Memory:
    site: str
    version: int
    arm: Arm
    selection: Selection
    # The store did not answer, so this may not be the newest.
    stale: bool


@dataclass(frozen=True)
class _Shelf:
    snapshot: Snapshot
    index: Index


_EMPTY = _Shelf(Snapshot(), Index(()))


@dataclass(frozen=True)
class _View:
    """What was last read of a site."""

    name: str
    read_at: float
    row: SiteRow | None = None
    stable: _Shelf = _EMPTY
    canary: _Shelf | None = None
    records: Records = field(default_factory=Records)
    records_read_at: float = float("-inf")
    records_epoch: int = -1


class _Slot:
    def __init__(self) -> None:
        self.view: _View | None = None
        self.refresh: asyncio.Future[_View] | None = None
        self.refresh_started = float("-inf")
        self.failing = False


class Serving:
    def __init__(self, store: Store, options: RetrievalOptions, embeddings: Embeddings | None = None) -> None:
        self._store = store
        self._options = options
        self._embeddings = embeddings
        self._slots = LRUCache[tuple[str, str], _Slot](_CACHED_SITES)
        self._changed_at = float("-inf")
        # Its own, so that a store that hangs cannot take the threads that the rest of the process needs.
        self._readers = ThreadPoolExecutor(_READERS, "serving")

    def invalidate(self, *_: object) -> None:
        """This process has changed something, and must not serve what it read before. Any thread may call."""
        self._changed_at = time.monotonic()

    async def memory(self, request: Request) -> Memory:
        view, stale = await self._view(request.namespace, request.site)
        policy = view.row.policy if view.row else Policy()
        arm = arm_of(request.run_id, policy, has_canary=view.canary is not None)
        shelf = view.canary if arm == "canary" and view.canary else view.stable
        if request.version is not None and arm != "off":
            reading = self._readers.submit(self._shelf_at, view, request.version)
            arm, shelf = "stable", await asyncio.wrap_future(reading)
        offered = _EMPTY if arm in ("off", "holdout") else shelf
        closeness = None
        if self._embeddings and (goal := request.query.goal) and offered.snapshot.workflows:
            closeness = await self._embeddings.closeness(goal, offered.snapshot.workflows.values())
        is_past = request.version not in (None, view.stable.snapshot.version)
        records = replace(view.records, is_stale=True) if stale or is_past else view.records
        selection = offered.index.select(request.query, self._options, records, closeness)
        metrics.MEMORY_SERVED.labels("stale" if stale else "hit" if selection.workflows else "empty").inc()
        return Memory(view.name, shelf.snapshot.version, arm, selection, stale)

    def preview(self, workflow: Workflow, goal: str | None) -> Selection:
        """What would be served, if the site had only this workflow."""
        cases = tuple(case.model_copy(update={"owner": None}) for case in workflow.cases)
        return Index([workflow.revised(owner=None, cases=cases)]).select(Query(goal), self._options)

    async def _view(self, namespace: str, site: str) -> tuple[_View, bool]:
        slot = self._slots.get((namespace, site))
        if slot is None:
            slot = self._slots[namespace, site] = _Slot()
        now, view = time.monotonic(), slot.view
        running = slot.refresh is not None and not slot.refresh.done()
        outdated = slot.refresh_started <= self._changed_at
        if slot.refresh is None or outdated or (not running and now - slot.refresh_started > _REFRESH_AFTER):
            slot.refresh_started = now
            slot.refresh = asyncio.wrap_future(self._readers.submit(self._read, namespace, site, view))
            slot.refresh.add_done_callback(lambda refresh: self._take(slot, refresh))
        if view is None:
            return await asyncio.shield(slot.refresh), False
        if now - view.read_at < _TRUSTED_FOR and view.read_at > self._changed_at:
            return view, False
        if not slot.failing:
            await asyncio.wait([slot.refresh], timeout=_PATIENCE)
            slot.failing = slot.failing or not slot.refresh.done()
        return slot.view or view, slot.failing

    @staticmethod
    def _take(slot: _Slot, refresh: "asyncio.Future[_View]") -> None:
        if refresh.cancelled():
            return
        if error := refresh.exception():
            if not slot.failing:
                cause = str(error) if isinstance(error, Transient) else type(error).__name__
                log.warning("memory cannot be refreshed", cause=cause)
            slot.failing = True
        elif slot.view is None or slot.view.read_at < refresh.result().read_at:
            slot.view, slot.failing = refresh.result(), False

    def _read(self, namespace: str, site: str, old: _View | None) -> _View:
        now = time.monotonic()
        name = through_aliases(site, self._store.aliases.of(namespace))
        row = self._store.sites.find(namespace, name)
        if not row:
            return _View(name, now)
        if not old or not old.row or (old.row.id, old.row.erasures) != (row.id, row.erasures):
            old = _View(name, now)
        stable = self._shelf(row, row.stable, old.stable)
        canary = self._shelf(row, row.canary, old.canary or stable) if row.canary else None
        view = replace(old, read_at=now, row=row, stable=stable, canary=canary)
        # Trust that was withdrawn, or switched off, must not outlast a refresh. Each of those is an event.
        has_news = not old.row or old.row.summary.events != row.summary.events
        is_recent = (
            now - view.records_read_at < _RECORDS_SECONDS and row.epoch > view.records_epoch + _FEW_COMMITS
        )
        if view.records_epoch == row.epoch or (is_recent and not has_news):
            return view
        records = records_of(partial(self._store.sites.ledger, row.id))
        return replace(view, records=records, records_read_at=now, records_epoch=row.epoch)

    def _shelf_at(self, view: _View, version: int) -> _Shelf:
        if view.row:
            return self._shelf(view.row, version, view.stable)
        if version:
            raise NotFound(f"there is no version {version}: the site has no versions yet")
        return _EMPTY

    def _shelf(self, row: SiteRow, version: int, near: _Shelf) -> _Shelf:
        if version == near.snapshot.version:
            return near
        snapshot = self._store.versions.snapshot(row.id, version, near.snapshot.workflows.values())
        return _Shelf(snapshot, Index(snapshot.workflows.values(), near.index))
