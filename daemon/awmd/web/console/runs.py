"""A site's runs, and one run with its verdict."""

from collections import defaultdict
from typing import Annotated

from fastapi import Form, Response

from awmd.core.model.evidence import VerdictKind
from awmd.core.model.runs import Label, Name
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import Candidate
from awmd.core.site.history import same
from awmd.core.site.state import CANDIDATES
from awmd.store import revisions
from awmd.store.sites import SiteRow
from awmd.web.api import runs
from awmd.web.api.effects import named
from awmd.web.console.inputs import BLANK_IS_NONE, Paged, Reason
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit

router = page_router()


@router.get("/sites/{site}/runs")
def runs_page(
    visit: Operating, site: Name, paging: Paged, verdict: Annotated[VerdictKind | None, BLANK_IS_NONE] = None
) -> Response:
    row = visit.site(site)
    found = visit.services.store.runs.page(
        row.id, verdict=verdict, search=paging.search, limit=paging.limit, offset=paging.offset
    )
    return visit.page("runs.html", site=row, page=paging.of(found), verdict=verdict)


# The id stands in the query, because a browser would resolve one such as ".." in a path.
@router.get("/run")
def run_page(visit: Operating, id: Label) -> Response:
    found = runs.get_run(visit, id)
    row = visit.site(found.site)
    served = visit.snapshot(row, row.stable).workflows
    resting = sorted(_resting_on(visit, row, id).values(), key=lambda one: (one.id not in served, one.name))
    return visit.page("run.html", site=row, run=found.run, resting=resting, served=served)


@router.post("/run")
def correct_verdict(
    visit: Operating, id: Label, success: Annotated[bool, Form()], reason: Reason = ""
) -> Response:
    run = runs.get_run(visit, id)
    row, kind = visit.site(run.site), "success" if success else "failure"
    if (run.verdict, run.basis) == (kind, "check") and reason in ("", run.reason):
        return visit.done(f"Nothing was changed: the verdict is {kind} already.", "run", id=id)
    before, resting = visit.snapshot(row, row.stable).workflows, _resting_on(visit, row, id)
    outcome = runs.LateOutcome(success=success, reason=reason or "corrected by an operator")
    runs.set_outcome(visit, id, outcome, Response())
    row = visit.site(row.name)
    after, fates = visit.snapshot(row, row.stable).workflows, defaultdict(list)
    for workflow in (resting | _resting_on(visit, row, id)).values():
        if fate := _fate(before.get(workflow.id), after.get(workflow.id), row, success=success):
            fates[fate].append(workflow)
    said = " ".join(f"{fate}: {named(workflows)}." for fate, workflows in fates.items())
    said = said or "No workflow in service rests on this run."
    return visit.done(f"The verdict is now {kind}. {said}", "run", id=id)


def _resting_on(visit: Visit, site: SiteRow, run_id: str) -> dict[str, Workflow]:
    """By id: what the run supports now, and what it helped to shape that is still in service."""
    store = visit.services.store
    with store.database.read() as connection:
        shaped = revisions.resting_on(connection, site.id, [run_id])
    served = visit.snapshot(site, site.stable).workflows
    return {id: one for id, one in served.items() if one.revision in shaped} | {
        id: served.get(id, one.workflow)
        for id, one in store.sites.ledger(site.id, CANDIDATES, Candidate).items()
        if one.workflow and any(source.run == run_id for source in one.sources)
    }


def _fate(old: Workflow | None, new: Workflow | None, site: SiteRow, *, success: bool) -> str | None:
    if not new:
        return "Taken out of service" if old else "Learned, and not in service" if success else None
    if not same(old, new):
        return "Revised" if old else "Now in service"
    if success or new.kind == "pitfall":
        return "Still in service"
    if new.curated:
        return "Still in service, being pinned or an operator's own"
    return (
        "Still in service, as the site is frozen" if site.policy.frozen else "Still in service, on other runs"
    )
