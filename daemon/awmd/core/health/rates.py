"""How often each kind of run usually succeeds, and whether the rest of the site is as usual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from awmd.core.health.counters import Counters
from awmd.core.health.encounters import Encounter
from awmd.core.health.indexed_run import IndexedRun
from awmd.core.health.sequential import log_ratio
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


class Rate(Counters):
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


class RecentOutcomes(Counters):
    # Counts the outcomes, as the clock by which tests say when their evidence began.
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
        self._ledger = site.ledger(state.RECENT_OUTCOMES, RecentOutcomes)
        self.latest = self._ledger.get("site") or RecentOutcomes()
        self._has_model = has_model

    def note_arrival(self, indexed: IndexedRun) -> bool:
        """Gives whether the run is recent enough to speak for the site as it is."""
        latest, run = self.latest, indexed.run
        latest.newest = max(latest.newest or run.at, run.at)
        latest.has_echo |= run.memory is not None
        self._ledger["site"] = latest
        return latest.newest - run.at <= _STALE

    def outcomes(self, indexed: IndexedRun, encounters: Sequence[Encounter]) -> list[Outcome]:
        """Verdicts of different bases are never compared, since their mix changes when the judge is down."""
        verdict, latest = indexed.run.verdict, self.latest
        if indexed.was_hindered:
            return []
        tasks = [one.task for one in encounters if one.task] or [mark(without_counts(indexed.run.goal)[:24])]

        def outcome(basis: str, success: bool | None, weight: float = 1) -> Outcome:
            """A workflow that was added for another's goals is compared with that one's runs."""
            found = (Outcome(task, mark(task, indexed.agent, basis), success, weight) for task in tasks)
            return max(found, key=lambda one: self.usual[one.kind].runs if one.kind in self.usual else 0)

        is_decided = verdict.kind in ("success", "failure")
        if verdict.basis == "check":
            return [outcome("check", indexed.run.succeeded)] if is_decided else []
        if verdict.basis == "rule":
            # Rejections go on arriving while the runs that may have succeeded wait for the model.
            counts, latest.judge_is_up = latest.judge_is_up or not self._has_model, False
            return [outcome("rule", False)] if counts else []
        latest.judge_is_up = True
        outcomes = [outcome("rule", True)]
        if verdict.basis == "sample":
            outcomes.append(outcome("model", None))
        # Such a run never reaches the model, whose rate would be too low without it.
        elif is_decided and (verdict.basis == "model" or (verdict.basis == "writes" and self._has_model)):
            outcomes.append(outcome("model", indexed.run.succeeded, verdict.weight))
        return outcomes

    def add(self, outcome: Outcome, *, is_usual: bool, group: str | None = None) -> None:
        """`is_usual` is false for a run whose memory was not the stable one."""
        if outcome.success is None:
            return
        latest, rate = self.latest, self.usual.get(outcome.kind) or Rate()
        if rate.runs >= _LEAST_RUNS:
            usual = rate.estimate
            fit = log_ratio(outcome.success, _FALLEN * usual, usual) * (
                outcome.weight if outcome.success else 1
            )
            latest.turn += 1
            latest.recent = [
                *latest.recent[1 - _RECENT :],
                ((group or outcome.task)[:5], round(fit, 2)),
            ]
            self._ledger["site"] = latest
        if is_usual:
            rate.add(outcome.success, outcome.weight)
            rate.turn = latest.turn
            self.usual[outcome.kind] = rate
        if len(self.usual) > _MAX_RATES:
            unused = sorted(self.usual, key=lambda kind: (self.usual[kind].runs > 2, self.usual[kind].turn))
            for kind in unused[: _MAX_RATES // 4]:
                del self.usual[kind]

    def elsewhere(self, since: int, is_own: Callable[[str], bool]) -> dict[str, float] | None:
        """By other task, the evidence since that turn that its success has fallen. None if there is none."""
        recent = self.latest.recent
        if 10 * sum(not is_own(task) for task, _ in recent) <= len(recent):
            return None
        evidence: dict[str, float] = {}
        for task, fit in recent[max(0, len(recent) - (self.latest.turn - since)) :]:
            if not is_own(task):
                evidence[task] = evidence.get(task, 0) + fit
        return evidence if evidence or self.latest.turn - since < _PATIENCE else None
