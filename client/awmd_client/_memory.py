"""What the daemon serves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from awmd_client._decoding import decoded
from awmd_client._shared.contracts import Contract
from awmd_client._shared.evidence import Write
from awmd_client._shared.names import fill as fill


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
    # The indexes of the contract's writes that it sets off, and whether the page delays them.
    sends: tuple[int, ...] = ()
    is_late: bool = False
    # For a `confirm` hook: those writes, as they may be sent.
    writes: tuple[Write, ...] = field(default=(), repr=False)
    # It makes the page ask the server for something, or download a file.
    loads: bool = False
    downloads: bool = False
    # When it was taught, the server had no page at its address either.
    not_found: bool = False
    # The words that its dialog must have.
    question: str | None = None
    # The units, formats and amounts of money that stood with its target in every run, and must again.
    terms: tuple[str, ...] = ()
    # Where the page shows its value, such as "Total: …".
    shown_at: str | None = None
    # The control that leads to the next page of the list in which its target is.
    pager: Target | None = None
    # What else its control is known by, should it be renamed: its name in its form, and where its link leads.
    field: str | None = None
    href: str | None = None

    def bind(self, arguments: Mapping[str, str]) -> "WorkflowStep":
        """The step as plain text. Raises KeyError, naming the slot, for one with no argument."""
        target = self.target
        if target:
            context = target.context and fill(target.context, arguments)
            target = Target(target.role, fill(target.name, arguments), context)
        return replace(self, target=target, value=self.value and fill(self.value, arguments))


@dataclass(frozen=True)
class Way:
    steps: tuple[WorkflowStep, ...] = ()
    start_url: str | None = None
    # What the address at which the run begins must have, such as a tenant that the way's addresses name.
    start_parts: tuple[tuple[str, str], ...] = ()
    # For a way through another design of the site, which sends other writes.
    contract: Contract | None = field(default=None, repr=False)
    id: str = ""


@dataclass(frozen=True)
class Workflow:
    id: str
    name: str
    description: str = ""
    parameters: tuple[str, ...] = ()
    # What could be read from the goal. It may hold a password, so it is never printed.
    arguments: Mapping[str, str] = field(default_factory=dict, repr=False)
    # A JSON Schema of what a call may give, and which of the inputs that were given it cannot take.
    inputs: Mapping[str, Any] = field(default_factory=dict, repr=False)
    inputs_fault: str | None = None
    # Its best way, and that one's id.
    steps: tuple[WorkflowStep, ...] = ()
    way: str = ""
    start_url: str | None = None
    start_parts: tuple[tuple[str, str], ...] = ()
    # Run with `arguments` and its writes checked, it does all that the goal asks and nothing else, or stops.
    replayable: bool = False
    why_not: str | None = None
    # The writes that the task makes, and what to try where `steps` stop before anything was sent.
    contract: Contract | None = field(default=None, repr=False)
    other_ways: tuple[Way, ...] = ()
    # With no contract, what shows that the task is done.
    end: Expected | None = None
    answer: AnswerPlace | None = None

    @property
    def ways(self) -> list[Way]:
        return [Way(self.steps, self.start_url, self.start_parts, id=self.way), *self.other_ways]

    @property
    def schema(self) -> Mapping[str, Any]:
        """`inputs`, or for a workflow that was built without them, a text for each parameter."""
        texts = {name: {"type": "string"} for name in self.parameters}
        plain = {
            "type": "object",
            "properties": texts,
            "required": list(texts),
            "additionalProperties": False,
        }
        return self.inputs or plain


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
    workflow = decoded(
        Workflow, {**fields, "id": str(fields["id"]), "name": str(fields.get("name") or fields["id"])}
    )
    return replace(
        workflow,
        arguments={name: str(value) for name, value in workflow.arguments.items()},
        # Nothing runs alone unchecked.
        replayable=workflow.replayable is True and workflow.contract is not None,
    )
