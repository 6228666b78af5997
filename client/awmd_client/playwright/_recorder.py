"""The two faces of the recorder, for sync and async pages."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from awmd_client._memory import Memory, Workflow
from awmd_client._run import Run
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._calls import at_once
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._execution import Execution, Stop
from awmd_client.playwright._executor import Executor
from awmd_client.playwright._inputs import called_with
from awmd_client.playwright._tools import by_tool_name
from awmd_client.playwright._walk import Confirm, Manner

if TYPE_CHECKING:
    from playwright import async_api, sync_api


class _Recording:
    def __init__(
        self,
        page: sync_api.Page | async_api.Page,
        run: Run,
        *,
        confirm: Confirm | None = None,
        timeout: float = 10.0,
        patience: float = 2.0,
        ready: str = "true",
    ) -> None:
        """`confirm(workflow, step)` is asked before a workflow's step that changes data or leaves the site.
        `step.writes` is what it is about to send. Without the hook, every such step is declined. `timeout`
        bounds an action, and `patience` a workflow's wait on an idle page, in seconds. `ready` is a
        JavaScript expression that is true once the page is at rest; a look waits up to two seconds for it.
        """
        self._actor = Actor(page, run, timeout, ready)
        self._manner = Manner(confirm, patience)
        self._answer: str | None = None

    @property
    def current_page(self) -> Any:
        """The tab that is being acted on."""
        return self._actor.page

    async def _execute(
        self,
        called: Workflow | str,
        arguments: Mapping[str, object] | str | None,
        start: int | None,
        manner: Manner | None = None,
    ) -> Execution:
        workflow = by_tool_name(self._actor.run.memory).get(called) if isinstance(called, str) else called
        if workflow is None:
            return Execution((), await self._actor.look(), "unsupported", f"no workflow is called {called!r}")
        try:
            workflow, texts = await called_with(workflow, arguments, self._fetch)
        except Stop as stop:
            self._actor.run.stopped(workflow.id, 0, stop.reason)
            return Execution((), await self._actor.look(), stop.reason, stop.detail)
        execution = await Executor(self._actor, workflow, manner or self._manner, texts).execute(start)
        self._answer = execution.answer or self._answer
        return execution

    async def _fetch(self, task: str, inputs: Mapping[str, object]) -> Memory:
        return self._actor.run._fetch(task, inputs)

    async def _replay(self, start: int | None, rehearse: bool) -> Execution | None:
        memory = self._actor.run.memory
        if memory.status != "fresh" or not memory.workflows or not memory.workflows[0].replayable:
            return None
        manner = replace(self._manner, is_alone=True, rehearses=rehearse)
        return await self._execute(memory.workflows[0], None, start, manner)

    async def _last_sight(self, answer: str | None) -> dict[str, Any]:
        try:
            view = await self._actor.look()
        except Exception:  # The page has closed, and the run is still worth reporting.
            return {}
        await self._actor.note_answer(self._answer if answer is None else answer)
        return {"url": view.url, "page": view.page}


class Recorder(_Recording):
    """Acts on a sync page, and records each action as a step of the run."""

    def look(self) -> View:
        """The page and its controls, which can be acted on until the next look or action."""
        return at_once(self._actor.look())

    def act(
        self,
        action: str,
        on: sync_api.Locator | Control | None = None,
        value: str | None = None,
        *,
        thought: str | None = None,
        secret: bool = False,
    ) -> None:
        """click, dblclick, fill, type, select, check, uncheck, upload, hover, press, goto, back, scroll,
        wait, switch_tab, open_tab or close_tab. accept_dialog, dismiss_dialog and answer_dialog go before
        the action that opens the browser's dialog.

        An action that fails is recorded, and Playwright's error is raised.
        """
        at_once(self._actor.act(action, on, value, thought, secret))

    def replay(self, *, start: int | None = None, rehearse: bool = False) -> Execution | None:
        """Does the whole task with no model. None, with nothing done, where no workflow may run alone.

        A write is sent only if it fits the task's contract. With `rehearse`, the first is checked and not
        sent.
        """
        return at_once(self._replay(start, rehearse))

    def execute(
        self,
        workflow: Workflow | str,
        arguments: Mapping[str, object] | str | None = None,
        *,
        start: int | None = None,
    ) -> Execution:
        """Runs a workflow, or the tool of that name. `arguments`, or their JSON, add to the served ones.
        They are those of `workflow.inputs`, and any other is an error.

        `start` is the step to begin at, from 0. Without it, a retry goes on where the last call stopped.
        """
        return at_once(self._execute(workflow, arguments, start))

    def finish(
        self,
        *,
        success: bool | None = None,
        claimed_success: bool | None = None,
        answer: str | None = None,
        error: str | None = None,
    ) -> None:
        """`Run.finish`, with the page as it is now, and unless another is given, a workflow's answer."""
        sight = at_once(self._last_sight(answer))
        self._actor.run.finish(
            success=success,
            claimed_success=claimed_success,
            answer=self._answer if answer is None else answer,
            error=error,
            **sight,
        )


class AsyncRecorder(_Recording):
    """`Recorder`, for an async page. Its `confirm` may be async too."""

    async def _fetch(self, task: str, inputs: Mapping[str, object]) -> Memory:
        return await asyncio.to_thread(self._actor.run._fetch, task, inputs)

    async def look(self) -> View:
        return await self._actor.look()

    async def act(
        self,
        action: str,
        on: async_api.Locator | Control | None = None,
        value: str | None = None,
        *,
        thought: str | None = None,
        secret: bool = False,
    ) -> None:
        await self._actor.act(action, on, value, thought, secret)

    async def replay(self, *, start: int | None = None, rehearse: bool = False) -> Execution | None:
        return await self._replay(start, rehearse)

    async def execute(
        self,
        workflow: Workflow | str,
        arguments: Mapping[str, object] | str | None = None,
        *,
        start: int | None = None,
    ) -> Execution:
        return await self._execute(workflow, arguments, start)

    async def finish(
        self,
        *,
        success: bool | None = None,
        claimed_success: bool | None = None,
        answer: str | None = None,
        error: str | None = None,
    ) -> None:
        sight = await self._last_sight(answer)
        await asyncio.to_thread(
            self._actor.run.finish,
            success=success,
            claimed_success=claimed_success,
            answer=self._answer if answer is None else answer,
            error=error,
            **sight,
        )
