"""What the API and the console show of a workflow's track record."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from pydantic import Field

from awmd.core.health.counters import Counters
from awmd.core.model.evidence import Value

Signal = Literal["page", "probe", "stop", "bypass", "detour", "moved", "success", "write"]


class StepRecord(Counters):
    served: int = Field(0, description="Runs that were served the workflow with this step in it.")
    followed: int = Field(0, description="Runs that took this step.")
    present: int = Field(0, description="Runs whose page showed the target when the step was due.")
    missing: int = Field(0, description="Runs whose page lacked it, or whose executor stopped here.")
    succeeded: int = Field(0, description="Runs that took this step and were judged successes.")
    failed: int = Field(0, description="Runs that took this step and were judged failures.")


class Finding(Value):
    step: int = Field(description="The index of the step, from 0.")
    signal: Signal
    expected: str
    found: str = Field(description="What is there now.")
    observations: int = Field(description="The runs and probes that met the change.")
    at: datetime
    first_met_at: datetime | None = Field(None, description="When the first of them ran.")
    runs: tuple[str, ...] = Field((), description="The latest of those runs.")
    retired: bool = Field(False, description="False on a frozen site and for a pinned workflow.")


class WayRecord(Counters):
    taken: int = Field(0, description="Successes that took these steps and no others.")
    finished: int = Field(0, description="Runs that an executor did by it.")
    stopped: int = Field(0, description="Runs in which an executor tried it, and gave it up.")
    last_taken_at: datetime | None = None
    gone_step: int | None = Field(None, description="The step at which the site has changed, from 0.")


class Refusal(Value):
    field: str | None = Field(description="The field that did not fit. None for a write that no run had.")
    run: str
    at: datetime


class TrackRecord(Counters):
    served: int = 0
    followed: int = 0
    succeeded: int = Field(0, description="Runs that followed it, with no stop, and were judged successes.")
    failed: int = Field(0, description="Runs that followed it and were judged failures.")
    finished: int = Field(0, description="Runs in which an executor took it to its end alone.")
    stopped: int = Field(0, description="Runs in which an executor stopped in it, for any reason.")
    success_rate: float | None = Field(None, description="Of late, corrected for the judge's sampling.")
    last_followed_at: datetime | None = None
    steps: list[StepRecord] = []  # noqa: RUF012
    ways: Mapping[str, WayRecord] = Field({}, description="By the way's id.")
    healed: int = Field(0, description="Runs that an executor did through a control that no way had.")
    refused: int = Field(0, description="Runs in which it did not send a write, since that did not fit.")
    refusals: tuple[Refusal, ...] = Field((), description="The latest of those.")
    finding: Finding | None = Field(None, description="Drift that has no repair yet.")
