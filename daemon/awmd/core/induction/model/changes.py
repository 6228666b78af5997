"""What the model may answer, and its answer as a workflow that is yet to be checked."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from awmd.core.induction import naming
from awmd.core.induction.goals import MAX_WORDINGS
from awmd.core.model.pages import tidy
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Repeat, Slot, Workflow, WorkflowStep
from awmd.core.text import slots
from awmd.core.text.redaction import redact_text
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import words

MAX_STEPS = 40
NO_ANSWER = "the place of its answer is not known"
_DESCRIPTION_CHARS = 200
_HINT_CHARS = 200
# Prose describes steps. Text that points elsewhere or speaks to the reader's rules came from a hostile page.
_NOT_A_DESCRIPTION = re.compile(
    r"(?i)://|\b[\w-]{2,}\.[a-z]{2,}\b|[<>`‹]|\[redacted"
    r"|\b(?:ignore|disregard|instructions?|system prompt|system:)"
)

RefusalKind = Literal["form", "workflow", "words", "slots", "runs", "private", "weaker"]


class Refusal(Exception):
    """The message is for the model, and may quote runs. Only `kind` is logged and counted."""

    def __init__(self, kind: RefusalKind, message: str) -> None:
        super().__init__(message)
        self.kind: RefusalKind = kind


class _Said(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: Any) -> Any:
        """Models write null, or the wrong kind of bracket, for what they leave out."""
        return {name: one for name, one in fields.items() if one} if isinstance(fields, dict) else fields


class SaidStep(_Said):
    action: str
    role: str | None = None
    name: str | None = None
    value: str | None = None
    hint: str | None = None
    optional: bool | None = None
    needs: str | None = None
    repeat: str | None = None
    plus: int | None = None


class Renaming(_Said):
    old: str
    new: str


class SaidList(_Said):
    slot: str
    joints: list[str] | None = None


class Change(_Said):
    change: Literal["write", "retire"]
    ids: list[str] = Field(default_factory=list)
    name: str | None = None
    description: str | None = None
    wordings: list[str] | None = None
    steps: list[SaidStep] | None = None
    renamed: list[Renaming] | None = None
    lists: list[SaidList] | None = None
    drops_answer: bool | None = None


def written(change: Change, replaced: Sequence[Workflow]) -> Workflow:
    """What the change leaves unsaid is as the first workflow that it replaces has it."""
    first = replaced[0] if replaced else Workflow(id="", name="", description="", steps=())
    first = first.with_slots_renamed({one.old: _slot_name(one.new) for one in change.renamed or ()})
    steps = tuple(map(_step, change.steps)) if change.steps else first.steps
    wordings = [tidy(one) for one in change.wordings or ()] or [*first.goals, *first.loose_goals]
    if not 2 <= len(steps) <= MAX_STEPS or not (wordings or first.task):
        raise Refusal("form", f"a workflow needs a wording, and 2 to {MAX_STEPS} steps")
    lists = [
        Slot(name=one.slot, joints=tuple(words(" ".join(one.joints or ())))) for one in change.lists or ()
    ]
    workflow = Workflow(
        id=first.id,
        name=_identifier(change.name or first.name),
        description=_prose(change.description, _DESCRIPTION_CHARS)
        if change.description
        else first.description,
        steps=steps,
        goals=tuple(dict.fromkeys(wordings))[:MAX_WORDINGS],
        slots=tuple(lists or (Slot(name=one.name, joints=one.joints) for one in first.slots)),
        task=first.task,
        origin="model",
        caveat=NO_ANSWER if change.drops_answer or first.caveat == NO_ANSWER else None,
        is_part=first.is_part or not replaced,
    )
    known = _slots_of(first).union(*map(_slots_of, replaced))
    for name in _slots_of(workflow) - known:
        _slot_name(name)
    if not workflow.description:
        raise Refusal("form", "a new workflow needs a description")
    return workflow


def _slots_of(workflow: Workflow) -> set[str]:
    return {*workflow.parameters, *slots.names(" ".join((*workflow.goals, *workflow.loose_goals)))}


def _step(said: SaidStep) -> WorkflowStep:
    if REDACTED.search(said.value or ""):
        raise Refusal("slots", "a redacted value must be a slot")
    return WorkflowStep(
        action=said.action,
        target=Target(role=said.role or "", name=tidy(said.name or "")) if said.role or said.name else None,
        value=said.value,
        reasoning=said.hint and _prose(said.hint, _HINT_CHARS),
        optional=bool(said.optional),
        needs=said.needs,
        repeat=Repeat(slot=said.repeat, plus=said.plus or 0) if said.repeat else None,
    )


def _prose(text: str, limit: int) -> str:
    text = redact_text(tidy(text)).replace("{", "").replace("}", "")
    if not words(text) or _NOT_A_DESCRIPTION.search(text):
        raise Refusal("words", "a description or a hint may hold no address, markup, mask or order")
    return text if len(text) <= limit else f"{text[:limit].rpartition(' ')[0] or text[:limit]}…"


def _identifier(text: str) -> str:
    name = naming.identifier(words(text[:200]))
    if not name.isidentifier() or _NOT_A_DESCRIPTION.search(name.replace("_", " ")):
        raise Refusal("words", "a name must be a short phrase in snake_case")
    return name


def _slot_name(name: str) -> str:
    if name != "_" and _identifier(name) != name:
        raise Refusal("words", "a slot's name must be a short phrase in snake_case")
    return name
