"""The form that edits a workflow."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Annotated

from fastapi import Depends, Response
from pydantic import TypeAdapter, ValidationError

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Label, Name, Target, explain
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text.visible import visible
from awmd.web.api import workflows
from awmd.web.console.inputs import Reason, typed_fields
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating

router = page_router()

_STEP_FIELDS = ("action", "role", "name", "context", "value", "url", "reasoning")
_SPARE_ROWS = 2
_PLACES = TypeAdapter(dict[str, float])


@router.get("/sites/{site}/workflows/{id}/edit")
def edit_page(visit: Operating, site: Name, id: Label) -> Response:
    workflow = workflows.get_workflow(visit, site, id).workflow
    typed = {name: _shown(text) for name, text in _fields_of(workflow).items()} | {
        "revision": workflow.revision
    }
    return visit.page(
        "edit.html", site=visit.site(site), workflow=workflow, typed=typed, rows=_rows(typed), problem=None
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
            order = workflows.DraftOrder(workflow=_draft(workflow, typed), reason=reason)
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
        rows=_rows(typed),
        problem=problem,
    )


def _fields_of(workflow: Workflow) -> dict[str, str | None]:
    fields = {"name": workflow.name, "description": workflow.description, "start_url": workflow.start_url}
    for row, step in enumerate([*workflow.steps, *[WorkflowStep(action="")] * _SPARE_ROWS]):
        parts = step.model_dump() | (step.target.model_dump() if step.target else {})
        fields |= {f"{row}.{name}": parts.get(name) for name in _STEP_FIELDS} | {f"{row}.place": str(row + 1)}
    return fields


def _rows(typed: Mapping[str, str]) -> list[int]:
    return list(takewhile(lambda row: f"{row}.action" in typed, count()))


def _shown(text: str | None) -> str:
    """An input holds one line."""
    return visible(text or "").replace("\n", "\\n")


def _draft(workflow: Workflow, typed: Mapping[str, str]) -> workflows.Draft:
    stored = _fields_of(workflow)

    def given(field: str) -> str | None:
        """A field that was left alone keeps its exact text, with whatever an input cannot hold."""
        text = typed.get(field, "")
        return stored[field] if field in stored and text == _shown(stored[field]) else text.strip() or None

    def step(row: int) -> WorkflowStep:
        action, role, name, context, value, url, reasoning = (given(f"{row}.{one}") for one in _STEP_FIELDS)
        parts = {"role": role, "name": name, "context": context}
        target = Target.model_validate(parts) if any(part is not None for part in parts.values()) else None
        return WorkflowStep(
            action=(action or "").lower(), target=target, value=value, url=url, reasoning=reasoning
        )

    kept = [row for row in _rows(typed) if given(f"{row}.action")]
    places = _PLACES.validate_python({f"{row}.place": given(f"{row}.place") or row + 1 for row in kept})
    kept.sort(key=lambda row: places[f"{row}.place"])
    fields = {name: given(name) for name in ("name", "description", "start_url")}
    return workflows.Draft.model_validate(fields | {"steps": [step(row) for row in kept]})
