"""What an operator does to a site's versions: roll back, promote, unblock, and set its policy."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from awmd.core.admission import decisions
from awmd.core.admission.admission import make_due
from awmd.core.admission.blocks import DISABLED, block, blocks_of, lift_for
from awmd.core.health.broken import broken_of
from awmd.core.model.errors import Conflict, Invalid, NotFound
from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import Cause, Snapshot, same
from awmd.core.site.merges import ids_of_task
from awmd.core.site.site import Site
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff
from awmd.pipeline.curation import served
from awmd.pipeline.editing import Edit
from awmd.store import versions


def roll_back(
    edit: Edit, to: int, cause: Cause, seen: int | None = None, seen_stable: int | None = None
) -> int:
    """Serves that version's workflows again, unless they are served. Gives how many revisions it blocked."""
    site = edit.site
    target = versions.snapshot(edit.connection, edit.site_id, to, site.stable.workflows.values())
    if not site.canary and not site.stable.changes_to(target.workflows):
        return 0
    _check_unmoved(site, seen, seen_stable)
    # Drift keeps these out by itself, and a block would keep their repair out too.
    broken = {one.workflow.revision for one in broken_of(site).values() if not one.is_write}
    removed = [
        one
        for one in taken_out(target, site.stable, site.canary)
        if one.revision not in broken or one.id in target.workflows
    ]
    for workflow in removed:
        block(site, workflow, cause, whole=workflow.id not in target.workflows)
    restored = list(filter(None, site.stable.changes_to(target.workflows).values()))
    lift_for(site, restored)
    drop_withdrawals(site, restored)
    details = {"to": to, "from": site.stable.version, "blocked": len(removed)}
    site.restore(target.workflows, replace(cause, details=details))
    return len(removed)


def drop_withdrawals(site: Site, restored: Iterable[Workflow]) -> None:
    """A withdrawal that is still due would undo the rollback."""
    candidates = candidates_of(site)
    for workflow in restored:
        if (candidate := candidates.get(workflow.id)) and candidate.workflow is None:
            del candidates[workflow.id]


def taken_out(target: Snapshot, stable: Snapshot, canary: Snapshot | None) -> list[Workflow]:
    """The revisions that a rollback to `target` blocks."""
    removed = {
        workflow.revision: workflow
        for served in filter(None, (stable, canary))
        for workflow in served.workflows.values()
        if not same(workflow, target.workflows.get(workflow.id))
    }
    return list(removed.values())


def promote(edit: Edit, cause: Cause, seen: int | None = None) -> None:
    """If the canary that was `seen` has gone to everyone meanwhile, there is nothing left to do."""
    _check_unmoved(edit.site, seen)
    if not edit.site.canary and seen is None:
        raise Invalid(f"the site {edit.site.name!r} has no canary to promote")
    edit.site.promote(cause)


def unblock(edit: Edit, wanted: Collection[str] | None, cause: Cause) -> int:
    """Lifts the blocks of these revisions or workflow ids, or all of them. Gives how many."""
    site, blocks = edit.site, blocks_of(edit.site)
    named = [
        blocks[one].workflow.id for one in wanted or () if one in blocks and blocks[one].kind == DISABLED
    ]
    tasks = {id for one in (*(wanted or ()), *named) for id in ids_of_task(site, one)}
    lifted = {
        revision: entry.workflow
        for revision, entry in sorted(blocks.items(), key=lambda item: item[1].at)
        if wanted is None
        or revision in wanted
        or entry.workflow.id in wanted
        or (entry.kind == DISABLED and entry.workflow.id in tasks)
    }
    if unknown := set(wanted or ()) - {
        *lifted,
        *(id for one in lifted.values() for id in ids_of_task(site, one.id)),
    }:
        raise NotFound(f"nothing with the id {min(unknown)!r} is blocked")
    if not lifted:
        return 0
    for revision in lifted:
        del blocks[revision]
    site.log(replace(cause, details={"revisions": [*lifted]}))
    # Nothing would teach an operator's own workflow again. But one that an operator put in its place stays.
    theirs = {id for id, workflow in site.stable.workflows.items() if workflow.curated}
    own = {one.id: one for one in lifted.values() if one.curated and one.id not in theirs}
    site.publish(own, cause)
    lift_for(site, own.values())
    reconsider(edit, cause)
    return len(lifted)


def set_policy(edit: Edit, changes: Policy, cause: Cause) -> None:
    """Applies the fields that were given. What the old policy held back is decided again."""
    site = edit.site
    site.policy = Policy.model_validate(site.policy.model_dump() | changes.model_dump(exclude_unset=True))
    given = changes.model_dump(mode="json", exclude_unset=True)
    site.log(replace(cause, details=given))
    reconsider(edit, replace(cause, kind="learned", reason="released after a change of policy"))


def switch_replay(edit: Edit, workflow_id: str | None, cause: Cause, *, on: bool) -> None:
    """For one workflow, or for the whole site. What a workflow has earned is kept meanwhile."""
    switches, key = edit.site.ledger(state.REPLAY_OFF, SwitchedOff), workflow_id or WHOLE_SITE
    if workflow_id and key not in switches:
        served(edit.site, workflow_id)
    off = None if on else SwitchedOff(actor=cause.actor, reason=cause.reason, at=cause.at)
    decisions.switch_replay(edit.site, key, off)
    edit.site.log(replace(cause, details={"workflow": workflow_id} if workflow_id else {}))


def _check_unmoved(site: Site, seen: int | None, seen_stable: int | None = None) -> None:
    """A promotion makes no version, so only the stable one tells of it."""
    if seen not in (None, site.head.version):
        raise Conflict(f"the newest version is {site.head.version} and not {seen}, so nothing was changed")
    if seen_stable not in (None, site.stable.version):
        stable = site.stable.version
        raise Conflict(f"the stable version is {stable} and not {seen_stable}, so nothing was changed")


def reconsider(edit: Edit, cause: Cause) -> None:
    make_due(edit.site)
    edit.reconsider = cause
