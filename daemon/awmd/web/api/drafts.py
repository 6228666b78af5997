"""What an operator writes of a workflow, and how it goes together with what was there."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from awmd.core.matching.steps import common, differences
from awmd.core.model.errors import Invalid
from awmd.core.model.evidence import AnswerPlace
from awmd.core.model.runs import MAX_INPUTS, Label
from awmd.core.model.steps import Expected, Slot, WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.text import slots
from awmd.web.api.edited_cases import FOR_THE_CONTRACT, with_cases_following

SlotName = Annotated[str, Field(pattern=r"^[\w-]{1,200}$")]

# An unchanged step keeps these unless it gives them: a program that does not know them would drop them.
_KEPT: tuple[str, ...] = ("optional", "needs", "repeat", "checked", "changes_data", "leads_to", "column")
_KEPT += FOR_THE_CONTRACT


class Draft(BaseModel):
    """What an operator writes. Other fields, as in a workflow that was served or exported, are ignored."""

    name: Label
    description: str = Field(min_length=1, max_length=2000)
    start_url: str | None = Field(None, max_length=2000)
    steps: tuple[WorkflowStep, ...] = Field(min_length=1, max_length=200)
    goals: tuple[str, ...] = Field((), max_length=50, description="Goals that it serves, with slots.")
    loose_goals: tuple[str, ...] = Field(
        (), max_length=200, description="Goals that give arguments, and never let it run alone."
    )
    task: Label | None = Field(None, description="The caller's own name for the task.")
    slots: tuple[Slot, ...] = Field((), max_length=600, description="What each slot's values look like.")
    unused_inputs: tuple[tuple[str, tuple[str, ...]], ...] = Field(
        (), max_length=10 * MAX_INPUTS, description="Inputs that no step uses, with digests of their values."
    )
    doubts: tuple[Label, ...] = Field(
        (),
        max_length=2000,
        description="Digests of requests that call for a further step, and never run it alone.",
    )
    end: Expected | None = Field(None, description="What shows that the task is done.")
    answer: AnswerPlace | None = Field(None, description="Where on the last page the answer stands.")
    caveat: str | None = Field(None, max_length=2000, description="While it has one, it never runs alone.")
    owner: Label | None = Field(None, description="A digest of the one user who is served it.")


def applied(draft: Draft, old: Workflow, renamed: Mapping[str, str]) -> Workflow:
    """`old` with the fields that are given. A slot renamed in the steps or in `renamed` is so everywhere."""
    steps, names = list(draft.steps), dict[str, str]()
    unchanged = common([*map(_shape, old.steps)], [*map(_shape, steps)])
    # A step in the place of another, as for a renamed button, still has that one's part in the contract.
    for gone, added in differences(unchanged, len(old.steps), len(steps)):
        for was, now in zip(gone, added, strict=True) if len(gone) == len(added) else ():
            steps[now] = _keeping(FOR_THE_CONTRACT, steps[now], old.steps[was])
    for was, now in unchanged:
        before, step = old.steps[was], steps[now]
        steps[now] = _keeping(_KEPT, step, before)
        for name, new_name in zip(_written([before]), _written([step]), strict=True):
            names[name] = new_name if names.get(name, new_name) == new_name else name
    given = {field: getattr(draft, field) for field in draft.model_fields_set}
    new = old.revised(**given | {"steps": tuple(steps)})
    # A slot that is still used, or that takes another's name, was not renamed but rearranged.
    still_used, taken = set(_written(steps)), [*old.parameters, *names.values()]
    found = {was: now for was, now in names.items() if was not in still_used and taken.count(now) == 1}
    new = _with_renamed(new.with_slots_renamed(found), dict(renamed.items() - found.items()))
    new = with_cases_following(new, old.with_slots_renamed({**found, **renamed}))
    known = {
        *new.parameters,
        *(name for goal in (*new.goals, *new.loose_goals) for name in slots.names(goal)),
    }
    for number, step in enumerate(new.steps, 1):
        if step.needs and step.needs not in known:
            raise Invalid(f"step {number} needs {step.needs!r}, which is no slot, so it would never be taken")
    return new


def _keeping(fields: Sequence[str], step: WorkflowStep, before: WorkflowStep) -> WorkflowStep:
    kept = {field: getattr(before, field) for field in fields if field not in step.model_fields_set}
    return step.model_copy(update=kept)


def _with_renamed(workflow: Workflow, names: Mapping[str, str]) -> Workflow:
    if unknown := names.keys() - set(workflow.parameters):
        raise Invalid(f"there is no slot {min(unknown)!r} to rename")
    after = [names.get(name, name) for name in workflow.parameters]
    if twice := [name for name in after if after.count(name) > 1]:
        raise Invalid(f"two slots would be called {twice[0]!r}")
    return workflow.with_slots_renamed(names)


def _texts(step: WorkflowStep) -> tuple[str | None, ...]:
    return (step.target.name, step.target.context, step.value) if step.target else (step.value,)


def _written(steps: Sequence[WorkflowStep]) -> list[str]:
    return [name for step in steps for text in _texts(step) for name in slots.names(text)]


def _shape(step: WorkflowStep) -> object:
    """The same for steps that differ only in what their slots are called."""
    literals = [slots.split(text or "")[0] for text in _texts(step)]
    return step.action, step.target and step.target.role, literals
