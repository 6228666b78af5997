"""One workflow at a time: its record, curation and review. And exchange with files."""

import secrets
from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from awmd.core.admission.blocks import Block
from awmd.core.health.reports import TrackRecord
from awmd.core.model.errors import Invalid, NotFound
from awmd.core.model.proposals import Source
from awmd.core.model.runs import Label, Name
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import Candidate, Waiting, candidates_of
from awmd.core.site.history import Cause, same
from awmd.core.site.state import BLOCKS, CANDIDATES, TRACK_RECORDS
from awmd.formats import exchange
from awmd.pipeline import curation
from awmd.pipeline.editing import Edit
from awmd.store.sites import SiteRow
from awmd.store.versions import Tenure
from awmd.web.access import Caller, Operator, Reader
from awmd.web.api import effects
from awmd.web.api.common import Changed, Order, VersionNumber
from awmd.web.api.drafts import Draft, SlotName, applied
from awmd.web.api.faults import warnings_for
from awmd.web.api.replay import ReplayRecord, replay_record

router = APIRouter(tags=["workflows"])

Action = Literal["pin", "unpin", "disable", "approve", "reject"]
_ACTIONS: dict[Action, Callable[[Edit, str, Cause], None]] = {
    "pin": curation.pin,
    "unpin": curation.unpin,
    "disable": curation.disable,
    "approve": curation.approve,
    "reject": curation.reject,
}
_IDS = TypeAdapter(list[Annotated[str, Field(pattern=r"^[\w-][\w.-]{0,99}$")]])


class DraftOrder(Order):
    workflow: Draft


class RevisionOrder(Order):
    revision: Label | None = Field(
        None, description="The revision that you have seen. If it is no longer that one, the answer is 409."
    )


class EditOrder(DraftOrder, RevisionOrder):
    rename_slots: dict[SlotName, SlotName] = Field({}, description="New names by old, applied last.")


class Edited(Changed):
    warnings: list[str] = Field([], description="What may be a mistake in it. A sure one is refused.")


class Saved(Edited):
    ids: list[str]


class Revision(BaseModel):
    revision: str
    since: int = Field(description="The first version that held it.")
    until: int | None = Field(description="The first version that no longer did.")
    runs: list[str]
    workflow: Workflow


class WorkflowRecord(BaseModel):
    workflow: Workflow = Field(
        description="The revision in service, or else the canary's, or the one to come back."
    )
    in_service: bool = Field(description="Whether the stable version holds it.")
    canary: effects.Verb | None = Field(description="What the canary does to it, if anything.")
    waiting: Waiting | None = Field(description="What keeps the latest learned revision out of service.")
    sources: list[Source] = Field(description="The runs that it rests on now.")
    revisions: list[Revision]
    track_record: TrackRecord
    replay: ReplayRecord


class HeldWorkflow(BaseModel):
    workflow: Workflow
    foreign_hosts: list[str] = Field(description="Where it leads. Empty if the approval mode holds it.")
    sources: list[Source]


class HeldList(BaseModel):
    held: list[HeldWorkflow]


class Export(BaseModel):
    version: int
    files: dict[str, str]


class ImportOrder(Order):
    text: str = Field(description="A file in JSON, or in one of the AWM authors' two text formats.")


@router.get("/v1/sites/{site}/workflows/{id}")
def get_workflow(caller: Operator, site: Name, id: Label) -> WorkflowRecord:
    store, row = caller.services.store, caller.site(site)
    tenures = store.versions.tenures(row.id, id)
    candidate = store.sites.entry(row.id, CANDIDATES, Candidate, id) or Candidate()
    served, on_trial = _held_by(row.stable, tenures), _held_by(row.canary or row.stable, tenures)
    workflow = served or on_trial or _blocked_own(caller, row, id) or candidate.workflow
    workflow = workflow or (tenures[0].workflow if tenures else None)
    if not workflow:
        raise NotFound(f"there is no workflow {id!r} on the site {row.name!r}")
    return WorkflowRecord(
        workflow=workflow,
        in_service=served is not None,
        canary=effects.verb_for(served, on_trial),
        waiting=candidate.waiting,
        sources=list(candidate.sources),
        revisions=[Revision(revision=tenure.workflow.revision, **vars(tenure)) for tenure in tenures],
        track_record=store.sites.entry(row.id, TRACK_RECORDS, TrackRecord, id) or TrackRecord(),
        replay=replay_record(caller, row, workflow),
    )


@router.post("/v1/sites/{site}/workflows", status_code=201)
def add_workflow(caller: Operator, site: Name, order: DraftOrder) -> Saved:
    """It is pinned."""
    workflow = Workflow(id=secrets.token_hex(6), origin="operator", pinned=True, **dict(order.workflow))
    with caller.edit(site, create=True) as edit:
        warnings = warnings_for(workflow, None, edit.site.stable.workflows.values())
        curation.put(edit, [workflow], caller.cause("add", order.reason or f"added workflow {workflow.id}"))
    return Saved.of(edit, effects.on_service(edit), ids=[workflow.id], warnings=warnings)


@router.put("/v1/sites/{site}/workflows/{id}")
def edit_workflow(caller: Operator, site: Name, id: Label, order: EditOrder) -> Edited:
    """Replaces the fields that are given, and pins it. A slot renamed in the steps is so in its goals too."""
    with caller.edit(site) as edit:
        old = curation.served(edit.site, id)
        curation.check_revision(old, order.revision)
        workflow = applied(order.workflow, old, order.rename_slots).revised(origin="operator", pinned=True)
        warnings = warnings_for(workflow, old, edit.site.stable.workflows.values())
        curation.put(edit, [workflow], caller.cause("edit", order.reason or f"edited workflow {id}"))
    saved = "Saved and pinned, so learning will not overwrite it."
    return Edited.of(edit, saved, effects.on_service(edit), warnings=warnings)


@router.post("/v1/sites/{site}/workflows/{id}/{action}")
def act_on_workflow(
    caller: Operator, site: Name, id: Label, action: Action, order: RevisionOrder = RevisionOrder()
) -> Changed:
    """`approve` and `reject` are for a held workflow. `unblock` undoes `disable` and `reject`."""
    with caller.edit(site) as edit:
        if action in ("approve", "reject"):
            curation.check_revision(candidates_of(edit.site).get(id, Candidate()).workflow, order.revision)
        else:
            workflow = curation.served(edit.site, id)
            curation.check_revision(workflow, order.revision)
            id = workflow.id
        _ACTIONS[action](edit, id, caller.cause(action, order.reason or f"{action} workflow {id}"))
    return Changed.of(edit, _effect_of(action, edit, id))


@router.get("/v1/sites/{site}/held")
def list_held(caller: Operator, site: Name) -> HeldList:
    """What waits for an operator's review."""
    row = caller.site(site)
    sites = caller.services.store.sites
    candidates = list(sites.ledger(row.id, CANDIDATES, Candidate).values()) if row.summary.held else []
    return HeldList(
        held=[
            HeldWorkflow(workflow=one.workflow, foreign_hosts=one.foreign_hosts, sources=list(one.sources))
            for one in candidates
            if one.workflow and one.waiting == "review"
        ]
    )


@router.get("/v1/sites/{site}/export")
def export_workflows(
    caller: Reader,
    site: Name,
    format: exchange.Form = "json",
    version: Annotated[VersionNumber | None, Query(description="The stable one, unless given.")] = None,
) -> Export:
    """One user's own workflows are only in `json`, and only for the scope `operate`."""
    row = caller.site(site)
    snapshot = caller.snapshot(row, row.stable if version is None else version)
    files = exchange.export_workflows(list(snapshot.workflows.values()), row.name, format)
    return Export(version=snapshot.version, files=files)


@router.post("/v1/sites/{site}/import")
def import_workflows(caller: Operator, site: Name, order: ImportOrder) -> Saved:
    """Adds them as one version. Learning never overwrites them."""
    workflows = exchange.import_workflows(order.text)
    try:
        ids = _IDS.validate_python([workflow.id for workflow in workflows])
    except ValidationError:
        raise Invalid("id: a workflow's id is up to 100 letters, digits, dots and dashes") from None
    with caller.edit(site, create=True) as edit:
        curation.put(
            edit, workflows, caller.cause("import", order.reason or f"imported {len(ids)} workflows")
        )
    return Saved.of(edit, effects.on_service(edit), ids=ids)


def _held_by(version: int, tenures: list[Tenure]) -> Workflow | None:
    return next((one.workflow for one in tenures if one.since <= version < (one.until or version + 1)), None)


def _blocked_own(caller: Caller, site: SiteRow, id: str) -> Workflow | None:
    """An operator's own revision comes back with `unblock`, whatever has been learned."""
    blocks = sorted(
        caller.services.store.sites.ledger(site.id, BLOCKS, Block).values(), key=lambda one: one.at
    )
    own = [one.workflow for one in blocks if one.workflow.id == id and one.workflow.curated]
    return own[-1] if own else None


def _effect_of(action: Action, edit: Edit, id: str) -> str:
    was, now = edit.stable_before.workflows.get(id), edit.site.stable.workflows.get(id)
    if action == "pin":
        return "Pinned. Neither learning nor drift will change it."
    if action == "unpin" and now and now.curated:
        return "Unpinned. Learning has nothing to put in its place, so only drift may change it."
    if action == "unpin" and now and was:
        unpinned = was.revised(pinned=False, origin=now.origin)
        if same(now, unpinned) and same(edit.site.head.workflows.get(id), unpinned):
            return "Unpinned. It stays as it is, until learning revises it."
    first = (edit.canary_before or edit.stable_before).version + 1
    done = {
        "unpin": f"Unpinned in version {first}." if was and was.curated else "Unpinned.",
        "disable": "Disabled until it is unblocked.",
        "approve": "Approved.",
        "reject": "Rejected, and blocked.",
    }
    return f"{done[action]} {effects.on_service(edit, waits_for_thaw=action == 'approve')}"
