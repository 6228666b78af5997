"""What memory does for a site: runs that were served it, against those that were held out by chance."""

import math

from pydantic import BaseModel

from awmd.core.model.evidence import JudgedRun
from awmd.core.release.savings import tokens_of
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.site.summary import Interval, Lift

_ERROR_RATE = 0.05
_LEAST_RUNS = 10
# The intervals hold at every look. They are tightest near a few hundred runs in the smaller arm.
_TUNING = 0.04


class Moments(BaseModel):
    """Weighted, because a verdict that the judge sampled stands for several runs."""

    weights: float = 0
    squared_weights: float = 0
    values: float = 0
    squared_values: float = 0

    @property
    def size(self) -> float:
        """The number of equal runs that would say as much."""
        return self.weights**2 / self.squared_weights if self.weights > 0 < self.squared_weights else 0

    @property
    def mean(self) -> float:
        return self.values / self.weights

    def add(self, value: float, weight: float, sign: int) -> None:
        self.weights += sign * weight
        self.squared_weights += sign * weight**2
        self.values += sign * weight * value
        self.squared_values += sign * weight * value**2

    def variance_of_mean(self, *, is_rate: bool) -> float:
        if is_rate:  # Drawn toward a half, or an arm with no failure yet would look certain.
            rate = (self.mean * self.size + 1) / (self.size + 2)
            return max(rate * (1 - rate), 0) / self.size
        return max(self.squared_values / self.weights - self.mean**2, 0) / (self.size - 1)


class Arm(BaseModel):
    runs: int = 0
    success: Moments = Moments()
    steps: Moments = Moments()
    tokens: Moments = Moments()


class Experiment(BaseModel):
    share: float = 0
    served: Arm = Arm()
    held_out: Arm = Arm()


def count(site: Site, run: JudgedRun, old: JudgedRun | None = None) -> None:
    """`old` is the same run with the verdict that it was counted with."""
    share, memory = site.policy.holdout_share, run.memory
    if memory is None or memory.arm == "off" or not (share or memory.arm == "holdout" or site.summary.lift):
        return
    ledger = site.ledger(state.LIFT, Experiment)
    experiment = ledger.get("site") or Experiment(share=share)
    if share and share != experiment.share:
        # Periods with different shares cannot be pooled: the arms would have had different mixes of them.
        experiment = Experiment(share=share)
    elif experiment.share and not share and memory.arm != "holdout":
        return
    arm = experiment.held_out if memory.arm == "holdout" else experiment.served
    if old and not arm.runs:
        return
    if old:
        _add(arm, old, -1)
    _add(arm, run, 1)
    ledger["site"] = experiment
    served, held_out = experiment.served, experiment.held_out
    site.summary.lift = Lift(
        runs_with=served.runs,
        runs_without=held_out.runs,
        success=_difference(served.success, held_out.success, is_rate=True),
        steps=_difference(served.steps, held_out.steps),
        tokens=_difference(served.tokens, held_out.tokens),
    )


def _add(arm: Arm, run: JudgedRun, sign: int) -> None:
    if run.verdict.kind == "blocked":
        return
    arm.runs += sign
    arm.steps.add(len(run.steps), 1, sign)
    if run.verdict.kind != "unknown":
        arm.success.add(run.succeeded, run.verdict.weight, sign)
    if (tokens := tokens_of(run)) is not None:
        arm.tokens.add(tokens, 1, sign)


def _difference(one: Moments, other: Moments, *, is_rate: bool = False) -> Interval | None:
    """A 95% confidence sequence, by the normal mixture boundary."""
    runs = min(one.size, other.size)
    if runs < _LEAST_RUNS:
        return None
    error = math.sqrt(one.variance_of_mean(is_rate=is_rate) + other.variance_of_mean(is_rate=is_rate))
    spread = runs * _TUNING + 1
    width = error * math.sqrt(spread / (runs * _TUNING) * math.log(spread / _ERROR_RATE**2))
    estimate, bound = one.mean - other.mean, 1 if is_rate else math.inf
    low, high = max(estimate - width, -bound), min(estimate + width, bound)
    return Interval(estimate=round(estimate, 4), low=round(low, 4), high=round(high, 4))
