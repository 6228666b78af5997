"""A site's history, diffs, rollback and promotion."""

from typing import Annotated

from fastapi import Form, Query, Response

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Name
from awmd.core.site.diffs import Diff
from awmd.web.api import releases, sites
from awmd.web.api.common import Order, VersionNumber
from awmd.web.console.changes import Change, words_of
from awmd.web.console.inputs import Page, Paged, Paging, Reason
from awmd.web.console.names import as_stored
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Reading

router = page_router()

Number = Annotated[VersionNumber, Query()]

_CAUSES_SHOWN = 5


@router.get("/sites/{site}/versions")
def versions_page(visit: Reading, site: Name, paging: Paged) -> Response:
    row = visit.site(site)
    search = as_stored(visit.services.store, row, paging.search)
    history = sites.list_versions(visit, site, search, paging.limit, paging.offset)
    return visit.page("versions.html", site=row, page=paging.of(history.versions, history.total))


@router.get("/sites/{site}/diff")
def diff_page(visit: Reading, site: Name, before: Number, after: Number, paging: Paged) -> Response:
    row, diff = visit.site(site), sites.get_diff(visit, site, before, after)
    low, high = sorted((before, after))
    causes = visit.services.store.versions.between(row.id, low, high, _CAUSES_SHOWN)
    return visit.page("diff.html", site=row, diff=diff, page=_changes(diff, paging), causes=causes)


@router.get("/sites/{site}/rollback")
def rollback_page(visit: Operating, site: Name, to: Number, paging: Paged) -> Response:
    row = visit.site(site)
    diff = sites.get_diff(visit, site, row.stable, to)
    return visit.page("rollback.html", site=row, diff=diff, page=_changes(diff, paging))


@router.post("/sites/{site}/rollback")
def roll_back(
    visit: Operating, site: Name, to: Annotated[VersionNumber, Form()], reason: Reason = ""
) -> Response:
    if not reason.strip():
        raise Invalid("a rollback needs a reason, for whoever reads the audit log")
    done = releases.roll_back(visit, site, releases.RollbackOrder(to=to, reason=reason.strip()))
    return visit.done("rollback", "sites", site, "diff", before=done.undo, after=done.version)


@router.post("/sites/{site}/promote")
def promote(visit: Operating, site: Name) -> Response:
    releases.promote(visit, site, Order())
    return visit.done("promote", "sites", site)


def _changes(diff: Diff, paging: Paging) -> Page[Change]:
    changes = [
        *(Change.between(revised.before, revised.after) for revised in diff.revised),
        *(Change.whole("removed", workflow) for workflow in diff.removed),
        *(Change.whole("added", workflow) for workflow in diff.added),
    ]
    changes.sort(key=lambda change: not change.moves_steps)
    return paging.among(changes, lambda change: words_of(change.workflow))
