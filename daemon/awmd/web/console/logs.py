"""The audit log and dead letters."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import Form, Response

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.runs import Label, Name
from awmd.core.site.history import Event
from awmd.formats.amounts import counted
from awmd.web.api import dead_letters
from awmd.web.console.history import event_lines
from awmd.web.console.inputs import BLANK_IS_NONE, Paged
from awmd.web.console.narrowing import clue_in, sites_naming
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating

router = page_router()

_BYTES_SHOWN = 64 * 1024
# The form names each of them, and the request lasts until all are sent.
MOST_REPLAYED = 1000


@router.get("/audit")
def audit_page(
    visit: Operating,
    paging: Paged,
    site: Annotated[Name | None, BLANK_IS_NONE] = None,
    learning: bool = False,
) -> Response:
    """Ordinary learning is left out unless it is asked for: it would bury the rest."""
    row = visit.site(site) if site else None
    clue = clue_in(paging.search)
    unsearched = sites_naming(visit, row, clue)

    def fetch(limit: int, offset: int) -> list[Event]:
        return visit.services.store.events.page(
            visit.namespace,
            site=row.name if row else None,
            without_kinds=() if learning else ("learned",),
            search=clue,
            unsearched=unsearched,
            limit=limit,
            offset=offset,
        )

    page = paging.through(
        fetch, partial(event_lines, visit, of_one_site=row is not None), lambda line: line.words
    )
    return visit.page("audit.html", site=row, page=page, learning=learning)


@router.get("/dead-letters")
async def dead_letters_page(visit: Operating, paging: Paged) -> Response:
    letters = await dead_letters.letters_of(visit)
    page = paging.among(letters, _words_of)
    due = _due(letters)
    return await asyncio.to_thread(
        visit.page, "dead_letters.html", page=page, due=len(due), offered=due[:MOST_REPLAYED]
    )


@router.get("/dead-letters/{id}")
async def dead_letter_page(visit: Operating, id: Label) -> Response:
    [letter] = await dead_letters.letters_of(visit, [id])
    content = await visit.services.dead_letters.read(visit.namespace, id)
    text, left_out = content[:_BYTES_SHOWN].decode(errors="replace"), max(0, len(content) - _BYTES_SHOWN)
    return await asyncio.to_thread(
        visit.page, "dead_letter.html", letter=letter, text=text, left_out=left_out
    )


@router.post("/dead-letters")
async def replay(visit: Operating, ids: Annotated[str, Form(pattern=r"\S")]) -> Response:
    """Only the letters that were there when the page was opened."""
    shown, due = set(ids.split()), _due(await dead_letters.letters_of(visit))
    order = dead_letters.ReplayOrder(ids=[id for id in due if id in shown])
    count = (await dead_letters.replay_dead_letters(visit, order)).replayed if order.ids else 0
    replayed = f"Replayed {counted(count, 'dead letter')}. Whatever fails again comes back as a new one."
    said = [replayed if count else "Nothing was replayed."]
    if gone := len(shown) - count:
        said.append(f"{gone:,} had expired or been replayed already.")
    if others := len(set(due) - shown):
        said.append(f"That leaves {others:,} to replay.")
    return visit.done(" ".join(said), "dead-letters")


def _words_of(letter: DeadLetter) -> str:
    marks = [name for name in ("replayed", "truncated") if getattr(letter, name)]
    shown = (letter.reason, letter.goal, letter.site, letter.run, letter.stage, *marks, letter.id)
    return "\n".join(filter(None, shown))


def _due(letters: list[DeadLetter]) -> list[str]:
    """The ids of those that can be replayed, oldest first."""
    return [letter.id for letter in reversed(letters) if not (letter.replayed or letter.truncated)]
