"""A model's words for one task, laid over whatever its runs teach."""

from collections.abc import Collection

from awmd.core.authoring.answers import Change, Refusal, name_from, prose
from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import Value
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Source, Way, Workflow, WorkflowStep
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.names import unique
from awmd.core.text.secrets import kind_of_field


class StepNote(Value):
    hint: str | None = None
    slot: str | None = None
    optional: bool = False


class Notes(Value):
    # With no name, the model has seen the task and said nothing.
    name: str = ""
    description: str = ""
    renamed: dict[str, str] = {}  # noqa: RUF012
    # By a mark of the step.
    steps: dict[str, StepNote] = {}  # noqa: RUF012
    # What it saw: whose workflow, a mark of its goals and steps, and the runs behind it.
    owner: str | None = None
    seen: str = ""
    sources: tuple[Source, ...] = ()


def look_of(workflow: Workflow) -> str:
    return mark(bool(workflow.goals), *sorted(set(map(step_key, workflow.steps))))


def notes_from(change: Change, workflow: Workflow, taken: Collection[str], inputs: Collection[str]) -> Notes:
    """`taken` are other workflows' names, and `inputs` the slots that callers have named."""
    renamed = {one.old: name_from(one.new) for one in change.renamed if one.old in workflow.parameters}
    if fixed := [old for old, new in renamed.items() if old != new and (old in inputs or kind_of_field(old))]:
        raise Refusal("slots", f"callers know the slot {fixed[0]} by that name, so it must stay")
    steps = {}
    for said in change.steps:
        if not 1 <= said.step <= len(workflow.steps):
            raise Refusal("form", f"the workflow has no step {said.step}")
        step = workflow.steps[said.step - 1]
        is_literal = step.target is not None and not slots.names(step.target.name)
        slot = name_from(said.slot) if said.slot and is_literal else None
        steps[_mark(step)] = StepNote(
            hint=said.hint and prose(said.hint), slot=slot, optional=bool(said.optional)
        )
    names = [
        *(renamed.get(name, name) for name in workflow.parameters),
        *filter(None, (one.slot for one in steps.values())),
    ]
    if len(set(names)) < len(names):
        raise Refusal("slots", "two slots would have one name")
    name = workflow.name if workflow.task else unique(name_from(change.name), taken)
    return Notes(name=name, description=prose(change.description), renamed=renamed, steps=steps)


def with_notes(workflow: Workflow, notes: Notes) -> Workflow:
    """A case with a contract gets only names."""
    cases = [
        case
        if case.contract
        else case.model_copy(update={"ways": tuple(_noted(way, notes) for way in case.ways)})
        for case in workflow.as_cases
    ]
    known = {name for case in cases for way in case.ways for step in way.steps for name in step.parameters}
    # Later runs may have brought a slot that is called as the model called another.
    renamed = notes.renamed if (known - notes.renamed.keys()).isdisjoint(notes.renamed.values()) else {}
    named = workflow.with_cases(cases).with_slots_renamed(renamed)
    return named.revised(name=notes.name, description=notes.description, origin="model")


def _noted(way: Way, notes: Notes) -> Way:
    steps = []
    for step in way.steps:
        if note := notes.steps.get(_mark(step)):
            target = (
                Target(role=step.target.role, name=f"{{{note.slot}}}")
                if step.target and note.slot
                else step.target
            )
            changes = {"target": target, "reasoning": note.hint, "optional": step.optional or note.optional}
            step = step.model_copy(update=changes)
        steps.append(step)
    return way.model_copy(update={"steps": tuple(steps)})


def _mark(step: WorkflowStep) -> str:
    return mark(step_key(step), step.url, *step.parameters)
