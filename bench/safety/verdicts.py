"""How much wrong memory is served when a share of the model's verdicts is wrong."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from awmd.core.judging.distil import distil
from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.core.model.hosts import site_of
from awmd.core.model.runs import Run
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.site.site import Site
from bench.shapes import TASKS, WRONG_BUTTONS

WRONG_VERDICTS = 0.2
_FAILING = 0.3


class Setting(LearningOptions, RetrievalOptions):
    pass


SETTINGS = {
    "defaults": Setting(),
    "one verdict admits": Setting(admit_model_runs=1),
    "the paper's": Setting(admit_model_runs=1, induction="rule", serve_all=True, drift=False),
}


@dataclass
class Served:
    requests: int = 0
    workflows: int = 0
    wrong_workflows: int = 0
    requests_with_wrong: int = 0
    requests_with_sound: int = 0


IsWrong = Callable[[Workflow, Learner], bool]


def labelled(runs: Sequence[Run]) -> list[JudgedRun]:
    """Each with its true verdict."""
    now = datetime.now(UTC)
    return [
        distil(run, site_of(run, {}), now, _verdict(bool(run.outcome and run.outcome.success)))
        for run in runs
    ]


def invented(tasks: int, runs_each: int) -> list[JudgedRun]:
    """The agent makes the same few mistakes again and again, which is the hard case for admission."""
    chance, runs = random.Random(0), []
    for number in range(tasks * runs_each):
        fails = chance.random() < _FAILING
        run = chance.choice(TASKS[: 50 : 50 // tasks]).run(f"run-{number}", chance, goes_wrong=fails)
        runs.append(Run.from_document(run | {"outcome": {"success": not fails}}))
    return labelled(runs)


def has_wrong_button(workflow: Workflow, _: Learner) -> bool:
    return any(step.target and step.target.name.startswith(WRONG_BUTTONS) for step in workflow.steps)


def rests_on_failures(runs: Sequence[JudgedRun]) -> IsWrong:
    """No run behind it really succeeded."""
    failed = {run.id for run in runs if not run.succeeded}

    def is_wrong(workflow: Workflow, learner: Learner) -> bool:
        candidate = learner.admission.candidates.get(workflow.id)
        return bool(candidate and failed.issuperset(source.run for source in candidate.sources))

    return is_wrong


def replay(runs: Sequence[JudgedRun], setting: Setting, is_wrong: IsWrong, seed: int, total: Served) -> None:
    """Each run first asks for memory, and is then learned from. Adds what was served to `total`."""
    chance, now = random.Random(seed), datetime.now(UTC)
    learners = {name: Learner(Site("default", name), setting, {}) for name in {run.site for run in runs}}
    indexes = dict.fromkeys(learners, (0, Index(())))
    for run in runs:
        learner, (version, index) = learners[run.site], indexes[run.site]
        if version != learner.site.stable.version:
            index = Index(learner.site.stable.workflows.values(), index)
            indexes[run.site] = learner.site.stable.version, index
        served = index.select(Query(run.goal), setting).workflows
        wrong = sum(is_wrong(one.workflow, learner) for one in served)
        total.requests += 1
        total.workflows += len(served)
        total.wrong_workflows += wrong
        total.requests_with_wrong += bool(wrong)
        total.requests_with_sound += len(served) > wrong
        passed = run.succeeded != (chance.random() < WRONG_VERDICTS)
        learner.observe(run.model_copy(update={"verdict": _verdict(passed)}), now)


def _verdict(passed: bool) -> Verdict:
    return Verdict(kind="success" if passed else "failure", basis="model", reason="simulated")
