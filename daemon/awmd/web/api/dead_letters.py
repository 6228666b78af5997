"""Messages that were set aside."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import replace

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.errors import NotFound
from awmd.core.model.runs import Label
from awmd.core.model.tokens import EVERY_NAMESPACE
from awmd.web.access import Caller, Operator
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
    """One whose namespace cannot be read is under `default`, for tokens of every namespace only."""
    return DeadLetterList(dead_letters=(await letters_of(caller))[offset : offset + limit])


@router.post("/v1/dead-letters/replay")
async def replay_dead_letters(caller: Operator, order: ReplayOrder = ReplayOrder()) -> Replayed:
    """Sends them again to the stage that set them aside."""
    if order.ids is None:
        ids = [letter.id for letter in reversed(await letters_of(caller)) if not letter.truncated]
    else:
        ids = [letter.id for letter in await letters_of(caller, order.ids)]
    count = await caller.services.dead_letters.replay(caller.namespace, ids)
    cause = replace(caller.cause("replay", order.reason or "dead letters replayed"), details={"count": count})
    await asyncio.to_thread(caller.services.store.events.log, cause.event(caller.namespace))
    return Replayed(replayed=count)


@router.get("/v1/dead-letters/{id}", response_class=Response)
async def read_dead_letter(caller: Operator, id: Label) -> Response:
    """The bytes as they came, but for the secrets that redaction found."""
    await letters_of(caller, [id])
    content = await caller.services.dead_letters.read(caller.namespace, id)
    return Response(content, media_type="application/octet-stream")


async def letters_of(caller: Caller, ids: Sequence[str] | None = None) -> list[DeadLetter]:
    """Those with these ids, or all that the caller may see, newest first."""
    letters = await caller.services.dead_letters.list(caller.namespace, sys.maxsize, 0)
    own = {one.id: one for one in letters if not one.unaddressed or caller.token.covers(EVERY_NAMESPACE)}
    if unknown := set(ids or ()) - own.keys():
        raise NotFound(f"there is no dead letter {min(unknown)!r} in the namespace {caller.namespace!r}")
    return [own[id] for id in (own if ids is None else ids)]
