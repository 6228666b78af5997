"""What the model may answer. It gives words, and points at steps: it never writes one."""

import re
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from awmd.core.model.pages import tidy
from awmd.core.text.names import identifier
from awmd.core.text.redaction import redact_text
from awmd.core.text.words import words

_PROSE_CHARS = 200
# Prose describes steps. Text that points elsewhere or speaks to the reader's rules came from a hostile page.
_NOT_A_DESCRIPTION = re.compile(
    r"(?i)://|\b[\w-]{2,}\.[a-z]{2,}\b|[<>`]|\[redacted"
    r"|\b(?:ignore|disregard|instructions?|system prompt|system:)"
)

RefusalKind = Literal["form", "workflow", "words", "slots", "runs"]


class Refusal(Exception):
    """The message is for the model. Only `kind` is logged and counted."""

    def __init__(self, kind: RefusalKind, message: str) -> None:
        super().__init__(message)
        self.kind: RefusalKind = kind


class _Said(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: Any) -> Any:
        """Models write null, or the wrong kind of bracket, for what they leave out."""
        return {name: one for name, one in fields.items() if one} if isinstance(fields, dict) else fields


class Renaming(_Said):
    old: str
    new: str


class StepNote(_Said):
    # From 1.
    step: int
    hint: str | None = None
    # Its control or option is one run's own choice, so that becomes this slot.
    slot: str | None = None
    # It is needed only from some starting states.
    optional: bool | None = None
    # It did nothing for the task.
    needless: bool | None = None


class Change(_Said):
    change: Literal["describe", "share"]
    id: str
    name: str
    description: str
    renamed: list[Renaming] = Field(default_factory=list)
    steps: list[StepNote] = Field(default_factory=list)
    # For a sub-routine, from 1.
    first: int | None = None
    last: int | None = None


def prose(text: str) -> str:
    text = redact_text(tidy(text)).replace("{", "").replace("}", "")
    if not words(text) or _NOT_A_DESCRIPTION.search(text):
        raise Refusal(
            "words", "a description or a hint may hold no address, no <, > or `, and no word of instructions"
        )
    return (
        text
        if len(text) <= _PROSE_CHARS
        else f"{text[:_PROSE_CHARS].rpartition(' ')[0] or text[:_PROSE_CHARS]}…"
    )


def name_from(text: str) -> str:
    name = identifier(text)
    if not name or _NOT_A_DESCRIPTION.search(name.replace("_", " ")):
        raise Refusal("words", "a name must be a short phrase in snake_case")
    return name
