"""A site's workflows: those in service, those held for review, and blocked revisions."""

from itertools import zip_longest
from typing import Annotated, Literal

from fastapi import Form, Response

from awmd.core.admission.blocks import blocks_of
from awmd.core.model.errors import Conflict, NotFound
from awmd.core.model.runs import Label, Name
from awmd.formats.amounts import counted
from awmd.pipeline import rollback
from awmd.web.api import releases, workflows
from awmd.web.console import kinds
from awmd.web.console.changes import Change, words_of
from awmd.web.console.inputs import PAGE_SIZE, Paged, Reason
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Reading, Visit
from awmd.web.console.workflow_lines import workflow_lines

router = page_router()


@router.get("/sites/{site}/workflows")
def workflows_page(visit: Reading, site: Name, paging: Paged) -> Response:
    row, shown = visit.site(site), visit.words_in("lists.html", "workflow")
    page = paging.among(
        workflow_lines(visit, row), lambda line: f"{shown(row, line)}\n{words_of(line.workflow)}"
    )
    return visit.page("workflows.html", site=row, page=page)


@router.get("/sites/{site}/workflows/{id}")
def workflow_page(visit: Operating, site: Name, id: Label) -> Response:
    store, row, record = visit.services.store, visit.site(site), workflows.get_workflow(visit, site, id)
    history = [
        (revision, Change.between(older.workflow if older else None, revision.workflow))
        for revision, older in zip_longest(record.revisions, record.revisions[1:])
    ]
    behind = [source.run for source in record.sources]
    behind += [run for revision in record.revisions for run in revision.runs]
    blocks = releases.list_blocks(visit, site).blocks
    return visit.page(
        "workflow.html",
        site=row,
        record=record,
        track=record.track_record,
        history=history,
        runs=store.runs.find_all(visit.namespace, list(dict.fromkeys(behind))[:PAGE_SIZE]),
        blocks=[block for block in blocks if block.workflow.id == id],
    )


@router.post("/sites/{site}/workflows/{id}")
def act_on_workflow(
    visit: Operating,
    site: Name,
    id: Label,
    action: Annotated[Literal["pin", "disable"], Form()],
    revision: Annotated[Label, Form()],
    reason: Reason = "",
) -> Response:
    order = workflows.RevisionOrder(revision=revision, reason=reason)
    return visit.done(_act(visit, site, id, action, order), "sites", site, "workflows", id)


@router.get("/sites/{site}/held")
def held_page(visit: Operating, site: Name, paging: Paged) -> Response:
    row = visit.site(site)
    served, shown = visit.snapshot(row, row.stable).workflows, visit.words_in("steps.html", "change")

    def change(held: workflows.HeldWorkflow) -> Change:
        return Change.between(served.get(held.workflow.id), held.workflow)

    def words(held: workflows.HeldWorkflow) -> str:
        return "\n".join([shown(row, change(held), True), *held.foreign_hosts, words_of(held.workflow)])

    page = paging.among(workflows.list_held(visit, site).held, words)
    return visit.page("held.html", site=row, page=page, changes=[*map(change, page.items)])


@router.post("/sites/{site}/held")
def review(
    visit: Operating,
    site: Name,
    id: Annotated[Label, Form()],
    revision: Annotated[Label, Form()],
    action: Annotated[Literal["approve", "reject"], Form()],
    reason: Reason = "",
) -> Response:
    order = workflows.RevisionOrder(revision=revision, reason=reason)
    return visit.done(_act(visit, site, id, action, order), "sites", site, "held")


@router.get("/sites/{site}/blocks")
def blocks_page(visit: Operating, site: Name, paging: Paged) -> Response:
    blocks = releases.list_blocks(visit, site).blocks
    row = visit.site(site)

    def words(block: releases.BlockedRevision) -> str:
        reason = visit.names.within(row.name, block.reason.removeprefix(f"{block.kind} "))
        shown = [f"{kinds.label(block.kind)} {reason}", block.revision, block.actor]
        return "\n".join([*map(words_of, (block.workflow, *block.holds_back)), *shown])

    return visit.page("blocks.html", site=row, page=paging.among(blocks, words), blocks=blocks)


@router.post("/sites/{site}/unblock")
def unblock(
    visit: Operating, site: Name, revisions: Annotated[str, Form(pattern=r"\S")], reason: Reason = ""
) -> Response:
    """Only the blocks that were there when the page was opened."""
    shown = set(revisions.split())
    with visit.edit(site) as edit:
        left = shown & blocks_of(edit.site).keys()
        rollback.unblock(edit, left, visit.cause("unblock", reason or releases.LIFTED))
    gone = f"{counted(len(shown - left), 'block')} had been lifted already." if shown - left else ""
    done = releases.Unblocked.after(edit, len(left)).effect if left else "Nothing was changed:"
    return visit.done(f"{done} {gone}".strip(), "sites", site, "blocks")


def _act(visit: Visit, site: str, id: str, action: workflows.Action, order: workflows.RevisionOrder) -> str:
    """Gives the notice."""
    visit.site(site)  # An unknown site is no stale page.
    try:
        return workflows.act_on_workflow(visit, site, id, action, order).effect
    except Conflict:
        now = workflows.get_workflow(visit, site, id).workflow
        if action == "pin" and now.pinned and now.revised(pinned=False).revision == order.revision:
            return "Nothing was changed: the workflow is pinned already."
        raise
    except NotFound:
        state = "held for review" if action in ("approve", "reject") else "in service"
        return f"Nothing was changed: the workflow is no longer {state}."
