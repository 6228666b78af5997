"""A way in the form in which runs are compared with it: each step, and where it is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Lock

from cachetools import LRUCache, cached

from awmd.core.matching.steps import step_key, way_id
from awmd.core.matching.targets import CUT, frame
from awmd.core.matching.wordings import splits
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Case, Way, Workflow, owner_of
from awmd.core.shared.urls import is_open_segment, segments
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.words import without_counts

_OPENING = ("click", "hover")
_MAX_STEPS = 100


@dataclass(frozen=True, slots=True)
class DueStep:
    """One step, and where it is due."""

    step: WorkflowStep
    # The same for one control on one page, in whichever workflow.
    place: str
    # The same for controls of one role and name, on whichever page.
    control: str
    # Action, role and plain name, where those alone tell the step.
    key: tuple[str, str, str] | None
    # None stands for a slot.
    path: tuple[str | None, ...] | None
    # Whether a page's digest would show the target.
    is_listed: bool
    # Whether no value of the task has a say in what the page holds.
    is_fixed: bool

    @property
    def may_be_left_out(self) -> bool:
        return self.step.optional or bool(self.step.needs) or self.step.checked is not None

    def is_at(self, url: str | None) -> bool | None:
        """None where either address is unknown."""
        if self.path is None or url is None:
            return None
        path = segments(url)
        return len(path) == len(self.path) and all(
            a in (None, b) for a, b in zip(self.path, path, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Watched:
    workflow: Workflow
    case: Case
    way: Way

    @property
    def id(self) -> str:
        return self.workflow.id

    @property
    def leads(self) -> bool:
        return self.way is self.case.ways[0]

    @cached_property
    def way_id(self) -> str:
        return way_id(self.way)

    @cached_property
    def due_steps(self) -> list[DueStep]:
        return due_steps_of(self.way.steps)

    @cached_property
    def shape(self) -> str:
        return mark(*((due.place, step_key(due.step)) for due in self.due_steps))


@cached(LRUCache(4096), key=lambda workflow: workflow.revision, lock=Lock())
def ways_of(workflow: Workflow) -> list[Watched]:
    """Of all its cases. The first has its `steps`."""
    return [Watched(workflow, case, way) for case in workflow.as_cases for way in case.ways if way.steps]


def ways_for(workflow: Workflow, run: JudgedRun) -> tuple[list[Watched], bool]:
    """Those of the case that the run would be served, and whether the run is at this workflow's task."""
    ways, owners = ways_of(workflow), (None, owner_of(run.user))
    leading = sorted((one for one in ways if one.leads), key=lambda one: one.case.owner not in owners)
    is_named = run.task is not None and run.task in (workflow.task, workflow.name)
    may_fit = is_named or not (run.task and workflow.task)
    worded = next(
        (one for one in leading if may_fit and any(splits(goal, run.goal) for goal in one.case.goals)), None
    )
    case = (worded or leading[0]).case
    return [one for one in ways if one.case is case], is_named or bool(worded)


@lru_cache(maxsize=1024)
def due_steps_of(steps: tuple[WorkflowStep, ...]) -> list[DueStep]:
    return [_due_step(steps, index) for index in range(len(steps[:_MAX_STEPS]))]


def _due_step(steps: Sequence[WorkflowStep], index: int) -> DueStep:
    step, earlier = steps[index], steps[:index]
    target, key = step.target, step_key(step)
    path = tuple(None if is_open_segment(part) else part for part in segments(step.url)) if step.url else None
    # The same name in two menus or dialogs of a page is two controls.
    opener = next(
        (
            one
            for one in reversed(earlier)
            if not one.optional and (one.action in _OPENING or one.url != step.url)
        ),
        None,
    )
    opened_by = frame(opener.target.name) if opener and opener.target and opener.url == step.url else None
    is_literal = target is not None and not slots.names(target.name) and CUT not in target.name
    name = without_counts(slots.fill(target.name, {})) if target and is_literal else ""
    is_listed = target is not None and target.role in CONTROL_ROLES and bool(frame(target.name).strip("{}"))
    takes_values = any(one.parameters for one in earlier) or None in (path or ())
    return DueStep(
        step=step,
        place=mark(path, opened_by, key[1:] if target else key),
        control=mark(key[1:] if target else key),
        key=(key[0], target.role, name) if target and name else None,
        path=path,
        is_listed=is_listed,
        is_fixed=is_literal and not takes_values and not slots.names(target.context if target else None),
    )
