"""Ways that a rehearsal has healed. A rehearsal is no success, so it teaches no example."""

from collections.abc import Callable, Mapping

from awmd.core.matching.steps import way_id
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Case, Way

# By a step's index, what was taken in its place. None where it was left out.
StandIns = dict[int, WorkflowStep | None]


def with_heals(case: Case, heals: Mapping[str, StandIns], is_gone: Callable[[Way], bool]) -> Case:
    """`heals` are by way's id, oldest first. A healed way is there only while its original is gone."""
    ways = {way_id(way): way for way in case.ways}
    for id, stand_ins in heals.items():
        if id in ways and is_gone(ways[id]):
            healed = _healed(ways[id], stand_ins)
            ways.setdefault(way_id(healed), healed)
    new = [way for way in ways.values() if way not in case.ways and way.steps and not is_gone(way)]
    return case.model_copy(update={"ways": tuple(sorted([*case.ways, *new], key=is_gone))}) if new else case


def _healed(way: Way, stand_ins: StandIns) -> Way:
    steps = []
    for index, step in enumerate(way.steps):
        new = stand_ins.get(index, step)
        if new and new.target:
            # Its slots may have been served under other names.
            names = dict(zip(new.parameters, step.parameters, strict=False))
            steps.append(step.model_copy(update={"target": new.with_slots_renamed(names).target}))
        elif new:
            steps.append(new)
    return way.model_copy(update={"steps": tuple(steps)})
