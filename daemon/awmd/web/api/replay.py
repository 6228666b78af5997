"""What replay saves a site, what each workflow has earned towards it, and its switches."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool

from awmd.core.model.runs import Label, Name
from awmd.core.model.workflows import Workflow
from awmd.core.release.savings import TOTALS, Savings, TaskCosts
from awmd.core.site.state import REPLAY_OFF, SAVINGS, TASK_COSTS, TRUST
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff, Trust
from awmd.pipeline import rollback
from awmd.pipeline.editing import Edit
from awmd.store.sites import SiteRow
from awmd.web.access import Caller, Operator
from awmd.web.api.common import Order

router = APIRouter(tags=["replay"])


class KnownSavings(BaseModel):
    """Null where no replay could be compared with an earlier run of its task, as when none reports it."""

    tokens: float | None
    seconds: float | None


class ReplayStatus(BaseModel):
    site: str
    site_off: SwitchedOff | None = Field(description="Who switched replay off for the whole site, and why.")
    workflows_off: dict[str, SwitchedOff] = Field(description="The same for single workflows, by id.")
    share_without_model: float | None
    saved: KnownSavings
    savings: Savings


class ReplayRecord(BaseModel):
    earned: float = Field(description="The worth of its successes with these steps, in checked ones.")
    needed: int = Field(description="`AWMD_REPLAY_RUNS`.")
    withdrawn_at: datetime | None = Field(description="When it last lost all that it had earned.")
    withdrawn_for: str | None
    off: SwitchedOff | None = Field(description="Who switched replay off for this workflow, and why.")
    site_off: SwitchedOff | None


class SwitchOrder(Order):
    on: StrictBool
    workflow: Label | None = Field(None, description="A workflow's id. Without it, the whole site.")


@router.get("/v1/sites/{site}/replay")
def get_replay(caller: Operator, site: Name) -> ReplayStatus:
    """What replay has saved, why executors stopped, and where it is switched off."""
    row = caller.site(site)
    switches = dict(caller.services.store.sites.ledger(row.id, REPLAY_OFF, SwitchedOff))
    site_off, savings = switches.pop(WHOLE_SITE, None), savings_of(caller, row)
    return ReplayStatus(
        site=row.name,
        site_off=site_off,
        workflows_off=switches,
        share_without_model=savings.share_without_model,
        saved=saved_of(caller, row, savings),
        savings=savings,
    )


@router.post("/v1/sites/{site}/replay")
def switch_replay(caller: Operator, site: Name, order: SwitchOrder) -> ReplayStatus:
    """A workflow runs alone only while both its own switch and its site's are on. It is served either way."""
    with caller.edit(site) as edit:
        switch(caller, edit, order)
    return get_replay(caller, site)


def switch(caller: Caller, edit: Edit, order: SwitchOrder) -> None:
    kind = "replay_on" if order.on else "replay_off"
    place = f"workflow {order.workflow}" if order.workflow else "the whole site"
    cause = caller.cause(kind, order.reason or f"for {place}")
    rollback.switch_replay(edit, order.workflow, cause, on=order.on)


def savings_of(caller: Caller, site: SiteRow) -> Savings:
    return caller.services.store.sites.entry(site.id, SAVINGS, Savings, TOTALS) or Savings()


def saved_of(caller: Caller, site: SiteRow, savings: Savings) -> KnownSavings:
    """A total of 0 may be a sum of nothing."""
    tokens, seconds = savings.tokens_saved, savings.seconds_saved
    costs = (
        []
        if tokens and seconds
        else caller.services.store.sites.ledger(site.id, TASK_COSTS, TaskCosts).values()
    )
    return KnownSavings(
        tokens=tokens if tokens or any(one.tokens.replays for one in costs) else None,
        seconds=seconds if seconds or any(one.seconds.replays for one in costs) else None,
    )


def replay_record(caller: Caller, site: SiteRow, workflow: Workflow) -> ReplayRecord:
    sites = caller.services.store.sites
    trust = sites.entry(site.id, TRUST, Trust, workflow.id) or Trust()
    switches = sites.ledger(site.id, REPLAY_OFF, SwitchedOff)
    return ReplayRecord(
        earned=trust.earned(workflow),
        needed=caller.services.replay_runs,
        withdrawn_at=trust.withdrawn_at,
        withdrawn_for=trust.withdrawn_for,
        off=switches.get(workflow.id),
        site_off=switches.get(WHOLE_SITE),
    )
