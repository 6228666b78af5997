"""What the model is shown for induction, and how its answer becomes workflows.

It sees runs with their values already replaced by slots, and answers with the numbers of their steps.
So every step that it proposes was really taken, and it cannot repeat what one user typed.
"""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from awmd.core.induction import addresses, naming
from awmd.core.induction.abstraction import abstract
from awmd.core.induction.cleaning import valid_steps
from awmd.core.induction.instances import Move, step_key
from awmd.core.matching.steps import common, similarity
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.pages import tidy
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text import slots
from awmd.core.text.redaction import redact_text

MAX_STEPS_SHOWN = 40
_MIN_STEPS = 2
_MAX_GOALS = 8
_DESCRIPTION_CHARS = 200
_REASONING_CHARS = 140
_NAME_CHARS = 48
# Prose describes steps. Text that points elsewhere or speaks to the reader's rules came from a hostile page.
_NOT_A_DESCRIPTION = re.compile(
    r"(?i)://|\b[\w-]{2,}\.[a-z]{2,}\b|[<>`]|\[redacted|\b(?:ignore|disregard|instructions?|prompt|system:)"
)


class ChosenStep(BaseModel):
    step: int
    reasoning: str | None = None
    # The control is the goal's choice, so that its name becomes a slot.
    varies: bool = False


class Change(BaseModel):
    """One change, as the model words it."""

    change: Annotated[Literal["add", "revise", "merge"], BeforeValidator(lambda word: str(word).lower())]
    ids: list[str] = Field([], max_length=5)
    name: str
    description: str
    run: int
    steps: list[Annotated[ChosenStep, BeforeValidator(lambda s: s if isinstance(s, dict) else {"step": s})]]
    slots: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: Any) -> Any:
        """Models write null, or the wrong kind of bracket, for what they leave out."""
        return (
            {name: value for name, value in fields.items() if value} if isinstance(fields, dict) else fields
        )


class Changes(BaseModel):
    # Each is checked by itself, so that one bad change does not cost the good ones.
    changes: list[Any]


class Example:
    """A successful run as the model sees it."""

    def __init__(self, run: JudgedRun) -> None:
        self.run = run
        taken = valid_steps(run.steps)
        self._instance = abstract(run, taken if len(taken) <= MAX_STEPS_SHOWN else [])
        self._names: list[str] = []
        for variable in self._instance.variables:
            self._names.append(naming.unique(variable.name, self._names))
        self.steps = [_step(move, self._names, varies=False) for move in self._instance.moves]

    def shown(self) -> list[str]:
        notes = [" (named in the goal)" * (move.echo is not None) for move in self._instance.moves]
        lines = [
            f"{n}. {_line(step)}{note}"
            for n, (step, note) in enumerate(zip(self.steps, notes, strict=True), 1)
        ]
        return [f"Goal: {_quoted(self._goal(self._names, set()))}", *lines]

    def ground(self, change: Change, id: str, base: Workflow | None) -> Workflow | None:
        """None unless the change picks steps of this run, in order. `base` is the workflow it revises."""
        numbers = [0, *(chosen.step for chosen in change.steps), len(self.steps) + 1]
        description, name = _prose(change.description, _DESCRIPTION_CHARS), _identifier(change.name)
        if (
            len(change.steps) < _MIN_STEPS
            or any(a >= b for a, b in pairwise(numbers))
            or not (description and name)
        ):
            return None
        moves = [self._instance.moves[chosen.step - 1] for chosen in change.steps]
        pairs = zip(moves, change.steps, strict=True)
        varied = {move.echo for move, chosen in pairs if chosen.varies and move.echo is not None}
        names = self._names_beside(base) if base else self._renamed(change.slots)
        steps = [_step(move, names, varies=move.echo in varied) for move in moves]
        origin = addresses.origin_of(steps[0].url)
        return rebased(
            Workflow(
                id=id,
                name=name,
                description=description,
                start_url=steps[0].url,
                steps=tuple(
                    _placed(step, origin, chosen) for step, chosen in zip(steps, change.steps, strict=True)
                ),
                goals=(self._goal(names, varied),),
                origin="model",
            ),
            base,
        )

    def _goal(self, names: Sequence[str], varied: set[int]) -> str:
        echoes = {
            number: slots.escape(variable.text or "")
            for number, variable in enumerate(self._instance.variables)
            if variable.kind == "echo" and number not in varied
        }
        return _named(self._instance.goal, names, echoes)

    def _renamed(self, wishes: Mapping[str, str]) -> list[str]:
        """A secret keeps its name, by which clients put its value back."""
        names = list(self._names)
        for number, variable in enumerate(self._instance.variables):
            wish = _identifier(wishes.get(names[number], ""))
            if wish and wish not in names and variable.kind != "secret":
                names[number] = wish
        return names

    def _names_beside(self, base: Workflow) -> list[str]:
        """The base's names for the slots that it has too, and names that it does not use for the others."""
        shared: dict[str, str] = {}
        for own, theirs in _matching(self.steps, base.steps):
            shared |= zip(self.steps[own].parameters, base.steps[theirs].parameters, strict=False)
        taken = {*base.parameters, *self._names}
        return [
            shared.get(name) or (naming.unique(name, taken) if name in base.parameters else name)
            for name in self._names
        ]


def briefing(examples: Sequence[Example], related: Sequence[Workflow]) -> str:
    lines = ["Workflows in memory:" if related else "Workflows in memory: none"]
    for workflow in related:
        lines += [
            "",
            f"Workflow {_quoted(workflow.id)}, {_quoted(workflow.name)}: {_quoted(workflow.description)}",
        ]
        lines += [f"- {_line(step)}" for step in workflow.steps[:MAX_STEPS_SHOWN]]
    for number, example in enumerate(examples, 1):
        lines += ["", f"Run {number}", *example.shown()]
    return "\n".join([*lines, "", 'Now give your answer, as the one JSON object with the key "changes".'])


def rebased(workflow: Workflow, base: Workflow | None) -> Workflow:
    """The model's choice of steps and its words, on what mining has learned of those steps from many runs."""
    if base is None:
        return workflow
    steps = list(workflow.steps)
    for own, theirs in _matching(steps, base.steps):
        reasoning = steps[own].reasoning or base.steps[theirs].reasoning
        steps[own] = base.steps[theirs].model_copy(update={"reasoning": reasoning})
    goals = tuple(dict.fromkeys((*base.goals, *workflow.goals)))[: max(_MAX_GOALS, len(base.goals))]
    starts_alike = step_key(steps[0]) == step_key(base.steps[0])
    start_url = base.start_url if starts_alike else workflow.start_url
    return workflow.revised(steps=tuple(steps), goals=goals, start_url=start_url)


def adds_steps(new: Sequence[WorkflowStep], old: Sequence[WorkflowStep]) -> bool:
    return len(_matching(new, old)) < len(new)


def _matching(ones: Sequence[WorkflowStep], others: Sequence[WorkflowStep]) -> list[tuple[int, int]]:
    return common(ones, others, lambda one, other: similarity([one], [other]) == 1)


def _step(move: Move, names: Sequence[str], *, varies: bool) -> WorkflowStep:
    name = f"{{{move.echo}}}" if varies else move.name
    context = move.context and _named(move.context, names)
    return WorkflowStep(
        action=move.action,
        target=None
        if move.role is None
        else Target(role=move.role, name=_named(name, names), context=context),
        value=move.value and _named(move.value, names),
        url=move.url and _named(move.url, names),
    )


def _placed(step: WorkflowStep, origin: str, chosen: ChosenStep) -> WorkflowStep:
    url = step.url and addresses.relative(step.url, origin)
    return step.model_copy(update={"url": url, "reasoning": _prose(chosen.reasoning or "", _REASONING_CHARS)})


def _named(template: str, names: Sequence[str], literals: Mapping[int, str] | None = None) -> str:
    """An instance's text, with names for its numbered slots."""
    parts, found = slots.split(template)
    filled = [
        (literals or {}).get(int(slot), f"{{{names[int(slot)]}}}") if slot.isdecimal() else f"{{{slot}}}"
        for slot in found
    ]
    return "".join(slots.escape(part) + slot for part, slot in zip(parts, [*filled, ""], strict=True))


def _line(step: WorkflowStep) -> str:
    target = step.target or Target()
    fields = {"action": step.action, "role": target.role, "name": target.name, "in": target.context}
    fields |= {
        "value": step.value,
        "page": step.url and addresses.relative(step.url, addresses.origin_of(step.url)),
    }
    return json.dumps({key: text[:200] for key, text in fields.items() if text}, ensure_ascii=False)


def _quoted(text: str) -> str:
    return json.dumps(tidy(text), ensure_ascii=False)


def _prose(text: str, limit: int) -> str | None:
    text = redact_text(tidy(text)).replace("{", "").replace("}", "")
    if not any(map(str.isalpha, text)) or _NOT_A_DESCRIPTION.search(text):
        return None
    return text if len(text) <= limit else f"{text[:limit].rpartition(' ')[0] or text[:limit]}…"


def _identifier(text: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", text[:200].lower()))[:_NAME_CHARS].strip("_")
    return name if name.isidentifier() and not _NOT_A_DESCRIPTION.search(name.replace("_", " ")) else ""
