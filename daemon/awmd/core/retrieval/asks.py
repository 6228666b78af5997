"""A request for a task, and what a workflow makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from awmd.core.matching.wordings import fixed_words
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Case, Workflow
from awmd.core.shared.templates import Values


@dataclass(frozen=True)
class Ask:
    goal: str
    task: str | None = None
    inputs: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    user: str | None = None

    @classmethod
    def of(cls, run: JudgedRun) -> "Ask":
        return cls(run.goal, run.task, run.inputs, run.user)


@dataclass(frozen=True)
class Binding:
    # With its repeats unrolled, and without the steps that this goal has no value for.
    workflow: Workflow
    # As it is stored.
    case: Case
    arguments: dict[str, str]
    # Why this goal may not run it alone. What the workflow has earned is another matter.
    why_not: str | None
    # None where the task was named.
    wording: str | None = None
    # The arguments by slot, with a list's items together.
    values: Values = field(default_factory=dict)
    # Where the task was named: what of its inputs these steps would leave undone.
    inputs_fault: str | None = None

    @property
    def closeness(self) -> tuple[bool, int, bool]:
        """Of two workflows that a goal fits, it asks for the one that leaves less of it to slots."""
        return self.wording is None, sum(map(len, fixed_words(self.wording or ""))), not self.why_not
