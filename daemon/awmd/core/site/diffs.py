"""What differs between two versions."""

from typing import Literal

from awmd.core.matching.steps import common, differences
from awmd.core.model.evidence import Value
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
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
    done = [[step.doing for step in one.steps] for one in (old, new)]
    pairs = common(done[0], done[1])
    changes, same = [], {theirs for _, theirs in pairs}
    removed = {theirs.start: ours for ours, theirs in differences(pairs, len(old.steps), len(new.steps))}
    for at in range(len(new.steps) + 1):
        changes += [StepChange(change="removed", step=old.steps[index]) for index in removed.get(at, ())]
        changes += [
            StepChange(change="same" if at in same else "added", step=step) for step in new.steps[at : at + 1]
        ]
    return changes
