"""Serves memory from a cache, so that an agent does not wait for the store, or fail with it."""

import asyncio
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import structlog
from cachetools import LRUCache

from awmd.core.model.errors import NotFound, Transient
from awmd.core.model.hosts import through_aliases
from awmd.core.model.policy import Policy
from awmd.core.model.runs import Arm
from awmd.core.retrieval.arms import arm_of
from awmd.core.retrieval.index import Index, RetrievalOptions, Selection
from awmd.core.site.history import Snapshot
from awmd.core.site.summary import STANDING, Standing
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
_STANDING_SECONDS = 2

log = structlog.get_logger()


@dataclass(frozen=True)
class Request:
    namespace: str
    site: str
    goal: str | None = None
    url: str | None = None
    max_tokens: int | None = None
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
    standing: Mapping[str, float] = field(default_factory=dict)
    standing_read_at: float = float("-inf")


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
        if self._embeddings and request.goal and offered.snapshot.workflows:
            closeness = await self._embeddings.closeness(request.goal, offered.snapshot.workflows.values())
        selection = offered.index.select(
            request.goal, request.url, request.max_tokens, self._options, view.standing, closeness
        )
        metrics.MEMORY_SERVED.labels("stale" if stale else "hit" if selection.workflows else "empty").inc()
        return Memory(view.name, shelf.snapshot.version, arm, selection, stale)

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
        if now - view.standing_read_at < _STANDING_SECONDS:
            return view
        entries = self._store.sites.ledger(row.id, STANDING)
        standing = {id: Standing.model_validate_json(body).score for id, body in entries.items()}
        return replace(view, standing=standing, standing_read_at=now)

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
