"""The page that edits a workflow."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Response

from awmd.core.model.errors import Conflict, Invalid, NotFound
from awmd.core.model.runs import MAX_GOAL_CHARS, Label, Name
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import same
from awmd.core.text.digests import mark
from awmd.web.api import workflows
from awmd.web.api.drafts import applied
from awmd.web.api.faults import Fault, new_faults
from awmd.web.console.changes import Change
from awmd.web.console.inputs import Reason, typed_fields
from awmd.web.console.merging import Clash, merged
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit
from awmd.web.console.workflow_form import Filled, fields_of, rows_of

router = page_router()

_CHANGED = "the workflow changed while you were editing it. The form now has that change and yours"


@router.get("/sites/{site}/workflows/{id}/edit")
def edit_page(visit: Operating, site: Name, id: Label) -> Response:
    workflow = workflows.get_workflow(visit, site, id).workflow
    return _form(visit, site, workflow, fields_of(workflow), edited=workflow)


@router.post("/sites/{site}/workflows/{id}/edit")
def save_workflow(
    visit: Operating,
    site: Name,
    id: Label,
    typed: Annotated[dict[str, str], Depends(typed_fields)],
    reason: Reason = "",
) -> Response:
    """A preview and a refusal show the form again, with all that was typed."""
    workflow, row = workflows.get_workflow(visit, site, id).workflow, visit.site(site)
    if typed.get("revision") != workflow.revision:
        return _overtaken(visit, site, id, typed)
    try:
        form = Filled(workflow, typed)
        order = workflows.EditOrder(
            workflow=form.draft(), rename_slots=form.renamed(), revision=workflow.revision, reason=reason
        )
        edited = applied(order.workflow, workflow, order.rename_slots)
        faults = new_faults(edited, workflow, visit.snapshot(row, row.stable).workflows.values())
        if "preview" in typed:
            return _form(visit, site, workflow, typed, edited=edited, faults=faults)
        if faults and not (_may_be_meant(faults) and typed.get("meant") == _key_of(faults)):
            return _form(visit, site, workflow, typed, 422, edited=edited, faults=faults)
        done = workflows.edit_workflow(visit, site, id, order)
    except NotFound:
        return _form(visit, site, workflow, typed, 409, problem="the workflow is no longer in service")
    except Invalid as error:
        return _form(visit, site, workflow, typed, 422, problem=str(error))
    except Conflict:
        return _overtaken(visit, site, id, typed)
    return visit.done(done.effect, "sites", site, "workflows", id)


def _overtaken(visit: Visit, site: str, id: str, typed: dict[str, str]) -> Response:
    """The form again, for the revision that there is now."""
    record = workflows.get_workflow(visit, site, id)
    now = record.workflow
    opened = next((one.workflow for one in record.revisions if one.revision == typed.get("revision")), None)
    if opened and record.in_service and "preview" not in typed and _has_made(typed, opened, now):
        return visit.done("Nothing was changed: this edit is saved already.", "sites", site, "workflows", id)
    fields, clashes = merged(typed, opened, now)
    theirs = Change.between(opened, now) if opened else None
    return _form(visit, site, now, fields, 409, problem=_CHANGED, theirs=theirs, clashes=clashes)


def _has_made(typed: dict[str, str], opened: Workflow, now: Workflow) -> bool:
    """As when the first half of a double click went to another replica."""
    form = Filled(opened, typed)
    try:
        return same(
            applied(form.draft(), opened, form.renamed()).revised(origin="operator", pinned=True), now
        )
    except Invalid:
        return False


def _form(
    visit: Visit,
    site: str,
    workflow: Workflow,
    typed: dict[str, str],
    status: int = 200,
    *,
    edited: Workflow | None = None,
    faults: Sequence[Fault] = (),
    problem: str | None = None,
    theirs: Change | None = None,
    clashes: Sequence[Clash] = (),
) -> Response:
    goal = typed.get("goal", "").strip()[:MAX_GOAL_CHARS] or None
    return visit.page(
        "edit.html",
        status,
        site=visit.site(site),
        workflow=workflow,
        typed=typed,
        rows=rows_of(typed),
        served=visit.services.serving.preview(edited, goal) if edited else None,
        faults=faults,
        meant=_key_of(faults) if _may_be_meant(faults) else None,
        problem=problem,
        theirs=theirs,
        clashes=clashes,
    )


def _may_be_meant(faults: Sequence[Fault]) -> bool:
    return all(fault.may_be_meant for fault in faults)


def _key_of(faults: Sequence[Fault]) -> str:
    """So that a tick accepts only what stood beside it."""
    return mark(*(fault.subject for fault in faults))
