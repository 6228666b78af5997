"""The stretches in which a task's runs met trouble, which say how long it took to recover from a change."""

from collections.abc import Sequence
from datetime import datetime

from awmd.core.health.counters import Counters
from awmd.core.health.encounters import Encounter
from awmd.core.model.evidence import JudgedRun

_MAX_KEPT = 5


class Setback(Counters):
    first_at: datetime
    last_at: datetime
    # The task's runs, up to and with the first that an executor did alone.
    runs: int = 0
    alone_at: datetime | None = None
    # A run has since gone smoothly, or the workflow was repaired.
    is_over: bool = False


def note_run(setbacks: list[Setback], run: JudgedRun, encounter: Encounter) -> None:
    """`encounter` is with the task's best way."""
    is_alone = bool(run.succeeded and run.memory and encounter.watched.id in run.memory.finished)
    is_hindered = encounter.missing or encounter.has_stopped or encounter.was_given_up
    is_smooth = run.succeeded and not is_hindered and (is_alone or encounter.is_whole)
    latest = setbacks[-1] if setbacks and not setbacks[-1].is_over else None
    if not latest or (latest.alone_at and not (is_alone or is_smooth)):
        if is_smooth:
            return
        latest = Setback(first_at=run.at, last_at=run.at)
        setbacks[:] = [*setbacks, latest][-_MAX_KEPT:]
    latest.last_at, latest.is_over = max(latest.last_at, run.at), is_smooth
    if not latest.alone_at:
        latest.runs += 1
        latest.alone_at = run.at if is_alone else None


def recovery(setbacks: Sequence[Setback], met_at: datetime, now: datetime) -> tuple[int, float]:
    """The runs and seconds from when the task met a change until it ran alone, or else until now."""
    since = [one for one in setbacks if one.last_at >= met_at]
    runs, start = 0, max(met_at, since[0].first_at) if since else met_at
    for one in since:
        runs += one.runs
        if one.alone_at and one.alone_at >= met_at:
            return runs, max((one.alone_at - start).total_seconds(), 0)
    return runs, max((now - start).total_seconds(), 0)
