"""A message that a stage could never process, set aside with the reason."""

from datetime import datetime

from awmd.core.model.evidence import Value


class DeadLetter(Value):
    id: str
    namespace: str
    # Where it failed, and so where a replay takes it: judge, model or inducer.
    stage: str
    reason: str
    at: datetime
    size: int
    replayed: bool = False
    # The topic could not hold all of it: only the beginning is kept, and it cannot be replayed.
    truncated: bool = False
    # Its namespace could not be read. It stands under `default`, and may be anyone's.
    unaddressed: bool = False
    # Of its run, as far as they can be read from the redacted bytes.
    site: str | None = None
    run: str | None = None
    goal: str | None = None
