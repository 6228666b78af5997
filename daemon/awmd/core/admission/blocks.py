"""What makes a rollback stick: revisions that learning may not bring back."""

from datetime import datetime

from awmd.core.matching.steps import similarity
from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.core.site.ledger import Ledger
from awmd.core.site.site import Site

BLOCKS = "block"
# The same routine with a detour more or less.
_SAME_ROUTINE = 0.75


class Block(Value):
    workflow: Workflow
    # The workflow left service altogether, and did not just go back to an earlier revision.
    whole: bool
    # An automatic block lapses on strong new evidence. An operator's stays until it is lifted.
    automatic: bool = False
    kind: str
    reason: str
    actor: str
    at: datetime

    def stops(self, proposed: Workflow, served: Workflow | None) -> bool:
        """Compares steps and not revisions, or a reworded description would get a revision back in."""
        if proposed.kind != self.workflow.kind:
            return False
        likeness = similarity(proposed.steps, self.workflow.steps)
        if proposed.id != self.workflow.id:
            return served is None and likeness >= (_SAME_ROUTINE if self.whole else 1)
        if served is None:
            return likeness >= _SAME_ROUTINE or (self.whole and not self.automatic)
        if self.automatic and similarity(served.steps, self.workflow.steps) >= 1:
            # The harm was in its words or values, and the workflow must stay free to learn others.
            return (proposed.description, proposed.steps) == (self.workflow.description, self.workflow.steps)
        return likeness >= 1 or likeness > similarity(proposed.steps, served.steps)


def blocks_of(site: Site) -> Ledger[Block]:
    """By revision."""
    return site.ledger(BLOCKS, Block)


def block(site: Site, workflow: Workflow, cause: Cause, *, whole: bool, automatic: bool = False) -> None:
    blocks_of(site)[workflow.revision] = Block(
        workflow=workflow,
        whole=whole,
        automatic=automatic,
        kind=cause.kind,
        reason=cause.reason,
        actor=cause.actor,
        at=cause.at,
    )


def is_blocked(site: Site, proposed: Workflow) -> bool:
    served = site.stable.workflows.get(proposed.id)
    return any(entry.stops(proposed, served) for entry in blocks_of(site).values())


def lift_for(site: Site, workflow: Workflow) -> None:
    """An operator put this revision into service, so what blocked it, or its whole workflow, is void."""
    blocks = blocks_of(site)
    for revision, entry in list(blocks.items()):
        if revision == workflow.revision or (entry.workflow.id == workflow.id and entry.whole):
            del blocks[revision]
