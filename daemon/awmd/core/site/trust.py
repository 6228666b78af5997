"""What each workflow has earned towards running alone, and where an operator has switched that off."""

from datetime import datetime

from pydantic import BaseModel

from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Workflow

# The key of a switch for every workflow.
WHOLE_SITE = "*"


class Proof(Value):
    """A success that the workflow would have done alone."""

    run: str
    # As a share of a checked success.
    worth: float
    # Of an unchecked run, so that its copies count once.
    fingerprint: str | None = None


class Record(BaseModel):
    """For one contract."""

    # A run that was served an earlier version had another.
    since_version: int = 0
    proofs: tuple[Proof, ...] = ()


class Trust(BaseModel):
    # By `Workflow.way`, the latest last. Several are kept for a canary and for a rollback.
    ways: dict[str, Record] = {}
    # Only later runs count.
    withdrawn_at: datetime | None = None
    withdrawn_for: str | None = None
    # The run that failed, and the trust as it was, in case that verdict is corrected.
    withdrawn_by: str | None = None
    before: "Trust | None" = None

    def earned(self, workflow: Workflow) -> float:
        record = self.ways.get(workflow.way)
        return round(sum(proof.worth for proof in record.proofs), 2) if record else 0


class SwitchedOff(Value):
    actor: str
    reason: str
    at: datetime
