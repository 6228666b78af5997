"""What is kept of a run: its direct way, with its own values taken out."""

from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal

from awmd.core.matching.steps import plain
from awmd.core.model.evidence import Basis, Value
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Source, WorkflowStep
from awmd.core.text import slots

# typed: entered by the agent. data: in a control's name. secret: redacted. mention: only in the goal.
# figure: a count or an id in a control's own name.
# echo: a control's name that the goal holds too. It stays a name until another run shows that it varies.
VariableKind = Literal["typed", "data", "secret", "mention", "figure", "echo"]
# Action, role, and what names the control, with every slot alike.
StepKey = tuple[str, str, str]

ANY = "{}"
_GRADES = {"check": 2, "rule": 1, "model": 1}


class Variable(Value):
    """One of a run's own values. In the instance's texts, the slot `{3}` is the fourth."""

    kind: VariableKind
    name: str
    in_goal: bool = False
    # Kept only where it may yet be served as it is.
    text: str | None = None
    # How the agent respelled a date of the goal, such as MM/DD/YYYY.
    form: str | None = None


class Move(Value):
    """A step of an instance. Its texts have numbered slots."""

    action: str
    role: str | None = None
    name: str = ""
    context: str | None = None
    value: str | None = None
    url: str | None = None
    # The variable of a name that the goal echoes.
    echo: int | None = None
    # A hash of the name as the page had it, to tell a name that varies from one that does not.
    seen: str = ""

    @property
    def key(self) -> StepKey:
        return _key(self.action, self.role, self.name, self.context, self.value)

    @property
    def variables(self) -> list[int]:
        return [int(slot) for text in (self.name, self.context, self.value) for slot in slots.names(text)]


class Instance(Value):
    source: Source
    at: datetime
    goal: str
    moves: tuple[Move, ...]
    variables: tuple[Variable, ...] = ()
    # False for a stretch of a longer run.
    whole: bool = True

    @cached_property
    def shape(self) -> tuple[StepKey, ...]:
        return tuple(move.key for move in self.moves)

    @property
    def grade(self) -> int:
        return grade_of(self.source.basis)

    @property
    def voice(self) -> str:
        """All runs of one user speak with one voice."""
        return f"user {self.source.user}" if self.source.user else self.source.fingerprint

    def asked_for(self, move: Move) -> set[int]:
        """The variables of a move that came from the goal."""
        return {number for number in move.variables if self.variables[number].in_goal}

    def revised(self, **changes: object) -> "Instance":
        """Use this and not `model_copy`, which would carry the cached shape over."""
        return Instance(**{name: getattr(self, name) for name in Instance.model_fields} | changes)

    def stretch(self, start: int, end: int) -> "Instance":
        moves = self.moves[start:end]
        used = {number for move in moves for number in move.variables}
        variables = tuple(
            variable if number in used or variable.in_goal else variable.model_copy(update={"text": None})
            for number, variable in enumerate(self.variables)
        )
        return self.revised(moves=moves, variables=variables, whole=False)


def grade_of(basis: Basis) -> int:
    return _GRADES.get(basis, 0)


def step_key(step: WorkflowStep) -> StepKey:
    target = step.target or Target()
    return _key(step.action, target.role if step.target else None, target.name, target.context, step.value)


@lru_cache(maxsize=16_384)
def frame(template: str) -> str:
    """The plain words of a text, with every slot alike."""
    literals, names = slots.split(template)
    if not names:
        return slots.escape(plain(literals[0]))
    return ANY.join(plain(part) if any(map(str.isalnum, part)) else "" for part in literals)


@lru_cache(maxsize=16_384)
def _key(action: str, role: str | None, name: str, context: str | None, value: str | None) -> StepKey:
    if action == "press" or (role is None and action == "goto"):
        action = f"{action} {frame(value or '')}"
    return action, role or "", frame(name) if name or not context else f"in {frame(context)}"
