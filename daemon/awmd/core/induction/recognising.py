"""Most runs repeat a routine that has all the evidence it can use. They are recognised, and not mined."""

from collections.abc import Sequence

from awmd.core.induction import joining, keeping, vocabulary
from awmd.core.induction.abstraction import source_of
from awmd.core.induction.instances import Instance
from awmd.core.induction.routines import Routines
from awmd.core.matching.steps import name_fits, step_matches
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.retrieval.arguments import Request, exact_fit
from awmd.core.retrieval.terms import MAX_GOAL_CHARS
from awmd.core.text import slots

_CANDIDATES = 32


def repeated(routines: Routines, run: JudgedRun, steps: Sequence[JudgedStep]) -> str | None:
    """The routine whose goal the run had and whose steps it took, if the run would add nothing to it."""
    request = Request.of(run.goal[:MAX_GOAL_CHARS])
    for id in routines.between(steps[0], steps[-1])[:_CANDIDATES]:
        workflow = routines.routines[id].workflow
        if any(exact_fit(goal, request) is not None for goal in workflow.goals) and _took(workflow, steps):
            evidence = Instance(source=source_of(run), at=run.at, goal="", moves=())
            if not keeping.strengthens(routines.instances(id), joining.as_taken(evidence, id, run)):
                return id
    return None


def _took(workflow: Workflow, steps: Sequence[JudgedStep]) -> bool:
    """Every step in order, ending as it does, with no more typing, and one value for all uses of a slot."""
    left, values = list(workflow.steps), dict[str, str | None]()
    for taken in reversed(steps):
        if left and _is_step(left[-1], taken):
            template = left.pop().value
            if template and values.setdefault(template, taken.value) != taken.value:
                return False
        elif taken.action in vocabulary.TYPING_ACTIONS or len(left) == len(workflow.steps):
            return False
    return not left


def _is_step(step: WorkflowStep, taken: JudgedStep) -> bool:
    if not step_matches(step, taken):
        return False
    wanted, found = step.target and step.target.context, taken.target and taken.target.context
    if wanted and found and not name_fits(wanted, found):
        return False
    return step.action not in vocabulary.TYPING_ACTIONS or slots.fits(step.value or "", taken.value or "")
