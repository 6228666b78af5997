"""Which steps are the same step, and the one way to align two lists of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import TypeVar

from awmd.core.matching.targets import NO_ARGUMENTS, fits, frame
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Way
from awmd.core.shared import urls
from awmd.core.text import slots
from awmd.core.text.digests import mark

One = TypeVar("One")
Other = TypeVar("Other")

# The action, the role, and the frame of the name.
StepKey = tuple[str, str, str]
_CLICKED = ("button", "link")


def action_of(step: WorkflowStep | JudgedStep) -> str:
    """Enter on a button or a link is a click on it."""
    is_click = (
        step.action == "press" and step.value == "Enter" and step.target and step.target.role in _CLICKED
    )
    return "click" if is_click else step.action


def label(step: WorkflowStep | JudgedStep) -> tuple[str, str, str]:
    """The action, the role and the name. With no target, an address or a key stands for the name."""
    if step.target:
        return action_of(step), step.target.role, step.target.name
    if step.action == "goto":
        return step.action, "", urls.parse(step.value or "").page
    return step.action, "", step.value or "" if step.action == "press" else ""


def step_key(step: WorkflowStep | JudgedStep) -> StepKey:
    action, role, name = label(step)
    return action, role, frame(name if isinstance(step, WorkflowStep) else slots.escape(name))


def step_matches(step: WorkflowStep, taken: JudgedStep, arguments: Mapping[str, str] = NO_ARGUMENTS) -> bool:
    """Whether the run's step is this step. Context counts only where the control has no name."""
    wanted, found = label(step), label(taken)
    if wanted[:2] != found[:2] or not (wanted[2] == found[2] or fits(wanted[2], found[2], arguments)):
        return False
    ours, theirs = step.target, taken.target
    if ours and theirs and not ours.name and ours.context and theirs.context:
        return fits(ours.context, theirs.context, arguments)
    return True


def common(
    ones: Sequence[One], others: Sequence[Other], alike: Callable[[One, Other], bool] = eq
) -> list[tuple[int, int]]:
    """The index pairs of a longest common subsequence. Of equally long ones, the earliest."""
    start = len(list(takewhile(bool, map(alike, ones, others))))
    pairs = [(index, index) for index in range(start)]
    ones, others = ones[start:], others[start:]
    equal = [[alike(one, other) for other in others] for one in ones]
    longest = [[0] * (len(others) + 1) for _ in range(len(ones) + 1)]
    for i in reversed(range(len(ones))):
        row, below = longest[i], longest[i + 1]
        for j in reversed(range(len(others))):
            row[j] = below[j + 1] + 1 if equal[i][j] else max(below[j], row[j + 1])
    i = j = 0
    while longest[i][j]:
        if equal[i][j]:
            pairs.append((start + i, start + j))
            i, j = i + 1, j + 1
        elif longest[i][j + 1] == longest[i][j]:
            j += 1
        else:
            i += 1
    return pairs


def differences(pairs: Sequence[tuple[int, int]], ones: int, others: int) -> list[tuple[range, range]]:
    """What stands between the pairs of an alignment, in two lists of these lengths."""
    edges = zip([(-1, -1), *pairs], [*pairs, (ones, others)], strict=True)
    gaps = [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in edges]
    return [gap for gap in gaps if any(gap)]


def shared_steps(ones: Sequence[WorkflowStep], others: Sequence[WorkflowStep]) -> list[tuple[int, int]]:
    return common([step_key(step) for step in ones], [step_key(step) for step in others])


def similarity(ones: Sequence[WorkflowStep], others: Sequence[WorkflowStep]) -> float:
    """From 0 to 1: the share of all their steps that the two have in common, in order."""
    total = len(ones) + len(others)
    return 2 * len(shared_steps(ones, others)) / total if total else 1.0


def align(
    steps: Sequence[WorkflowStep], run: JudgedRun, among: Sequence[int] | None = None
) -> list[int | None]:
    """For each step, the index of the run's step that took it, in order. `among` are those to choose from."""
    actions = set(map(action_of, steps))
    taken = range(len(run.steps)) if among is None else among
    candidates = [index for index in taken if action_of(run.steps[index]) in actions]
    pairs = dict(common(steps, candidates, lambda step, at: step_matches(step, run.steps[at])))
    return [candidates[pairs[index]] if index in pairs else None for index in range(len(steps))]


def is_within(part: Iterable[One], whole: Iterable[One]) -> bool:
    """Whether it has all of them, in order."""
    rest = iter(whole)
    return all(one in rest for one in part)


def way_id(way: Way) -> str:
    """The same for ways that use the same controls on the same pages, whatever their slots are called."""
    return mark(*((step_key(step), step.url and frame(step.url)) for step in way.steps))
