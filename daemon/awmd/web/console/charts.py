"""The geometry of charts. Every x and y is a percentage, so that the page decides their size."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, groupby
from typing import get_args

from awmd.core.site.history import Event
from awmd.store.runs import RunPoint
from awmd.web.console.kinds import MARKS, Mark

_SAMPLES = 120
_TICKS = 5
_FEWEST_RUNS = 5


@dataclass(frozen=True)
class Sample:
    x: float
    at: datetime
    success: float | None
    steps: float


@dataclass(frozen=True)
class VersionMark:
    """The versions that fall on one place."""

    x: float
    first: int
    last: int


@dataclass(frozen=True)
class EventMark:
    x: float
    mark: Mark
    events: list[Event]
    # Each kind has a row of its own: a repair often comes with its finding, and would hide it.
    row: int


class Chart:
    """Runs stand evenly in the order that they came, so that a burst and a quiet week both can be read."""

    def __init__(
        self, runs: Sequence[RunPoint], versions: Iterable[tuple[int, datetime]], events: Iterable[Event]
    ) -> None:
        """All oldest first. It takes at least two runs."""
        self._times = [run.received_at for run in runs]
        self.runs = len(runs)
        self.window = min(self.runs, max(12, self.runs // 20))
        self.samples = self._sample(runs)
        self.most_steps = 2 * math.ceil(max(1, *(sample.steps for sample in self.samples)) / 2)
        self.versions = []
        for x, here in groupby(versions, key=lambda version: self._place(version[1])):
            numbers = [number for number, _ in here]
            self.versions.append(VersionMark(x, numbers[0], numbers[-1]))
        marked: dict[tuple[float, Mark], list[Event]] = {}
        for event in events:
            marked.setdefault((self._place(event.at), MARKS[event.kind]), []).append(event)
        rows = [mark for mark in get_args(Mark) if any(mark == shown for _, shown in marked)]
        self.rows = len(rows)
        self.events = [EventMark(x, mark, here, rows.index(mark)) for (x, mark), here in marked.items()]

    @property
    def success_line(self) -> list[tuple[float, float]]:
        return [(one.x, round(100 - 100 * one.success, 1)) for one in self.samples if one.success is not None]

    @property
    def steps_line(self) -> list[tuple[float, float]]:
        return [(one.x, round(100 - 100 * one.steps / self.most_steps, 1)) for one in self.samples]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        span = self._times[-1] - self._times[0]
        form = "%H:%M:%S" if span < timedelta(hours=1) else "%b %d %H:%M"
        shares = [tick / (_TICKS - 1) for tick in range(_TICKS)]
        return [(100 * share, self._times[round(share * (self.runs - 1))].strftime(form)) for share in shares]

    def _place(self, moment: datetime) -> float:
        index = max(0, bisect_right(self._times, moment) - 1)
        return round(100 * index / (self.runs - 1))

    def _sample(self, runs: Sequence[RunPoint]) -> list[Sample]:
        successes = [0, *accumulate(int(run.verdict == "success") for run in runs)]
        failures = [0, *accumulate(int(run.verdict == "failure") for run in runs)]
        steps = [0, *accumulate(run.steps for run in runs)]
        samples = []
        for index in sorted({round(n * (self.runs - 1) / _SAMPLES) for n in range(_SAMPLES + 1)}):
            # The first runs share one value, or the line would start at 0% or 100%.
            end = max(index + 1, min(_FEWEST_RUNS, self.runs // 2))
            start = max(0, end - self.window)
            won, lost = successes[end] - successes[start], failures[end] - failures[start]
            success = won / (won + lost) if won + lost else None
            x = round(100 * index / (self.runs - 1), 2)
            samples.append(
                Sample(x, self._times[index], success, (steps[end] - steps[start]) / (end - start))
            )
        return samples


def sparkline(recent: str) -> list[tuple[float, float]]:
    """The success rate along a summary's latest verdicts. Empty where they are too few."""
    decided = [letter == "s" for letter in recent if letter in "sf"]
    if len(decided) < _FEWEST_RUNS:
        return []
    window = max(_FEWEST_RUNS - 1, len(decided) // 5)
    rates = [sum(decided[end - window : end]) / window for end in range(window, len(decided) + 1)]
    points = [
        (round(100 * n / (len(rates) - 1), 1), round(100 - 100 * rate, 1)) for n, rate in enumerate(rates)
    ]
    return [*points[: -1 : 1 + len(points) // 25], points[-1]]
