"""What agents are served."""

import hashlib
from typing import Annotated, Any

from cachetools import LRUCache, cached
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import MAX_GOAL_CHARS, Arm, Count, Label, Name
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text.urls import host_of
from awmd.pipeline import serve
from awmd.web.access import Reader

router = APIRouter(tags=["memory"])


class ServedWorkflow(BaseModel):
    id: str
    revision: str
    name: str
    description: str
    start_url: str | None
    parameters: list[str]
    arguments: dict[str, str] = Field(description="What could be read from the goal.")
    uses: list[str] = Field(description="Ids of the shorter workflows that it is built from.")
    steps: list[WorkflowStep]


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


@router.get("/v1/memory", response_model=Memory, responses={304: {"description": "The ETag still holds."}})
async def get_memory(caller: Reader, wanted: Annotated[Wanted, Query()], request: Request) -> Response:
    """Stored workflows, best first. A site with no memory has version 0."""
    site = wanted.site or host_of(wanted.url or "")
    if not site:
        raise Invalid("site: missing, and there is no `url` to take it from")
    goal = (wanted.goal or "").strip() or None
    memory = await caller.services.serving.memory(
        serve.Request(
            caller.namespace, site, goal, wanted.url, wanted.max_tokens, wanted.version, wanted.run_id
        )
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
    workflows = [_shown(one.workflow) | {"arguments": dict(one.arguments)} for one in selection.workflows]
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
    return workflow.model_dump(include={"id", "name", "description", "start_url", "uses"}) | {
        "revision": workflow.revision,
        "parameters": workflow.parameters,
        "steps": [step.model_dump(exclude_none=True) for step in workflow.steps],
    }
