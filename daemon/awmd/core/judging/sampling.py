"""Which runs are worth a model call: every run of a new shape, and a random few of the rest."""

import hashlib
import re
from collections import deque
from dataclasses import dataclass, field

from cachetools import LRUCache

from awmd.core.matching.steps import align, is_within
from awmd.core.matching.wordings import splits
from awmd.core.model.evidence import CHECKED, JudgedRun, JudgedStep
from awmd.core.model.proposals import Source
from awmd.core.model.workflows import Workflow
from awmd.core.text.secrets import REDACTED

_MAX_SHAPES = 50_000
_MAX_NAMES = 200_000
# A shape that keeps failing is well known too, after this many times the usual number of runs,
# and sooner if none has succeeded.
_PATIENCE, _PATIENCE_WITHOUT_SUCCESS = 3, 1.5
# A longer way is no detour once this many of a task's latest runs took it, as after a step is added.
_LATEST, _HABIT = 5, 3
_MAX_TASKS = 10_000
_MAX_PATHS = 8
_MAX_LINKS_TRIED = 30
_NUMBER = re.compile(r"\b[^\W\d]*+\d[\w.,/:-]*")
_COMMAND_ROLES = ("button", "menuitem", "tab")
_LEAVES_NO_TRACE = ("scroll", "wait", "hover")


def bears_on(run: JudgedRun, workflow: Workflow) -> bool:
    """For a run that does not say what it was served: it has the workflow's goal, or mostly its steps."""
    if any(splits(wording, run.goal) for case in workflow.as_cases for wording in case.goals):
        return True
    taken = align(workflow.steps, run)
    return bool(taken) and taken[-1] is not None and 2 * taken.count(None) <= len(taken)


def outline(run: JudgedRun) -> list[str]:
    """Each step without the task's own values. Steps that repeat the one before are left out."""
    goal = run.goal.casefold()
    typed = {step.value.casefold() for step in run.steps[:100] if step.value and step.action != "press"}
    lines: list[str] = []
    for step in run.steps:
        if step.action not in _LEAVES_NO_TRACE:
            line = f"{step.action} {_control(step, goal, typed)}"
            if line not in lines[-1:]:
                lines.append(line)
    return lines


def shape_of(run: JudgedRun, lines: list[str] | None = None) -> str:
    """The same for runs that take one path with other values. It holds no text from the run."""
    path = "\n".join([run.namespace, run.site, *(outline(run) if lines is None else lines)])
    return hashlib.sha256(path.encode()).hexdigest()[:16]


def path_of(run: JudgedRun) -> str | None:
    """None for a checked run, which needs no vote."""
    return None if run.verdict.basis in CHECKED else shape_of(run)


def source_of(run: JudgedRun) -> Source:
    return Source(
        run=run.id,
        fingerprint=run.fingerprint,
        basis=run.verdict.basis,
        user=run.user,
        path=path_of(run),
        at=run.at,
    )


def _control(step: JudgedStep, goal: str, typed: set[str]) -> str:
    if not step.target:
        return _NUMBER.sub("0", (step.value or "").partition("?")[0]) if step.action == "goto" else ""
    name = step.target.name.casefold()
    may_be_data = step.value is None and len(name) > 2
    # A command that the goal names, such as Archive, is what tells one task from another.
    is_command = step.target.role in _COMMAND_ROLES and name in goal
    was_given = name in goal or any(len(value) > 2 and value in name for value in typed)
    if (step.in_row or (may_be_data and was_given)) and not (is_command and name not in typed):
        return step.target.role
    return f"{step.target.role} {_NUMBER.sub('0', REDACTED.sub('0', name))}"


def _goal_without_values(run: JudgedRun) -> str:
    goal = run.goal.casefold()
    for step in run.steps[:100]:
        if step.value and len(step.value) > 2:
            goal = goal.replace(step.value.casefold(), "0")
    return _NUMBER.sub("0", goal)


@dataclass
class _Shape:
    # The runs that were judged as new, as id by voice.
    runs: dict[str, str] = field(default_factory=dict)
    successes: int = 0
    setbacks: int = 0


@dataclass
class _Task:
    """The runs whose goals differ only in their values."""

    # The outlines of its shapes, by key.
    paths: LRUCache[str, list[str]] = field(default_factory=lambda: LRUCache(_MAX_PATHS))
    latest: deque[str] = field(default_factory=lambda: deque(maxlen=_LATEST))


class Sampler:
    """A run's chance depends on earlier runs only, never on its verdict, so weighted rates are unbiased.

    It is a bounded cache in one process: losing it costs a few calls for each shape, and nothing else.
    """

    def __init__(self, new_runs: int, share: float) -> None:
        self._new_runs = new_runs
        self._share = share
        self._shapes = LRUCache[str, _Shape](_MAX_SHAPES)
        self._tasks = LRUCache[int, _Task](_MAX_TASKS)
        self._names = LRUCache[int, str](_MAX_NAMES)

    def chance(self, run: JudgedRun) -> tuple[str, float]:
        """The run's shape, and the chance with which it is to be judged."""
        key = self._without_detours(run, self._without_passing_names(run))
        shape = self._shapes.setdefault(key, _Shape())
        # Admission counts copies once, and one user's runs too: judging more of them would admit nothing.
        voice = f"{run.user}/{shape.setbacks}" if run.user else run.fingerprint
        patience = _PATIENCE if shape.successes else _PATIENCE_WITHOUT_SUCCESS
        if len(shape.runs) < min(self._new_runs + shape.setbacks, patience * self._new_runs):
            shape.runs.setdefault(voice, run.id)
        return key, 1.0 if run.id in shape.runs.values() else self._share

    def note_verdict(self, key: str, *, succeeded: bool) -> None:
        """A run that did not succeed teaches no workflow, so another of its shape takes its place."""
        if shape := self._shapes.get(key):
            shape.successes += succeeded
            shape.setbacks += not succeeded

    def _without_detours(self, run: JudgedRun, lines: list[str]) -> str:
        """A run that takes a known path for its task, and wanders on the way, has that path's shape."""
        key, goal = shape_of(run, lines), hash((run.namespace, run.site, _goal_without_values(run)))
        task = self._tasks.setdefault(goal, _Task())
        task.latest.append(key)
        if key not in task.paths and task.latest.count(key) < _HABIT:
            known = self._working_path_within(task, lines) or self._shape_but_for_a_link(task, run, lines)
            if known:
                return known
        task.paths.setdefault(key, lines)
        return key

    def _working_path_within(self, task: _Task, lines: list[str]) -> str | None:
        """Beside a path that fails, the further steps may be just what it lacks."""
        for key in task.paths:
            shape = self._shapes.get(key)
            works = shape and shape.successes > shape.setbacks
            if works and (path := task.paths[key])[-1:] == lines[-1:] and is_within(path, lines):
                return key
        return None

    def _shape_but_for_a_link(self, task: _Task, run: JudgedRun, lines: list[str]) -> str | None:
        """A look at one more page seldom mends a path or spoils it, so this holds for one that fails too."""
        links = (
            at for at, line in enumerate(lines[:-1][:_MAX_LINKS_TRIED]) if line.startswith("click link ")
        )
        keys = (shape_of(run, lines[:at] + lines[at + 1 :]) for at in links)
        return next((key for key in keys if key in self._shapes), None) if task.paths else None

    def _without_passing_names(self, run: JudgedRun) -> list[str]:
        """On a known path, one name that no other run has shown is taken for data, such as a search hit."""
        lines = outline(run)
        unseen = set()
        for line in lines:
            first_run = self._names.setdefault(hash((run.namespace, run.site, line)), run.id)
            if first_run == run.id:
                unseen.add(line)
        if len(unseen) == 1 and len(lines) > 2:
            return ["?" if line in unseen else line for line in lines]
        return lines
