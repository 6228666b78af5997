"""A workflow as the fields of a form, and back. What was left alone keeps its exact value."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

from pydantic import FiniteFloat, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from awmd.core.model.errors import Invalid
from awmd.core.model.steps import Expected, WorkflowStep
from awmd.core.model.validation import problem_of
from awmd.core.model.workflows import Workflow
from awmd.core.text import slots
from awmd.core.text.visible import visible
from awmd.web.api.drafts import Draft
from awmd.web.api.edited_cases import FOR_THE_CONTRACT

_Stored = str | int | bool | tuple[str, ...] | None

_TEXTS = ("name", "description", "start_url", "task", "caveat")
_LINES = ("goals", "loose_goals")
_OF_STEP = ("value", "url", "reasoning", "optional", "needs", "checked", "changes_data", "column")
_OF_TARGET = ("role", "name", "context")
_SPARE_ROWS = 2
_PLACE = TypeAdapter(FiniteFloat)
_LABELS = {"start_url": "start", "plus": "Plus", "url": "page", "loose_goals": "loose goals"}


def fields_of(workflow: Workflow) -> dict[str, str]:
    return {name: _shown(value) for name, value in _stored(workflow).items()}


def rows_of(typed: Mapping[str, str]) -> list[int]:
    return list(takewhile(lambda row: f"{row}.action" in typed, count()))


def label_of(field: str) -> str:
    first, _, rest = field.partition(".")
    if first.isdecimal():
        return f"the {'target' if rest == 'name' else _in_words(rest)} of step {int(first) + 1}"
    return f"the name of the slot {{{rest}}}" if first == "slot" else f"the {_in_words(field)}"


class Filled:
    """A form that came back. A field that it lacks was left alone."""

    def __init__(self, workflow: Workflow, typed: Mapping[str, str]) -> None:
        self._workflow = workflow
        self._stored = _stored(workflow)
        self._typed = typed

    def draft(self) -> Draft:
        """Raises Invalid in the form's own words."""
        rows = self._kept_rows()
        fields = {name: self._given(name) for name in (*_TEXTS, *_LINES)} | {"end": self._expected("end")}
        changed = {name: value for name, value in fields.items() if value != getattr(self._workflow, name)}
        required = {"name": fields["name"], "description": fields["description"]}
        try:
            return Draft.model_validate(
                changed | required | {"steps": [self._whole_step(row) for row in rows]}
            )
        except ValidationError as error:
            raise Invalid(_plainly(error.errors()[0], rows)) from None

    def renamed(self) -> dict[str, str]:
        given = {name: self._given(f"slot.{name}") or name for name in self._workflow.parameters}
        for name in given.values():
            if slots.names(f"{{{name}}}") != [name] or len(name) > 200:
                raise Invalid(f"“{name}” cannot be a slot's name. Write one word, such as refund_reason")
        return {old: new for old, new in given.items() if new != old}

    def _kept_rows(self) -> list[int]:
        """In the order of their places."""
        places = {}
        for row in rows_of(self._typed):
            if self._typed.get(f"{row}.remove") or not any(self._step(row).values()):
                continue
            if not self._given(f"{row}.action"):
                raise Invalid(f"step {row + 1} has no action. Give it one, or tick Remove")
            try:
                places[row] = _PLACE.validate_python(self._given(f"{row}.place") or row + 1)
            except ValidationError:
                raise Invalid(f"the place of step {row + 1} should be a number") from None
        if not places:
            raise Invalid("a workflow needs a step. To take it out of service, disable it")
        return sorted(places, key=places.__getitem__)

    def _whole_step(self, row: int) -> dict[str, Any]:
        """With what the form does not show, which stays with its row wherever that is moved."""
        step = self._step(row)
        for stored in self._workflow.steps[row : row + 1]:
            step |= {name: getattr(stored, name) for name in FOR_THE_CONTRACT}
            if step["repeat"] and stored.repeat:
                step["repeat"]["is_between"] = stored.repeat.is_between
        return step

    def _step(self, row: int) -> dict[str, Any]:
        target = {name: self._given(f"{row}.{name}") for name in _OF_TARGET}
        repeat = {"slot": self._given(f"{row}.repeat"), "plus": self._given(f"{row}.plus") or 0}
        action, value = (self._given(f"{row}.action") or "").lower(), self._given(f"{row}.value")
        was_cleared = action == "fill" and not value and self._stored.get(f"{row}.value")
        return {name: self._given(f"{row}.{name}") for name in _OF_STEP} | {
            "action": action,
            # Agents are then served `with ""`, and not a fill that says nothing of its value.
            "value": "" if was_cleared else value,
            "target": target if any(part is not None for part in target.values()) else None,
            "optional": self._given(f"{row}.optional") or False,
            "repeat": repeat if repeat["slot"] else None,
            "leads_to": self._expected(f"{row}.leads_to"),
        }

    def _expected(self, field: str) -> Expected | None:
        parts = {name: self._given(f"{field}.{name}") for name in Expected.model_fields}
        given = {name: part for name, part in parts.items() if part}
        return Expected(**given) if given.keys() - {"no_alert"} else None

    def _given(self, field: str) -> Any:
        stored, text = self._stored.get(field), self._typed.get(field)
        if text is None or text == _shown(stored):
            return stored
        if not isinstance(stored, tuple):
            return text.strip() or None
        exact = {_shown(line): line for line in stored}
        lines = text.replace("\r\n", "\n").split("\n")
        return tuple(exact.get(line, line.strip()) for line in lines if line.strip())


def _plainly(fault: ErrorDetails, rows: list[int]) -> str:
    """`rows` are those of the form that the steps came from."""
    first, *rest = fault["loc"]
    last = str(next(part for part in reversed(fault["loc"]) if isinstance(part, str)))
    field = f"the {_LABELS.get(last, last)}"
    if first == "steps" and rest and isinstance(rest[0], int):
        field += f" of step {rows[rest[0]] + 1}"
    # A field that was emptied is given as None.
    return f"{field} {'must not be empty' if fault['type'] == 'string_type' else problem_of(fault)}"


def _in_words(field: str) -> str:
    return " ".join(_LABELS.get(part, part.replace("_", " ")) for part in field.split("."))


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
