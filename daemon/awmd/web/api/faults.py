"""What looks like a mistake in a workflow that an operator has written."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from awmd.core.model.errors import Invalid
from awmd.core.model.steps import EXECUTOR_ACTIONS, Expected, WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.rendering import MAX_QUOTED_CHARS
from awmd.core.shared.templates import START, slot_of
from awmd.core.text import slots

_ON_A_CONTROL = ("click", "dblclick", "check", "uncheck", "hover", "fill", "type", "select", "upload")
_WITH_A_VALUE = ("fill", "type", "select", "upload", "press", "goto")
_TOOL_NAME_CHARS = 56


class Fault(NamedTuple):
    # What it is about. It stays the same when steps move.
    subject: tuple[str, str]
    text: str
    may_be_meant: bool = False


def new_faults(workflow: Workflow, old: Workflow | None, served: Iterable[Workflow]) -> list[Fault]:
    """Not those that `old` had too: nobody has to mend what they left alone."""
    others = [one for one in served if one.id != workflow.id]
    known = {fault.subject for fault in _faults(old, others)} if old else set()
    faults = [fault for fault in _faults(workflow, others) if fault.subject not in known]
    return [*faults, *_emptied(workflow, old)] if old else faults


def warnings_for(workflow: Workflow, old: Workflow | None, served: Iterable[Workflow]) -> list[str]:
    """Of the new faults that may be meant. Raises Invalid for any other."""
    faults = new_faults(workflow, old, served)
    if mistakes := [fault.text for fault in faults if not fault.may_be_meant]:
        raise Invalid(" ".join(mistakes).removesuffix("."))
    return [fault.text for fault in faults]


def _emptied(workflow: Workflow, old: Workflow) -> Iterator[Fault]:
    """Either may be right: a control can have no name, and an empty fill clears a field."""
    for number, step in _newly(_lacks_name, workflow, old):
        text = f"Step {number}'s target has no name, so nothing tells it from others of its kind."
        yield Fault(("nameless", step.doing), f"{text} That is right only if it has none.", may_be_meant=True)
    for number, step in _newly(_lacks_value, workflow, old):
        text = f"Step {number}: “{step.action}” has no value."
        advice = " That is right only if it is to clear the field." * (step.action == "fill")
        yield Fault(("empty", step.doing), text + advice, may_be_meant=True)


def _newly(
    lacks: Callable[[WorkflowStep], bool], workflow: Workflow, old: Workflow
) -> list[tuple[int, WorkflowStep]]:
    """With their numbers. A step that lacked it before is known by what it does, or else by its place."""
    before = {number: step.doing for number, step in enumerate(old.steps, 1) if lacks(step)}
    now = {number: step for number, step in enumerate(workflow.steps, 1) if lacks(step)}
    for number in sorted(now, key=lambda number: before.get(number) != now[number].doing):
        alike = [at for at, doing in before.items() if doing == now[number].doing]
        if alike:
            del before[number if number in alike else alike[0]], now[number]
    return [(number, step) for number, step in now.items() if number not in before]


def _lacks_name(step: WorkflowStep) -> bool:
    target = step.target
    return bool(target and not target.name and (target.role or target.context))


def _lacks_value(step: WorkflowStep) -> bool:
    return step.action in _WITH_A_VALUE and not step.value


def _faults(workflow: Workflow, others: list[Workflow]) -> Iterator[Fault]:
    if namesake := next((one for one in others if _as_called(one) == _as_called(workflow)), None):
        text = f"Another workflow is called “{namesake.name}”, and agents would see both under one name."
        yield Fault(("name", workflow.name), text)
    if not _as_called(workflow):
        yield Fault(
            ("name", workflow.name), "The name needs a letter or a digit: agents call the workflow by it."
        )
    if workflow.kind == "workflow" and not workflow.goals:
        text = "It has no goal, so it is served only as related to a goal, or for its task by name."
        yield Fault(("goals", ""), text, may_be_meant=True)
    yield from _unknown_actions(workflow, others)
    for number, step in enumerate(workflow.steps, 1):
        if step.action in _ON_A_CONTROL and not (step.target and any(dict(step.target).values())):
            text = f"Step {number}: “{step.action}” needs a target. Give the control's role and name."
            yield Fault(("target", f"{step.action} {step.value} {step.reasoning}"), text)
    for place, text in _with_slots(workflow):
        if _has_stray_brace(text):
            advice = "Write a slot as one word, such as {refund_reason}, and a brace itself twice."
            yield Fault(("brace", text), f"{place} has a brace that makes no slot: “{text[:100]}”. {advice}")
    for place, text in _served_texts(workflow):
        if len(text) > MAX_QUOTED_CHARS:
            cut = f"{len(text):,} characters, and agents are served only the first {MAX_QUOTED_CHARS}"
            yield Fault(("length", text), f"{place} has {cut}.", may_be_meant=place.endswith("value"))
    yield from _slots_astray(workflow)
    yield from _unused_slots(workflow)


def _slots_astray(workflow: Workflow) -> Iterator[Fault]:
    """Those that no goal gives a value."""
    goals = (*workflow.goals, *workflow.loose_goals)
    given = _slots_in(goals)
    for name in workflow.parameters if goals else ():
        if name not in given:
            text = f"No goal has the slot {{{name}}}, so its value will never be read from a goal."
            yield Fault(("unread", name), text + _hint(name, given), may_be_meant=True)
    known = given | _used_by(workflow.steps) | set(workflow.parameters)
    for place, text in _with_slots(workflow):
        for name in sorted(_slots_in([text]) - known - {START}):
            said = f"{place} has the slot {{{name}}}, which no goal or step has, so it never gets a value."
            yield Fault(("unknown", name), said + _hint(name, known))


def _unused_slots(workflow: Workflow) -> Iterator[Fault]:
    """One may be meant, as when it only tells which row has the answer."""
    ways = [(case.goals, case.ways[0].steps, case.ways[0].start_url) for case in workflow.cases]
    own = (*workflow.loose_goals, *(() if ways else workflow.goals))
    unused: dict[str, str] = {}
    for goals, steps, start in (*ways, (own, workflow.steps, workflow.start_url)):
        used = _used_by(steps) | _slots_in([start or ""])
        unused |= {name: _hint(name, used) for name in sorted(_slots_in(goals) - used)}
    for name, hint in unused.items():
        text = (
            f"A goal has the slot {{{name}}}, which no step uses, so its value makes no difference to them."
        )
        yield Fault(("unused", name), text + hint, may_be_meant=True)


def _used_by(steps: Iterable[WorkflowStep]) -> set[str]:
    return {slot_of(name) for step in steps for name in (*step.parameters, step.needs) if name}


def _slots_in(texts: Iterable[str]) -> set[str]:
    return {slot_of(name) for text in texts for name in slots.names(text)}


def _hint(word: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean “{near}”?" for near in get_close_matches(word, sorted(known), 1))


def _as_called(workflow: Workflow) -> str:
    """Memory's text and the client's tools both cut a name down to an identifier."""
    return re.sub(r"[\W_]+", "_", workflow.name.casefold()).strip("_")[:_TOOL_NAME_CHARS]


def _unknown_actions(workflow: Workflow, others: list[Workflow]) -> Iterator[Fault]:
    known = EXECUTOR_ACTIONS.union(step.action for one in others for step in one.steps)
    for number, step in enumerate(workflow.steps, 1):
        if step.action not in known:
            hint = _hint(step.action, known)
            text = f"Step {number}: “{step.action}” is no action that an executor can take.{hint}"
            # It may be one of the agents' own tools.
            yield Fault(("action", step.action), text, may_be_meant=True)


def _served_texts(workflow: Workflow) -> Iterator[tuple[str, str]]:
    yield "The description", workflow.description
    for number, step in enumerate(workflow.steps, 1):
        yield f"Step {number}'s reasoning", step.reasoning or ""
    yield from _of_steps(workflow)


def _with_slots(workflow: Workflow) -> Iterator[tuple[str, str]]:
    yield "The start", workflow.start_url or ""
    yield from (("A goal", goal) for goal in (*workflow.goals, *workflow.loose_goals))
    yield from (("The end", text) for text in _lines(workflow.end))
    yield from _of_steps(workflow)
    for number, step in enumerate(workflow.steps, 1):
        yield f"Step {number}'s page", step.url or ""
        yield from ((f"What step {number} leads to", text) for text in _lines(step.leads_to))


def _of_steps(workflow: Workflow) -> Iterator[tuple[str, str]]:
    for number, step in enumerate(workflow.steps, 1):
        if step.target:
            yield f"Step {number}'s target", step.target.name
            yield f"Step {number}'s context", step.target.context or ""
        yield f"Step {number}'s value", step.value or ""


def _lines(expected: Expected | None) -> tuple[str, ...]:
    return (expected.url or "", *expected.shows, *expected.hides) if expected else ()


def _has_stray_brace(text: str) -> bool:
    """Written out again, a brace that is neither a slot's nor doubled comes back doubled."""
    literals, names = slots.split(text)
    return sum(map(len, map(slots.escape, literals))) + sum(len(name) + 2 for name in names) != len(text)
