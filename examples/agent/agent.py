"""The loop: look, decide, act. It is the same with and without memory."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Page

from awmd_client import Run, Workflow, WorkflowStep
from awmd_client.playwright import AsyncRecorder, Execution, View
from examples.agent.browser import AT_REST
from examples.agent.explorer import Explorer
from examples.agent.goal import Goal
from examples.agent.moves import unasked_harm

if TYPE_CHECKING:
    from openai import AsyncOpenAI

    from examples.agent.model import ModelDecider


@dataclass(frozen=True)
class Attempt:
    # A decision is what costs a model call: one action, or one call of a whole workflow.
    decisions: int
    steps: int
    claimed_success: bool | None = None
    answer: str | None = None
    url: str | None = None
    page: str | None = None
    # What came of the replay, if one was tried.
    replay: Execution | None = None

    def report(self, run: Run, success: bool | None) -> None:
        """`success` is the caller's own check, or None to leave the verdict to the daemon."""
        run.finish(
            success=success,
            claimed_success=self.claimed_success,
            answer=self.answer,
            url=self.url,
            page=self.page,
        )


@dataclass(frozen=True)
class Agent:
    """With no `model`, an explorer. `as_tools` has it call workflows, and not only read them.

    With `replays`, a workflow that may run alone does so first, and the agent only takes over if that stops.
    """

    max_steps: int = 20
    as_tools: bool = False
    model: str | None = None
    # By default, as OPENAI_BASE_URL and OPENAI_API_KEY say.
    openai: AsyncOpenAI | None = None
    replays: bool = False

    async def attempt(
        self, page: Page, run: Run, *, seed: object = 0, over: Callable[[], Awaitable[bool]] | None = None
    ) -> Attempt:
        """Works on `run.goal` from where the page stands. It leaves the run for the caller to finish.

        `over` is for a setting that ends episodes by itself. Without it, the agent judges when it is done.
        """
        decider = self._decider(recorder := _recorder(page, run), run, seed)
        decisions, steps, ended = 0, 0, False
        view: View = await recorder.look()
        replay = await recorder.replay() if self.replays else None
        if replay:
            if replay.finished:
                end = replay.view
                return Attempt(0, len(replay.done), True, replay.answer, end.url, end.page, replay)
            decider.take_over(run.memory.workflows[0], replay, view)
            steps, view = len(replay.done), await recorder.look()
        while not ended and max(decisions, steps) < self.max_steps:
            taken = await decider.decide(view, self.max_steps - steps)
            if taken is None:
                decisions += bool(self.model)  # A model is called to say that it has finished.
                break
            decisions, steps = decisions + 1, steps + taken
            view = await recorder.look()
            ended = await over() if over else decider.sees_success(view)
        claim = decider.claims_success(view, ended=ended)
        return Attempt(decisions, steps, claim, decider.answer, view.url, view.page, replay)

    def _decider(self, recorder: AsyncRecorder, run: Run, seed: object) -> Explorer | ModelDecider:
        if not self.model:
            return Explorer(recorder, run, seed=seed, as_tools=self.as_tools)
        # The explorer has no need of the openai package, which is slow to import.
        from examples.agent.model import ModelDecider, default_client

        return ModelDecider(
            recorder, run, self.openai or default_client(), self.model, as_tools=self.as_tools
        )


def _recorder(page: Page, run: Run) -> AsyncRecorder:
    def confirm(workflow: Workflow, step: WorkflowStep) -> bool:
        """Nobody is there to ask, so the goal is the authority. It never covers leaving the site."""
        if step.action == "goto":
            return urlsplit(urljoin(page.url, step.value or ""))[:2] == urlsplit(page.url)[:2]
        return not (step.target and unasked_harm(Goal(run.goal), step.target.name))

    # Each look already waits for the page to come to rest, so a missing target will not turn up later.
    return AsyncRecorder(page, run, confirm=confirm, timeout=5, patience=0, ready=AT_REST)
