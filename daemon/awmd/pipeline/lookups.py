"""What the stages ask the store about every run, remembered for a moment."""

from functools import partial
from threading import Lock

from cachetools import TTLCache, cached

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.replayable import records_of
from awmd.core.site.candidates import Candidate
from awmd.core.site.state import CANDIDATES
from awmd.core.site.trust import Trust
from awmd.store.store import Store

_SECONDS = 1
# Reading a whole version costs more, and being out of date here only moves a call.
_PROVEN_SECONDS = 10
# None for a workflow that is not in the stable version.
_Doubted = dict[str, Workflow | None]


class Lookups:
    def __init__(self, store: Store, replay_runs: int) -> None:
        self._store = store
        self._replay_runs = replay_runs
        self.proven = cached(TTLCache[object, list[Workflow]](200, _PROVEN_SECONDS), lock=Lock())(
            self._proven
        )
        self.aliases = cached(TTLCache[object, dict[str, str]](1000, _SECONDS), lock=Lock())(store.aliases.of)
        self.doubted = cached(TTLCache[object, _Doubted](10_000, _SECONDS), lock=Lock())(self._doubted)

    def _doubted(self, namespace: str, site: str) -> _Doubted:
        row = self._store.sites.find(namespace, site)
        if not row or not row.summary.doubted:
            return {}
        workflows = self._store.versions.snapshot(row.id, row.stable).workflows
        return {id: workflows.get(id) for id in row.summary.doubted}

    def _proven(self, namespace: str, site: str) -> list[Workflow]:
        """The workflows in service that have as many successes as running alone takes."""
        row = self._store.sites.find(namespace, site)
        if not row:
            return []
        ledger = partial(self._store.sites.ledger, row.id)
        trust, candidates = records_of(ledger).trust, ledger(CANDIDATES, Candidate)

        def successes(workflow: Workflow) -> float:
            if workflow.cases:
                return trust.get(workflow.id, Trust()).earned(workflow)
            # With no contract it earns no trust, so its checked runs that took just these steps count.
            learned = candidates.get(workflow.id, Candidate())
            is_served = learned.workflow and learned.workflow.way == workflow.way
            return sum(one.proves and one.basis == "check" for one in learned.sources) if is_served else 0

        workflows = self._store.versions.snapshot(row.id, row.stable).workflows.values()
        return [one for one in workflows if successes(one) >= self._replay_runs]
