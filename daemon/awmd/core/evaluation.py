"""The paper's figures of workflow quality, from runs that were tested before they were learned from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from awmd.core.matching.needed import effective
from awmd.core.matching.steps import align, step_key, step_matches
from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.workflows import Workflow

_CURVE_POINTS = 10


@dataclass(frozen=True)
class Trial:
    """How well what was served for a success anticipated it."""

    # How many runs had been replayed, this one included.
    runs: int
    steps: int
    covered: int
    was_useful: bool


class Point(Value):
    """The successes since the point before."""

    runs: int
    coverage: float
    utility: float


class Report(Value):
    runs: int
    tested: int
    sites: int
    workflows_per_site: float
    coverage: float
    overlap: float
    utility: float
    curve: tuple[Point, ...]


def trial(run: JudgedRun, served: Sequence[Workflow], runs: int) -> Trial | None:
    """None for a run that shows nothing: a failure, or one of fewer than two steps."""
    steps = [run.steps[index] for index in effective(run.steps)]
    if not run.succeeded or len(steps) < 2:
        return None
    pairs = [pair for workflow in served for pair in pairwise(workflow.steps)]
    covered: set[int] = set()
    for index, (first, second) in enumerate(pairwise(steps)):
        if any(step_matches(one, first) and step_matches(other, second) for one, other in pairs):
            covered |= {index, index + 1}
    was_useful = any(None not in align(workflow.steps, run) for workflow in served)
    return Trial(runs, len(steps), len(covered), was_useful)


def overlap(workflows: Collection[Workflow]) -> float:
    """The share of step pairs that repeat another workflow's. Declared parts count once, in their users."""
    parts = {part for workflow in workflows for part in workflow.uses}
    pairs = [
        pair for one in workflows if one.id not in parts for pair in {*pairwise(map(step_key, one.steps))}
    ]
    return 1 - len(set(pairs)) / len(pairs) if pairs else 0.0


def report(runs: int, trials: Sequence[Trial], sites: Sequence[Collection[Workflow]]) -> Report:
    """`trials` is not empty, and `sites` holds each site's workflows at the end."""
    count = min(_CURVE_POINTS, len(trials))
    bounds = [len(trials) * index // count for index in range(count + 1)]
    whole = _point(trials)
    return Report(
        runs=runs,
        tested=len(trials),
        sites=len(sites),
        workflows_per_site=round(fmean(map(len, sites)), 1),
        coverage=whole.coverage,
        overlap=round(fmean(map(overlap, sites)), 3),
        utility=whole.utility,
        curve=tuple(_point(trials[start:end]) for start, end in pairwise(bounds)),
    )


def _point(trials: Sequence[Trial]) -> Point:
    return Point(
        runs=trials[-1].runs,
        coverage=round(sum(one.covered for one in trials) / sum(one.steps for one in trials), 3),
        utility=round(fmean(one.was_useful for one in trials), 3),
    )
