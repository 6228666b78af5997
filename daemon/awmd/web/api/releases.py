"""Rollback, promotion, and the blocks that make a rollback stick."""

from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictInt, model_validator

from awmd.core.admission.blocks import Block, blocks_of, held_back
from awmd.core.model.runs import Label, Moment, Name
from awmd.core.model.workflows import Workflow
from awmd.core.release.reports import TrialReport
from awmd.core.site.state import TRIALS
from awmd.formats.amounts import counted
from awmd.pipeline import rollback
from awmd.pipeline.editing import Edit
from awmd.web.access import Operator
from awmd.web.api import effects
from awmd.web.api.common import Changed, Order
from awmd.web.api.outdated import warnings_for_restoring

router = APIRouter(tags=["releases"])

LIFTED = "blocks lifted"


class SeenOrder(Order):
    seen: StrictInt | None = Field(
        None,
        ge=0,
        lt=2**31,
        description="The newest version that you have seen. If there is a newer one, the answer is 409.",
    )


class RollbackOrder(SeenOrder):
    to: StrictInt | None = Field(None, ge=0, lt=2**31, description="0 is the empty memory.")
    before: Moment | None = Field(None, description="Instead of `to`: what was stable just before this time.")
    seen_stable: StrictInt | None = Field(
        None,
        ge=0,
        lt=2**31,
        description="The stable version that you have seen. If it is now another, the answer is 409.",
    )

    @model_validator(mode="after")
    def _names_one_version(self) -> Self:
        if (self.to is None) == (self.before is None):
            raise ValueError("give either `to` or `before`")
        return self


class RolledBack(Changed):
    to: int
    undo: int = Field(description="Roll back to this version to undo the rollback.")
    blocked: int = Field(description="Revisions that learning may not bring back.")


class TrialList(BaseModel):
    trials: list[TrialReport]


class BlockedRevision(Block):
    revision: str
    holds_back: list[Workflow] = Field(
        [], description="What has been learned, and is not served because of it."
    )


class BlockList(BaseModel):
    blocks: list[BlockedRevision]


class UnblockOrder(Order):
    ids: list[Label] | None = Field(None, description="Workflow ids or revisions. Without them, all.")


class Unblocked(Changed):
    unblocked: int

    @classmethod
    def after(cls, edit: Edit, count: int) -> Self:
        lifted = f"Lifted {counted(count, 'block')}."
        return cls.of(edit, lifted, effects.on_service(edit, waits_for_thaw=True), unblocked=count)


@router.post("/v1/sites/{site}/rollback")
def roll_back(caller: Operator, site: Name, order: RollbackOrder) -> RolledBack:
    """Adds a version with an earlier one's workflows, and blocks the revisions that this removes.

    Where those workflows are served already and no canary is out, it changes nothing.
    """
    to = order.to or 0
    if order.before:
        to = caller.services.store.versions.stable_before(caller.site(site).id, order.before)
    with caller.edit(site) as edit:
        cause = caller.cause("rollback", order.reason or f"back to version {to}")
        blocked = rollback.roll_back(edit, to, cause, order.seen, order.seen_stable)
    undo = edit.stable_before.version
    if edit.site.stable.version == undo:
        said = [f"Nothing was changed: the workflows of version {to} are served already."]
    else:
        said = ["" if to == undo else f"Rolled back to version {to}.", effects.on_service(edit)]
        said += [f"Blocked {counted(blocked, 'revision')}."] * bool(blocked)
        said += warnings_for_restoring(caller, caller.site(site), edit.stable_before, edit.site.stable)
    return RolledBack.of(edit, *said, to=to, undo=undo, blocked=blocked)


@router.post("/v1/sites/{site}/promote")
def promote(caller: Operator, site: Name, order: SeenOrder = SeenOrder()) -> Changed:
    """Serves the canary to everyone."""
    with caller.edit(site) as edit:
        rollback.promote(edit, caller.cause("promote", order.reason or "promoted by an operator"), order.seen)
    if not edit.canary_before:
        return Changed.of(edit, f"Nothing was changed: version {order.seen} is served to everyone already.")
    return Changed.of(edit, "Promoted.", effects.on_service(edit))


@router.get("/v1/sites/{site}/trials")
def list_trials(caller: Operator, site: Name) -> TrialList:
    """The changed workflows that are being tested for harm, oldest first."""
    trials = caller.services.store.sites.ledger(caller.site(site).id, TRIALS, TrialReport).values()
    return TrialList(trials=sorted(trials, key=lambda trial: trial.version))


@router.get("/v1/sites/{site}/blocks")
def list_blocks(caller: Operator, site: Name) -> BlockList:
    """Newest first."""
    store = caller.services.store
    with store.database.read() as connection:
        loaded = store.sites.load(connection, caller.namespace, caller.site(site).name)
    held = held_back(loaded)
    blocks = [
        BlockedRevision(revision=revision, holds_back=held.get(revision, []), **dict(entry))
        for revision, entry in blocks_of(loaded).items()
    ]
    return BlockList(blocks=sorted(blocks, key=lambda block: (block.at, block.revision), reverse=True))


@router.post("/v1/sites/{site}/unblock")
def unblock(caller: Operator, site: Name, order: UnblockOrder = UnblockOrder()) -> Unblocked:
    """What was learned behind the blocks goes into service."""
    with caller.edit(site) as edit:
        count = rollback.unblock(edit, order.ids, caller.cause("unblock", order.reason or LIFTED))
    return Unblocked.after(edit, count)
