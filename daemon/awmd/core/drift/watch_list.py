"""Workflows in the form in which runs are compared with them, and an index of a site's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from awmd.core.matching.expected import is_open_segment
from awmd.core.matching.steps import step_key
from awmd.core.matching.targets import CUT, frame
from awmd.core.matching.wordings import fixed_words, splits
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.site.history import Changes
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.urls import segments
from awmd.core.text.words import terms, without_counts

_OPENING = ("click", "hover")
_MAX_STEPS = 100
_TERMS_LOOKED_UP = 4
_POSTINGS_READ = 24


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


class Watched:
    """A workflow, with where each of its steps is due."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.id = workflow.id
        steps = workflow.steps[:_MAX_STEPS]
        self.due_steps = [_due_step(steps, index) for index in range(len(steps))]
        # The same for revisions that differ only in their wording.
        self.shape = mark(*((due.place, step_key(due.step)) for due in self.due_steps))
        wordings = (
            tuple(goal for case in workflow.cases for goal in case.goals)
            or workflow.goals
            or (slots.escape(workflow.description),)
        )
        self.terms = {term for wording in wordings for term in terms(" ".join(slots.split(wording)[0]))}
        self._wordings = [wording for wording in wordings if any(fixed_words(wording))]

    def task_of(self, run: JudgedRun) -> str | None:
        """A mark of the task, if the run is at the one that the workflow is for."""
        workflow = self.workflow
        if run.task and workflow.task:
            return mark(workflow.task) if run.task == workflow.task else None
        is_asked = any(splits(wording, run.goal) for wording in self._wordings)
        return mark(fixed_words(self._wordings[0])) if is_asked else None


@lru_cache(maxsize=512)
def as_watched(workflow: Workflow) -> Watched:
    return Watched(workflow)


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


class WatchList:
    """Finds workflows by their tasks and controls, in a time that does not grow with their number."""

    def __init__(self) -> None:
        self.workflows: dict[str, Watched] = {}
        self._index: defaultdict[tuple[str, str], set[str]] = defaultdict(set)

    def update(self, changes: Changes) -> tuple[list[Watched], list[Watched]]:
        """Gives those that have come, and those that have gone or were replaced."""
        gone = [self.workflows[id] for id in sorted(changes) if id in self.workflows]
        for watched in gone:
            del self.workflows[watched.id]
            for key in set(_keys(watched)):
                self._index[key].remove(watched.id)
                if not self._index[key]:
                    del self._index[key]
        workflows = (changes[id] for id in sorted(changes))
        come = [as_watched(one) for one in workflows if one and one.kind == "workflow" and one.steps]
        for watched in come:
            self.workflows[watched.id] = watched
            for key in _keys(watched):
                self._index[key].add(watched.id)
        return come, gone

    def at(self, place: str) -> list[Watched]:
        return [self.workflows[id] for id in sorted(self._index.get(("place", place), ()))]

    def using(self, control: str) -> list[Watched]:
        return [self.workflows[id] for id in sorted(self._index.get(("control", control), ()))]

    def has_place(self, place: str) -> bool:
        return ("place", place) in self._index

    def has_control(self, role: str, name: str) -> bool:
        return ("name", f"{role} {without_counts(name)}") in self._index

    def near(self, run: JudgedRun) -> list[Watched]:
        """Those for the task that it names, and those whose wordings share its goal's rarest words."""
        goal_terms, named = terms(run.goal), sorted(self._index.get(("task", run.task or ""), ()))
        known = sorted((len(self._index["term", t]), t) for t in goal_terms if ("term", t) in self._index)
        postings = (self._index["term", term] for size, term in known[:_TERMS_LOOKED_UP])
        ids = (id for ids in postings if len(ids) <= 4 * _POSTINGS_READ for id in sorted(ids))
        return [self.workflows[id] for id in islice(dict.fromkeys(chain(named, ids)), _POSTINGS_READ)]


def _keys(watched: Watched) -> Iterator[tuple[str, str]]:
    for due in watched.due_steps:
        yield from (("place", due.place), ("control", due.control))
        if due.key:
            yield "name", f"{due.key[1]} {due.key[2]}"
    yield from (("term", term) for term in watched.terms)
    if watched.workflow.task:
        yield "task", watched.workflow.task
