"""How a site has changed, as its repairs show: the old steps beside the new."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from awmd.core.health.broken import Broken
from awmd.core.health.designs import refuses
from awmd.core.health.repairs import Steps
from awmd.core.health.reports import TrackRecord
from awmd.core.health.watched import ways_of
from awmd.core.matching.steps import differences, is_within, shared_steps, step_key
from awmd.core.model.runs import Name
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Event
from awmd.core.site.state import BROKEN, TRACK_RECORDS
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
    first_met_at: datetime = Field(description="When the workflow met it, or after a rollback, did so again.")
    repaired_at: datetime | None = Field(description="None until a run has taken the new way whole.")
    is_taken: bool = Field(description="A success has taken the new steps, in that way or another.")
    recovery_seconds: float | None = Field(description="Until the task ran alone, or else was repaired.")
    recovery_runs: int | None = Field(description="The task's own runs in that time.")
    is_undone: bool = Field(description="What the repair replaced was put back, as by a rollback.")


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
    # Of the old revision and the new: the way, and the index of its first step that may have changed.
    ways: tuple[str, str] | None = None
    from_steps: tuple[int, int] = (0, 0)
    first_met_at: datetime | None = None
    found_at: datetime | None = None
    recovery_runs: int | None = None
    recovery_seconds: float | None = None


@dataclass(frozen=True)
class Repair:
    event: Event
    details: _Details
    old: Workflow
    new: Workflow

    @property
    def first_met_at(self) -> datetime:
        return self.details.first_met_at or self.details.found_at or self.event.at

    @property
    def steps(self) -> list[Steps]:
        """Of the way that broke, and of the one that took its place."""
        sides = zip((self.old, self.new), self.details.ways or (None, None), strict=True)
        return [
            next((one.way.steps for one in ways_of(workflow) if one.way_id == id), workflow.steps)
            for workflow, id in sides
        ]

    def has_old_contract(self, workflow: Workflow) -> bool:
        """Whether that revision would refuse the write which this repair has learned."""
        is_older = refuses(workflow, self.new) and not refuses(workflow, self.old)
        return self.details.is_write and (is_older or workflow.way == self.old.way)


@router.get("/v1/sites/{site}/changes")
def list_changes(caller: Operator, site: Name, limit: Limit = 50) -> SiteChanges:
    """Steps and writes that repairs have replaced, with the workflows that had them. The latest is first."""
    row = caller.site(site)
    repairs, changes = repairs_of(caller, row), dict[object, SiteChange]()
    current = _current(caller, row) if repairs else {}
    has_patches = any(one.event.kind == "patched" for one in repairs)
    records = (
        dict(caller.services.store.sites.ledger(row.id, TRACK_RECORDS, TrackRecord)) if has_patches else {}
    )
    for repair in repairs:
        for key, found in _changes(repair, current.get(repair.new.id)):
            if not found.workflows[0].is_taken:
                revised = [one.new for one in repairs] + [*current.values()]
                found.workflows[0].is_taken = _is_taken(found, revised, records.get(repair.new.id))
            change = changes.setdefault(key, found)
            change.at = min(change.at, found.at)
            if change is not found:
                _add_earlier(change, found.workflows[0])
    return SiteChanges(changes=list(changes.values())[:limit])


def _current(caller: Caller, site: SiteRow) -> dict[str, Workflow]:
    """Those in service, and those that a finding has taken out, as they were then."""
    broken = caller.services.store.sites.ledger(site.id, BROKEN, Broken)
    out = {id: one.workflow for id, one in broken.items()}
    return out | dict(caller.snapshot(site, site.stable).workflows)


def _is_taken(change: SiteChange, revised: Iterable[Workflow], record: TrackRecord | None) -> bool:
    """A patch's own way is never taken where a further step of it has changed too."""
    id, steps = change.workflows[0].id, [*map(step_key, change.after)]
    ways = record.ways if record and steps else {}
    taken = {key for key, one in ways.items() if one.last_taken_at and one.last_taken_at >= change.at}
    own = (way for one in revised if one.id == id for way in ways_of(one) if way.way_id in taken)
    return any(is_within(steps, [*map(step_key, one.way.steps)]) for one in own)


def _add_earlier(change: SiteChange, touched: Touched) -> None:
    """A repair that had to be made again was undone. A patch is told by the repair that bore it out."""
    if all(one.id != touched.id for one in change.workflows):
        change.workflows.append(touched)
    elif touched.repaired_at:
        change.workflows.append(touched.model_copy(update={"is_undone": True}))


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
    (old, new), (old_from, new_from), at = repair.steps, repair.details.from_steps, repair.first_met_at
    leading = [[*map(step_key, one.way.steps)] for one in ways_of(served) if one.leads] if served else []
    for gone, come in _replaced(old[old_from:], new[new_from:]):
        before, after = [old[old_from + one] for one in gone], [new[new_from + one] for one in come]
        was, now = key = tuple(map(step_key, before)), tuple(map(step_key, after))
        # An added step is lacking from other wordings' ways too, so there only the best way tells.
        ways = leading if was else leading[:1]
        is_undone = any(is_within(was, keys) and not (now and is_within(now, keys)) for keys in ways)
        touched = _touched(repair, new_from + come.start, is_undone=is_undone)
        yield key, SiteChange(before=before, after=after, at=at, workflows=[touched])
    if write := _changed_write(repair):
        step = next((index for index, one in enumerate(new) if one.sends), 0)
        touched = _touched(repair, step, is_undone=bool(served and repair.has_old_contract(served)))
        change = SiteChange(write_before=write[0], write_after=write[1], at=at, workflows=[touched])
        yield (*map(tuple, write), "write"), change


def _write_lines(workflow: Workflow) -> list[str]:
    writes = (one for case in workflow.cases if case.contract for one in writes_in_words(case.contract))
    return list(dict.fromkeys(line for one in writes for line in (one.request, *one.fields)))


def _replaced(old: Steps, new: Steps) -> Iterator[tuple[range, range]]:
    """Stretches of steps. Where each new step does what an old one did, every pair stands alone."""
    for gone, come in differences(shared_steps(old, new), len(old), len(new)):
        if [old[at].action for at in gone] == [new[at].action for at in come]:
            yield from ((range(a, a + 1), range(b, b + 1)) for a, b in zip(gone, come, strict=True))
        else:
            yield gone, come


def _touched(repair: Repair, step: int, *, is_undone: bool) -> Touched:
    event = repair.event
    is_done, seconds = event.kind == "repaired", repair.details.recovery_seconds
    if is_done and seconds is None:
        seconds = (event.at - repair.first_met_at).total_seconds()
    return Touched(
        id=repair.new.id,
        name=repair.new.name,
        step=step,
        version=event.version,
        first_met_at=repair.first_met_at,
        repaired_at=event.at if is_done else None,
        is_taken=is_done,
        recovery_seconds=seconds,
        recovery_runs=repair.details.recovery_runs,
        is_undone=is_undone,
    )
