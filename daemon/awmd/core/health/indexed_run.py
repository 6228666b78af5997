"""A run, read once, so that many workflows can be laid against it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from awmd.core.health.watched import DueStep, Watched
from awmd.core.matching import needed
from awmd.core.matching.steps import align, shared_steps, step_matches
from awmd.core.matching.targets import NO_ARGUMENTS, fitting
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.runs import Stop
from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.binding import bind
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


def is_site_at_work(page: PageDigest, is_used: Callable[[str, str], bool]) -> bool:
    """False for what may be an outage or a wall that the judge did not know for one."""
    if page.wall or _TROUBLE.search(page.title):
        return False
    if len(page.controls) > _FEW_CONTROLS or says_not_found(page.title):
        return True
    return any(is_used(*control) for control in page.controls)


class IndexedRun:
    def __init__(self, run: JudgedRun) -> None:
        self.run = run
        self.steps = run.steps[: needed.MAX_RUN_STEPS]
        self.agent = mark(run.agent.name, run.agent.model)
        # The indexes of the steps that took effect.
        self.acts = needed.effective(run.steps)

    @cached_property
    def direct(self) -> list[int]:
        """The indexes of the steps that are left without detours."""
        return needed.direct(self.run)

    def arguments(self, watched: Watched) -> Mapping[str, str]:
        """What the run's goal gives for the workflow's slots."""
        binding = bind(watched.workflow, Ask.of(self.run))
        return binding.arguments if binding else NO_ARGUMENTS

    def step_of(self, stop: Stop, watched: Watched) -> int | None:
        """A stop counts steps as they were served for the goal: repeats unrolled, and some steps left out."""
        steps = watched.way.steps
        if not any(step.repeat or step.needs for step in steps[: stop.step + 1]):
            return stop.step
        binding = bind(watched.workflow, Ask.of(self.run))
        ways = binding.workflow.as_cases[0].ways if binding else ()
        served = next((way for way in ways if way.id == watched.way_id), next(iter(ways), None))
        return dict(shared_steps(served.steps, steps)).get(stop.step) if served else None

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
        return [at for at in self.acts if step_matches(due.step, self.steps[at])]

    def align(self, watched: Watched, among: Sequence[int] | None = None) -> list[int | None]:
        """For each step of the way, the step of the run that took it."""
        return align([due.step for due in watched.due_steps], self.run, self.acts if among is None else among)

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
