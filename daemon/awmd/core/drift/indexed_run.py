"""A run, read once, so that many workflows can be laid against it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from awmd.core.drift.watch_list import DueStep, Watched, WatchList
from awmd.core.induction import needed
from awmd.core.induction.step_facts import MAX_RUN_STEPS
from awmd.core.matching.steps import common, shared_steps, step_key, step_matches
from awmd.core.matching.targets import NO_ARGUMENTS, fitting
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.runs import Stop
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask
from awmd.core.text.digests import mark

_NOT_FOUND = re.compile(r"not f[io]u?nd|no such|no element|missing|\b(?:404|410)\b|does not exist", re.I)
_TROUBLE = re.compile(
    r"went wrong|unavailable|maintenance|try again|overloaded|rate limit|\berror\b|\b(?:429|50[0-4])\b", re.I
)
_NETWORK = re.compile(
    r"net::err_|ns_error_|connection (?:refused|reset|closed)|\b(?:http|status) (?:429|5\d\d)", re.I
)
_FEW_CONTROLS = 8


def shows(page: PageDigest, due: DueStep, arguments: Mapping[str, str] = NO_ARGUMENTS) -> bool:
    """Whether the executor, given these arguments, would find the step's control there."""
    target = due.step.target
    if target is None or (target.role, target.name) in page.controls:
        return target is not None
    return bool(
        fitting(target.name, [name for role, name in page.controls if role == target.role], arguments)
    )


def says_not_found(text: str | None) -> bool:
    return bool(_NOT_FOUND.search(text or ""))


def is_site_at_work(page: PageDigest, watch_list: WatchList) -> bool:
    """False for what may be an outage or a wall that the judge did not know for one."""
    if page.wall or _TROUBLE.search(page.title):
        return False
    if len(page.controls) > _FEW_CONTROLS or says_not_found(page.title):
        return True
    return any(watch_list.has_control(*control) for control in page.controls)


class IndexedRun:
    def __init__(self, run: JudgedRun) -> None:
        self.run = run
        self.steps = run.steps[:MAX_RUN_STEPS]
        self.agent = mark(run.agent.name, run.agent.model)
        # The indexes of the steps that took effect.
        self.acts = needed.effective(run.steps)
        self._by_key: defaultdict[tuple[str, str, str], list[int]] = defaultdict(list)
        for index in self.acts:
            self._by_key[step_key(self.steps[index])].append(index)

    @cached_property
    def direct(self) -> list[int]:
        """The indexes of the steps that are left without detours."""
        return needed.direct(self.run)

    def arguments(self, watched: Watched) -> Mapping[str, str]:
        """What the run's goal gives for the workflow's slots."""
        binding = bind(watched.workflow, Ask(self.run.goal, self.run.task, self.run.inputs, self.run.user))
        return binding.arguments if binding else NO_ARGUMENTS

    def step_of(self, stop: Stop, watched: Watched) -> int | None:
        """A stop counts steps as they were served for the goal: repeats unrolled, and some steps left out."""
        steps = watched.workflow.steps
        if not any(step.repeat or step.needs for step in steps[: stop.step + 1]):
            return stop.step
        binding = bind(watched.workflow, Ask(self.run.goal, self.run.task, self.run.inputs, self.run.user))
        return dict(shared_steps(binding.workflow.steps, steps)).get(stop.step) if binding else None

    @cached_property
    def was_hindered(self) -> bool:
        """Whether an outage or a wall, and not the way that it took, may have made it fail."""
        run = self.run
        if run.succeeded or run.verdict.kind == "blocked":
            return not run.succeeded
        last = run.page_at(run.final_page)
        if last and (last.wall or _TROUBLE.search(last.title)):
            return True
        errors = (step.error for step in self.steps if step.error)
        return any(page.wall in ("outage", "captcha") for page in run.pages) or any(
            map(_NETWORK.search, errors)
        )

    def matches(self, due: DueStep) -> Sequence[int]:
        """The steps of the run that are this step."""
        if due.key:
            return self._by_key.get(due.key, ())
        return [at for at in self.acts if step_matches(due.step, self.steps[at])]

    def align(self, watched: Watched, among: Sequence[int] | None = None) -> list[int | None]:
        """For each step of the workflow, the step of the run that took it."""
        matches = [
            [at for at in self.matches(due) if among is None or at in among] for due in watched.due_steps
        ]
        taken: list[int | None] = []
        last = -1
        for found in matches:
            at = next((at for at in found if at > last), None)
            taken.append(at)
            last = last if at is None else at
        if all(at is not None or not found for at, found in zip(taken, matches, strict=True)):
            return taken
        candidates = sorted({at for found in matches for at in found})
        pairs = dict(common(matches, candidates, lambda found, at: at in found))
        return [candidates[pairs[index]] if index in pairs else None for index in range(len(matches))]

    def failed_at(self, due: DueStep) -> bool:
        """Whether the agent tried the step, and was told that there is no such thing."""
        tried = (step for step in self.steps if step.error and says_not_found(step.error))
        return any(step_matches(due.step, step) for step in tried)

    def view(self, index: int) -> tuple[str | None, PageDigest | None]:
        """The address and the page before a step, or at the end."""
        if index >= len(self.run.steps):
            return self.run.final_url, self.run.page_at(self.run.final_page)
        return self.run.steps[index].url, self.run.page_at(self.run.steps[index].page)

    def next_act(self, after: int) -> int:
        return next((at for at in self.acts if at > after), len(self.steps))
