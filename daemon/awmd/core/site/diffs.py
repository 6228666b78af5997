"""What differs between two versions."""

from difflib import SequenceMatcher
from typing import Literal

from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.site.history import Snapshot


class StepChange(Value):
    change: Literal["same", "added", "removed"]
    step: WorkflowStep


class Revised(Value):
    before: Workflow
    after: Workflow
    steps: list[StepChange]


class Diff(Value):
    before: int
    after: int
    added: list[Workflow]
    removed: list[Workflow]
    revised: list[Revised]


def diff(before: Snapshot, after: Snapshot) -> Diff:
    added, removed, revised = [], [], []
    for id, new in sorted(before.changes_to(after.workflows).items()):
        old = before.workflows.get(id)
        if old and new:
            revised.append(Revised(before=old, after=new, steps=step_changes(old, new)))
        elif new:
            added.append(new)
        elif old:
            removed.append(old)
    return Diff(before=before.version, after=after.version, added=added, removed=removed, revised=revised)


def step_changes(old: Workflow, new: Workflow) -> list[StepChange]:
    done = [[(step.action, step.target, step.value, step.url) for step in one.steps] for one in (old, new)]
    changes = []
    for operation, *span in SequenceMatcher(None, done[0], done[1], autojunk=False).get_opcodes():
        if operation != "equal":
            changes += [StepChange(change="removed", step=step) for step in old.steps[span[0] : span[1]]]
        kept: Literal["same", "added"] = "same" if operation == "equal" else "added"
        changes += [StepChange(change=kept, step=step) for step in new.steps[span[2] : span[3]]]
    return changes
