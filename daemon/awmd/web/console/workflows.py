"""A site's workflows: those in service, those held for review, and blocked revisions."""

from itertools import zip_longest
from typing import Annotated, Literal

from fastapi import Form, Response

from awmd.core.admission.blocks import blocks_of
from awmd.core.drift.reports import TrackRecord
from awmd.core.model.errors import NotFound
from awmd.core.model.runs import Label, Name
from awmd.core.site.state import TRACK_RECORDS
from awmd.formats.amounts import counted
from awmd.pipeline import rollback
from awmd.web.api import effects, releases, workflows
from awmd.web.console import kinds
from awmd.web.console.changes import Change, words_of
from awmd.web.console.inputs import PAGE_SIZE, Paged, Reason
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Reading, Visit

router = page_router()


@router.get("/sites/{site}/workflows")
def workflows_page(visit: Reading, site: Name, paging: Paged) -> Response:
    store, row = visit.services.store, visit.site(site)
    served = visit.snapshot(row, row.stable).workflows
    on_trial = visit.snapshot(row, row.canary, served.values()).workflows if row.canary else served
    tracked = dict(store.sites.ledger(row.id, TRACK_RECORDS, TrackRecord)) if visit.operates else {}
    # Workflows that drift took out of service are listed too, and first: an operator looks for them.
    retired = store.versions.latest(row.id, [id for id, record in tracked.items() if record.finding])
    listed = {**retired, **on_trial, **served}
    canary = {id: effects.verb_for(served.get(id), on_trial.get(id)) for id in listed}
    records = {id: tracked.get(id) or TrackRecord() for id in listed}
    ordered = sorted(
        listed.values(),
        key=lambda one: (
            not records[one.id].finding,
            one.kind != "workflow",
            -records[one.id].followed,
            one.name,
        ),
    )
    page = paging.among(ordered, words_of)
    return visit.page("workflows.html", site=row, page=page, records=records, canary=canary)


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
    page = paging.among(workflows.list_held(visit, site).held, lambda held: words_of(held.workflow))
    served = visit.services.store.versions.snapshot(row.id, row.stable).workflows
    changes = [Change.between(served.get(held.workflow.id), held.workflow) for held in page.items]
    return visit.page("held.html", site=row, page=page, changes=changes)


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
    except NotFound:
        state = "held for review" if action in ("approve", "reject") else "in service"
        return f"Nothing was changed: the workflow is no longer {state}."
