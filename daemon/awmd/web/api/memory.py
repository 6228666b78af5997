"""What agents are served."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Any

from cachetools import LRUCache, cached
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import to_json

from awmd.core.model.errors import Invalid
from awmd.core.model.evidence import AnswerPlace
from awmd.core.model.runs import MAX_GOAL_CHARS, Arm, Count, Inputs, Label, Name, explain
from awmd.core.model.steps import Expected, WorkflowStep
from awmd.core.model.workflows import Way, Workflow
from awmd.core.retrieval import index
from awmd.core.retrieval.binding import visible
from awmd.core.retrieval.inputs import schema_of
from awmd.core.retrieval.rendering import role_as_written
from awmd.core.shared.contracts import Contract
from awmd.core.shared.urls import host_of
from awmd.pipeline import serve
from awmd.web.access import Caller, Reader

router = APIRouter(tags=["memory"])


class ServedWorkflow(BaseModel):
    id: str
    revision: str
    name: str
    description: str
    start_url: str | None
    start_parts: list[tuple[str, str]] = Field(
        [], description="What the first address must have, as in a `Way`."
    )
    parameters: list[str]
    arguments: dict[str, str] = Field(description="What could be read from the goal.")
    uses: list[str] = Field(description="Ids of the shorter workflows that it is built from.")
    inputs: dict[str, Any] = Field(
        {}, description="A JSON Schema of the `inputs` that go with its name as `task`."
    )
    inputs_fault: str | None = Field(None, description="What of the given `inputs` these steps leave undone.")
    way: str = Field("", description="The id of its best way, for a stop.")
    steps: list[WorkflowStep] = Field(description="Its best way, with its repeats unrolled for this goal.")
    other_ways: list[Way] = Field([], description="To try where `steps` stop before anything was sent.")
    contract: Contract | None = Field(
        None, description="The writes that it makes. With none, it never runs alone."
    )
    replayable: bool = Field(
        False,
        description=(
            "Run with `arguments` and its writes checked, it does all that"
            " the goal asks and no more, or stops."
        ),
    )
    why_not: str | None = Field(None, description="Why it is not `replayable`, and what would make it so.")
    for_another_task: bool = Field(
        False, description="The goal fits another workflow, and this is only related."
    )
    end: Expected | None = Field(None, description="What shows that the task is done.")
    answer: AnswerPlace | None = Field(None, description="Where on the last page the answer stands.")


class Pitfall(BaseModel):
    id: str
    description: str


class Memory(BaseModel):
    site: str
    version: int
    arm: Arm
    stale: bool = Field(description="The store is away, so this is what was last read from it.")
    text: str
    workflows: list[ServedWorkflow]
    pitfalls: list[Pitfall]


class Wanted(BaseModel):
    model_config = ConfigDict(extra="ignore")

    site: Name | None = Field(None, description="A site or a host. Without it, the host of `url`.")
    goal: str | None = Field(None, max_length=MAX_GOAL_CHARS, description="Without it, every workflow.")
    url: str | None = Field(None, description="The page that the agent is on.")
    max_tokens: Count | None = None
    version: Count | None = Field(None, description="This version, instead of the one in service.")
    run_id: Label | None = Field(None, description="Chooses the arm. Without it, the arm is `stable`.")
    user: Label | None = Field(None, description="Also gives what only this user's runs taught.")
    task: Label | None = Field(
        None, description="The caller's own name for this kind of task, or a workflow's."
    )
    checks_writes: bool = Field(
        False,
        description="The caller sends a write only if it fits the contract. No other is told `replayable`.",
    )


class WantedInQuery(Wanted):
    inputs: str | None = Field(
        None, max_length=MAX_GOAL_CHARS, description="A JSON object: the task's values."
    )


class WantedInBody(Wanted):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    inputs: Inputs | None = Field(None, description="The task's values: texts, numbers or lists of them.")
    namespace: Name | None = Field(None, description="Instead of the query's.")


_INPUTS: TypeAdapter[Inputs] = TypeAdapter(Inputs)
_CONTRACT: TypeAdapter[Contract | None] = TypeAdapter(Contract | None)
_ALWAYS = ("value", "checked", "changes_data")
_UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "The ETag still holds."}}


@router.get("/v1/memory", response_model=Memory, responses=_UNCHANGED)
async def get_memory(caller: Reader, wanted: Annotated[WantedInQuery, Query()], request: Request) -> Response:
    """Stored workflows, best first. A site with no memory has version 0."""
    return await _answer(caller, wanted, read_inputs(wanted.inputs), request)


@router.post("/v1/memory", response_model=Memory, responses=_UNCHANGED)
async def post_memory(caller: Reader, wanted: WantedInBody, request: Request) -> Response:
    """The same, with the goal and the inputs kept out of access logs."""
    return await _answer(caller, wanted, wanted.inputs or {}, request)


def read_inputs(text: str | None) -> Inputs:
    try:
        return _INPUTS.validate_json(text) if text else {}
    except ValidationError as error:
        raise Invalid(f"inputs: {explain(error)}") from None


async def _answer(caller: Caller, wanted: Wanted, inputs: Inputs, request: Request) -> Response:
    site = wanted.site or host_of(wanted.url or "")
    if not site:
        raise Invalid("site: missing, and there is no `url` to take it from")
    goal = (wanted.goal or "").strip() or None
    query = index.Query(
        goal, wanted.url, wanted.max_tokens, wanted.user, wanted.task, inputs, wanted.checks_writes
    )
    memory = await caller.services.serving.memory(
        serve.Request(caller.namespace, site, query, wanted.version, wanted.run_id)
    )
    body = _as_json(memory)
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, media_type="application/json", headers=headers)


def _as_json(memory: serve.Memory) -> bytes:
    """Gives a `Memory` without validating one: this is the hot path."""
    selection = memory.selection
    workflows = [
        _shown(one.shown)
        | {
            "revision": one.workflow.revision,
            "inputs": _inputs(one.workflow, one.user),
            "inputs_fault": one.inputs_fault,
            "arguments": dict(one.arguments),
            "replayable": one.why_not is None,
            "why_not": one.why_not,
            "for_another_task": one.is_for_another_task,
        }
        for one in selection.workflows
    ]
    return to_json(
        {
            "site": memory.site,
            "version": memory.version,
            "arm": memory.arm,
            "stale": memory.stale,
            "text": selection.text,
            "workflows": workflows,
            "pitfalls": [{"id": one.id, "description": one.description} for one in selection.pitfalls],
        }
    )


@cached(LRUCache(10_000), key=lambda workflow: workflow.revision)
def _shown(workflow: Workflow) -> dict[str, Any]:
    shown = workflow.model_dump(include={"id", "name", "description", "start_url", "uses", "end", "answer"})
    shown |= {"parameters": workflow.parameters, "steps": _steps(workflow.steps)}
    for case in workflow.cases[:1]:
        best, *others = case.ways
        contract = best.contract or case.contract
        shown |= {"way": best.id, "start_parts": best.start_parts, "contract": _contract(contract)}
        shown["other_ways"] = [
            vars(way) | {"steps": _steps(way.steps), "contract": _contract(own) if own != contract else None}
            for way in others
            for own in [way.contract or case.contract]
        ]
    return shown


def _contract(contract: Contract | None) -> Any:
    return _CONTRACT.dump_python(contract, exclude_defaults=True)


@cached(
    LRUCache(10_000),
    key=lambda workflow, user: (
        workflow.revision,
        user if any(one.owner for one in workflow.cases) else None,
    ),
)
def _inputs(workflow: Workflow, user: str | None) -> dict[str, Any]:
    return schema_of(visible(workflow, user))


def _steps(steps: Sequence[WorkflowStep]) -> list[dict[str, Any]]:
    """Without the fields that are not set."""
    dumped = [step.model_dump(exclude_none=True) for step in steps]
    for target in filter(None, (one.get("target") for one in dumped)):
        target["role"] = role_as_written(target["role"])
    return [{name: value for name, value in one.items() if value or name in _ALWAYS} for one in dumped]
