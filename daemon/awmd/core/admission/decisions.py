"""An operator's decision belongs to the task, under whichever of its ids it was made."""

from awmd.core.admission.blocks import DISABLED, block, blocks_of
from awmd.core.site import state
from awmd.core.site.history import Cause
from awmd.core.site.merges import ids_of_task, merges_of, task_id
from awmd.core.site.site import Site
from awmd.core.site.trust import SwitchedOff


def disable(site: Site, id: str, cause: Cause) -> None:
    """Takes a task out of service until it is unblocked."""
    served = [
        workflow
        for one in ids_of_task(site, id)
        if (workflow := site.stable.workflows.get(one) or site.head.workflows.get(one))
    ]
    for workflow in served:
        block(site, workflow, cause, whole=True)
    site.publish({one.id: None for one in served}, cause)


def switch_replay(site: Site, id: str, off: SwitchedOff | None) -> None:
    switches = site.ledger(state.REPLAY_OFF, SwitchedOff)
    for one in ids_of_task(site, id):
        if off:
            switches[one] = off
        else:
            switches.pop(one, None)


def extend_to_tasks(site: Site, cause: Cause) -> None:
    """Has each decision hold for the ids that have since proved to be the same task."""
    merges, switches = merges_of(site), site.ledger(state.REPLAY_OFF, SwitchedOff)
    merged = {*merges, *(one.into for one in merges.values())}
    for id in sorted(merged.intersection(switches)):
        switches.update({one: switches[id] for one in ids_of_task(site, id) if one not in switches})
    for entry in list(blocks_of(site).values()) if merged else ():
        if entry.kind == DISABLED and (id := entry.workflow.id) in merged:
            reason = f"it is the same task as workflow {id}, which is disabled"
            details = {"workflow": task_id(merges, id)}
            disable(site, id, Cause(DISABLED, reason, cause.at, entry.actor, details=details))
