"""Workflows that no task stands behind: written, imported, or stored by an earlier release."""

from collections.abc import Callable, Iterable, Iterator

from awmd.core.matching.steps import align
from awmd.core.matching.wordings import splits
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.known import Known


class Orphans:
    """A new task takes the id of the one that it is, and with that an operator's decisions."""

    def __init__(self, known: Known, without_task: Callable[[Iterable[str]], Iterable[str]]) -> None:
        self._known, self._without_task = known, without_task

    def asked_for(self, run: JudgedRun, steps: int) -> str | None:
        """By its name, else by its wording, else by its steps. `steps` is how many the run needed."""
        claims = [(claim, id) for id, one in self._all() if (claim := _claim(one, run, steps))]
        return max(claims)[1] if claims else None

    def _all(self) -> Iterator[tuple[str, Workflow]]:
        ids = self._without_task(self._known.unordered_ids())
        return ((id, one) for id in ids for one in self._known.revisions(id) if not one.is_part)


def _claim(workflow: Workflow, run: JudgedRun, steps: int) -> tuple[int, int] | None:
    if run.task and workflow.task:
        return (3, 0) if run.task == workflow.task else None
    fitting = [len(goal) for case in workflow.as_cases for goal in case.goals if splits(goal, run.goal)]
    if fitting:
        return 2, max(fitting)
    return (1, 0) if len(workflow.steps) == steps and None not in align(workflow.steps, run) else None
