"""One run of an agent, from its first action to its report. No fault in here reaches the agent."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

from awmd_client._passwords import is_password_entry
from awmd_client._run import Run
from awmd_client.browser_use._browser import joined
from awmd_client.browser_use._intents import Intent, intent_of
from awmd_client.browser_use._notes import Notes
from awmd_client.browser_use._witness import Witness
from awmd_client.playwright._walk import Confirm

log = logging.getLogger("awmd_client")

# The longest that recording holds an action up, before it and after.
_SECONDS = 20.0


@contextmanager
def never_raising(task: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Its text may quote the page, so only its type is logged.
        log.warning("awmd could not %s: %s", task, type(error).__name__)


class Recording:
    def __init__(self, agent: Any, run: Run, confirm: Confirm | None) -> None:
        self._agent, self._run, self._confirm = agent, run, confirm
        # The agent has taken its initial actions.
        self.has_begun = False
        self._observer: Witness | Notes | None = None
        self._connection = AsyncExitStack()
        self._last_sight: dict[str, Any] = {}
        # The model's latest answer whose thought has been recorded.
        self._thought_of: Any = agent.state.last_model_output
        # An agent that is given a new task keeps its history and its count of tokens.
        self._first_turn = len(agent.history.history)
        self._tokens_before = self._tokens()

    async def observer(self) -> Witness | Notes:
        """Only once the agent has started its browser."""
        if not self._observer:
            session = self._agent.browser_session
            self._observer = Notes(session, self._run)
            with never_raising("join the browser for replay, which takes awmd-client[browser-use]"):
                browser = await self._connection.enter_async_context(joined(session))
                page = await browser.current_page()
                self._observer = Witness(self._agent, browser, page, self._run, self._confirm)
        return self._observer

    async def watch(self, action: Any, perform: Callable[[], Awaitable[Any]]) -> Any:
        """Gives the result of `perform()`, which is browser-use's own."""
        intent: Intent | None = Intent("unknown", stays_in_browser=False)
        with never_raising("read an action"):
            may_open = not (self.has_begun or self._run._steps)
            intent = await intent_of(self._agent, action, may_open=may_open)
        result = await (self._watch_step(intent, perform) if intent else perform())
        if result.is_done:
            await self.see_the_end(result.extracted_content)
        return result

    async def see_the_end(self, answer: str | None) -> None:
        with never_raising("see the last page"):
            self._last_sight = await asyncio.wait_for((await self.observer()).last_sight(answer), _SECONDS)
        self._last_sight["answer"] = answer

    async def finish(self, success: bool | None, error: str | None) -> None:
        with never_raising("report a browser-use run"):
            await asyncio.to_thread(self._report, success, error)
        with never_raising("leave the browser"):
            await self._connection.aclose()

    async def _watch_step(self, intent: Intent, perform: Callable[[], Awaitable[Any]]) -> Any:
        observer = await self.observer()
        step: dict[str, Any] = {"action": intent.action, "value": intent.value, "secret": intent.is_secret}
        with never_raising("see the page before an action"):
            step.update(url=await self._agent.browser_session.get_current_page_url(), thought=self._thought())
            await asyncio.wait_for(observer.before(intent, step), _SECONDS)
        if intent.is_opening:
            step.update(url=None, page=None)
        if intent.action == "type_text":
            step["secret"] = is_password_entry({**step, "action": "fill", "target": step})
        step["error"] = "interrupted"
        try:
            result = await perform()
            step["error"] = result.error or intent.error
            with never_raising("see what an action did"):
                await asyncio.wait_for(observer.after(step), _SECONDS)
            return result
        finally:
            with never_raising("record an action"):
                observer.record(step)

    def _thought(self) -> str | None:
        """It goes with the first step of its turn."""
        output = self._agent.state.last_model_output
        is_new, self._thought_of = output is not self._thought_of, output
        return (output.next_goal or output.memory) if output and is_new else None

    def _report(self, success: bool | None, error: str | None) -> None:
        tokens = [now - before for now, before in zip(self._tokens(), self._tokens_before, strict=True)]
        self._run.used(input_tokens=tokens[0], output_tokens=tokens[1])
        turns = self._agent.history.history[self._first_turn :]
        result = turns[-1].result[-1] if turns and turns[-1].result else None
        if result is None or not result.is_done:
            self._run.finish(error=error or (result and result.error) or "stopped before it was done")
            return
        doubted = result.judgement is not None and not result.judgement.verdict
        claim = False if doubted else result.success
        self._run.finish(success=success, claimed_success=claim, error=error, **self._last_sight)

    def _tokens(self) -> tuple[int, int]:
        """Gemini counts its thinking only in the total."""
        calls = [call.usage for call in self._agent.token_cost_service.usage_history]
        received = (max(one.completion_tokens, one.total_tokens - one.prompt_tokens) for one in calls)
        return sum(one.prompt_tokens for one in calls), sum(received)
