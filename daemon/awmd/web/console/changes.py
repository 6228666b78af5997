"""A change to one workflow, as diffs, revisions and reviews show it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal, NamedTuple

from awmd.core.model.workflows import Workflow
from awmd.core.site.diffs import Diff, StepChange, step_changes
from awmd.formats.workflows.notes import step_notes, workflow_notes
from awmd.store.sites import SiteRow
from awmd.web.api.sites import SiteDiff
from awmd.web.console.inputs import Page, Paging
from awmd.web.console.visit import Visit

_FIELDS = ("name", "description", "start_url", "uses", "origin", "pinned")
_DETAILS = {"is_compared": "rests on several runs", "why_not": "never alone because"}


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
        differing = [(name, was, now) for name, was, now in pairs if _words(was) != _words(now)]
        if not (differing or self.moves_steps):
            differing = [*_in_detail("", _dumped(old), _dumped(new))]
        return [(name, _stretches(_words(was), _words(now))) for name, was, now in differing]


def page_of_changes(visit: Visit, site: SiteRow, diff: Diff, paging: Paging) -> Page[Change]:
    returned = {one.after.id: one for one in diff.returned} if isinstance(diff, SiteDiff) else {}
    changes = [
        *(Change("revised", one.after, one.steps, one.before) for one in diff.revised),
        *(Change("returned", one.after, one.steps, one.before) for one in returned.values()),
        *(Change.whole("removed", workflow) for workflow in diff.removed),
        *(Change.whole("added", workflow) for workflow in diff.added if workflow.id not in returned),
    ]
    changes.sort(key=lambda change: not change.moves_steps)
    shown = visit.words_in("steps.html", "change")

    def words(change: Change) -> str:
        """A text that changed is shown with its old words among the new, so both are added whole."""
        return "\n".join(
            [shown(site, change), *map(words_of, filter(None, (change.workflow, change.before)))]
        )

    return paging.among(changes, words)


def words_of(workflow: Workflow) -> str:
    """What a search looks through, beside what is shown."""
    targets = [step.target.name for step in workflow.steps if step.target]
    return "\n".join([workflow.id, workflow.name, workflow.description, *targets, *workflow.goals])


def _dumped(workflow: Workflow) -> dict[str, object]:
    """Its cases have its steps and slots too."""
    return workflow.model_dump(mode="json", exclude={"steps", "slots"} if workflow.cases else None)


def _in_detail(place: str, old: object, new: object) -> Iterator[tuple[str, object, object]]:
    """Every field that differs, for a change that no other line shows."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for name in new:
            yield from _in_detail(f"{place} {_DETAILS.get(name, name)}".strip(), old.get(name), new[name])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True), 1):
            yield from _in_detail(f"{place.removesuffix('s')} {number}:", *pair)
    else:
        yield place.removesuffix(":"), _in_brief(old), _in_brief(new)


def _in_brief(value: object) -> object:
    if isinstance(value, list) and any(isinstance(one, dict) for one in value):
        return f"{len(value)} in all"
    if isinstance(value, list) and value:
        return [*map(str, value)]
    return value if isinstance(value, str | bool) else "none" if value in (None, []) else json.dumps(value)


def _words(value: object) -> list[str]:
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    return (" · ".join(value) if isinstance(value, tuple | list) else str(value or "")).split()


def _stretches(old: list[str], new: list[str]) -> list[Stretch]:
    return [
        Stretch(" ".join(old[old_from:old_to]), " ".join(new[new_from:new_to]))
        for _, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes()
    ]
