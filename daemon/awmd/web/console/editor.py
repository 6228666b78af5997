"""The page that edits a workflow."""

from typing import Annotated

from fastapi import Depends, Response
from pydantic import ValidationError

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Label, Name, explain
from awmd.web.api import workflows
from awmd.web.console.inputs import Reason, typed_fields
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating
from awmd.web.console.workflow_form import Filled, fields_of, rows_of

router = page_router()


@router.get("/sites/{site}/workflows/{id}/edit")
def edit_page(visit: Operating, site: Name, id: Label) -> Response:
    workflow = workflows.get_workflow(visit, site, id).workflow
    typed = fields_of(workflow) | {"revision": workflow.revision}
    return visit.page(
        "edit.html", site=visit.site(site), workflow=workflow, typed=typed, rows=rows_of(typed), problem=None
    )


@router.post("/sites/{site}/workflows/{id}/edit")
def save_workflow(
    visit: Operating,
    site: Name,
    id: Label,
    typed: Annotated[dict[str, str], Depends(typed_fields)],
    reason: Reason = "",
) -> Response:
    """A refusal shows the form again, with all that was typed."""
    workflow = workflows.get_workflow(visit, site, id).workflow
    if typed.get("revision") != workflow.revision:
        status, problem = 409, "the workflow changed while you were editing it. Save again to replace it"
    else:
        try:
            form = Filled(workflow, typed)
            order = workflows.EditOrder(workflow=form.draft(), rename_slots=form.renamed(), reason=reason)
            workflows.edit_workflow(visit, site, id, order)
            return visit.done("edit", "sites", site, "workflows", id)
        except ValidationError as error:
            status, problem = 422, explain(error)
        except Invalid as error:
            status, problem = 422, str(error)
    typed["revision"] = workflow.revision
    return visit.page(
        "edit.html",
        status,
        site=visit.site(site),
        workflow=workflow,
        typed=typed,
        rows=rows_of(typed),
        problem=problem,
    )
