"""The page that edits a workflow."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Response

from awmd.core.model.errors import Conflict, Invalid, NotFound
from awmd.core.model.runs import MAX_GOAL_CHARS, Label, Name
from awmd.core.model.workflows import Workflow
from awmd.core.text.digests import mark
from awmd.web.api import workflows
from awmd.web.api.drafts import applied
from awmd.web.api.faults import Fault, new_faults
from awmd.web.console.inputs import Reason, typed_fields
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit
from awmd.web.console.workflow_form import Filled, fields_of, rows_of

router = page_router()

_CHANGED = "the workflow changed while you were editing it. Save again to replace it"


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
        return _form(visit, site, workflow, typed, 409, problem=_CHANGED)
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
        now = workflows.get_workflow(visit, site, id).workflow
        return _form(visit, site, now, typed, 409, problem=_CHANGED)
    return visit.done(done.effect, "sites", site, "workflows", id)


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
    )


def _may_be_meant(faults: Sequence[Fault]) -> bool:
    return all(fault.may_be_meant for fault in faults)


def _key_of(faults: Sequence[Fault]) -> str:
    """So that a tick accepts only what stood beside it."""
    return mark(*(fault.subject for fault in faults))
