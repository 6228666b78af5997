"""What an operator does to workflows. Each change makes a version, and learning never overwrites it."""

from collections.abc import Sequence
from dataclasses import replace

from awmd.core.admission import decisions
from awmd.core.admission.blocks import Blocks, block, lift_for
from awmd.core.model.errors import Conflict, NotFound
from awmd.core.model.workflows import Workflow
from awmd.core.release import canaries
from awmd.core.site.history import Cause
from awmd.core.site.merges import ids_of_task, merges_of, task_id
from awmd.core.site.site import Site
from awmd.pipeline.editing import Edit
from awmd.store import revisions
from awmd.store import runs as stored_runs


def put(edit: Edit, workflows: Sequence[Workflow], cause: Cause) -> None:
    """Adds workflows, or replaces those with the same ids."""
    lift_for(edit.site, workflows)
    for workflow in workflows:
        _carry_sources(edit, workflow)
    about = _about(workflows[0].id, cause) if len(workflows) == 1 else cause
    edit.learner.publish({workflow.id: workflow for workflow in workflows}, about)


def pin(edit: Edit, id: str, cause: Cause) -> None:
    put(edit, [served(edit.site, id).revised(pinned=True)], cause)


def unpin(edit: Edit, id: str, cause: Cause) -> None:
    """Hands the workflow back to learning, if learning knows it.

    What the pin has kept from it follows in a version of its own, as the policy may hold that back.
    """
    workflow, admission = served(edit.site, id), edit.learner.admission
    candidate = admission.candidates.get(id) or admission.candidates.get(task_id(merges_of(edit.site), id))
    origin = candidate.workflow.origin if candidate and candidate.workflow else workflow.origin
    has_lost_a_run = _rests_on_a_failure(edit, workflow)
    put(edit, [workflow.revised(pinned=False, origin=origin)], cause)
    admission.reconsider(ids_of_task(edit.site, id))
    if has_lost_a_run:
        gone = replace(cause, reason=f"workflow {id} leaves service, as it rests on a failed run")
        edit.site.publish(admission.take_unsupported([id]), _about(id, gone))
    edit.reconsider = _about(id, replace(cause, reason=f"workflow {id} goes back to what has been learned"))


def disable(edit: Edit, id: str, cause: Cause) -> None:
    """Takes a workflow out of service until it is unblocked."""
    decisions.disable(edit.site, served(edit.site, id).id, _about(id, cause))
    take_out_of_canary(edit.site, cause)


def reject(edit: Edit, id: str, cause: Cause) -> None:
    """Blocks a revision that is held for review. What is in service stays."""
    workflow = edit.learner.admission.reject(id)
    block(edit.site, workflow, cause, whole=id not in edit.site.stable.workflows)
    edit.site.log(_about(id, cause))
    take_out_of_canary(edit.site, cause)


def approve(edit: Edit, id: str, cause: Cause) -> None:
    admission = edit.learner.admission
    admission.approve(id)
    if changes := {} if edit.site.policy.frozen else admission.take_changes([id]):
        edit.site.publish(changes, _about(id, cause))
    else:
        edit.site.log(_about(id, cause))


def served(site: Site, id: str) -> Workflow:
    """An id that gave way in a merge stands for its task."""
    for one in (id, *ids_of_task(site, id)):
        if workflow := site.stable.workflows.get(one) or site.head.workflows.get(one):
            return workflow
    raise NotFound(f"no workflow {id!r} is in service on the site {site.name!r}")


def check_revision(now: Workflow | None, seen: str | None) -> None:
    if now and seen not in (None, now.revision):
        raise Conflict(f"workflow {now.id} has been revised since you saw it, so nothing was changed")


def _rests_on_a_failure(edit: Edit, workflow: Workflow) -> bool:
    ids = revisions.sources(edit.connection, edit.site_id, [workflow.revision])[workflow.revision]
    behind = stored_runs.read(edit.connection, edit.site.namespace, ids).values()
    return workflow.kind == "workflow" and not all(run.succeeded for run in behind)


def take_out_of_canary(site: Site, cause: Cause) -> None:
    """The canary may hold the steps that were just blocked under another id, and would bring them to all."""
    on_trial = site.stable.changes_to(site.canary.workflows) if site.canary else {}
    blocks = Blocks(site)
    if stopped := [id for id, workflow in on_trial.items() if workflow and blocks.stop(workflow)]:
        canaries.withdraw(site, stopped, cause)


def _carry_sources(edit: Edit, workflow: Workflow) -> None:
    """An edited workflow still holds text from its runs, which `forget` must be able to find."""
    if old := edit.site.stable.workflows.get(workflow.id):
        runs = revisions.sources(edit.connection, edit.site_id, [old.revision])[old.revision]
        edit.site.credit(workflow, runs)


def _about(id: str, cause: Cause) -> Cause:
    return replace(cause, details={"workflow": id})
