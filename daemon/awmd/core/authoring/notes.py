"""A model's words for one task, laid over whatever its runs teach."""

from collections.abc import Collection, Mapping, Sequence

from awmd.core.authoring.answers import Change, Refusal, name_from, prose
from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import Value
from awmd.core.model.proposals import Source
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Case, Way, Workflow
from awmd.core.shared.templates import START, slot_of
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.names import unique
from awmd.core.text.secrets import kind_of_field

_MAX_WAYS = 3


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
    # The steps that guidance leaves out, each as its mark and the number of like steps before it.
    needless: tuple[tuple[str, int], ...] = ()
    # What it saw: whose workflow, a mark of its goals and steps, and the runs behind it.
    owner: str | None = None
    seen: str = ""
    sources: tuple[Source, ...] = ()


def shown_ways(workflow: Workflow) -> list[tuple[WorkflowStep, ...]]:
    """The best ways of its cases, without another user's. The model sees their steps numbered as one.

    With a contract the best may be a shortcut, so the longest is shown too.
    """
    own = [case for case in workflow.as_cases if case.owner == workflow.owner]
    longest = (max(case.ways, key=lambda way: len(way.steps)) for case in own if case.contract)
    ways: dict[object, tuple[WorkflowStep, ...]] = {}
    for way in (*(case.ways[0] for case in own), *longest):
        ways.setdefault(tuple(step.doing for step in way.steps), way.steps)
    return list(ways.values())[:_MAX_WAYS]


def look_of(workflow: Workflow) -> str:
    keys = {step_key(step) for way in shown_ways(workflow) for step in way}
    return mark(bool(workflow.goals), *sorted(keys))


def notes_from(
    change: Change, workflow: Workflow, taken: Collection[str], inputs: Collection[str] = ()
) -> Notes:
    """`taken` are other workflows' names, and `inputs` the slots that callers have named."""
    known = set[str]().union(*map(_slots_of, workflow.as_cases))
    renamed = {one.old: name_from(one.new) for one in change.renamed if one.old in known}
    renamed = {old: new for old, new in renamed.items() if old != new}
    if fixed := [old for old in renamed if old in inputs or kind_of_field(old)]:
        raise Refusal("slots", f"callers know the slot {fixed[0]} by that name, so it must stay")
    shown, steps = [step for way in shown_ways(workflow) for step in way], {}
    for said in change.steps:
        if not 1 <= said.step <= len(shown):
            raise Refusal("form", f"the workflow has no step {said.step}")
        step = shown[said.step - 1]
        slot = name_from(said.slot) if said.slot and _choice(step) else None
        hint = said.hint and prose(said.hint)
        if not said.needless:
            steps[_mark(step)] = StepNote(hint=hint, slot=slot, optional=bool(said.optional))
    places = [place for way in shown_ways(workflow) for place in _places(way)]
    needless = tuple(places[said.step - 1] for said in change.steps if said.needless)
    for case in workflow.as_cases:
        noted = ((steps.get(_mark(step)), _choice(step)) for step in case.ways[0].steps)
        added = {(note.slot, choice) for note, choice in noted if note and note.slot}
        names = [START, *_names_in(case, renamed), *(slot for slot, _ in added)]
        if twice := _repeated(names):
            raise Refusal("slots", f"the name {min(twice)} is taken: each slot of a way needs its own")
    name = unique(name_from(change.name), taken)
    return Notes(
        name=name, description=prose(change.description), renamed=renamed, steps=steps, needless=needless
    )


def with_notes(workflow: Workflow, notes: Notes, inputs: Collection[str] = ()) -> Workflow:
    """A case with a contract gets only names. What callers have named keeps its name."""
    renamed = {old: new for old, new in notes.renamed.items() if old not in inputs}
    # Later runs may have brought a slot that is called as the model called another.
    while twice := {name for case in workflow.as_cases for name in _repeated(_names_in(case, renamed))}:
        renamed = {old: new for old, new in renamed.items() if new not in twice}
    cases = []
    for case in workflow.as_cases:
        ways = (_noted(way, notes, _names_in(case, renamed)) for way in case.ways)
        cases.append(case if case.contract else case.model_copy(update={"ways": tuple(ways)}))
    renamed |= {_new(note.slot): note.slot for note in notes.steps.values() if note.slot}
    named = workflow.with_cases(cases).with_slots_renamed(renamed)
    name = workflow.name if workflow.task else notes.name
    return named.revised(name=name, description=notes.description, origin="model")


def _slots_of(case: Case) -> set[str]:
    used = (name for way in case.ways for step in way.steps for name in step.parameters)
    return {*map(slot_of, used), *(slot.name for slot in case.slots)} - {START}


def _names_in(case: Case, renamed: Mapping[str, str]) -> list[str]:
    return [renamed.get(name, name) for name in _slots_of(case)]


def _repeated(names: list[str]) -> set[str]:
    return {name for name in names if names.count(name) > 1}


def _choice(step: WorkflowStep) -> str | None:
    """The option that it selects, or else its control's name, unless that has a slot already."""
    text = step.value if step.action == "select" else step.target and step.target.name
    return text if text and not slots.names(text) else None


def _new(slot: str) -> str:
    """Until the others have their new names, since one of them may be giving this name up."""
    return f"_new_{slot}"


def _noted(way: Way, notes: Notes, in_use: Collection[str]) -> Way:
    places = zip(way.steps, _places(way.steps), strict=True)
    needed = [step for step, place in places if step.changes_data or place not in notes.needless]
    steps = []
    for step in needed if len(needed) > 1 else way.steps:
        note = notes.steps.get(_mark(step))
        changes: dict[str, object] = {}
        if note:
            changes = {"reasoning": note.hint, "optional": step.optional or note.optional}
        if note and note.slot and note.slot not in in_use and step.target and _choice(step):
            slot = f"{{{_new(note.slot)}}}"
            target = Target(role=step.target.role, name=slot)
            changes |= {"value": slot} if step.action == "select" else {"target": target, "href": None}
        steps.append(step.model_copy(update=changes))
    return way.model_copy(update={"steps": tuple(steps)})


def _places(steps: Sequence[WorkflowStep]) -> list[tuple[str, int]]:
    marks = list(map(_mark, steps))
    return [(one, marks[:at].count(one)) for at, one in enumerate(marks)]


def _mark(step: WorkflowStep) -> str:
    return mark(step_key(step), step.url, *step.parameters)
