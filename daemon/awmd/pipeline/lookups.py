"""What the stages ask the store about every run, remembered for a moment."""

from threading import Lock

from cachetools import TTLCache, cached

from awmd.core.model.workflows import Workflow
from awmd.store.store import Store

_SECONDS = 1
# None for a workflow that is not in the stable version.
_Doubted = dict[str, Workflow | None]


class Lookups:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.aliases = cached(TTLCache[object, dict[str, str]](1000, _SECONDS), lock=Lock())(store.aliases.of)
        self.doubted = cached(TTLCache[object, _Doubted](10_000, _SECONDS), lock=Lock())(self._doubted)

    def _doubted(self, namespace: str, site: str) -> _Doubted:
        row = self._store.sites.find(namespace, site)
        if not row or not row.summary.doubted:
            return {}
        workflows = self._store.versions.snapshot(row.id, row.stable).workflows
        return {id: workflows.get(id) for id in row.summary.doubted}
