"""Try a goal: what an agent would be served, and what keeps a workflow for that goal from it."""

import asyncio
from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from fastapi import Query, Response

from awmd.core.admission.blocks import Block
from awmd.core.health.reports import TrackRecord
from awmd.core.model.runs import MAX_GOAL_CHARS, Count, Label, Name
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval import index
from awmd.core.site.candidates import Candidate
from awmd.core.site.state import BLOCKS, CANDIDATES, TRACK_RECORDS
from awmd.core.text.words import terms
from awmd.pipeline import serve
from awmd.store.sites import SiteRow
from awmd.web.access import authorise
from awmd.web.api.memory import read_inputs
from awmd.web.console.inputs import BLANK_IS_NONE
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Reading, Visit

router = page_router()

# So many of the workflows that share the most words with the goal are tried for a wording that it fits.
_TRIED = 30


class Withheld(NamedTuple):
    workflow: Workflow
    why: Literal["blocked", "review", "retired", "evidence", "canary", "frozen", "own", "budget"]
    # What the page takes its numbers from: a block, a finding or a candidate.
    record: object = None


@router.get("/sites/{site}/memory")
async def memory_page(
    visit: Reading,
    site: Name,
    goal: Annotated[str, Query(max_length=MAX_GOAL_CHARS)] = "",
    url: str = "",
    max_tokens: Annotated[Count | None, BLANK_IS_NONE] = None,
    version: Annotated[Count | None, BLANK_IS_NONE] = None,
    run_id: Annotated[Label | None, BLANK_IS_NONE] = None,
    user: Annotated[Label | None, BLANK_IS_NONE] = None,
    task: Annotated[Label | None, BLANK_IS_NONE] = None,
    inputs: Annotated[str, Query(max_length=MAX_GOAL_CHARS)] = "",
) -> Response:
    if user:
        authorise(visit.token, "operate", visit.namespace)
    row = await asyncio.to_thread(visit.site, site)
    query = index.Query(goal.strip() or None, url or None, max_tokens, user, task, read_inputs(inputs))
    asked = serve.Request(visit.namespace, row.name, query, version, run_id)
    memory = await visit.services.serving.memory(asked)
    withheld = []
    if visit.operates and (query.goal or task) and version is None and memory.arm in ("stable", "canary"):
        withheld = await asyncio.to_thread(_withheld, visit, row, query, memory)
    return await asyncio.to_thread(
        visit.page,
        "memory.html",
        site=row,
        asked=asked,
        inputs=inputs,
        memory=memory,
        withheld=withheld,
        options=visit.services.editor.options,
    )


def _withheld(visit: Visit, site: SiteRow, query: index.Query, memory: serve.Memory) -> list[Withheld]:
    """The workflows that the request is for, and that it was not served as such."""
    served = {one.workflow.id for one in memory.selection.workflows if not one.is_for_another_task}
    said = terms(query.goal or "")

    def nearness(one: Withheld) -> tuple[bool, int]:
        goals = [*one.workflow.goals, *(goal for case in one.workflow.cases for goal in case.goals)]
        return _is_named(one.workflow, query), max((len(said & terms(goal)) for goal in goals), default=0)

    others = (one for one in _known(visit, site) if one.workflow.kind == "workflow")
    nearest = sorted((one for one in others if one.workflow.id not in served), key=nearness, reverse=True)
    found: dict[str, Withheld] = {}
    for one in nearest[:_TRIED]:
        is_outranked = served and one.why in ("own", "budget")
        if one.workflow.id not in found and not is_outranked and _fits(visit, one.workflow, query):
            found[one.workflow.id] = one
    return list(found.values())


def _known(visit: Visit, site: SiteRow) -> Iterator[Withheld]:
    """Each revision that might have been served, with what would explain that it was not."""
    store = visit.services.store
    served = visit.snapshot(site, site.stable)
    stable = served.workflows
    candidates = dict(store.sites.ledger(site.id, CANDIDATES, Candidate))
    blocks = sorted(store.sites.ledger(site.id, BLOCKS, Block).values(), key=lambda one: one.at, reverse=True)
    tracked = store.sites.ledger(site.id, TRACK_RECORDS, TrackRecord)
    findings = {id: one.finding for id, one in tracked.items() if one.finding and id not in stable}
    for one in stable.values():
        is_own = one.owner or any(case.owner for case in one.cases)
        yield Withheld(one, "own" if is_own else "budget")
    if site.canary:
        on_trial = served.changes_to(visit.snapshot(site, site.canary, stable.values()).workflows)
        yield from (Withheld(one, "canary") for one in on_trial.values() if one)
    yield from (Withheld(block.workflow, "blocked", block) for block in blocks)
    for candidate in candidates.values():
        if candidate.workflow and candidate.waiting == "review":
            yield Withheld(candidate.workflow, "review", candidate)
        elif candidate.workflow and candidate.waiting == "blocked":
            yield Withheld(candidate.workflow, "blocked")
    for id, one in store.versions.latest(site.id, findings).items():
        yield Withheld(one, "retired", findings[id])
    for candidate in candidates.values():
        if candidate.workflow and candidate.due and site.policy.frozen:
            yield Withheld(candidate.workflow, "frozen")
        elif candidate.workflow and candidate.waiting == "evidence":
            yield Withheld(candidate.workflow, "evidence", candidate)


def _is_named(workflow: Workflow, query: index.Query) -> bool:
    return bool(query.task) and query.task == workflow.task


def _fits(visit: Visit, workflow: Workflow, query: index.Query) -> bool:
    shown = visit.services.serving.preview(workflow, query.goal).workflows if query.goal else ()
    return _is_named(workflow, query) or any(not one.is_for_another_task for one in shown)
