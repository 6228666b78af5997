"""Which case of a task a request asks for, and with what values. A goal is read whole, or not at all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from awmd.core.matching.wordings import Given, is_a_name, items_of, looks_like, opened, splits
from awmd.core.model.runs import MAX_STEPS
from awmd.core.model.steps import Slot
from awmd.core.model.workflows import Case, Workflow, owner_of
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.retrieval.inputs import settings_of
from awmd.core.retrieval.showing import MAX_TIMES, as_served, confirms, in_answers_row, item_name
from awmd.core.shared import templates
from awmd.core.shared.evidence import Field
from awmd.core.shared.spellings import Value, as_list
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.spellings import respell
from awmd.core.text.words import terms

AMBIGUOUS = "the goal can be read in more than one way: put its values in quotation marks"
_NO_CONTRACT = "it has no contract"
# A name that the page has to confirm may be longer than those seen.
_WORDS_IN_A_NAME = 6


@dataclass(frozen=True)
class _Reading:
    case: Case
    values: Mapping[str, Value]
    # None where the task was named.
    wording: str | None
    why_not: str | None = None
    # The slots whose values only a control's name can vouch for.
    doubted: frozenset[str] = frozenset()
    # Those of them that do not even look like the values seen.
    unlike: frozenset[str] = frozenset()


def visible(workflow: Workflow, user: str | None) -> list[Case]:
    owners = (None, owner_of(user))
    return [case for case in workflow.as_cases if case.owner in owners]


def unbound(workflow: Workflow, case: Case) -> Workflow:
    """The workflow as it is shown for a goal that fits none of its wordings."""
    return as_served(workflow, _index(workflow, case), None, (), frozenset(), None)


def nearest_case(workflow: Workflow, ask: Ask) -> Case:
    """Of those that the user may be served, of which there must be one."""
    said = terms(ask.goal)

    def nearness(case: Case) -> tuple[int, bool]:
        return max((len(said & terms(goal)) for goal in case.goals), default=0), bool(case.contract)

    return max(visible(workflow, ask.user), key=nearness)


def bind(workflow: Workflow, ask: Ask) -> Binding | None:
    """None unless the request is one for this workflow's task."""
    is_named = ask.task is not None and ask.task in (workflow.task, workflow.name)
    cases = visible(workflow, ask.user)
    if not cases or (ask.task and workflow.task and not is_named):
        return None
    readings = [one for case in cases for wording in case.goals for one in _by_goal(case, wording, ask)]
    if is_named and (ask.inputs or not readings):
        readings = _by_inputs(cases, ask, readings)
    # Another number or quotation than its own is near enough for what never runs alone.
    loose = ((case, opened(wording)) for case in cases if not case.contract for wording in case.goals)
    readings = readings or [one for case, wording in loose if wording for one in _by_goal(case, wording, ask)]
    if not readings:
        return None
    bindings = [_bound(workflow, one) for one in readings]
    best = max(bindings, key=lambda one: (one.closeness, bool(one.case.contract), bool(one.case.owner)))
    rivals = (one for one in bindings if one.closeness == best.closeness)
    if any(set(one.values.values()) != set(best.values.values()) or _swaps(one, best) for one in rivals):
        return replace(best, arguments={}, why_not=AMBIGUOUS)
    return best


def _swaps(one: Binding, other: Binding) -> bool:
    return any(other.values.get(slot, value) != value for slot, value in one.values.items())


def _index(workflow: Workflow, case: Case) -> int:
    return next(at for at, one in enumerate(workflow.as_cases) if one is case)


def _slots_of(case: Case) -> dict[str, Slot]:
    """Nothing is known of the values of a slot that an operator wrote."""
    known = {slot.name: slot for slot in case.slots}
    used = (name for step in case.ways[0].steps for name in step.parameters) if not case.contract else ()
    return {name: Slot(name=name) for name in map(templates.slot_of, used)} | known


def _by_goal(case: Case, wording: str, ask: Ask) -> Iterator[_Reading]:
    readings, found = splits(wording, ask.goal), []
    known = _slots_of(case) if readings else {}
    for reading in readings:
        items = {name: items_of(given, known[name]) for name, given in reading.items() if name in known}
        values: dict[str, Value] = {
            name: tuple(one.text for one in given) if known[name].joints is not None else given[0].text
            for name, given in items.items()
        }
        doubted = frozenset(
            name for name, given in items.items() if not all(_stands_alone(one, known[name]) for one in given)
        )
        is_long = any(
            len(one.text.split())
            > max(_WORDS_IN_A_NAME * _has_had_words(known[name]), known[name].most_words, 1)
            for name in doubted
            for one in items[name]
        )
        why_not = _unquoted(min(doubted)) if is_long else _disagreement(case, ask, values)
        unlike = frozenset(
            name
            for name in doubted
            if not all(looks_like(one, known[name], any_length=True) for one in items[name])
        )
        found.append(_Reading(case, values, wording, why_not, doubted, unlike))
    fewest = min((len(one.doubted) for one in found), default=0)
    yield from (one for one in found if len(one.doubted) == fewest)


def _stands_alone(value: Given, slot: Slot) -> bool:
    """Whether no condition can hide in it: it is quoted, or else a name that looks like those seen."""
    return value.is_quoted or (looks_like(value, slot) and is_a_name(value.text))


def _has_had_words(slot: Slot) -> bool:
    return any(kind in slot.kinds for kind in "aAsd")


def _unquoted(slot: str) -> str:
    return f"the {slot} may hold more than a value: put it in quotation marks, or send `task` and `inputs`"


def _disagreement(case: Case, ask: Ask, values: Mapping[str, Value]) -> str | None:
    """Inputs beside a goal that is read by its wording must ask for nothing else."""
    said = {item for value in values.values() for item in _items(value)}
    for name, given in ask.inputs.items():
        is_said = all(
            item.casefold() in said or templates.holds(ask.goal, item)
            for item in filter(None, as_list(given))
        )
        if not is_said and (name, mark(given)) not in case.unused_inputs:
            return f"the input {slots.name_from(name)} is not in the goal: teach a run with it"
    return None


def _by_inputs(cases: Sequence[Case], ask: Ask, by_goal: Sequence[_Reading]) -> list[_Reading]:
    cases = [case for case in cases if case.contract] or cases
    given = {name: value for name, value in ask.inputs.items() if value}
    named = {slots.name_from(name): value for name, value in given.items()}
    agreeing = (
        one
        for one in by_goal
        if all(_items(named.get(slot, value)) == _items(value) for slot, value in one.values.items())
    )
    worded = [one for one in agreeing if not one.why_not]
    # An input may spell a value otherwise than the goal does, but another number is another thing.
    for one in by_goal if len(by_goal) == 1 else ():
        for slot, value in one.values.items():
            both = (str(value), str(named.get(slot, value)))
            if all(map(str.isdecimal, both)) and both[0].lstrip("0") != both[1].lstrip("0"):
                return [
                    _Reading(
                        one.case, {}, None, f"the goal has another {slot} than the input: make them agree"
                    )
                ]
    found = []
    for case, settings in zip(cases, settings_of(cases), strict=True):
        # The goal may say what no input does.
        is_worded = any(one.case is case for one in worded)
        asked_for = {name: value for name, value in settings.items() if name in given or not is_worded}
        found.append(_from_inputs(case, given, asked_for))
    whole = [one for one in found if not one.why_not and len(one.values) == len(one.case.slots)]
    whole = [
        one for one in whole if not one.case.why_not or any(one.case is two.case for two in worded)
    ] or whole
    if len({one.case.contract and one.case.contract.writes for one in whole}) > 1:
        # Wordings of this task have sent different things, so the goal has to say which.
        asked = [one for one in whole if any(other.case is one.case for other in worded)]
        return asked or [
            replace(whole[0], why_not="its inputs do not say all that its goals do: add an input for that")
        ]
    return (
        whole
        or worded
        or sorted(found, key=lambda one: (-len(one.values), bool(one.why_not), len(one.case.slots)))[:1]
    )


def _from_inputs(case: Case, given: Mapping[str, Value], settings: Mapping[str, str]) -> _Reading:
    """`settings` are the inputs that tell this case from the task's others."""
    known = _slots_of(case)
    values = {slots.name_from(name): one for name, one in given.items() if slots.name_from(name) in known}
    rest = {name: value for name, value in given.items() if slots.name_from(name) not in known}
    why_not = None
    for name, wanted in settings.items():
        # A box that no input mentions is left as it is.
        if str(rest.pop(name, "false")).casefold() != wanted.casefold():
            why_not = f"no run has had these inputs with this value of {name}: teach one"
    if strange := {(name, mark(value)) for name, value in rest.items()} ^ set(case.unused_inputs):
        name = min(strange)[0]
        why_not = (
            f"no run has had this value of the input {slots.name_from(name)}, which no step uses: teach one"
            if name in dict(case.unused_inputs)
            else f"it takes no input {slots.name_from(name)}: leave that out, or teach a run with it"
        )
    for name, value in values.items():
        if known[name].joints is not None and isinstance(value, str):
            values[name] = (value,)
        elif known[name].joints is None and not isinstance(value, str):
            why_not = f"no run has had a list for the input {name}: teach one"
    return _Reading(case, values, None, why_not)


def _bound(workflow: Workflow, reading: _Reading) -> Binding:
    case, values = reading.case, reading.values
    repeats = {step.repeat.slot for way in case.ways for step in way.steps if step.repeat} | set(case.lists)
    counts = tuple((slot, _count(values[slot])) for slot in sorted(repeats) if slot in values)
    has_needs = any(step.needs for step in case.ways[0].steps)
    given = frozenset([*values, *templates.names(reading.wording)]) if has_needs else None
    shown = as_served(workflow, _index(workflow, case), reading.wording, counts, reading.doubted, given)
    spellings = {slot.name: slot.spellings for slot in case.slots}
    arguments = {
        item_name(slot, number): text
        for slot, value in values.items()
        for number, item in enumerate(as_list(value), 1)
        if (text := respell(item, spellings.get(slot, ())))
    }
    spelled = {name for step in shown.steps for name in step.parameters if templates.SPELLED in name}
    arguments |= {
        name: text
        for name in sorted(spelled)
        if (text := templates.value_of(name, {**arguments, **values}) or templates.value_of(name, arguments))
    }
    lacking = [slot.name for slot in case.slots if slot.name not in values]
    why_not = (case.why_not or reading.why_not) if case.contract else _NO_CONTRACT
    if lacking and not why_not:
        why_not = f"the request gives no value for {lacking[0]}: add it to the goal or the inputs"
    if field := _unsettled(case, values):
        why_not = (
            why_not or f"no run has shown whether {field} follows the goal: teach one with another value"
        )
    if any(not 0 <= count <= MAX_TIMES for _, count in counts) or len(shown.steps) > MAX_STEPS:
        why_not = f"the goal asks for more than {MAX_TIMES} repeats, or for no number of them: split it"
    if not any(confirms(way, reading.doubted - in_answers_row(case)) for way in case.ways):
        why_not = why_not or _unquoted(min(reading.doubted))
    if why_not:  # Such a value may have taken a condition along, and an agent would type that too.
        arguments = {
            name: text
            for name, text in arguments.items()
            if reading.unlike.isdisjoint((name, re.sub(r"(_\d+)?(--.*)?$", "", name)))
        }
    if not case.contract:
        used = {*shown.parameters, *spelled}
        arguments = {name: text for name, text in arguments.items() if name in used}
    return Binding(
        shown, case, arguments, why_not, reading.wording, values, None if reading.wording else reading.why_not
    )


def _unsettled(case: Case, values: Mapping[str, Value]) -> str | None:
    """A field that was both constant and the goal's in every run, where those now differ."""
    for field in (one for write in (case.contract.writes if case.contract else ()) for one in write.fields):
        texts = {templates.fill(one.text or "", values) for one in field.sources if one.kind == "text"} - {
            None
        }
        constants = (one for one in field.sources if one.kind == "same")
        if texts and not all(
            any(one.explains(Field("", text), values) for text in texts) for one in constants
        ):
            return field.name
    return None


def _items(value: Value) -> list[str]:
    return [item.casefold() for item in as_list(value)]


def _count(value: Value) -> int:
    return (
        len(value)
        if not isinstance(value, str)
        else int(value)
        if value.isdecimal() and len(value) < 4
        else -1
    )
