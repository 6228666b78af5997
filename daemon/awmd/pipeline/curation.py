"""What an operator does to workflows. Each change makes a version, and learning never overwrites it."""

from collections.abc import Sequence
from dataclasses import replace

from awmd.core.admission.blocks import Blocks, block, lift_for
from awmd.core.model.errors import NotFound
from awmd.core.model.workflows import Workflow
from awmd.core.release import canaries
from awmd.core.site.history import Cause
from awmd.core.site.site import Site
from awmd.pipeline.editing import Edit
from awmd.store import revisions


def put(edit: Edit, workflows: Sequence[Workflow], cause: Cause) -> None:
    """Adds workflows, or replaces those with the same ids."""
    lift_for(edit.site, workflows)
    for workflow in workflows:
        _carry_sources(edit, workflow)
    edit.learner.publish({workflow.id: workflow for workflow in workflows}, cause)


def pin(edit: Edit, id: str, cause: Cause) -> None:
    put(edit, [served(edit.site, id).revised(pinned=True)], _about(id, cause))


def unpin(edit: Edit, id: str, cause: Cause) -> None:
    """Hands the workflow back to learning, if learning knows it."""
    workflow, admission = served(edit.site, id), edit.learner.admission
    candidate = admission.candidates.get(id)
    origin = candidate.workflow.origin if candidate and candidate.workflow else workflow.origin
    put(edit, [workflow.revised(pinned=False, origin=origin)], _about(id, cause))
    edit.reconsider = _about(id, cause)


def disable(edit: Edit, id: str, cause: Cause) -> None:
    """Takes a workflow out of service until it is unblocked."""
    block(edit.site, served(edit.site, id), cause, whole=True)
    edit.site.publish({id: None}, _about(id, cause))
    _take_out_of_canary(edit.site, cause)


def reject(edit: Edit, id: str, cause: Cause) -> None:
    """Blocks a revision that is held for review. What is in service stays."""
    workflow = edit.learner.admission.reject(id)
    block(edit.site, workflow, cause, whole=id not in edit.site.stable.workflows)
    edit.site.log(_about(id, cause))
    _take_out_of_canary(edit.site, cause)


def approve(edit: Edit, id: str, cause: Cause) -> None:
    admission = edit.learner.admission
    admission.approve(id)
    if changes := {} if edit.site.policy.frozen else admission.take_changes([id]):
        edit.site.publish(changes, _about(id, cause))
    else:
        edit.site.log(_about(id, cause))


def served(site: Site, id: str) -> Workflow:
    if workflow := site.stable.workflows.get(id) or site.head.workflows.get(id):
        return workflow
    raise NotFound(f"no workflow {id!r} is in service on the site {site.name!r}")


def _take_out_of_canary(site: Site, cause: Cause) -> None:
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
