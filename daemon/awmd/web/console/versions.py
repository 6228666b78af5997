"""A site's history, diffs, rollback and promotion."""

from typing import Annotated

from fastapi import Form, Query, Response

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Name
from awmd.core.site.diffs import Diff
from awmd.core.site.history import Version
from awmd.store.sites import SiteRow
from awmd.web.api import releases, sites
from awmd.web.api.common import Order, VersionNumber
from awmd.web.console.changes import Change, words_of
from awmd.web.console.inputs import Page, Paged, Paging, Reason
from awmd.web.console.names import as_stored
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Reading, Visit

router = page_router()

Number = Annotated[VersionNumber, Query()]

_CAUSES_SHOWN = 5


@router.get("/sites/{site}/versions")
def versions_page(visit: Reading, site: Name, paging: Paged) -> Response:
    row = visit.site(site)
    search = as_stored(visit, row, paging.search)
    history = sites.list_versions(visit, site, search, paging.limit, paging.offset)
    page = paging.of(history.versions, history.total)
    return visit.page("versions.html", site=row, page=page, parent=_parent(visit, row, row.head) or 0)


@router.get("/sites/{site}/diff")
def diff_page(
    visit: Reading,
    site: Name,
    after: Number,
    paging: Paged,
    before: Annotated[VersionNumber | None, Query()] = None,
    first: Annotated[VersionNumber | None, Query()] = None,
) -> Response:
    """Without `before`, from the parent of `first`, or else of `after`."""
    row = visit.site(site)
    before = _parent(visit, row, first or after) or 0 if before is None else before
    diff = sites.get_diff(visit, site, before, after)
    low, high = sorted((before, after))
    causes: list[Version] = []
    for version in visit.services.store.versions.between(row.id, low, high, _CAUSES_SHOWN):
        if not causes or version.version == causes[-1].parent:
            causes.append(version)
    # `before` itself, unless that was a canary: an undo must not give one to everyone.
    undo = before and _parent(visit, row, before + 1) if before < after else None
    page = _changes(diff, paging)
    return visit.page("diff.html", site=row, diff=diff, page=page, causes=causes, undo=undo)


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


def _parent(visit: Visit, site: SiteRow, version: int) -> int | None:
    """What was stable when that version was made. None if there is no such version."""
    found = visit.services.store.versions.between(site.id, version - 1, version, 1)
    return found[0].parent if found else None


def _changes(diff: Diff, paging: Paging) -> Page[Change]:
    changes = [
        *(Change.between(revised.before, revised.after) for revised in diff.revised),
        *(Change.whole("removed", workflow) for workflow in diff.removed),
        *(Change.whole("added", workflow) for workflow in diff.added),
    ]
    changes.sort(key=lambda change: not change.moves_steps)
    return paging.among(changes, lambda change: words_of(change.workflow))
