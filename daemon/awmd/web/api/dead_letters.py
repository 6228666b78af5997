"""Messages that were set aside."""

import asyncio
from dataclasses import replace

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.runs import Label
from awmd.web.access import Operator
from awmd.web.api.common import Limit, Offset, Order

router = APIRouter(tags=["dead letters"])


class DeadLetterList(BaseModel):
    dead_letters: list[DeadLetter]


class ReplayOrder(Order):
    ids: list[Label] | None = Field(None, description="Without them, all that have not been replayed.")


class Replayed(BaseModel):
    replayed: int


@router.get("/v1/dead-letters")
async def list_dead_letters(caller: Operator, limit: Limit = 100, offset: Offset = 0) -> DeadLetterList:
    letters = await caller.services.dead_letters.list(caller.namespace, limit, offset)
    return DeadLetterList(dead_letters=list(letters))


@router.post("/v1/dead-letters/replay")
async def replay_dead_letters(caller: Operator, order: ReplayOrder = ReplayOrder()) -> Replayed:
    """Sends them again to the stage that set them aside."""
    count = await caller.services.dead_letters.replay(caller.namespace, order.ids)
    cause = replace(caller.cause("replay", order.reason or "dead letters replayed"), details={"count": count})
    await asyncio.to_thread(caller.services.store.events.log, cause.event(caller.namespace))
    return Replayed(replayed=count)


@router.get("/v1/dead-letters/{id}", response_class=Response)
async def read_dead_letter(caller: Operator, id: Label) -> Response:
    """The bytes as they came, not redacted."""
    content = await caller.services.dead_letters.read(caller.namespace, id)
    return Response(content, media_type="application/octet-stream")
