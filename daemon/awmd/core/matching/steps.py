"""Comparing steps by their shape: action, role and name, with a slot matching anything."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text import slots

One = TypeVar("One")
Other = TypeVar("Other")

_WORD = re.compile(r"[^\W_]+")
_HOST = re.compile(r"^[a-z]+://[^/?#]*", re.IGNORECASE)
# Their value says what the step is, as a target's name does.
_NAMED_BY_VALUE = ("goto", "press")


@lru_cache(maxsize=16_384)
def plain(name: str) -> str:
    """A name without letter case, punctuation and icon glyphs, unless those are all that it has."""
    return _words(name) or name.strip()


def _words(text: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


@lru_cache(maxsize=16_384)
def _pattern(template: str) -> str:
    """`plain` for text with slots, each slot standing as `{_}`."""
    literals, names = slots.split(template)
    if not names:
        return slots.escape(plain(literals[0]))
    return "{_}".join(map(_words, literals))


def name_fits(template: str, name: str) -> bool:
    """Whether a control of this name is one that the template could mean."""
    pattern = _pattern(template)
    return slots.fits(pattern, plain(name)) if "{" in pattern or "}" in pattern else pattern == plain(name)


def _label(step: WorkflowStep | JudgedStep) -> tuple[str, str, str]:
    if step.target:
        return step.action, step.target.role, step.target.name
    return step.action, "", _HOST.sub("", step.value or "") if step.action in _NAMED_BY_VALUE else ""


def step_matches(workflow_step: WorkflowStep, judged_step: JudgedStep) -> bool:
    """Whether the run's step is this step. Context counts only where the control has no name."""
    wanted, taken = _label(workflow_step), _label(judged_step)
    if wanted[:2] != taken[:2] or not name_fits(wanted[2], taken[2]):
        return False
    expected, found = workflow_step.target, judged_step.target
    if expected and found and not expected.name and expected.context and found.context:
        return name_fits(expected.context, found.context)
    return True


def _alike(one: WorkflowStep | JudgedStep, other: WorkflowStep | JudgedStep) -> bool:
    if isinstance(other, JudgedStep):
        if isinstance(one, WorkflowStep):
            return step_matches(one, other)
        a, b = _label(one), _label(other)
        return a[:2] == b[:2] and plain(a[2]) == plain(b[2])
    if isinstance(one, JudgedStep):
        return step_matches(other, one)
    a, b = _label(one), _label(other)
    return a[:2] == b[:2] and (name_fits(a[2], b[2]) or name_fits(b[2], a[2]))


def common(
    ones: Sequence[One], others: Sequence[Other], alike: Callable[[One, Other], bool]
) -> list[tuple[int, int]]:
    """The index pairs of a longest common subsequence. Of equally long ones, the earliest."""
    equal = [[alike(one, other) for other in others] for one in ones]
    longest = [[0] * (len(others) + 1) for _ in range(len(ones) + 1)]
    for i in reversed(range(len(ones))):
        row, below = longest[i], longest[i + 1]
        for j in reversed(range(len(others))):
            row[j] = below[j + 1] + 1 if equal[i][j] else max(below[j], row[j + 1])
    pairs, i, j = [], 0, 0
    while longest[i][j]:
        if equal[i][j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif longest[i][j + 1] == longest[i][j]:
            j += 1
        else:
            i += 1
    return pairs


def similarity(
    a_steps: Sequence[WorkflowStep | JudgedStep], b_steps: Sequence[WorkflowStep | JudgedStep]
) -> float:
    """From 0 to 1: the share of all their steps that the two have in common, in order."""
    total = len(a_steps) + len(b_steps)
    return 2 * len(common(a_steps, b_steps, _alike)) / total if total else 1.0


def align(workflow: Workflow, run: JudgedRun) -> list[int | None]:
    """For each step of the workflow, the index of the run's step that took it, in order."""
    actions = {step.action for step in workflow.steps}
    candidates = [index for index, step in enumerate(run.steps) if step.action in actions]
    pairs = common(workflow.steps, candidates, lambda step, index: step_matches(step, run.steps[index]))
    taken: list[int | None] = [None] * len(workflow.steps)
    for position, candidate in pairs:
        taken[position] = candidates[candidate]
    return taken
