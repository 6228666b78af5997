"""What an operator's edit of a workflow's steps and goals means for its cases. No edit changes a contract."""

from collections.abc import Sequence

from awmd.core.model.errors import Invalid
from awmd.core.model.workflows import Case, Workflow
from awmd.core.text import slots

# The fields of a step that only runs can teach.
FOR_THE_CONTRACT = (
    "sends",
    "is_late",
    "loads",
    "not_found",
    "downloads",
    "question",
    "terms",
    "shown_at",
    "pager",
    "field",
    "href",
)


def with_cases_following(new: Workflow, old: Workflow) -> Workflow:
    """`new` still has the cases of `old`, and both have the same names for their slots."""
    if not new.cases:
        return new
    looks = {slot.name: slot for slot in new.slots if slot not in old.slots}
    cases = [
        case.model_copy(
            update={
                "slots": tuple(looks.get(slot.name, slot) for slot in case.slots),
                "owner": new.owner if case.owner == old.owner else case.owner,
            }
        )
        for case in _with_goals([_with_steps(case, new, old) for case in new.cases], new, old)
    ]
    # The first case is the one that the workflow shows, so it must not be some user's own.
    cases.sort(key=lambda case: case.owner != new.owner)
    if not cases or cases[0].owner != new.owner:
        if new.has_contract:
            raise Invalid("a workflow with a contract needs a goal. To take it out of service, disable it")
        return new.revised(cases=())
    best = cases[0].ways[0]
    return new.revised(cases=tuple(cases), steps=best.steps, start_url=best.start_url, slots=cases[0].slots)


def _with_steps(case: Case, new: Workflow, old: Workflow) -> Case:
    """Only a case that has the way which the operator saw. That of "Turn off" is not that of "Turn on"."""
    seen = [step.doing for step in old.steps]
    best = next((way for way in case.ways if [step.doing for step in way.steps] == seen), None)
    if not best or (new.steps, new.start_url) == (old.steps, old.start_url):
        return case
    others = [way for way in case.ways if way is not best]
    steps, writes = list(new.steps), set(range(len(case.contract.writes) if case.contract else 0))
    if not case.contract:
        steps = [step.model_copy(update={"sends": ()}) for step in steps]
    for number, step in enumerate(steps, 1):
        if not writes.issuperset(step.sends):
            raise Invalid(f"step {number} sends a write that the contract does not have")
    # Where the step that sent a write is gone, the last one is taken to send it.
    if unsent := writes.difference(*(step.sends for step in steps)):
        sends = tuple(sorted({*unsent, *steps[-1].sends}))
        steps[-1] = steps[-1].model_copy(update={"sends": sends, "changes_data": True})
    way = best.model_copy(update={"steps": tuple(steps), "start_url": new.start_url})
    # An executor would otherwise go on to try the steps that the operator has just replaced.
    is_same = [step.doing for step in steps] == [step.doing for step in old.steps]
    return case.model_copy(update={"ways": (way, *others) if is_same else (way,)})


def _with_goals(cases: Sequence[Case], new: Workflow, old: Workflow) -> list[Case]:
    gone, added = set(old.goals) - set(new.goals), [goal for goal in new.goals if goal not in old.goals]
    added += [goal for goal in new.loose_goals if goal not in old.loose_goals and not old.has_contract]
    shown = [case for case in cases if case.owner == old.owner]
    heirs = shown
    if len(gone) == len(added) == 1:
        heirs = [case for case in shown if gone.intersection(case.goals)] or shown
    if added and len({case.effect for case in heirs}) != 1:
        raise Invalid(
            "its goals call for different writes, and nothing says which a new goal is for:"
            " reword one goal at a time, or let a run teach the new one"
        )
    own = {slot.name for case in heirs[:1] for slot in case.slots}
    if old.has_contract and (strange := {name for goal in added for name in slots.names(goal)} - own):
        known = ", ".join(sorted(own)) or "none"
        raise Invalid(f"a goal has the slot {min(strange)!r}, and the workflow's are: {known}")
    goals = ((*case.goals, *added) if heirs and case is heirs[0] else case.goals for case in cases)
    kept = (tuple(goal for goal in dict.fromkeys(some) if goal not in gone) for some in goals)
    return [
        case.model_copy(
            update={"goals": some, "untold": tuple(one for one in case.untold if one not in added)}
        )
        for case, some in zip(cases, kept, strict=True)
        if some or not case.goals
    ]
