"""What the daemon serves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

_SLOT = re.compile(r"\{\{|\}\}|\{([\w-]+)\}")


def slots_in(template: str | None) -> list[str]:
    return [name for name in _SLOT.findall(template or "") if name]


def fill(template: str, arguments: Mapping[str, str]) -> str:
    """Plain text. Raises KeyError, naming the slot, for one with no argument."""
    return _SLOT.sub(lambda token: arguments[token[1]] if token[1] else token[0][0], template)


def escape(literal: str) -> str:
    return literal.replace("{", "{{").replace("}", "}}")


@dataclass(frozen=True)
class Expected:
    """What followed in every success: a path, lines that came, and lines that went. All may hold slots."""

    url: str | None = None
    shows: tuple[str, ...] = ()
    hides: tuple[str, ...] = ()
    # No success ended with an alert on its page.
    no_alert: bool = False


@dataclass(frozen=True)
class AnswerPlace:
    """An answer stands in a line of this role, between `prefix` and `suffix`.

    With `below`, that line is the `distance`th of its role after the line that fits `below`.
    """

    role: str
    prefix: str = ""
    suffix: str = ""
    below: str | None = None
    distance: int = 1
    # It is at most so many lines of any role after `below`.
    within: int | None = None
    # For a cell: a checksum of its table's headings.
    headings: int | None = None


@dataclass(frozen=True)
class Target:
    """A control. `context` tells it from others of the same role and name."""

    role: str = ""
    name: str = ""
    context: str | None = None


@dataclass(frozen=True)
class WorkflowStep:
    """`value`, `url` and the target's name and context may hold `{slots}`."""

    action: str
    target: Target | None = None
    value: str | None = None
    url: str | None = None
    reasoning: str | None = None
    # It is left out where its target is not there, as with a cookie banner.
    optional: bool = False
    # It is left out where this slot has no argument.
    needs: str | None = None
    # The state that a tick box must end in.
    checked: bool | None = None
    # None where no run's requests were watched.
    changes_data: bool | None = None
    leads_to: Expected | None = None
    # In a table: the heading over the text of the target's row, or with none, over the target.
    column: str | None = None

    def bind(self, arguments: Mapping[str, str]) -> "WorkflowStep":
        """The step as plain text. Raises KeyError, naming the slot, for one with no argument."""
        target = self.target
        if target:
            context = target.context and fill(target.context, arguments)
            target = Target(target.role, fill(target.name, arguments), context)
        return replace(self, target=target, value=self.value and fill(self.value, arguments))


@dataclass(frozen=True)
class Workflow:
    id: str
    name: str
    description: str = ""
    parameters: tuple[str, ...] = ()
    # What could be read from the goal. It may hold a password, so it is never printed.
    arguments: Mapping[str, str] = field(default_factory=dict, repr=False)
    steps: tuple[WorkflowStep, ...] = ()
    start_url: str | None = None
    # Running it with `arguments` does all that the goal asks, and nothing else. If not, `why_not` says why.
    replayable: bool = False
    why_not: str | None = None
    # What shows that the task is done.
    end: Expected | None = None
    answer: AnswerPlace | None = None


@dataclass(frozen=True)
class Memory:
    """Workflows, best first, and the same as `text` for a prompt.

    Where the daemon did not answer, `status` is "stale" (its last answer to the same question)
    or "unavailable" (empty), and `error` says why. A daemon that has lost its store is "stale" too.
    """

    site: str = ""
    version: int = 0
    arm: str = "off"
    text: str = ""
    workflows: tuple[Workflow, ...] = ()
    # Known dead ends, in words. `text` holds them too.
    pitfalls: tuple[str, ...] = ()
    status: Literal["fresh", "stale", "unavailable"] = "fresh"
    error: str | None = None


def as_stale(memory: Memory, error: str) -> Memory:
    """A rollback may have withdrawn it since, so none of it may run alone."""
    workflows = tuple(
        replace(workflow, replayable=False, why_not="the memory is stale")
        if workflow.replayable
        else workflow
        for workflow in memory.workflows
    )
    return replace(memory, workflows=workflows, status="stale", error=error)


def parse_memory(answer: Any) -> Memory:
    """Raises LookupError, TypeError, ValueError or AttributeError for what is not memory."""
    memory = Memory(
        site=str(answer["site"]),
        version=int(answer["version"]),
        arm=str(answer.get("arm") or "stable"),
        text=str(answer.get("text") or ""),
        workflows=tuple(map(_workflow, answer["workflows"])),
        pitfalls=tuple(str(pitfall["description"]) for pitfall in answer.get("pitfalls") or ()),
    )
    return as_stale(memory, "the daemon cannot reach its store") if answer.get("stale") else memory


def _workflow(fields: Any) -> Workflow:
    return Workflow(
        id=str(fields["id"]),
        name=str(fields.get("name") or fields["id"]),
        description=str(fields.get("description") or ""),
        parameters=tuple(map(str, fields.get("parameters") or ())),
        arguments={name: str(value) for name, value in (fields.get("arguments") or {}).items()},
        steps=tuple(map(_step, fields.get("steps") or ())),
        start_url=fields.get("start_url"),
        replayable=fields.get("replayable") is True,
        why_not=fields.get("why_not"),
        end=_expected(fields.get("end")),
        answer=_answer_place(fields.get("answer")),
    )


def _step(fields: Any) -> WorkflowStep:
    target = fields.get("target")
    return WorkflowStep(
        action=str(fields["action"]),
        target=Target(target.get("role") or "", target.get("name") or "", target.get("context"))
        if target
        else None,
        value=fields.get("value"),
        url=fields.get("url"),
        reasoning=fields.get("reasoning"),
        optional=bool(fields.get("optional")),
        needs=fields.get("needs"),
        checked=fields.get("checked"),
        changes_data=fields.get("changes_data"),
        leads_to=_expected(fields.get("leads_to")),
        column=fields.get("column"),
    )


def _expected(fields: Any) -> Expected | None:
    if not fields:
        return None
    shows, hides = (tuple(map(str, fields.get(name) or ())) for name in ("shows", "hides"))
    return Expected(fields.get("url"), shows, hides, bool(fields.get("no_alert")))


def _answer_place(fields: Any) -> AnswerPlace | None:
    if not fields:
        return None
    prefix, suffix = (str(fields.get(name) or "") for name in ("prefix", "suffix"))
    distance = max(1, int(fields.get("distance") or 1))
    return AnswerPlace(
        str(fields["role"]),
        prefix,
        suffix,
        fields.get("below"),
        distance,
        fields.get("within"),
        fields.get("headings"),
    )
