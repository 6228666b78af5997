"""Which workflows the upgrade breaks, and when they leave service. It takes no word of the daemon's for it.

Each workflow in service at the upgrade is replayed by the executor on both versions, on a task for
which it was served with all its arguments.
"""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from awmd.core.matching.steps import step_matches
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.workflows import WorkflowStep
from awmd.core.text import slots
from awmd_client import Memory, Workflow
from bench.wagtail.arms import Daemon
from bench.wagtail.episode import Desk, Episode
from bench.wagtail.library import Library


class Fate(BaseModel):
    id: str
    name: str
    steps: list[WorkflowStep]
    # Untested: it was never served whole, or does not run from the dashboard even on the old version.
    upgrade: Literal["broken", "unaffected", "untested"] = "untested"
    # How many of its steps the executor takes on the new version.
    reached: int = 0
    # The runs that took those steps, and so met the change, while it was still in service.
    met: int = 0
    # Whether it has been withdrawn or, if broken, has had its steps changed.
    left: bool = False
    # Whether drift detection reported it.
    flagged: bool = False

    def is_met_by(self, run: JudgedRun) -> bool:
        taken = iter(run.steps)
        return all(any(_is_taken(step, other, run) for other in taken) for step in self.steps[: self.reached])

    def has_left(self, now: list[WorkflowStep] | None) -> bool:
        upto = self.reached + 1
        return now is None or (self.upgrade == "broken" and _moves(now[:upto]) != _moves(self.steps[:upto]))


def _is_taken(step: WorkflowStep, other: JudgedStep, run: JudgedRun) -> bool:
    """A name that is all slot fits any control, so there it must be one that the goal names."""
    is_slot = step.target and other.target and slots.names(step.target.name)
    return step_matches(step, other) and not (is_slot and other.target and other.target.name not in run.goal)


def _moves(steps: list[WorkflowStep]) -> list[object]:
    return [(step.action, step.target and (step.target.role, step.target.name)) for step in steps]


@dataclass(frozen=True)
class _Case:
    kind: str
    seed: str
    workflow: Workflow

    async def replay(self, library: Library) -> Episode:
        return await library.replay(self.kind, self.seed, self.workflow)


class Audit:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._controls: dict[str, tuple[_Case, Episode]] = {}
        self.fates: dict[str, Fate] = {}

    async def before_upgrade(self, desk: Desk, library: Library, seeds: dict[str, str]) -> None:
        """`seeds` gives one task of each kind."""
        for one in await self._in_service():
            self.fates[one["id"]] = Fate.model_validate(one)
        served: list[tuple[str, Memory]] = []
        for kind, seed in seeds.items():
            served.append(
                (kind, await self._daemon.memory(goal=desk.set_task(kind, seed).goal, url=desk.site.admin))
            )
        ranked = [(rank, kind, one) for kind, memory in served for rank, one in enumerate(memory.workflows)]
        for _, kind, workflow in sorted(ranked, key=lambda entry: entry[0]):
            if workflow.id not in self._controls and set(workflow.parameters) <= set(workflow.arguments):
                case = _Case(kind, seeds[kind], workflow)
                if (control := await case.replay(library)).steps == len(workflow.steps):
                    self._controls[workflow.id] = case, control

    async def after_upgrade(self, library: Library) -> None:
        for id, (case, control) in self._controls.items():
            episode, fate = await case.replay(library), self.fates[id]
            is_worse = episode.steps < control.steps or episode.success < control.success
            fate.upgrade, fate.reached = "broken" if is_worse else "unaffected", episode.steps

    async def note(self, run: JudgedRun) -> None:
        """After the daemon has learned from a run on the new version."""
        now = {one["id"]: Fate.model_validate(one).steps for one in await self._in_service()}
        findings = (await self._daemon.get("/v1/events", kind="drift", limit=500))["events"]
        for fate in self.fates.values():
            fate.met += not fate.left and fate.upgrade == "broken" and fate.is_met_by(run)
            fate.left |= fate.has_left(now.get(fate.id))
            fate.flagged |= any(finding["details"].get("workflow") == fate.id for finding in findings)

    async def _in_service(self) -> Any:
        return (await self._daemon.get("/v1/memory"))["workflows"]
