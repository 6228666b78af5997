"""Whether an instance is a case of a workflow as it stands."""

from collections.abc import Sequence

from awmd.core.induction import patterns
from awmd.core.induction.catalogue import Shape
from awmd.core.induction.generalising import renumbered
from awmd.core.induction.instances import ANY, Instance, Move, StepKey, frame
from awmd.core.matching.steps import name_fits
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text import slots

# Past this many goal patterns, one more wording is no reason for a new revision.
_ENOUGH_GOALS = 6


def places_in(workflow: Workflow, shape: Shape, instance: Instance) -> list[int] | None:
    """The instance's move for each step, if it took them all and its other moves were needless."""
    if shape == instance.shape:
        places = list(range(len(shape)))
    elif len(shape) <= len(instance.shape) and has_task(workflow, instance):
        places = _from_the_end(workflow.steps, shape, instance)
    else:
        return None
    if len(places) < len(shape) or places[-1] != len(instance.moves) - 1:
        return None
    taken = [instance.moves[place] for place in places]
    asked = {number for move in taken for number in instance.asked_for(move)}
    if any(not instance.asked_for(move) <= asked for move in instance.moves):
        return None
    return places if all(map(_is_same_place, workflow.steps, taken)) else None


def has_task(workflow: Workflow, instance: Instance) -> bool:
    goal = _spoken_goal(instance)
    return any(patterns.is_same_task(pattern, goal) for pattern in workflow.goals)


def _spoken_goal(instance: Instance) -> str:
    variables = instance.variables
    return renumbered(
        instance.goal,
        lambda n: slots.escape(variables[n].text or "") if variables[n].kind == "echo" else "{x}",
    )


def _from_the_end(steps: Sequence[WorkflowStep], shape: Shape, instance: Instance) -> list[int]:
    remaining = iter(range(len(instance.moves) - 1, -1, -1))
    places = []
    for step, key in zip(reversed(steps), reversed(shape), strict=True):
        place = next(
            (at for at in remaining if _fits(step, key, instance.shape[at], instance.moves[at])), None
        )
        if place is None:
            break
        places.append(place)
    return places[::-1]


def _fits(step: WorkflowStep, key: StepKey, taken: StepKey, move: Move) -> bool:
    if key == taken or key[:2] != taken[:2] or step.target is None:
        return key == taken
    return ANY in key[2] and bool(step.target.name) and name_fits(step.target.name, move.name)


def _is_same_place(step: WorkflowStep, move: Move) -> bool:
    """Two controls of one name in different sections or dialogs are different controls."""
    context = step.target.context if step.target else None
    if not context or not move.context or slots.names(context) or slots.names(move.context):
        return True
    return frame(context) == frame(move.context)


def shows_nothing_new(workflow: Workflow, instance: Instance, places: Sequence[int]) -> bool:
    """Whether it agrees with every literal and shared slot, and its goal is worded in a known way."""
    held: dict[str, str] = {}
    for step, place in zip(workflow.steps, places, strict=True):
        move = instance.moves[place]
        names, numbers = slots.names(step.value), slots.names(move.value)
        if names and any(held.setdefault(name, n) != n for name, n in zip(names, numbers, strict=False)):
            return False
        if numbers and not names:
            variable = instance.variables[int(numbers[0])]
            if variable.in_goal or slots.escape(variable.text or "") != step.value:
                return False
    if len(workflow.goals) >= _ENOUGH_GOALS:
        return True
    goal = _spoken_goal(instance)
    return any(patterns.covers(pattern, goal) for pattern in workflow.goals)
