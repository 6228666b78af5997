"""Whether a workflow's success has fallen, for the same agents and tasks, while the site is well."""

from awmd.core.health.encounters import Encounter
from awmd.core.health.rates import Outcome, Rates
from awmd.core.health.sequential import Cusum
from awmd.core.model.evidence import JudgedRun

# A broken workflow keeps this share of its successes.
_KEPT = 0.35
_USUAL_AT_LEAST = 0.15
_BASELINE = 8
# The evidence that another task is as usual, before a fall is put down to this workflow.
_WELL = 2.5
_FAILURES_TO_DOUBT = 3
_MAX_RUNS = 5


class SuccessTest(Cusum):
    """Tests one workflow's success in one kind of run: a task, an agent and a basis of verdicts."""

    failures_in_a_row: int = 0
    # When the fall began, by the count of outcomes and by the site's count of runs.
    since: int = 0
    first_run: int = 0
    runs: tuple[str, ...] = ()
    # The steps at which those runs left the workflow.
    left_at: tuple[int, ...] = ()

    @property
    def wants_every_verdict(self) -> bool:
        return self.doubted or self.failures_in_a_row >= _FAILURES_TO_DOUBT

    @property
    def step(self) -> int:
        return max(self.left_at, key=self.left_at.count)

    def observe(self, run: JudgedRun, outcome: Outcome, encounter: Encounter, rates: Rates) -> bool:
        """Gives whether the fall is beyond doubt."""
        if outcome.success is None:
            # The judge picks failures more readily, so only a stretch that it judged whole is evidence.
            self.dismiss()
            return False
        self.failures_in_a_row = 0 if outcome.success else self.failures_in_a_row + 1
        if outcome.success:
            self.hit(_KEPT)
        else:
            self._fail(run, encounter, rates)
        if self.hits + self.misses < _BASELINE:
            self.accept()
        return self.alarmed and not outcome.success and self._is_alone(outcome, rates)

    def _fail(self, run: JudgedRun, encounter: Encounter, rates: Rates) -> None:
        if not self.evidence:
            self.since, self.runs, self.left_at = rates.latest.turn, (), ()
        step = len(encounter.taken) - 1 if encounter.first_left_out is None else encounter.first_left_out
        self.runs, self.left_at = (*self.runs, run.id)[-_MAX_RUNS:], (*self.left_at, step)[-_MAX_RUNS:]
        self.miss(_USUAL_AT_LEAST, _KEPT, run.at)

    def _is_alone(self, outcome: Outcome, rates: Rates) -> bool:
        """An outage that shows only as failures, or a weaker model under the old name, hits every task."""
        others = rates.elsewhere(self.since, outcome.task.startswith)
        if others is None:
            return True
        least = min([sum(others.values()), *others.values()])
        if least > 0:
            self.dismiss()
            self.failures_in_a_row = 0
        return least <= -_WELL
