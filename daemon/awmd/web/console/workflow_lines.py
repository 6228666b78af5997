"""A site's workflows as their list shows them."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from awmd.core.health.reports import TrackRecord
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Binding
from awmd.core.retrieval.replayable import Records, records_of, why_never, why_not
from awmd.core.site.state import TRACK_RECORDS
from awmd.core.site.trust import WHOLE_SITE, Trust
from awmd.store.sites import SiteRow
from awmd.web.api import effects
from awmd.web.console.visit import Visit


class Alone(NamedTuple):
    text: str
    tone: str
    why: str | None = None


@dataclass(frozen=True)
class WorkflowLine:
    workflow: Workflow
    record: TrackRecord
    canary: effects.Verb | None
    is_served: bool
    records: Records
    needed: int

    @property
    def alone(self) -> Alone | None:
        """Whether it replays, for a goal that fits one of its cases."""
        workflow, records = self.workflow, self.records
        if workflow.kind != "workflow" or not self.is_served:
            return None
        if never := why_never(workflow):
            return Alone("never alone", "plain", never)
        bindings = [Binding(workflow, case, {}, case.why_not) for case in workflow.cases if case.contract]
        reasons = [why_not(workflow, binding, records, self.needed) for binding in bindings]
        if not all(reasons):
            return Alone("runs alone for some goals" if any(reasons) else "runs alone", "good")
        if records.switched_off & {WHOLE_SITE, workflow.id}:
            return Alone("replay off", "warn", reasons[0])
        earned = records.trust.get(workflow.id, Trust()).earned(workflow)
        if earned < self.needed and not all(case.why_not for case in workflow.cases):
            return Alone(f"earned {earned:g} of {self.needed}", "info", reasons[0])
        return Alone("not alone yet", "plain", reasons[0])


def workflow_lines(visit: Visit, site: SiteRow) -> list[WorkflowLine]:
    """Those that drift took out of service are listed too, and first: an operator looks for them."""
    store = visit.services.store
    served = visit.snapshot(site, site.stable).workflows
    on_trial = visit.snapshot(site, site.canary, served.values()).workflows if site.canary else served
    tracked = dict(store.sites.ledger(site.id, TRACK_RECORDS, TrackRecord)) if visit.operates else {}
    retired = store.versions.latest(site.id, [id for id, record in tracked.items() if record.finding])
    records = records_of(partial(store.sites.ledger, site.id))
    lines = [
        WorkflowLine(
            workflow,
            tracked.get(id) or TrackRecord(),
            effects.verb_for(served.get(id), on_trial.get(id)),
            id in served or id in on_trial,
            records,
            visit.services.replay_runs,
        )
        for id, workflow in {**retired, **on_trial, **served}.items()
    ]
    return sorted(lines, key=_place)


def _place(line: WorkflowLine) -> tuple[bool, bool, int, str]:
    return (
        not line.record.finding,
        line.workflow.kind != "workflow",
        -line.record.followed,
        line.workflow.name,
    )
