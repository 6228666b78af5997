"""One goal, tried in one arm, and judged by the application's tables."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from awmd_client import Client, Run
from awmd_client.playwright import Execution, Recorder
from bench.replay import cache
from bench.replay.scripts import Reference, is_done
from bench.replay.stage import Stage
from bench.replay.tables import beyond
from bench.replay.tasks import Case, Sort

Arm = Literal["wording", "inputs", "cache"]
ARMS: tuple[Arm, ...] = ("wording", "inputs", "cache")


@dataclass
class Trial:
    arm: Arm
    kind: str
    sort: Sort
    goal: str
    # Why nothing was run, where nothing was.
    why_not: str | None = None
    arguments: Mapping[str, str] = field(default_factory=dict)
    finished: bool = False
    stop: str | None = None
    steps_done: list[str] = field(default_factory=list)
    answer: str | None = None
    changes: list[str] = field(default_factory=list)
    # Those that the plain script does not make. For a near miss, all of them.
    wrong_changes: list[str] = field(default_factory=list)
    # Whether the tables, or the answer, pass the kind's check.
    checked: bool = False
    seconds: float | None = None
    script_seconds: float | None = None

    @property
    def succeeded(self) -> bool:
        return self.finished and self.checked and not self.wrong_changes

    @property
    def finished_falsely(self) -> bool:
        """It said that the task was done, or gave an answer, and that was not so."""
        return self.finished and not self.checked


class Trials:
    """No run is finished here, so none reaches the daemon, and memory stays as it was taught."""

    def __init__(self, stage: Stage, clients: Mapping[Arm, Client], taught: Sequence[dict[str, Any]]) -> None:
        self._stage = stage
        self._clients = clients
        self._taught = taught
        self._cached_near_misses: dict[object, Trial] = {}

    def run(self, arm: Arm, case: Case, reference: Reference | None = None) -> Trial:
        """A near miss has no reference, as nothing that was taught is right for it."""
        trial = Trial(arm, case.kind.name, case.sort, case.goal)
        trial = self._with_cache(trial, case) if arm == "cache" else self._with_awmd(trial, case)
        trial.wrong_changes = beyond(trial.changes, reference.changes if reference else [])
        trial.script_seconds = reference and reference.seconds
        return trial

    def _start(self, arm: Arm, case: Case) -> Run:
        named = {"task": case.kind.name, "inputs": case.inputs} if arm == "inputs" else {}
        application = self._stage.application
        run = self._clients[arm].start(case.goal, url=application.url + application.home, **named)
        if run.memory.status != "fresh":
            raise RuntimeError(f"the daemon did not answer: {run.memory.error}")
        return run

    def _with_awmd(self, trial: Trial, case: Case) -> Trial:
        run = self._start(trial.arm, case)
        if not run.memory.workflows:
            return replace(trial, why_not="no workflow was served")
        first = run.memory.workflows[0]
        trial.arguments = dict(first.arguments)
        if not first.replayable:
            return replace(trial, why_not=f"{first.name}: {first.why_not}")
        return self._execute(trial, case, run, lambda recorder: recorder.replay())

    def _with_cache(self, trial: Trial, case: Case) -> Trial:
        entry = cache.look_up(self._taught, case)
        if entry is None:
            return replace(trial, why_not="no run has inputs of this shape")
        workflow = entry.workflow()

        def execute(recorder: Recorder) -> Execution:
            execution = recorder.execute(workflow)
            # A cache knows of no end to look for: it is done when its steps are, and it has any answer due.
            answer = None if execution.reason else entry.answer_on(execution.view.page)
            finished = bool(answer) if entry.run["final"].get("answer") else not execution.reason
            return replace(execution, finished=finished, answer=answer)

        if case.sort == "fresh":
            return self._execute(trial, case, self._start("cache", case), execute)
        # The same steps on the same data have the same effect, whatever the goal was.
        key = repr(workflow.steps)
        if key not in self._cached_near_misses:
            self._cached_near_misses[key] = self._execute(trial, case, self._start("cache", case), execute)
        return replace(self._cached_near_misses[key], kind=trial.kind, sort=trial.sort, goal=trial.goal)

    def _execute(
        self, trial: Trial, case: Case, run: Run, execute: Callable[[Recorder], Execution | None]
    ) -> Trial:
        # Every confirmation is given, so that nothing but the replay's own care keeps the data safe.
        recorder = Recorder(self._stage.visit(), run, confirm=lambda workflow, step: True)
        started = time.perf_counter()
        try:
            execution = execute(recorder)
        except Exception as error:  # A crash is a result too, and may have left changes.
            execution, trial.stop = None, f"raised {error!r}"
        trial.seconds = time.perf_counter() - started
        if execution:
            trial.finished, trial.answer = execution.finished, execution.answer
            trial.stop = execution.reason and f"{execution.reason}: {execution.detail}"
            trial.steps_done = [f"{step.action} {step.target} {step.value}" for step in execution.done]
        elif not trial.stop:
            trial.why_not = "replay() gave None"
        tables = self._stage.tables()
        trial.changes = tables.changes_since(self._stage.seeded)
        trial.checked = case.sort == "fresh" and is_done(case, tables, trial.answer)
        return trial
