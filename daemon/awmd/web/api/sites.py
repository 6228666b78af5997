"""Sites, their policies and their histories."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from awmd.core.model.errors import Invalid
from awmd.core.model.evidence import VerdictKind
from awmd.core.model.policy import Policy, setting
from awmd.core.model.runs import Name
from awmd.core.site import diffs
from awmd.core.site.history import Version
from awmd.core.site.summary import Lift
from awmd.pipeline import rollback
from awmd.store.sites import SiteRow
from awmd.web.access import Operator, Reader
from awmd.web.api import effects
from awmd.web.api.common import Offset, OptionalLimit, Order, Search, VersionNumber

router = APIRouter(tags=["sites"])


class SiteStatus(BaseModel):
    site: str
    version: int = Field(description="The stable version.")
    canary: int | None
    runs: int
    workflows: int
    verdicts: dict[VerdictKind, int]
    success_rate: float | None = Field(description="Among the latest 100 runs.")
    held: int = Field(description="Workflows held for review.")
    broken: int = Field(description="Workflows with drift that is not repaired yet.")
    not_learning: str | None = Field(description="Why not, if the site is not learning.")
    concerns: list[str]
    lift: Lift | None
    policy: Policy
    updated_at: datetime = Field(description="Its latest change of any kind, also an operator's.")
    last_run_at: datetime | None = Field(description="When its latest stored run came.")
    repaired_at: datetime | None = Field(description="Its latest repair, unless it was rolled back since.")

    @classmethod
    def of(cls, row: SiteRow, last_run_at: datetime | None) -> "SiteStatus":
        summary = row.summary
        return cls(
            site=row.name,
            version=row.stable,
            canary=row.canary,
            runs=summary.runs,
            workflows=row.workflows,
            verdicts=summary.verdicts,
            success_rate=summary.success_rate,
            held=summary.held,
            broken=summary.broken,
            not_learning=summary.not_learning,
            concerns=list(summary.concerns),
            lift=summary.lift,
            policy=row.policy,
            updated_at=row.updated_at,
            last_run_at=last_run_at,
            repaired_at=summary.repaired_at,
        )


class PolicySet(SiteStatus):
    effect: str = Field(description="What it has done, in words for people.")


class SiteList(BaseModel):
    sites: list[SiteStatus]
    total: int


class History(BaseModel):
    site: str
    stable: int
    canary: int | None
    versions: list[Version]
    total: int


class SiteDiff(diffs.Diff):
    returned: list[diffs.Revised] = Field(
        [],
        description="Those of `added` that were in service earlier with other steps, as before a repair.",
    )


class PolicyOrder(Order, Policy):
    """Only the fields that are given change."""

    model_config = ConfigDict(frozen=True, extra="forbid")


@router.get("/v1/sites")
def list_sites(
    caller: Reader, search: Search = "", limit: OptionalLimit = None, offset: Offset = 0
) -> SiteList:
    """Those in trouble first, then the busiest."""
    rows, total = caller.services.store.sites.page(
        caller.namespace, search=search, limit=limit, offset=offset
    )
    last_runs = caller.services.store.runs.last_received([row.id for row in rows])
    return SiteList(sites=[SiteStatus.of(row, last_runs.get(row.id)) for row in rows], total=total)


@router.get("/v1/sites/{site}")
def get_site(caller: Reader, site: Name) -> SiteStatus:
    row = caller.site(site)
    return SiteStatus.of(row, caller.services.store.runs.last_received([row.id]).get(row.id))


@router.patch("/v1/sites/{site}/policy")
def set_policy(caller: Operator, site: Name, order: PolicyOrder) -> PolicySet:
    """Takes effect at once. It may be set before the site's first run."""
    changes = order.model_dump(mode="json", include=set(Policy.model_fields), exclude_unset=True)
    if not changes:
        raise Invalid(f"give at least one of: {', '.join(Policy.model_fields)}")
    reason = order.reason or setting(changes)
    with caller.edit(site, create=True) as edit:
        before = edit.site.policy
        rollback.set_policy(edit, Policy.model_validate(changes), caller.cause("policy", reason))
    effect = effects.on_service(edit, policy_before=before)
    return PolicySet(**dict(get_site(caller, edit.site.name)), effect=effect)


@router.get("/v1/sites/{site}/versions")
def list_versions(
    caller: Reader, site: Name, search: Search = "", limit: OptionalLimit = None, offset: Offset = 0
) -> History:
    """Newest first."""
    row = caller.site(site)
    versions, total = caller.services.store.versions.page(row.id, search=search, limit=limit, offset=offset)
    return History(site=row.name, stable=row.stable, canary=row.canary, versions=versions, total=total)


@router.get("/v1/sites/{site}/diff")
def get_diff(
    caller: Reader,
    site: Name,
    before: Annotated[VersionNumber, Query()],
    after: Annotated[VersionNumber, Query()],
) -> SiteDiff:
    """What it takes to get from one version to another, in either direction."""
    row = caller.site(site)
    old = caller.snapshot(row, before)
    diff = diffs.diff(old, caller.snapshot(row, after, old.workflows.values()))
    added = {one.id: one for one in diff.added if 0 < before < after}
    returned = [
        diffs.Revised(before=caller.shown(last), after=added[id], steps=diffs.step_changes(last, added[id]))
        for id, last in sorted(caller.services.store.versions.latest(row.id, added, before).items())
        if caller.may_see(last) and caller.shown(last).way != added[id].way
    ]
    return SiteDiff(**dict(diff), returned=returned)
