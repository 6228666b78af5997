"""What a caller gives who names a task: its inputs, as a JSON Schema."""

from collections.abc import Sequence
from typing import Any

from awmd.core.model.steps import Slot
from awmd.core.model.workflows import Case
from awmd.core.shared.templates import START, names, slot_of
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.names import identifier

_YES_OR_NO = {mark("true"), mark("false")}


def schema_of(cases: Sequence[Case]) -> dict[str, Any]:
    """Of the cases that one user may be served. What only some of them take is optional."""
    cases = [case for case in cases if case.contract] or cases
    each = [_properties(case) for case in cases]
    properties = {name: kind for own in reversed(each) for name, kind in own.items()}
    settings = settings_of(cases)
    for name in settings[0]:
        values = sorted({own[name] for own in settings} - {"false"})
        properties[name] = {"type": "boolean"} if values == ["true"] else {"type": "string", "enum": values}
    required = [name for name in each[0] if all(name in own for own in each)]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def settings_of(cases: Sequence[Case]) -> list[dict[str, str]]:
    """For each case, the boxes and options in which cases with the same slots differ."""
    chosen = [_settings(case) for case in cases]
    inputs = [({slot.name for slot in case.slots}, case.unused_inputs) for case in cases]
    differing = {
        name
        for at, own in enumerate(chosen)
        for other, theirs in enumerate(chosen)
        if inputs[at] == inputs[other] and cases[at].effect != cases[other].effect
        for name in own
        if own[name] != theirs.get(name, "false")
    }
    taken = {slot.name for case in cases for slot in case.slots}
    return [{name: own.get(name, "false") for name in sorted(differing - taken)} for own in chosen]


def _settings(case: Case) -> dict[str, str]:
    found = {}
    for step in case.ways[0].steps if case.contract else ():
        name = step.target and not step.parameters and identifier(step.target.name)
        if name and step.checked is not None:
            found[name] = str(step.checked).lower()
        elif name and step.action == "select" and step.value:
            found[name] = slots.fill(step.value, {})
    return found


def _properties(case: Case) -> dict[str, dict[str, Any]]:
    known = {slot.name: slot for slot in case.slots}
    steps = (step for step in case.ways[0].steps if not step.shown_at)
    used = [slot_of(name) for step in steps for name in (*step.parameters, *names(step.href))]
    wanted = dict.fromkeys(name for name in (*(known if case.contract else ()), *used) if name != START)
    found = {name: _kind(known.get(name) or Slot(name=name)) for name in wanted}
    for name, value in case.unused_inputs:
        found[name] = {"type": "boolean" if value in _YES_OR_NO else "string"}
    return found


def _kind(slot: Slot) -> dict[str, Any]:
    one: dict[str, Any] = {"type": "string"}
    if slot.options:
        one["enum"] = list(slot.options)
    elif "d" in slot.kinds:
        one["description"] = "A date, such as 2027-05-31."
    return one if slot.joints is None else {"type": "array", "items": one, "minItems": 1}
