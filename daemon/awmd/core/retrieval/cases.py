"""Which case of a task a request asks for, and with what values. A goal is read whole, or not at all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from cachetools import LRUCache, cached

from awmd.core.matching.wordings import Given, is_a_name, items_of, looks_like, splits
from awmd.core.model.runs import MAX_STEPS
from awmd.core.model.workflows import Case, Slot, Way, Workflow, WorkflowStep, owner_of
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.shared import templates
from awmd.core.shared.spellings import Value
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.words import terms

_MAX_TIMES = 100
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
    return [case for case in workflow.cases if case.owner is None or (user and case.owner == owner_of(user))]


def nearest_case(workflow: Workflow, ask: Ask) -> Workflow:
    """The workflow as it is shown for a goal that fits none of its wordings."""
    said = terms(ask.goal)
    case = max(
        visible(workflow, ask.user), key=lambda one: max(len(said & terms(goal)) for goal in one.goals)
    )
    return _shown(workflow, workflow.cases.index(case), None, (), frozenset())


def bind_case(workflow: Workflow, ask: Ask) -> Binding | None:
    cases = visible(workflow, ask.user)
    readings = [one for case in cases for wording in case.goals for one in _by_goal(case, wording, ask)]
    if ask.task and ask.task == workflow.task and cases and (ask.inputs or not readings):
        readings = _by_inputs(cases, ask, readings)
    if not readings:
        return None
    bindings = [_bound(workflow, one) for one in readings]
    best = max(bindings, key=lambda one: one.closeness)
    rivals = (one for one in bindings if one.closeness == best.closeness)
    if any(one.values != best.values for one in rivals):
        return replace(
            best,
            arguments={},
            why_not="the goal can be read in more than one way: put its values in quotation marks",
        )
    return best


def _by_goal(case: Case, wording: str, ask: Ask) -> Iterator[_Reading]:
    known = {slot.name: slot for slot in case.slots}
    found = []
    for reading in splits(wording, ask.goal):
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
        items = [given] if isinstance(given, str) else given
        is_said = all(
            item.casefold() in said or templates.holds(ask.goal, item) for item in filter(None, items)
        )
        if not is_said and (name, mark(given)) not in case.unused_inputs:
            return f"the input {slots.name_from(name)} is not in the goal: teach a run with it"
    return None


def _by_inputs(cases: Sequence[Case], ask: Ask, by_goal: Sequence[_Reading]) -> list[_Reading]:
    given = {name: value for name, value in ask.inputs.items() if value}
    found = []
    for case in cases:
        known = {slot.name: slot for slot in case.slots}
        values = {
            slots.name_from(name): value for name, value in given.items() if slots.name_from(name) in known
        }
        unused = {(name, mark(value)) for name, value in given.items() if slots.name_from(name) not in known}
        why_not = None
        if strange := unused.symmetric_difference(case.unused_inputs):
            why_not = (
                "no run has had this value of the input"
                f" {slots.name_from(min(strange)[0])}, which no step uses: teach one"
            )
        for name, value in values.items():
            if known[name].joints is not None and isinstance(value, str):
                values[name] = (value,)
            elif known[name].joints is None and not isinstance(value, str):
                why_not = f"no run has had a list for the input {name}: teach one"
        found.append(_Reading(case, values, None, why_not))
    whole = [one for one in found if not one.why_not and len(one.values) == len(one.case.slots)]
    named = {slots.name_from(name): value for name, value in given.items()}
    agreeing = (
        one
        for one in by_goal
        if all(_items(named.get(slot, value)) == _items(value) for slot, value in one.values.items())
    )
    worded = [one for one in agreeing if not one.why_not]
    if len({one.case.contract.writes for one in whole}) > 1:
        # Wordings of this task have sent different things, so the goal has to say which.
        asked = [one for one in whole if any(other.case is one.case for other in worded)]
        return asked or [
            replace(whole[0], why_not="its inputs do not say all that its goals do: add an input for that")
        ]
    return (
        whole
        or worded
        or sorted(found, key=lambda one: (len(one.case.slots) - len(one.values), -len(one.values)))[:1]
    )


def _bound(workflow: Workflow, reading: _Reading) -> Binding:
    case, values = reading.case, reading.values
    repeats = {step.repeat.slot for way in case.ways for step in way.steps if step.repeat} | set(
        case.contract.lists
    )
    counts = tuple((slot, _count(values[slot])) for slot in sorted(repeats) if slot in values)
    shown = _shown(workflow, workflow.cases.index(case), reading.wording, counts, reading.doubted)
    arguments = {
        _item_name(slot, number): item
        for slot, value in values.items()
        for number, item in enumerate([value] if isinstance(value, str) else value, 1)
    }
    spelled = {name for step in shown.steps for name in step.parameters if templates.SPELLED in name}
    arguments |= {
        name: text
        for name in sorted(spelled)
        if (text := templates.value_of(name, {**arguments, **values}) or templates.value_of(name, arguments))
    }
    lacking = [slot.name for slot in case.slots if slot.name not in values]
    why_not = case.why_not or reading.why_not
    if lacking and not why_not:
        why_not = f"the request gives no value for {lacking[0]}: add it to the goal or the inputs"
    if field := _unsettled(case, values):
        why_not = (
            why_not or f"no run has shown whether {field} follows the goal: teach one with another value"
        )
    if any(not 0 <= count <= _MAX_TIMES for _, count in counts) or len(shown.steps) > MAX_STEPS:
        why_not = f"the goal asks for more than {_MAX_TIMES} repeats, or for no number of them: split it"
    if not any(_confirms(way, reading.doubted - _in_answers_row(case)) for way in case.ways):
        why_not = why_not or _unquoted(min(reading.doubted))
    if why_not:  # Such a value may have taken a condition along, and an agent would type that too.
        arguments = {
            name: text
            for name, text in arguments.items()
            if reading.unlike.isdisjoint((name, re.sub(r"(_\d+)?(--.*)?$", "", name)))
        }
    return Binding(shown, arguments, why_not, reading.wording, values=values)


def _unsettled(case: Case, values: Mapping[str, Value]) -> str | None:
    """A field that was both constant and the goal's in every run, where those now differ."""
    for field in (one for write in case.contract.writes for one in write.fields):
        texts = {templates.fill(one.text or "", values) for one in field.sources if one.kind == "text"} - {
            None
        }
        if texts and any(one.kind == "same" and one.text not in texts for one in field.sources):
            return field.name
    return None


def _items(value: Value) -> list[str]:
    return [item.casefold() for item in ([value] if isinstance(value, str) else value)]


def _count(value: Value) -> int:
    return (
        len(value)
        if not isinstance(value, str)
        else int(value)
        if value.isdecimal() and len(value) < 4
        else -1
    )


def _item_name(slot: str, number: int) -> str:
    return f"{slot}_{number}" if number > 1 else slot


def _in_answers_row(case: Case) -> set[str]:
    return {name for rule in case.contract.answers for cell in rule.row for name in templates.names(cell)}


def _confirms(way: Way, doubted: frozenset[str]) -> bool:
    """Whether a control or an option has to bear each of these values, so that one read wrongly stops it."""
    texts = (
        text
        for step in way.steps
        if step.target and not step.optional
        for text in (step.target.name, step.target.context, step.value if step.action == "select" else None)
    )
    return doubted <= {name for text in texts for name in templates.names(text)}


@cached(LRUCache(4096), key=lambda workflow, *rest: (workflow.revision, *rest))
def _shown(
    workflow: Workflow,
    index: int,
    wording: str | None,
    counts: tuple[tuple[str, int], ...],
    doubted: frozenset[str],
) -> Workflow:
    """With this case alone, and its repeats unrolled."""
    case = workflow.cases[index]
    confirming = [way for way in case.ways if _confirms(way, doubted - _in_answers_row(case))]
    ways = tuple(
        way.model_copy(update={"steps": _unrolled(way.steps, dict(counts), case.contract.lists)})
        for way in confirming or case.ways
    )
    is_described = (
        case.goals[0] == workflow.description
        or workflow.curated
        or workflow.description not in workflow.goals
    )
    return workflow.revised(
        description=workflow.description
        if is_described and case.owner == workflow.owner
        else wording or case.goals[0],
        steps=ways[0].steps,
        start_url=ways[0].start_url,
        goals=case.goals,
        slots=case.slots,
        cases=(case.model_copy(update={"ways": ways}),),
    )


def _unrolled(
    steps: Sequence[WorkflowStep], counts: Mapping[str, int], lists: Sequence[str]
) -> tuple[WorkflowStep, ...]:
    unrolled: list[WorkflowStep] = []
    for slot, group in groupby(steps, key=lambda step: step.repeat and step.repeat.slot):
        block = list(group)
        if not slot or not 0 <= counts.get(slot, -1) <= _MAX_TIMES:
            unrolled += block
            continue
        for number in range(1, counts[slot] + (block[0].repeat.plus if block[0].repeat else 0) + 1):
            names = {slot: _item_name(slot, number)} if slot in lists else {}
            taken = (step for step in block if number > 1 or not (step.repeat and step.repeat.is_between))
            unrolled += [step.model_copy(update={"repeat": None}).with_slots_renamed(names) for step in taken]
    return tuple(unrolled)
