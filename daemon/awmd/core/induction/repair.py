"""Giving a workflow new steps after the site changed, under its old id and name."""

from collections.abc import Sequence
from operator import eq

from awmd.core.induction import matching
from awmd.core.induction.catalogue import Heritage, Routine, shape_of
from awmd.core.induction.instances import Instance, Move
from awmd.core.induction.keeping import MAX_INSTANCES
from awmd.core.induction.patterns import task_of
from awmd.core.induction.routines import Routines
from awmd.core.matching import steps as shapes
from awmd.core.model.workflows import Workflow
from awmd.core.text import slots

_DUPLICATES = 12


def heritage_of(routine: Routine) -> Heritage:
    """Its old runs are no evidence for new steps, so they count as no discovery."""
    sources = tuple(source.model_copy(update={"followed": True}) for source in routine.sources)
    goals = routine.workflow.goals
    earlier = routine.heritage.sources if routine.heritage else ()
    if len(sources) > 2 * MAX_INSTANCES and routine.heritage:
        # What is inherited stays bounded over many repairs: the oldest goals go with their runs.
        goals = tuple(goal for goal in goals if goal not in routine.heritage.goals)
        sources = tuple(source for source in sources if source not in earlier)
    return Heritage(name=routine.workflow.name, goals=goals, sources=sources)


def reseed(routines: Routines, id: str, instance: Instance, old: Workflow | None) -> None:
    routine = routines.routines.get(id)
    old = routine.workflow if routine else old
    heritage = heritage_of(routine) if routine else routines.withdrawn.get(id)
    if heritage is None and old:
        # The runs behind its other goals are not known, so `forget` could not find those.
        goals = tuple(goal for goal in old.goals if matching.has_task(old.revised(goals=(goal,)), instance))
        heritage = Heritage(name=old.name, goals=goals)
    instance = _with_slot_names(instance, old) if old else instance
    routines.save(id, [instance], heritage)
    routines.note_sighting(id, instance.at)
    absorb_duplicates(routines, id)


def take_over(routines: Routines, id: str, successor: str) -> None:
    routine, seen = routines.routines[id], routines.last_seen(successor)
    instances = [_with_slot_names(one, routine.workflow) for one in routines.instances(successor)]
    routines.drop(successor)
    routines.save(id, instances, heritage_of(routines.routines[id]))
    routines.note_sighting(id, seen)


def absorb_duplicates(routines: Routines, id: str) -> None:
    shape = routines.shapes[id]
    for other in dict.fromkeys((*routines.with_shape(shape), *routines.like(shape, _DUPLICATES))):
        if other != id and len(routines.shapes[other]) >= len(shape):
            workflow, theirs = routines.routines[id].workflow, routines.instances(other)
            # A longer routine with the old control in it is no duplicate, and is repaired for itself.
            if all(matching.places_in(workflow, shape, instance) for instance in theirs):
                routines.merge(id, [other])


def _with_slot_names(instance: Instance, old: Workflow) -> Instance:
    """Names each variable as the old workflow did: by its place in the goal, its step, or else its turn."""
    names: dict[int, str] = {}
    for pattern in old.goals:
        if task_of(pattern) == task_of(instance.goal):
            places = zip(slots.names(instance.goal), slots.names(pattern), strict=False)
            names = {int(number): name for number, name in places if name in old.parameters} | names
    for step, move in _pairs(old, instance):
        for name, number in zip(old.steps[step].parameters, move.variables, strict=False):
            if name not in names.values():
                names.setdefault(number, name)
    variables = tuple(
        variable.model_copy(update={"name": names[number]}) if number in names else variable
        for number, variable in enumerate(instance.variables)
    )
    return instance.revised(variables=variables)


def _pairs(old: Workflow, instance: Instance) -> Sequence[tuple[int, Move]]:
    """Old steps with their moves: the same ones first, then those with slots and the same action."""
    same = shapes.common(shape_of(old), instance.shape, eq)
    steps = [i for i, step in enumerate(old.steps) if step.parameters and all(i != a for a, _ in same)]
    moves = [j for j, move in enumerate(instance.moves) if move.variables and all(j != b for _, b in same)]
    alike = shapes.common(steps, moves, lambda i, j: old.steps[i].action == instance.moves[j].action)
    return [(i, instance.moves[j]) for i, j in (*same, *((steps[a], moves[b]) for a, b in alike))]
