"""What the prober saw of one workflow."""

from awmd.core.model.evidence import PageDigest, Value
from awmd.core.tasks.heals import StandIns


class ProbedStep(Value):
    # The index of the way's step, from 0.
    step: int
    url: str | None = None
    # The page on which the step is due. None where it could not be reached, which proves nothing.
    page: PageDigest | None = None
    # The HTTP status of that page. 404 and 410 show that it is gone.
    status: int | None = None


class Probe(Value):
    """Lists only steps whose page the prober is sure of: every step that reveals them was taken."""

    workflow: str
    revision: str
    # The id of the way that the steps are of. Else the best one.
    way: str | None = None
    steps: tuple[ProbedStep, ...]
    # Where the way healed, and then made a write that fits the contract.
    stand_ins: StandIns = {}  # noqa: RUF012
