"""A workflow as the fields of a form, and back. What was left alone keeps its exact value."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

from pydantic import TypeAdapter

from awmd.core.model.workflows import Expected, Workflow, WorkflowStep
from awmd.core.text.visible import visible
from awmd.web.api.drafts import Draft

_Stored = str | int | bool | tuple[str, ...] | None

_TEXTS = ("name", "description", "start_url", "task", "caveat")
_LINES = ("goals", "loose_goals")
_OF_STEP = ("value", "url", "reasoning", "optional", "needs", "checked", "changes_data")
_OF_TARGET = ("role", "name", "context")
_SPARE_ROWS = 2
_PLACES = TypeAdapter(dict[str, float])


def fields_of(workflow: Workflow) -> dict[str, str]:
    return {name: _shown(value) for name, value in _stored(workflow).items()}


def rows_of(typed: Mapping[str, str]) -> list[int]:
    return list(takewhile(lambda row: f"{row}.action" in typed, count()))


class Filled:
    """A form that came back. A field that it lacks was left alone."""

    def __init__(self, workflow: Workflow, typed: Mapping[str, str]) -> None:
        self._workflow = workflow
        self._stored = _stored(workflow)
        self._typed = typed

    def draft(self) -> Draft:
        kept = [row for row in rows_of(self._typed) if self._given(f"{row}.action")]
        places = _PLACES.validate_python(
            {f"{row}.place": self._given(f"{row}.place") or row + 1 for row in kept}
        )
        kept.sort(key=lambda row: places[f"{row}.place"])
        fields = {name: self._given(name) for name in (*_TEXTS, *_LINES)} | {"end": self._expected("end")}
        changed = {name: value for name, value in fields.items() if value != getattr(self._workflow, name)}
        required = {"name": fields["name"], "description": fields["description"]}
        return Draft.model_validate(changed | required | {"steps": [self._step(row) for row in kept]})

    def renamed(self) -> dict[str, str]:
        given = {name: self._given(f"slot.{name}") or name for name in self._workflow.parameters}
        return {old: new for old, new in given.items() if new != old}

    def _step(self, row: int) -> dict[str, Any]:
        target = {name: self._given(f"{row}.{name}") for name in _OF_TARGET}
        repeat = {"slot": self._given(f"{row}.repeat"), "plus": self._given(f"{row}.plus") or 0}
        return {name: self._given(f"{row}.{name}") for name in _OF_STEP} | {
            "action": self._given(f"{row}.action").lower(),
            "target": target if any(part is not None for part in target.values()) else None,
            "optional": self._given(f"{row}.optional") or False,
            "repeat": repeat if repeat["slot"] else None,
            "leads_to": self._expected(f"{row}.leads_to"),
        }

    def _expected(self, field: str) -> Expected | None:
        parts = {name: self._given(f"{field}.{name}") for name in Expected.model_fields}
        return (
            Expected(**{name: part for name, part in parts.items() if part}) if any(parts.values()) else None
        )

    def _given(self, field: str) -> Any:
        stored, text = self._stored.get(field), self._typed.get(field)
        if text is None or text == _shown(stored):
            return stored
        if not isinstance(stored, tuple):
            return text.strip() or None
        exact = {_shown(line): line for line in stored}
        lines = text.replace("\r\n", "\n").split("\n")
        return tuple(exact.get(line, line.strip()) for line in lines if line.strip())


def _stored(workflow: Workflow) -> dict[str, _Stored]:
    fields: dict[str, _Stored] = {name: getattr(workflow, name) for name in (*_TEXTS, *_LINES)}
    fields |= _parts("end", workflow.end) | {f"slot.{name}": name for name in workflow.parameters}
    for row, step in enumerate([*workflow.steps, *[WorkflowStep(action="")] * _SPARE_ROWS]):
        own = {name: getattr(step, name) for name in ("action", *_OF_STEP)}
        own |= {name: getattr(step.target, name, None) for name in _OF_TARGET}
        own |= {"repeat": step.repeat and step.repeat.slot, "plus": step.repeat and step.repeat.plus}
        own |= _parts("leads_to", step.leads_to) | {"place": row + 1}
        fields |= {f"{row}.{name}": value for name, value in own.items()}
    return fields


def _parts(field: str, expected: Expected | None) -> dict[str, _Stored]:
    return {f"{field}.{name}": part for name, part in expected or Expected()}


def _shown(value: _Stored) -> str:
    """An input holds one line, and a text area one for each item."""
    if isinstance(value, tuple):
        return "\n".join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else visible(str(value)).replace("\n", "\\n")
