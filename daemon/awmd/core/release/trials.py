"""The test of one changed workflow, on the runs that were served it."""

from pydantic import BaseModel, JsonValue

from awmd.core.health.rates import Outcome, Rate
from awmd.core.model.workflows import Workflow
from awmd.core.release.harm import HARMFUL, HARMLESS, Harm
from awmd.core.release.reports import TrialReport

_LEAST_BASELINE = 10
_MAX_KINDS = 24
_FAILURES_TO_DOUBT = 4


class Comparison(BaseModel):
    """For one kind of run."""

    task: str
    without: Rate
    served: Rate = Rate()


class Trial(TrialReport):
    """It outlives the revision that began it: a newer one may well have the same fault."""

    # What a rollback restores, by id: the last trusted revision, and workflows that this one absorbed.
    fallback: dict[str, Workflow | None] = {}  # noqa: RUF012
    # Runs that were served it, comparable or not.
    served: int = 0
    comparisons: dict[str, Comparison] = {}  # noqa: RUF012
    # Since the newest revision, unless it was under suspicion by then.
    test: Harm = Harm()
    # Since the steps last changed.
    overall: Harm = Harm()
    # The site's turn when the evidence of harm began.
    since: int = 0
    # How much the failures had to do with it: in its task, or in its steps.
    blame: int = 0
    failures_in_a_row: int = 0
    # A dry run, a freeze or a pin has kept a rollback from being made.
    is_condemned: bool = False

    @property
    def is_harmful(self) -> bool:
        return self.test.evidence >= HARMFUL

    @property
    def is_suspect(self) -> bool:
        return self.test.evidence >= HARMFUL / 3

    @property
    def is_harmless(self) -> bool:
        return self.overall.evidence <= HARMLESS and self.test.evidence <= HARMLESS / 4

    @property
    def is_blind(self) -> bool:
        return not self.runs and self.overall == Harm()

    @property
    def harm_in_words(self) -> str:
        if not self.is_suspect:
            return "a target of its steps has never been found"
        rate, expected = self.success_rate or 0, self.expected_rate or 0
        return f"{rate:.0%} of {self.runs} runs succeeded, against {expected:.0%} without it"

    @property
    def wants_every_verdict(self) -> bool:
        return self.is_suspect or self.failures_in_a_row >= _FAILURES_TO_DOUBT

    @property
    def evidence(self) -> dict[str, JsonValue]:
        compared = [one for one in self.comparisons.values() if one.served.runs]
        return {
            "workflow": self.workflow,
            "revision": self.revision,
            "mode": self.mode,
            "runs": self.runs,
            "success_rate": self.success_rate,
            "expected_rate": self.expected_rate,
            "baseline_runs": round(sum(one.without.runs for one in compared)),
            "log_likelihood_ratio": round(self.test.evidence, 2),
            "threshold": round(HARMFUL, 2),
        }

    def is_own(self, task: str) -> bool:
        return any(one.task.startswith(task) for one in self.comparisons.values())

    def observe(self, outcome: Outcome, usual: Rate | None, turn: int) -> bool:
        """Gives whether the run could be compared. `usual` is its kind's rate under the stable version."""
        if outcome.success is None:
            # The judge picks failures more readily, so only a stretch that it judged whole shows harm.
            if self.test.evidence > 0:
                self.restart(turn)
            return False
        self.failures_in_a_row = 0 if outcome.success else self.failures_in_a_row + 1
        comparison = self.comparisons.get(outcome.kind)
        if usual and (self.mode == "canary" or not comparison) and len(self.comparisons) < _MAX_KINDS:
            comparison = self.comparisons[outcome.kind] = comparison or Comparison(
                task=outcome.task, without=usual
            )
            comparison.without = usual.model_copy()
        elif not comparison and len(self.comparisons) < _MAX_KINDS:
            self.comparisons[outcome.kind] = Comparison(task=outcome.task, without=Rate())
        if not comparison or comparison.without.runs < _LEAST_BASELINE:
            return False
        if self.test.evidence <= 0:
            self.since = turn
        for test in (self.test, self.overall):
            test.observe(outcome.success, comparison.without, comparison.served)
        comparison.served.add(outcome.success)
        self._report()
        return True

    def restart(self, turn: int) -> None:
        """Forgets the evidence of harm, and takes the runs so far for usual ones."""
        self.test, self.since, self.blame = Harm(), turn, 0
        if self.overall.evidence > 0:
            self.overall = Harm()
        self.comparisons = {}
        self._report()

    def _report(self) -> None:
        compared = [one for one in self.comparisons.values() if one.served.runs]
        runs = sum(one.served.runs for one in compared)
        self.runs = round(runs)
        self.success_rate = self.expected_rate = None
        if runs:
            self.success_rate = round(sum(one.served.successes for one in compared) / runs, 3)
            expected = sum(one.served.runs * one.without.successes / one.without.runs for one in compared)
            self.expected_rate = round(expected / runs, 3)
        evidence = self.test.evidence
        self.harm = round(min(evidence / HARMFUL, 1) if evidence > 0 else max(-evidence / HARMLESS, -1), 3)
