"""A test that has come to be beyond doubt, with its finding."""

from dataclasses import dataclass
from datetime import datetime

from awmd.core.health import messages
from awmd.core.health.reports import Finding, Signal
from awmd.core.health.sequential import Cusum
from awmd.core.health.watched import Watched


@dataclass(frozen=True)
class Alarm:
    watched: Watched
    finding: Finding
    # The site's count of runs from which a success shows the way through the change.
    since: int
    # The control's place, where it is the control that has changed and so every way with it.
    place: str | None = None
    # The old design is still in use beside the new one.
    is_mixed: bool = False
    # The control has never been seen, so the revision may have been wrong from the start.
    was_never_seen: bool = False
    # The count at which the change was first met, where that is earlier.
    met: int | None = None
    # For other workflows with that control. What took its place in one task says nothing of theirs.
    for_others: Finding | None = None

    def finding_for(self, watched: Watched, step: int) -> Finding:
        finding = self.finding if watched.id == self.watched.id else self.for_others or self.finding
        expected = messages.expected(watched.due_steps[step])
        return finding.model_copy(update={"step": step, "expected": expected})


def finding_of(
    watched: Watched, step: int, signal: Signal, found: str, test: Cusum, runs: tuple[str, ...], now: datetime
) -> Finding:
    return Finding(
        step=step,
        signal=signal,
        expected=messages.expected(watched.due_steps[step]),
        found=found,
        observations=test.recent_misses + test.recent_hits * (signal == "success"),
        at=now,
        first_met_at=test.first_met_at or now,
        runs=runs,
    )
