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

from awmd.core.induction import naming
from awmd.core.induction.examples import Example as MinedExample
from awmd.core.induction.examples import example_of
from awmd.core.induction.needed import effective
from awmd.core.induction.tasks import Inducer
from awmd.core.induction.values import said_in, with_values
from awmd.core.matching.steps import shared_steps, step_key
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.pages import tidy
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Workflow, WorkflowStep, owner_of
from awmd.core.text.redaction import redact_text
from awmd.core.text.secrets import kind_of_field
from awmd.core.text.words import trimmed, words

MAX_STEPS_SHOWN = 40
_MIN_STEPS = 2
_DESCRIPTION_CHARS = 200
_REASONING_CHARS = 140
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
        taken = example_of(run, effective(run.steps)[:MAX_STEPS_SHOWN])
        # Each of them, however often it was taken, has one number.
        self._taken = taken.revised(steps=tuple(step.revised(times=1) for step in taken.steps))
        self._workflow = _induced(with_values(self._taken))
        self.steps = list(self._workflow.steps) if self._workflow else []

    def shown(self) -> list[str]:
        lines = [
            f"{number}. {_line(step)}" + " (named in the goal)" * bool(self._named_in_goal(step))
            for number, step in enumerate(self.steps, 1)
        ]
        return [f"Goal: {_quoted(self._workflow.description if self._workflow else '')}", *lines]

    def ground(self, change: Change, id: str, base: Workflow | None) -> Workflow | None:
        """None unless the change picks steps of this run, in order. `base` is the workflow it revises."""
        numbers = [0, *(chosen.step for chosen in change.steps), len(self.steps) + 1]
        description, name = _prose(change.description, _DESCRIPTION_CHARS), _identifier(change.name)
        if len(change.steps) < _MIN_STEPS or any(a >= b for a, b in pairwise(numbers)):
            return None
        varied = (self._named_in_goal(self.steps[one.step - 1]) for one in change.steps if one.varies)
        whole = _induced(with_values(self._taken, list(filter(None, varied))))
        if not (whole and description and name) or len(whole.steps) != len(self.steps):
            return None
        whole = whole.with_slots_renamed(_names_beside(whole, base) if base else _wished(whole, change.slots))
        steps = tuple(
            whole.steps[one.step - 1].model_copy(
                update={"reasoning": _prose(one.reasoning or "", _REASONING_CHARS)}
            )
            for one in change.steps
        )
        is_whole = len(steps) == len(whole.steps)
        own = whole.revised(id=id, name=name, description=description, start_url=steps[0].url, steps=steps)
        own = own if is_whole else own.revised(goals=(), loose_goals=whole.goals, end=None, answer=None)
        return rebased(own.revised(origin="model", owner=self.run.user and owner_of(self.run.user)), base)

    def _named_in_goal(self, step: WorkflowStep) -> str | None:
        name = trimmed(step.target.name) if step.target and not step.parameters else ""
        return name if said_in(self.run.goal, name) else None


def _induced(example: MinedExample) -> Workflow | None:
    """As mining would have it from this run alone, with nothing that it typed."""
    induced = Inducer(literal_runs=2).induce([example]) if len(example.steps) >= _MIN_STEPS else None
    if not induced:
        return None
    return induced.workflow.revised(
        goals=induced.workflow.goals or induced.workflow.loose_goals[:1], loose_goals=()
    )


def _wished(workflow: Workflow, wishes: Mapping[str, str]) -> dict[str, str]:
    """A secret keeps its name, by which clients put its value back."""
    names = {name: name for name in workflow.parameters}
    for name in workflow.parameters:
        wish = _identifier(wishes.get(name, ""))
        if wish and wish not in names.values() and not kind_of_field(name):
            names[name] = wish
    return names


def _names_beside(workflow: Workflow, base: Workflow) -> dict[str, str]:
    """The base's names for the slots that it has too, and names that it does not use for the others."""
    shared: dict[str, str] = {}
    for own, theirs in shared_steps(workflow.steps, base.steps):
        shared |= zip(workflow.steps[own].parameters, base.steps[theirs].parameters, strict=False)
    taken = {*base.parameters, *workflow.parameters}
    return {
        name: naming.unique(name, taken) for name in workflow.parameters if name in base.parameters
    } | shared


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
    for own, theirs in shared_steps(steps, base.steps):
        reasoning = steps[own].reasoning or base.steps[theirs].reasoning
        steps[own] = base.steps[theirs].model_copy(update={"reasoning": reasoning})
    starts_alike = step_key(steps[0]) == step_key(base.steps[0])
    rewritten = base.revised(
        **{field: getattr(workflow, field) for field in ("id", "name", "description", "origin")},
        steps=tuple(steps),
        start_url=base.start_url if starts_alike else workflow.start_url,
        pinned=False,
    )
    return (
        rewritten
        if step_key(steps[-1]) == step_key(base.steps[-1])
        else rewritten.revised(end=None, answer=None)
    )


def adds_steps(new: Sequence[WorkflowStep], old: Sequence[WorkflowStep]) -> bool:
    return len(shared_steps(new, old)) < len(new)


def _line(step: WorkflowStep) -> str:
    target = step.target or Target()
    fields = {"action": step.action, "role": target.role, "name": target.name, "in": target.context}
    fields |= {
        "value": step.value,
        "page": step.url,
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
    name = naming.identifier(words(text[:200]))
    return name if name.isidentifier() and not _NOT_A_DESCRIPTION.search(name.replace("_", " ")) else ""
