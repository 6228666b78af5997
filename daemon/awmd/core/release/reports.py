"""What the API and the console show of the tests that are running."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from awmd.core.health.counters import Counters

Mode = Literal["watch", "canary"]


class TrialReport(Counters):
    """The test of one changed workflow."""

    workflow: str
    revision: str
    version: int = Field(description="The first version that held the revision.")
    mode: Mode
    started_at: datetime
    ends_by: datetime
    runs: int = Field(
        0, description="Judged runs that were served it and have something to be compared with."
    )
    success_rate: float | None = None
    expected_rate: float | None = Field(None, description="Of the same agents and tasks without it.")
    harm: float = Field(0, description="The evidence so far: promoted at -1, rolled back at 1.")
