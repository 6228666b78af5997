"""A change to one workflow, as diffs, revisions and reviews show it."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal, NamedTuple

from awmd.core.model.workflows import Workflow
from awmd.core.site.diffs import Diff, StepChange, step_changes
from awmd.formats.workflows.notes import step_notes, workflow_notes
from awmd.web.api.sites import SiteDiff
from awmd.web.console.inputs import Page, Paging

_FIELDS = ("name", "description", "start_url", "uses", "origin", "pinned")


class Stretch(NamedTuple):
    """Some words, before and after."""

    old: str
    new: str


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "revised", "returned"]
    workflow: Workflow
    steps: list[StepChange]
    before: Workflow | None = None

    @classmethod
    def between(cls, old: Workflow | None, new: Workflow) -> "Change":
        return cls("revised", new, step_changes(old, new), old) if old else cls.whole("added", new)

    @classmethod
    def whole(cls, kind: Literal["added", "removed"], workflow: Workflow) -> "Change":
        return cls(kind, workflow, [StepChange(change=kind, step=step) for step in workflow.steps])

    @property
    def moves_steps(self) -> bool:
        return any(step.change != "same" for step in self.steps)

    @cached_property
    def fields(self) -> list[tuple[str, list[Stretch]]]:
        """What differs beside the steps, word by word."""
        old, new = self.before, self.workflow
        if not old:
            return []
        pairs = [(name, getattr(old, name), getattr(new, name)) for name in _FIELDS]
        noted = workflow_notes(old)
        pairs += [(label, noted[label], lines) for label, lines in workflow_notes(new).items()]
        steps = () if self.moves_steps else zip(old.steps, new.steps, strict=True)
        for n, (one, other) in enumerate(steps, 1):
            pairs += [
                (f"page {n}", one.url, other.url),
                (f"reasoning {n}", one.reasoning, other.reasoning),
                (f"step {n}", step_notes(one), step_notes(other)),
            ]
        return [(name, _stretches(_words(was), _words(now))) for name, was, now in pairs if was != now]


def page_of_changes(diff: Diff, paging: Paging) -> Page[Change]:
    returned = {one.after.id: one for one in diff.returned} if isinstance(diff, SiteDiff) else {}
    changes = [
        *(Change("revised", one.after, one.steps, one.before) for one in diff.revised),
        *(Change("returned", one.after, one.steps, one.before) for one in returned.values()),
        *(Change.whole("removed", workflow) for workflow in diff.removed),
        *(Change.whole("added", workflow) for workflow in diff.added if workflow.id not in returned),
    ]
    changes.sort(key=lambda change: not change.moves_steps)
    return paging.among(changes, lambda change: words_of(change.workflow))


def words_of(workflow: Workflow) -> str:
    """What a search looks through."""
    targets = [step.target.name for step in workflow.steps if step.target]
    return "\n".join([workflow.id, workflow.name, workflow.description, *targets, *workflow.goals])


def _words(value: object) -> list[str]:
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    return (" · ".join(value) if isinstance(value, tuple | list) else str(value or "")).split()


def _stretches(old: list[str], new: list[str]) -> list[Stretch]:
    return [
        Stretch(" ".join(old[old_from:old_to]), " ".join(new[new_from:new_to]))
        for _, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes()
    ]
