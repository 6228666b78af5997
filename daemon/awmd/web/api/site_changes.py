"""How a site has changed, as its repairs show: the old steps beside the new."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from awmd.core.matching.steps import differences, shared_steps, step_key
from awmd.core.model.runs import Name
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.site.history import Event
from awmd.store import revisions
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
    recovery_seconds: float | None = Field(description="From the first run of the finding to the repair.")
    recovery_runs: int | None = Field(description="The site's runs from the first that met the change.")


class SiteChange(BaseModel):
    before: list[WorkflowStep]
    after: list[WorkflowStep]
    at: datetime = Field(description="When the first run of its earliest finding came.")
    workflows: list[Touched]


class SiteChanges(BaseModel):
    changes: list[SiteChange]


class _Repair(BaseModel):
    """The details of an event that gave a workflow new steps."""

    workflow: str
    revision: str
    replaces: str
    found_at: datetime | None = None
    runs_since_change: int | None = None


@router.get("/v1/sites/{site}/changes")
def list_changes(caller: Operator, site: Name, limit: Limit = 50) -> SiteChanges:
    """Steps that repairs have replaced, with the workflows that had them. The latest repair is first."""
    store, row = caller.services.store, caller.site(site)
    kinds = ("drift", "repaired", "patched")
    events = store.events.page(caller.namespace, site=row.name, kinds=kinds, limit=_EVENTS_READ)
    repairs = list(_repairs(events))
    with store.database.read() as connection:
        wanted = {revision for _, one in repairs for revision in (one.replaces, one.revision)}
        stored = revisions.read(connection, row.id, wanted)
    beginnings = _beginnings(caller, [event for event in events if event.kind == "drift"])
    changes: dict[object, SiteChange] = {}
    for event, repair in repairs:
        old, new = stored.get(repair.replaces), stored.get(repair.revision)
        if not (old and new):
            continue  # It has expired, or was forgotten.
        began = beginnings.get((repair.workflow, repair.found_at), repair.found_at or event.at)
        for gone, come in _replaced(old, new):
            before, after = [old.steps[at] for at in gone], [new.steps[at] for at in come]
            key = tuple(map(step_key, before)), tuple(map(step_key, after))
            change = changes.setdefault(key, SiteChange(before=before, after=after, at=began, workflows=[]))
            change.at = min(change.at, began)
            if all(one.id != new.id for one in change.workflows):
                change.workflows.append(_touched(new, come.start, event, repair, began))
    return SiteChanges(changes=list(changes.values())[:limit])


def _repairs(events: Iterable[Event]) -> Iterator[tuple[Event, _Repair]]:
    for event in events:
        if {"workflow", "revision", "replaces"} <= event.details.keys():
            yield event, _Repair.model_validate(event.details)


def _beginnings(caller: Caller, drifts: Sequence[Event]) -> dict[tuple[object, datetime | None], datetime]:
    """When each finding's first run came, by its workflow and its own time."""
    runs_of = {
        one.id: [*map(str, runs)] for one in drifts if isinstance(runs := one.details.get("runs"), list)
    }
    stored = caller.services.store.runs.find_all(caller.namespace, set().union(*runs_of.values()))
    came = {run.id: run.received_at for run in stored}
    return {
        (one.details.get("workflow"), one.at): min(
            [one.at, *(came[id] for id in runs_of.get(one.id, ()) if id in came)]
        )
        for one in drifts
    }


def _replaced(old: Workflow, new: Workflow) -> Iterator[tuple[range, range]]:
    """Stretches of steps. Where each new step does what an old one did, every pair stands alone."""
    for gone, come in differences(shared_steps(old.steps, new.steps), len(old.steps), len(new.steps)):
        if [old.steps[at].action for at in gone] == [new.steps[at].action for at in come]:
            yield from ((range(a, a + 1), range(b, b + 1)) for a, b in zip(gone, come, strict=True))
        else:
            yield gone, come


def _touched(new: Workflow, step: int, event: Event, repair: _Repair, began: datetime) -> Touched:
    is_done = event.kind == "repaired"
    return Touched(
        id=new.id,
        name=new.name,
        step=step,
        version=event.version,
        repaired_at=event.at if is_done else None,
        recovery_seconds=(event.at - began).total_seconds() if is_done else None,
        recovery_runs=repair.runs_since_change,
    )
