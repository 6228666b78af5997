"""How often each kind of run usually succeeds, and whether the rest of the site is as usual."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from awmd.core.drift.encounters import Encounter
from awmd.core.drift.state import State
from awmd.core.drift.traces import Trace
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.text.digests import mark
from awmd.core.text.words import without_counts

_MEMORY = 400
_MAX_RATES = 2000
_RECENT = 96
_LEAST_RUNS = 5
# After so many runs in a row of one task, the others are no longer waited for.
_PATIENCE = 30
# What the rest of the site is tested for: success that has fallen to this share of the usual.
_FALLEN = 0.5
# A run that is older than the site's newest by more than this may have seen an earlier design.
_STALE = timedelta(hours=1)


@dataclass(frozen=True)
class Outcome:
    """A run's result, with the kind of run that it may be compared with."""

    task: str
    # The task, the agent and its model, and who gave the verdict.
    kind: str
    # None where the judge's sampling left the run out.
    success: bool | None
    weight: float = 1


class Rate(State):
    successes: float = 0
    failures: float = 0
    turn: int = 0

    @property
    def runs(self) -> float:
        return self.successes + self.failures

    @property
    def estimate(self) -> float:
        return (self.successes + 1) / (self.runs + 2)

    def add(self, success: bool, weight: float = 1) -> None:
        share = _MEMORY / max(_MEMORY, self.runs + weight)
        self.successes = round((self.successes + weight * success) * share, 3)
        self.failures = round((self.failures + weight * (not success)) * share, 3)


class Pulse(State):
    turn: int = 0
    # The latest outcomes, oldest first: each one's task, and how well it fits a fall in success.
    recent: list[tuple[str, float]] = []  # noqa: RUF012
    newest: datetime | None = None
    # Whether a verdict that needed the model has come since the last rejection by rule.
    judge_is_up: bool = False
    # Whether any run has said what memory it was served.
    has_echo: bool = False


class Rates:
    def __init__(self, site: Site, *, has_model: bool) -> None:
        self.usual = site.ledger(state.SUCCESS_RATES, Rate)
        self._ledger = site.ledger(state.RECENT_OUTCOMES, Pulse)
        self.pulse = self._ledger.get("site") or Pulse()
        self._has_model = has_model

    def note_arrival(self, trace: Trace) -> bool:
        """Gives whether the run is recent enough to speak for the site as it is."""
        pulse, run = self.pulse, trace.run
        pulse.newest = max(pulse.newest or run.at, run.at)
        pulse.has_echo |= run.memory is not None
        self._ledger["site"] = pulse
        return pulse.newest - run.at <= _STALE

    def outcomes(self, trace: Trace, encounters: Sequence[Encounter]) -> list[Outcome]:
        """Verdicts of different bases are never compared, since their mix changes when the judge is down."""
        verdict, pulse = trace.run.verdict, self.pulse
        if trace.was_hindered:
            return []
        task = next((one.task for one in encounters if one.task), None) or mark(
            without_counts(trace.run.goal)[:24]
        )

        def outcome(basis: str, success: bool | None, weight: float = 1) -> Outcome:
            return Outcome(task, mark(task, trace.agent, basis), success, weight)

        is_decided = verdict.kind in ("success", "failure")
        if verdict.basis == "check":
            return [outcome("check", trace.run.succeeded)] if is_decided else []
        if verdict.basis == "rule":
            # Rejections go on arriving while the runs that may have succeeded wait for the model.
            counts, pulse.judge_is_up = pulse.judge_is_up or not self._has_model, False
            return [outcome("rule", False)] if counts else []
        pulse.judge_is_up = True
        outcomes = [outcome("rule", True)]
        if verdict.basis == "sample":
            outcomes.append(outcome("model", None))
        elif verdict.basis == "model" and is_decided:
            outcomes.append(outcome("model", trace.run.succeeded, verdict.weight))
        return outcomes

    def add(self, outcome: Outcome, *, is_usual: bool, group: str | None = None) -> None:
        """`is_usual` is false for a run whose memory was not the stable one."""
        if outcome.success is None:
            return
        pulse, rate = self.pulse, self.usual.get(outcome.kind) or Rate()
        if rate.runs >= _LEAST_RUNS:
            usual = rate.estimate
            fit = _FALLEN**outcome.weight if outcome.success else (1 - _FALLEN * usual) / (1 - usual)
            pulse.turn += 1
            pulse.recent = [
                *pulse.recent[1 - _RECENT :],
                ((group or outcome.task)[:5], round(math.log(fit), 2)),
            ]
            self._ledger["site"] = pulse
        if is_usual:
            rate.add(outcome.success, outcome.weight)
            rate.turn = pulse.turn
            self.usual[outcome.kind] = rate
        if len(self.usual) > _MAX_RATES:
            unused = sorted(self.usual, key=lambda kind: (self.usual[kind].runs > 2, self.usual[kind].turn))
            for kind in unused[: _MAX_RATES // 4]:
                del self.usual[kind]

    def elsewhere(self, since: int, is_own: Callable[[str], bool]) -> dict[str, float] | None:
        """By other task, the evidence since that turn that its success has fallen. None if there is none."""
        recent = self.pulse.recent
        if 10 * sum(not is_own(task) for task, _ in recent) <= len(recent):
            return None
        evidence: dict[str, float] = {}
        for task, fit in recent[max(0, len(recent) - (self.pulse.turn - since)) :]:
            if not is_own(task):
                evidence[task] = evidence.get(task, 0) + fit
        return evidence if evidence or self.pulse.turn - since < _PATIENCE else None
