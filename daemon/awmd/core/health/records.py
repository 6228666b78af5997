"""Keeps each workflow's track record, and the tests that are its own."""

from pydantic import Field

from awmd.core.health.departures import DepartureTest
from awmd.core.health.encounters import Encounter
from awmd.core.health.reports import Finding, Refusal, StepRecord, TrackRecord, WayRecord
from awmd.core.health.setbacks import Setback
from awmd.core.health.success_drop import SuccessTest
from awmd.core.health.watched import Watched
from awmd.core.model.evidence import JudgedRun

_MEMORY = 50
_MAX_KINDS = 8
_MAX_REFUSALS = 5
_MAX_FORMER_STEPS = 30
_MAX_FORMER_FINDINGS = 8


class WatchedWay(WayRecord):
    # The site's count of runs when a success last took it, or taught it.
    clock: int = 0
    departure_test: DepartureTest = DepartureTest()
    # Agents have left it or fail by it, though its controls may all be there.
    is_out: bool = False
    # Runs in a row that have since succeeded by it.
    successes: int = 0


class WatchRecord(TrackRecord):
    """A track record, with the tests for drift. The alias is the name in the store."""

    shape: str = ""
    places: list[str] = []  # noqa: RUF012
    # The first version with these steps. A run that was served an earlier one had others.
    since_version: int = 0
    recent_runs: float = 0
    ways: dict[str, WatchedWay] = {}  # noqa: RUF012
    # Since the last replay that finished.
    refusals_in_a_row: int = 0
    # The site's count of runs at the first of those.
    refused_since: int = 0
    # A mark of the latest refused field that an agent then sent, and of how it did.
    rescued_with: str = ""
    # By kind of run, the latest last.
    success_tests: dict[str, SuccessTest] = Field({}, alias="falls")
    setbacks: list[Setback] = []  # noqa: RUF012
    # By place, the latest last. A rollback may bring their steps back.
    former_steps: dict[str, StepRecord] = {}  # noqa: RUF012
    former_findings: dict[str, Finding] = {}  # noqa: RUF012

    @property
    def score(self) -> float:
        return ((self.success_rate or 0) * self.recent_runs + 2) / (self.recent_runs + 4)

    def fit(self, watched: Watched, version: int) -> None:
        """After a change of steps, those that stay or return keep their counts, and the tests begin anew."""
        steps = self.former_steps | dict(zip(self.places, self.steps, strict=True))
        self.since_version = version if self.shape else 0
        self.shape, self.places = watched.shape, [due.place for due in watched.due_steps]
        self.steps = [steps.pop(place, StepRecord()) for place in self.places]
        self.former_steps = dict([*steps.items()][-_MAX_FORMER_STEPS:])
        self.success_tests = {}
        self.recent_runs = min(self.recent_runs, 2)

    def remember(self, place: str, finding: Finding) -> None:
        others = [one for one in self.former_findings.items() if one[0] != place]
        self.former_findings = dict([*others, (place, finding)][-_MAX_FORMER_FINDINGS:])

    def way(self, watched: Watched) -> WatchedWay:
        if watched.way_id not in self.ways:
            self.ways[watched.way_id] = WatchedWay()
        return self.ways[watched.way_id]

    def success_test(self, kind: str) -> SuccessTest:
        success_test = self.success_tests[kind] = (
            self.success_tests.pop(kind) if kind in self.success_tests else SuccessTest()
        )
        if len(self.success_tests) > _MAX_KINDS:
            del self.success_tests[next(iter(self.success_tests))]
        return success_test

    def count(self, run: JudgedRun, encounter: Encounter, clock: int, contract_since: int) -> None:
        """`clock` is the site's count of runs, and `contract_since` the first version with its contract."""
        self.served += encounter.served
        self.followed += encounter.followed
        self.stopped += encounter.has_stopped
        memory, id = run.memory if encounter.served else None, encounter.watched.id
        if memory and id in memory.finished:
            self.finished, self.refusals_in_a_row = self.finished + 1, 0
        self.healed += bool(memory and id in memory.healed)
        stops = (one for one in (memory.stops if memory else ()) if one.workflow == id)
        stop = next((one for one in stops if one.reason == "refused"), None)
        self.refused += bool(stop)
        # A run that was under way during a repair says nothing of the new contract.
        if stop and memory and (memory.version is None or memory.version >= contract_since):
            self.refused_since = self.refused_since if self.refusals_in_a_row else clock
            self.refusals_in_a_row += 1
            refusal = Refusal(field=stop.field, run=run.id, at=run.at)
            self.refusals = (*self.refusals, refusal)[-_MAX_REFUSALS:]
        if encounter.followed:
            self.last_followed_at = max(self.last_followed_at or run.at, run.at)
        for index, step in enumerate(self._steps_of(encounter)):
            step.served += encounter.served
            step.followed += encounter.served and encounter.taken[index] is not None
            step.present += index in encounter.present
            step.missing += index in encounter.missing
        self.count_verdict(run, encounter, 1)

    def count_verdict(self, run: JudgedRun, encounter: Encounter, sign: int) -> None:
        """A sign of -1 takes a verdict back."""
        if not encounter.served or run.verdict.kind not in ("success", "failure"):
            return
        taken = [
            step
            for step, at in zip(self._steps_of(encounter), encounter.taken, strict=False)
            if at is not None
        ]
        # A run that the agent rescued is no success of the workflow.
        is_its_own = encounter.followed and not (encounter.has_stopped and run.succeeded)
        counted: list[StepRecord | WatchRecord] = [*taken, self] if is_its_own else [*taken]
        for counts in counted:
            counts.succeeded = max(0, counts.succeeded + sign * run.succeeded)
            counts.failed = max(0, counts.failed + sign * (not run.succeeded))
        if is_its_own:
            weight = sign * run.verdict.weight
            successes = (self.success_rate or 0) * self.recent_runs + weight * run.succeeded
            runs = self.recent_runs + weight
            self.success_rate = round(min(max(successes / runs, 0), 1), 4) if runs > 0 else None
            self.recent_runs = min(max(runs, 0), _MEMORY * run.verdict.weight)

    def _steps_of(self, encounter: Encounter) -> list[StepRecord]:
        """The counts are of the workflow's own `steps`, and another wording may have others."""
        return self.steps if encounter.watched.shape == self.shape else []
