"""A site's runs, and one run with its verdict."""

from typing import Annotated

from fastapi import Form, Response

from awmd.core.model.evidence import VerdictKind
from awmd.core.model.runs import Label, Name
from awmd.web.api import runs
from awmd.web.console.inputs import BLANK_IS_NONE, Paged, Reason
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating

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
    return visit.page("run.html", site=visit.site(found.site), run=found.run)


@router.post("/run")
def correct_verdict(
    visit: Operating, id: Label, success: Annotated[bool, Form()], reason: Reason = ""
) -> Response:
    runs.get_run(visit, id)
    outcome = runs.LateOutcome(success=success, reason=reason.strip() or "corrected by an operator")
    runs.set_outcome(visit, id, outcome, Response())
    return visit.done("outcome", "run", id=id)
