"""Unpinning hands a workflow back to learning, which may replace or remove it. So it has a preview."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Form, Response

from awmd.core.model.errors import Conflict, NotFound
from awmd.core.model.runs import Label, Name
from awmd.core.model.workflows import Workflow
from awmd.pipeline import curation
from awmd.store.sites import SiteRow
from awmd.web.api import workflows
from awmd.web.console.changes import Change
from awmd.web.console.inputs import Reason
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Operating, Visit

router = page_router()


@dataclass(frozen=True)
class _Preview:
    site: SiteRow
    pinned: Workflow
    # What would be in its place. On a frozen site, that is once it thaws.
    unpinned: Workflow | None

    @classmethod
    def of(cls, visit: Visit, site: str, id: str) -> "_Preview":
        row = visit.site(site)
        with visit.services.editor.preview(visit.namespace, row.name) as edit:
            pinned = curation.served(edit.site, id)
            edit.site.policy = edit.site.policy.model_copy(update={"frozen": False})
            curation.unpin(edit, id, visit.cause("unpin", ""))
        return cls(row, pinned, edit.site.head.workflows.get(id))

    @property
    def key(self) -> str:
        return f"{self.pinned.revision}-{self.unpinned.revision if self.unpinned else ''}"

    def page(self, visit: Visit, status: int = 200, reason: str = "") -> Response:
        old, new = self.pinned, self.unpinned
        return visit.page(
            "unpin.html",
            status,
            site=self.site,
            preview=self,
            change=Change.between(old, new) if new else Change.whole("removed", old),
            stays=new and new.revision == old.revised(pinned=False, origin=new.origin).revision,
            reason=reason,
        )


@router.get("/sites/{site}/workflows/{id}/unpin")
def unpin_page(visit: Operating, site: Name, id: Label) -> Response:
    return _Preview.of(visit, site, id).page(visit)


@router.post("/sites/{site}/workflows/{id}/unpin")
def unpin(
    visit: Operating, site: Name, id: Label, seen: Annotated[Label, Form()], reason: Reason = ""
) -> Response:
    try:
        preview = _Preview.of(visit, site, id)
        if preview.key == seen and preview.pinned.pinned:
            order = workflows.RevisionOrder(revision=preview.pinned.revision, reason=reason)
            with suppress(Conflict):
                done = workflows.act_on_workflow(visit, site, id, "unpin", order)
                return visit.done(done.effect, "sites", site, "workflows", id)
            preview = _Preview.of(visit, site, id)
    except NotFound:
        notice = "Nothing was changed: the workflow is no longer in service."
        return visit.done(notice, "sites", visit.site(site).name, "workflows", id)
    if not preview.pinned.pinned:
        return visit.done("Nothing was changed: the workflow is not pinned.", "sites", site, "workflows", id)
    return preview.page(visit, 409, reason)
