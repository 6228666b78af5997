"""How a site has changed, as its repairs show: the old steps beside the new."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from awmd.core.health.designs import refuses
from awmd.core.matching.steps import differences, is_within, shared_steps, step_key
from awmd.core.model.runs import Name
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Event
from awmd.formats.workflows.contracts import writes_in_words
from awmd.store import revisions
from awmd.store.sites import SiteRow
from awmd.web.access import Caller, Operator
from awmd.web.api.common import Limit

router = APIRouter(tags=["sites"])

_EVENTS_READ = 500


class Touched(BaseModel):
    id: str
    name: str
    step: int = Field(description="The index of the first new step, from 0.")
    version: int | None = Field(description="The site's newest version at the repair.")
    repaired_at: datetime | None = Field(description="None until a run has taken the new steps.")
    recovery_seconds: float | None = Field(description="From the first run that met the change.")
    recovery_runs: int | None = Field(description="The site's runs from the first that met the change.")
    is_undone: bool = Field(description="What the repair replaced is served again, as after a rollback.")


class SiteChange(BaseModel):
    before: list[WorkflowStep] = []
    after: list[WorkflowStep] = []
    write_before: list[str] = Field([], description="Where it is a write that has changed: in words.")
    write_after: list[str] = []
    at: datetime = Field(description="When the first run that met it ran.")
    workflows: list[Touched]


class SiteChanges(BaseModel):
    changes: list[SiteChange]


class _Details(BaseModel):
    """Of an event that gave a workflow new steps or a new contract."""

    workflow: str
    revision: str
    replaces: str
    is_write: bool = False
    first_met_at: datetime | None = None
    found_at: datetime | None = None
    runs_since_change: int | None = None


@dataclass(frozen=True)
class Repair:
    event: Event
    details: _Details
    old: Workflow
    new: Workflow

    @property
    def first_met_at(self) -> datetime:
        return self.details.first_met_at or self.details.found_at or self.event.at

    def has_old_contract(self, workflow: Workflow) -> bool:
        """Whether that revision would refuse the write which this repair has learned."""
        is_older = refuses(workflow, self.new) and not refuses(workflow, self.old)
        return self.details.is_write and (is_older or workflow.way == self.old.way)


@router.get("/v1/sites/{site}/changes")
def list_changes(caller: Operator, site: Name, limit: Limit = 50) -> SiteChanges:
    """Steps and writes that repairs have replaced, with the workflows that had them. The latest is first."""
    row = caller.site(site)
    repairs, changes = repairs_of(caller, row), dict[object, SiteChange]()
    served = caller.snapshot(row, row.stable).workflows if repairs else {}
    for repair in repairs:
        for key, found in _changes(repair, served.get(repair.new.id)):
            change = changes.setdefault(key, found)
            change.at = min(change.at, found.at)
            if all(one.id != repair.new.id for one in change.workflows):
                change.workflows += found.workflows
    return SiteChanges(changes=list(changes.values())[:limit])


def repairs_of(caller: Caller, site: SiteRow) -> list[Repair]:
    """The latest first, but for those whose revisions have expired or were forgotten."""
    store = caller.services.store
    events = store.events.page(
        caller.namespace, site=site.name, kinds=("repaired", "patched"), limit=_EVENTS_READ
    )
    told = [
        (event, _Details.model_validate(event.details))
        for event in events
        if {"workflow", "revision", "replaces"} <= event.details.keys()
    ]
    with store.database.read() as connection:
        wanted = {revision for _, one in told for revision in (one.replaces, one.revision)}
        stored = revisions.read(connection, site.id, wanted)
    return [
        Repair(event, one, stored[one.replaces], stored[one.revision])
        for event, one in told
        if one.replaces in stored and one.revision in stored
    ]


def _changed_write(repair: Repair) -> tuple[list[str], list[str]] | None:
    """The words that only the old contract has, and those that only the new one has."""
    if not repair.details.is_write:
        return None
    old, new = _write_lines(repair.old), _write_lines(repair.new)
    return [one for one in old if one not in new], [one for one in new if one not in old]


def _changes(repair: Repair, served: Workflow | None) -> Iterator[tuple[object, SiteChange]]:
    """Each with a key, which is the same for the same change in another workflow."""
    old, new, at = repair.old, repair.new, repair.first_met_at
    keys = [*map(step_key, served.steps)] if served else []
    for gone, come in _replaced(old, new):
        before, after = [old.steps[one] for one in gone], [new.steps[one] for one in come]
        was, now = key = tuple(map(step_key, before)), tuple(map(step_key, after))
        is_undone = bool(served) and is_within(was, keys) and not (now and is_within(now, keys))
        touched = _touched(repair, come.start, is_undone=is_undone)
        yield key, SiteChange(before=before, after=after, at=at, workflows=[touched])
    if write := _changed_write(repair):
        step = next((index for index, one in enumerate(new.steps) if one.sends), 0)
        touched = _touched(repair, step, is_undone=bool(served and repair.has_old_contract(served)))
        change = SiteChange(write_before=write[0], write_after=write[1], at=at, workflows=[touched])
        yield (*map(tuple, write), "write"), change


def _write_lines(workflow: Workflow) -> list[str]:
    writes = (one for case in workflow.cases if case.contract for one in writes_in_words(case.contract))
    return list(dict.fromkeys(line for one in writes for line in (one.request, *one.fields)))


def _replaced(old: Workflow, new: Workflow) -> Iterator[tuple[range, range]]:
    """Stretches of steps. Where each new step does what an old one did, every pair stands alone."""
    for gone, come in differences(shared_steps(old.steps, new.steps), len(old.steps), len(new.steps)):
        if [old.steps[at].action for at in gone] == [new.steps[at].action for at in come]:
            yield from ((range(a, a + 1), range(b, b + 1)) for a, b in zip(gone, come, strict=True))
        else:
            yield gone, come


def _touched(repair: Repair, step: int, *, is_undone: bool) -> Touched:
    event = repair.event
    is_done = event.kind == "repaired"
    return Touched(
        id=repair.new.id,
        name=repair.new.name,
        step=step,
        version=event.version,
        repaired_at=event.at if is_done else None,
        recovery_seconds=(event.at - repair.first_met_at).total_seconds() if is_done else None,
        recovery_runs=repair.details.runs_since_change,
        is_undone=is_undone,
    )
