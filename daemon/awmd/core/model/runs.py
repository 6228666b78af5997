"""A run as agents report it, and the limits on one."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.validation import first_fault
from awmd.core.shared.evidence import Evidence, Place

MAX_RUN_BYTES = 16 * 1024 * 1024
MAX_STEPS = 1000
MAX_GOAL_CHARS = 20_000
MAX_INPUTS = 100
DEFAULT_NAMESPACE = "default"


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("the time is out of range") from error


def _as_typed(value: object) -> object:
    """A tick box's boolean and a multiple choice's list, as text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list) and all(isinstance(choice, str) for choice in value):
        return ", ".join(value)
    return value


def _as_input(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


def _without_nulls(inputs: object) -> object:
    if not isinstance(inputs, dict):
        return inputs
    return {name: value for name, value in inputs.items() if value is not None}


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must not hold control characters")
    return text


def _path_segment(text: str) -> str:
    if "/" in text or text in (".", ".."):
        raise ValueError("must be a name or a host, with no slash")
    return text


Label = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_printable)
]
# Sites and namespaces stand in URL paths, and like hosts they have no letter case.
Name = Annotated[Label, BeforeValidator(_lower), AfterValidator(_path_segment)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
_InputText = Annotated[str, StringConstraints(max_length=MAX_GOAL_CHARS), BeforeValidator(_as_input)]
Inputs = Annotated[
    dict[Label, _InputText | Annotated[tuple[_InputText, ...], Field(max_length=MAX_INPUTS)]],
    Field(max_length=MAX_INPUTS),
    BeforeValidator(_without_nulls),
]
Arm = Literal["stable", "canary", "holdout", "off"]


class Reported(BaseModel):
    """Unknown fields are ignored, field names have no letter case, and null means absent."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name.strip().lower(): value for name, value in fields.items() if value is not None}


class Target(Reported):
    role: Annotated[str, BeforeValidator(_lower)] = ""
    name: str = ""
    context: str | None = None


class Step(Reported):
    action: Annotated[Label, BeforeValidator(_lower)]
    target: Target | None = None
    value: Annotated[str | None, BeforeValidator(_as_typed)] = None
    url: str | None = None
    thought: str | None = None
    page: str | None = None
    error: str | None = None
    secret: bool = Field(False, description="The value is a secret, whatever the field is called.")
    changes_data: bool | None = Field(
        None, description="A form was sent, or a request that is not a GET. Absent where none were watched."
    )
    checked: bool | None = Field(None, description="The state that a tick box or a switch was left in.")
    column: str | None = Field(
        None,
        description="In a table: the heading over the text of the target's row, or else over the target.",
    )
    workflow: Label | None = Field(None, description="The workflow whose executor took this step.")
    evidence: Evidence | None = Field(
        None, description="The recorder's: the step's writes, and more of its target. Replay rests on it."
    )

    @model_validator(mode="before")
    @classmethod
    def _gather_target(cls, fields: Any) -> Any:
        """As the client's `step` takes it: `role` and `name` beside the action."""
        is_flat = isinstance(fields, dict) and not fields.get("target") and fields.get("role")
        return fields | {"target": fields} if is_flat else fields


class Final(Reported):
    url: str | None = None
    page: str | None = None
    answer: str | None = None
    error: str | None = Field(None, description="Why the agent stopped, if it crashed or ran out of steps.")
    screenshot: str | None = Field(None, description="A PNG or JPEG in base64, for the model judge only.")
    places: tuple[Place, ...] = Field((), description="The recorder's: where on the page the answer stands.")


class Outcome(Reported):
    success: bool
    reason: str | None = None


class Stop(Reported):
    workflow: Label
    step: Count = Field(description="The index of the step that was not done, from 0.")
    reason: Annotated[Label, BeforeValidator(_lower)] = "missing"
    way: Label | None = Field(None, description="The id of the way that `step` counts in. Else the best one.")
    field: Label | None = Field(None, description="For a refused write: the field that did not fit.")


class MemoryEcho(Reported):
    version: Count | None = None
    arm: Annotated[Arm, BeforeValidator(_lower)] = "stable"
    workflows: tuple[Label, ...] = Field((), max_length=10_000)
    followed: tuple[Label, ...] | None = Field(None, max_length=10_000, description="Inferred if absent.")
    stops: tuple[Stop, ...] = Field((), max_length=MAX_STEPS)
    misses: tuple[Stop, ...] = Field(
        (), max_length=MAX_STEPS, description="Where a way stopped, and the executor went on by another."
    )
    healed: tuple[Label, ...] = Field(
        (), max_length=MAX_STEPS, description="Workflows that were done through a control that no way had."
    )
    finished: tuple[Label, ...] = Field(
        (), max_length=MAX_STEPS, description="Workflows that an executor ran to their expected end."
    )
    replayed: Label | None = Field(None, description="The workflow that was run with no model's say.")


class Usage(Reported):
    input_tokens: Count = 0
    output_tokens: Count = 0


class Agent(Reported):
    name: Label | None = None
    model: Label | None = None


class Run(Reported):
    id: Label | None = None
    namespace: Name = DEFAULT_NAMESPACE
    site: Name | None = None
    goal: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_GOAL_CHARS)]
    steps: tuple[Step, ...] = Field(max_length=MAX_STEPS)
    final: Final = Final()
    outcome: Outcome | None = None
    claimed_success: bool | None = None
    unvouched: bool = Field(
        False, description="Its token lacked the scope `vouch`, so its writes prove nothing."
    )
    memory: MemoryEcho | None = None
    user: Label | None = None
    usage: Usage | None = None
    agent: Agent = Agent()
    started_at: Moment | None = None
    finished_at: Moment | None = None
    task: Label | None = Field(None, description="The caller's own name for this kind of task.")
    inputs: Inputs = Field({}, description="The task's values, by name: texts, numbers or lists of them.")

    @property
    def urls(self) -> list[str]:
        """Where the run went, in order."""
        visited = [
            url for step in self.steps for url in (step.url, step.value if step.action == "goto" else None)
        ]
        return [url for url in (*visited, self.final.url) if url]

    @property
    def key(self) -> str:
        """The id, or without one a hash of the content."""
        if self.id:
            return self.id
        content = self.model_dump_json(exclude_defaults=True, exclude={"namespace"})
        return hashlib.sha256(content.encode()).hexdigest()[:32]

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()

    @classmethod
    def from_document(cls, document: object) -> Self:
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise Invalid(explain(error)) from None


def explain(error: ValidationError) -> str:
    """The first fault and its field, without the input, which may hold a secret."""
    return first_fault(error.errors(include_input=False, include_url=False))


def check_size(size: int) -> None:
    if size > MAX_RUN_BYTES:
        raise TooLarge(f"the run is {size:,} bytes, and the limit is {MAX_RUN_BYTES:,}")


def parse_json(raw: bytes) -> Any:
    """The parser itself refuses nesting deeper than 200."""
    try:
        return from_json(raw.removeprefix(b"\xef\xbb\xbf"), cache_strings="keys")
    except ValueError as error:
        reason = str(error).replace("recursion limit exceeded", "nested deeper than the limit of 200")
        raise Invalid(f"not valid JSON: {reason}") from None


def parse_run(raw: bytes) -> Run:
    check_size(len(raw))
    return Run.from_document(parse_json(raw))
