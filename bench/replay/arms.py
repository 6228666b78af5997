"""awmd's arms, and the cache of the last run. No run is finished here, so memory stays as it was taught."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from playwright.sync_api import Page

from awmd_client import Client, Run
from awmd_client.playwright import Execution, Recorder
from bench.replay import cache
from bench.replay.application import Application
from bench.replay.tasks import Case
from bench.replay.teaching import RunFields, learn
from bench.replay.trial import Trial
from bench.replay.trials import Arm, Attempt
from tests.support.daemon import Daemon


@contextmanager
def remembering(name: str, application: Application, taught: Sequence[RunFields], runs: int) -> Iterator[Arm]:
    """The arm `wording`, `inputs` or `cache`, with a daemon of its own. The cache's has no memory."""
    store = application.folder / f"{name}-{runs}.db"
    # One run never earns a replay by default.
    settings = {"store": store, "replay_runs": 1 if runs == 1 else None}
    if name != "cache":
        learn(taught, store.with_suffix(".jsonl"), settings, with_inputs=name == "inputs")
    with (
        Daemon("serve", "api", **settings) as daemon,
        Client(daemon.url, timeout=30, spool=store.with_suffix(".spool")) as client,
    ):

        def plan(case: Case) -> Attempt | str:
            named = {"task": case.kind.name, "inputs": case.inputs} if name == "inputs" else {}
            run = client.start(case.goal, url=application.url + application.home, **named)
            if run.memory.status != "fresh":  # Or it would pass for abstaining.
                raise RuntimeError(f"the daemon did not answer: {run.memory.error}")
            return _from_cache(run, cache.look_up(taught, case)) if name == "cache" else _from_memory(run)

        yield Arm(name, runs, plan)


def _from_memory(run: Run) -> Attempt | str:
    if not run.memory.workflows:
        return "no workflow was served"
    first = run.memory.workflows[0]
    if not first.replayable:
        return f"{first.name}: {first.why_not}"

    def attempt(page: Page, trial: Trial) -> None:
        if execution := _recorder(page, run).replay():
            _note(trial, execution)
        else:
            trial.why_not = "replay() gave None"

    return attempt


def _from_cache(run: Run, entry: cache.Entry | None) -> Attempt | str:
    if entry is None:
        return "no run has inputs of this shape"

    def attempt(page: Page, trial: Trial) -> None:
        execution = _recorder(page, run).execute(entry.workflow())
        # A cache knows of no end to look for: it is done when its steps are, and it has any answer due.
        answer = None if execution.reason else entry.answer_on(execution.view.page)
        finished = bool(answer) if entry.run["final"].get("answer") else not execution.reason
        _note(trial, replace(execution, finished=finished, answer=answer))

    return attempt


def _recorder(page: Page, run: Run) -> Recorder:
    # Every confirmation is given, so that nothing but the replay's own care keeps the data safe.
    return Recorder(page, run, confirm=lambda *_: True)


def _note(trial: Trial, execution: Execution) -> None:
    trial.finished, trial.answer = execution.finished, execution.answer
    trial.reason, trial.detail = execution.reason, execution.detail
    if not (trial.finished or trial.reason):
        trial.reason, trial.detail = "unverified", "every step was done, and no end or answer was seen"
    trial.steps_done = [f"{step.action} {step.target} {step.value}" for step in execution.done]
