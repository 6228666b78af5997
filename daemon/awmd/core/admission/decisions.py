"""An operator's decision belongs to the task, under whichever of its ids it was made."""

from awmd.core.admission.blocks import DISABLED, block, blocks_of
from awmd.core.site import state
from awmd.core.site.history import Cause
from awmd.core.site.merges import ids_of_task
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


def extend_to_task(site: Site, id: str, cause: Cause) -> None:
    """After two tasks have proved to be one."""
    ids, switches = ids_of_task(site, id), site.ledger(state.REPLAY_OFF, SwitchedOff)
    if off := next(filter(None, map(switches.get, ids)), None):
        switch_replay(site, id, off)
    disabled = [one for one in blocks_of(site).values() if one.kind == DISABLED and one.workflow.id in ids]
    for entry in disabled[:1]:
        reason = f"workflow {id} is the same task as {entry.workflow.id}, which is disabled"
        disable(site, id, Cause(DISABLED, reason, cause.at, entry.actor, details={"workflow": id}))
