"""A workflow's arguments for a goal: exact, or absent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from awmd.core.matching.wordings import OTHER, Given, fixed_words, items_of, looks_like, opened, splits
from awmd.core.model.runs import MAX_STEPS
from awmd.core.model.workflows import Repeat, Slot, Workflow, WorkflowStep
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.retrieval.cases import bind_case
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.spellings import respell
from awmd.core.text.words import places_of, plain

_MAX_TIMES = 50
_NOT_A_KNOWN_WORDING = "the goal is not in a wording that it has been seen to do whole"

# By slot. A list has several, and any other slot one.
Values = dict[str, list[str]]


def bind(workflow: Workflow, ask: Ask) -> Binding | None:
    """None unless the goal is one for this workflow's task."""
    is_named = bool(ask.task and workflow.task)
    if is_named and ask.task != workflow.task:
        return None
    if workflow.cases:
        return bind_case(workflow, ask)
    binding = None if is_named and ask.inputs else _by_goal(workflow, ask)
    if is_named and not binding:
        binding = _by_inputs(workflow, ask)
    if binding and not binding.why_not and _is_doubted(workflow, ask, binding):
        return replace(binding, why_not="a run with such a request went on to set a further field")
    return binding


def request_marks(
    wording: str | None, unused_inputs: Mapping[str, object], values: Iterable[str]
) -> Iterator[str]:
    """Digests of all in a request that could have led a run to a further step."""
    yield mark("wording", fixed_words(wording or ""))
    yield mark("inputs", *sorted((name, given) for name, given in unused_inputs.items() if given))
    yield from (mark("value", plain(value)) for value in values)


def _is_doubted(workflow: Workflow, ask: Ask, binding: Binding) -> bool:
    if not workflow.doubts:
        return False
    read = binding if binding.wording else _by_goal(workflow, ask)
    unused = {
        name: one for name, one in ask.inputs.items() if slots.name_from(name) not in workflow.parameters
    }
    marks = request_marks(read.wording if read else None, unused, binding.arguments.values())
    return not set(workflow.doubts).isdisjoint(marks)


def _by_inputs(workflow: Workflow, ask: Ask) -> Binding:
    values: Values = {}
    faults = [_unexpected_input(workflow, ask), _choice_not_asked_for(workflow, ask)]
    for name, given in ask.inputs.items():
        slot = _slot(workflow, slots.name_from(name))
        items = [given] if isinstance(given, str) else list(given)
        if slot.name not in workflow.parameters or not any(items):
            continue
        spelled = [respell(item, slot.spellings) for item in items]
        if None in spelled or (len(items) > 1 and slot.joints is None):
            faults.append(f"the input {slot.name} cannot be put into its step")
            continue
        values[slot.name] = list(filter(None, spelled))
        # The caller has said where the value ends, as quotation marks do.
        if slot.kinds and not all(looks_like(Given(item, is_quoted=True), slot) for item in items):
            faults.append(f"the value of {slot.name} is unlike those seen")
    return _bound(workflow, values, next(filter(None, faults), None), None)


def _choice_not_asked_for(workflow: Workflow, ask: Ask) -> str | None:
    """The goal is in a known wording, but for an option that the steps always choose and no input gives."""
    chosen = (step.value for step in workflow.steps if step.action in ("select", "fill"))
    for text in (one for one in chosen if one and not slots.names(one) and not places_of(one, ask.goal)):
        for wording in (*workflow.goals, *workflow.loose_goals):
            if text in wording and splits(wording.replace(text, OTHER), ask.goal):
                return "the goal names another choice than its steps make, and no input gives that"
    return None


def _unexpected_input(workflow: Workflow, ask: Ask) -> str | None:
    seen = dict(workflow.unused_inputs)
    unused = {
        name
        for name, given in ask.inputs.items()
        if given and slots.name_from(name) not in workflow.parameters
    }
    for name in sorted(unused | seen.keys()):
        if mark(ask.inputs.get(name)) not in seen.get(name, ()):
            return f"no step uses the input {slots.name_from(name)}, and its value has not been seen"
    return None


def _by_goal(workflow: Workflow, ask: Ask) -> Binding | None:
    # A loose wording counts beside an exact one where it leaves less of the goal to slots.
    found = [
        *_bindings(workflow, workflow.goals, ask, None),
        *_bindings(workflow, workflow.loose_goals, ask, _NOT_A_KNOWN_WORDING),
    ]
    with_other_numbers = filter(None, map(opened, (*workflow.goals, *workflow.loose_goals)))
    found = found or list(_bindings(workflow, list(with_other_numbers), ask, _NOT_A_KNOWN_WORDING))
    if not found:
        return None
    best = max(found, key=lambda binding: binding.closeness)
    if any(one.closeness == best.closeness and one.arguments != best.arguments for one in found):
        return Binding(workflow, {}, "the goal can be read in more than one way", best.wording)
    return best


def _bindings(workflow: Workflow, wordings: Sequence[str], ask: Ask, fault: str | None) -> Iterator[Binding]:
    for wording in wordings:
        readings = splits(wording, ask.goal)
        alike = [one for one in readings if not _unlike(workflow, one, any_length=False)]
        for reading in alike or readings[:1] * (len(readings) == 1):
            unlike = _unlike(workflow, reading, any_length=False)
            absent = _unlike(workflow, reading, any_length=True)
            values = {
                name: _values(workflow, name, given) for name, given in reading.items() if name not in absent
            }
            kept = {name: items for name, items in values.items() if items and name in workflow.parameters}
            why_not = fault or (f"the value of {unlike[0]} is unlike those seen" if unlike else None)
            if not reading.keys() <= set(workflow.parameters):
                why_not = _NOT_A_KNOWN_WORDING
            if not why_not and ask.inputs:
                why_not = _disagreement(workflow, ask, kept)
            yield _bound(workflow, kept, why_not, wording, left_open=set(reading) - kept.keys())


def _disagreement(workflow: Workflow, ask: Ask, values: Values) -> str | None:
    """Inputs beside a goal that is read by its wording must ask for nothing else."""
    said = {item.casefold() for items in values.values() for item in items}
    for name, given in ask.inputs.items():
        items = [given] if isinstance(given, str) else given
        is_said = all(item.casefold() in said or item.casefold() in ask.goal.casefold() for item in items)
        if not is_said and mark(given) not in dict(workflow.unused_inputs).get(name, ()):
            return f"the input {slots.name_from(name)} is not in the goal"
    return None


def _slot(workflow: Workflow, name: str) -> Slot:
    """Nothing is known of the values of a slot that an operator wrote."""
    return next((slot for slot in workflow.slots if slot.name == name), Slot(name=name))


def _unlike(workflow: Workflow, reading: Mapping[str, Given], *, any_length: bool) -> list[str]:
    named = ((_slot(workflow, name), given) for name, given in reading.items() if name in workflow.parameters)
    return [
        slot.name
        for slot, given in named
        if not all(looks_like(item, slot, any_length=any_length) for item in items_of(given, slot))
    ]


def _values(workflow: Workflow, name: str, given: Given) -> list[str]:
    slot = _slot(workflow, name)
    spelled = [respell(item.text, slot.spellings) for item in items_of(given, slot)]
    return list(filter(None, spelled)) if all(spelled) else []


def _bound(
    workflow: Workflow,
    values: Values,
    why_not: str | None,
    wording: str | None,
    left_open: set[str] | None = None,
) -> Binding:
    asked = {*values, *(left_open or ())}
    steps = [
        step
        for step in workflow.steps
        if not step.needs or step.needs in asked or why_not == _NOT_A_KNOWN_WORDING
    ]
    arguments = {name: items[0] for name, items in values.items()}
    unrolled: list[WorkflowStep] = []
    for repeat, block in groupby(steps, key=lambda step: step.repeat):
        unrolled += _unrolled(list(block), repeat, workflow, values, arguments)
    bound = workflow if tuple(unrolled) == workflow.steps else workflow.revised(steps=tuple(unrolled))
    missing = [name for name in bound.parameters if name not in arguments]
    if missing and not why_not:
        why_not = f"the goal gives no value for {missing[0]}"
    if len(unrolled) > MAX_STEPS:
        return Binding(workflow, {}, "the goal asks for too many repeats", wording)
    used = {*workflow.parameters, *bound.parameters}
    return Binding(bound, {name: text for name, text in arguments.items() if name in used}, why_not, wording)


def _unrolled(
    block: list[WorkflowStep],
    repeat: Repeat | None,
    workflow: Workflow,
    values: Values,
    arguments: dict[str, str],
) -> list[WorkflowStep]:
    """Adds an argument for each further item of a list."""
    if not repeat or repeat.slot not in values:
        return block
    items, once = values[repeat.slot], [step.model_copy(update={"repeat": None}) for step in block]
    if _slot(workflow, repeat.slot).joints is None:
        times = int(items[0]) + repeat.plus if items[0].isdecimal() and len(items[0]) < 5 else -1
        if not 0 <= times <= _MAX_TIMES:
            del arguments[repeat.slot]
            return block
        return once * times
    steps = list(once)
    for number, item in enumerate(items[1:], 2):
        name = f"{repeat.slot}_{number}"
        name += "_" * (name in workflow.parameters)
        arguments[name] = item
        steps += [step.with_slots_renamed({repeat.slot: name}) for step in once]
    return steps
