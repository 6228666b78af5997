"""Rolling back, and promoting or ending a canary. Each does what its preview showed, or shows a new one."""

from typing import Annotated

from fastapi import Form, Query, Response

from awmd.core.model.errors import Conflict, Invalid
from awmd.core.model.runs import Name
from awmd.core.site.diffs import diff
from awmd.pipeline.rollback import taken_out
from awmd.web.api import releases
from awmd.web.api.common import VersionNumber
from awmd.web.api.outdated import warnings_for_restoring
from awmd.web.console.changes import page_of_changes
from awmd.web.console.inputs import Paged, Paging, Reason
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit

router = page_router()

Number = Annotated[VersionNumber, Form()]


@router.get("/sites/{site}/rollback")
def rollback_page(
    visit: Operating, site: Name, to: Annotated[VersionNumber, Query()], paging: Paged
) -> Response:
    return _rollback_preview(visit, site, to, paging)


@router.post("/sites/{site}/rollback")
def roll_back(
    visit: Operating,
    site: Name,
    to: Number,
    seen: Number,
    seen_stable: Number,
    paging: Paged,
    reason: Reason = "",
) -> Response:
    if not reason:
        raise Invalid("a rollback needs a reason, for whoever reads the audit log")
    order = releases.RollbackOrder(to=to, seen=seen, seen_stable=seen_stable, reason=reason)
    try:
        done = releases.roll_back(visit, site, order)
    except Conflict:
        row = visit.site(site)
        if seen_stable < seen <= row.stable and visit.services.store.versions.was_stable(row.id, seen):
            # The reason was given for another action than the one that is offered now.
            return _rollback_preview(visit, site, to, paging, 409, promoted=seen)
        return _rollback_preview(visit, site, to, paging, 409, reason)
    if done.version == done.undo:
        return visit.done(done.effect, "sites", site, "versions")
    if to == done.undo:
        return visit.done(done.effect, "sites", site, "blocks")
    return visit.done(done.effect, "sites", site, "diff", before=done.undo, after=done.version)


@router.get("/sites/{site}/promote")
def promote_page(visit: Operating, site: Name, paging: Paged) -> Response:
    return promote_preview(visit, site, paging)


@router.post("/sites/{site}/promote")
def promote(visit: Operating, site: Name, seen: Number, paging: Paged, reason: Reason = "") -> Response:
    try:
        done = releases.promote(visit, site, releases.SeenOrder(seen=seen, reason=reason))
    except Conflict:
        return promote_preview(visit, site, paging, 409, reason)
    return visit.done(done.effect, "sites", site)


def _rollback_preview(
    visit: Visit,
    site: str,
    to: int,
    paging: Paging,
    status: int = 200,
    reason: str = "",
    promoted: int | None = None,
) -> Response:
    row = visit.site(site)
    stable = visit.snapshot(row, row.stable)
    target = visit.snapshot(row, to, stable.workflows.values())
    canary = visit.snapshot(row, row.canary, stable.workflows.values()) if row.canary else None
    only_ends_canary = canary is not None and not stable.changes_to(target.workflows)
    changes = diff(canary if canary and only_ends_canary else stable, target)
    return visit.page(
        "rollback.html",
        status,
        site=row,
        diff=changes,
        page=page_of_changes(visit, row, changes, paging),
        blocked=taken_out(target, stable, canary),
        warnings=warnings_for_restoring(visit, row, stable, target),
        only_ends_canary=only_ends_canary,
        promoted=promoted,
        was_stable=visit.services.store.versions.was_stable(row.id, to),
        reason=reason,
    )


def promote_preview(
    visit: Visit,
    site: str,
    paging: Paging,
    status: int = 200,
    reason: str = "",
    policy_form: tuple[str, dict[str, str]] | None = None,
) -> Response:
    """`policy_form` has the route and the fields of a change of policy that would promote the canary."""
    row = visit.site(site)
    stable = visit.snapshot(row, row.stable)
    changes = diff(stable, visit.snapshot(row, row.canary or row.stable, stable.workflows.values()))
    page = page_of_changes(visit, row, changes, paging)
    return visit.page(
        "promote.html", status, site=row, diff=changes, page=page, reason=reason, policy_form=policy_form
    )
