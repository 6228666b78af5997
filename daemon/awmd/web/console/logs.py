"""The audit log and dead letters."""

import asyncio
import sys
from typing import Annotated

from fastapi import Form, Response

from awmd.core.model.runs import Label, Name
from awmd.web.api import dead_letters
from awmd.web.console.inputs import BLANK_IS_NONE, Paged
from awmd.web.console.names import as_stored
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating

router = page_router()

_BYTES_SHOWN = 64 * 1024


@router.get("/audit")
def audit_page(
    visit: Operating,
    paging: Paged,
    site: Annotated[Name | None, BLANK_IS_NONE] = None,
    learning: bool = False,
) -> Response:
    """Ordinary learning is left out unless it is asked for: it would bury the rest."""
    row = visit.site(site) if site else None
    events = visit.services.store.events.page(
        visit.namespace,
        site=row.name if row else None,
        without_kinds=() if learning else ("learned",),
        search=as_stored(visit, row, paging.search),
        limit=paging.limit,
        offset=paging.offset,
    )
    return visit.page("audit.html", site=row, page=paging.of(events), learning=learning)


@router.get("/dead-letters")
async def dead_letters_page(visit: Operating, paging: Paged) -> Response:
    letters = await visit.services.dead_letters.list(visit.namespace, sys.maxsize, 0)
    page = paging.among(letters, lambda letter: f"{letter.id}\n{letter.stage}\n{letter.reason}")
    return await asyncio.to_thread(visit.page, "dead_letters.html", page=page)


@router.get("/dead-letters/{id}")
async def dead_letter_page(visit: Operating, id: Label) -> Response:
    content = await visit.services.dead_letters.read(visit.namespace, id)
    text, left_out = content[:_BYTES_SHOWN].decode(errors="replace"), max(0, len(content) - _BYTES_SHOWN)
    return await asyncio.to_thread(visit.page, "dead_letter.html", id=id, text=text, left_out=left_out)


@router.post("/dead-letters")
async def replay(visit: Operating, id: Annotated[Label | None, Form()] = None) -> Response:
    await dead_letters.replay_dead_letters(visit, dead_letters.ReplayOrder(ids=[id] if id else None))
    return visit.done("replay", "dead-letters")
