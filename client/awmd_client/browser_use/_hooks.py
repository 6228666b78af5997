"""Hooks into an agent for the length of one run: memory in its prompt, a replay first, and each action."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from typing import Any

from awmd_client._client import Client
from awmd_client._run import Run
from awmd_client.browser_use._recording import Recording, never_raising
from awmd_client.browser_use._witness import Witness
from awmd_client.playwright import Execution
from awmd_client.playwright._calls import done
from awmd_client.playwright._walk import Confirm

Check = Callable[[Any], bool | Awaitable[bool | None] | None]

_UNSUPPORTED = (
    "run_agent records browser-use 0.13, and this agent lacks its step callbacks, as 1.0 does. "
    'Install "browser-use<1", or call agent.run() yourself and give run.memory.text to the agent.'
)
_STOPPED = (
    "A saved workflow began this task, and stopped. Go on from there, and repeat nothing that was sent."
)
_BROKE_OFF = "A saved workflow began this task, and broke off. See what has been done before you change data."
_ONLY_REPORT = "A saved workflow has done this task. Do not do it again: only report the result."


async def run_agent(
    agent: Any,
    run: Client | Run,
    *,
    user: str | None = None,
    site: str | None = None,
    check: Check | None = None,
    confirm: Confirm | None = None,
    **options: Any,
) -> Any:
    """Returns `await agent.run(**options)`, and reports the run however it ends.

    Given a client, it starts a run for `user` on `site`, and puts its memory into the agent's prompt.
    Given a run of your own, both are yours to do.

    A workflow that may run alone does so first, and if it finishes, no model is called. `confirm` is asked
    before it changes data, as with `AsyncRecorder`. `check(agent)`, plain or async, is your own test of the
    result, and is called with the browser still open. The agent's own hooks go on being called.

    Raises TypeError for an agent of browser-use 1.0 or later, before it starts.
    """
    if "register_new_step_callback" not in vars(agent):
        raise TypeError(_UNSUPPORTED)
    if not isinstance(run, Client) and (user or site):
        raise ValueError("this run has fetched its memory already: give user and site to astart")
    with ExitStack() as changes:
        if isinstance(run, Client):
            goal, url = agent.task.partition("\nExpected output format: ")[0], await _first_url(agent)
            run = await run.astart(goal, site=site, url=url, user=user, secrets=_secrets(agent))
            prompt = agent.message_manager.state.history
            text = f"{prompt.system_message.text}\n{run.memory.text}"
            _set(changes, prompt, system_message=prompt.system_message.model_copy(update={"content": text}))
        run.hide(*_secrets(agent))
        return await _Hooks(agent, run, check, confirm, changes).run(**options)


async def _first_url(agent: Any) -> str:
    """An address in its task has become an initial action too. A follow-up task takes none."""
    actions = () if agent.state.follow_up_task else agent.initial_actions or ()
    openings = (action.model_dump(exclude_unset=True).get("navigate") for action in actions)
    opening = next(filter(None, openings), None)
    return str(opening["url"] if opening else await agent.browser_session.get_current_page_url())


def _secrets(agent: Any) -> list[str]:
    """`sensitive_data` may be grouped by domain."""
    groups = (
        one.values() if isinstance(one, Mapping) else [one] for one in (agent.sensitive_data or {}).values()
    )
    return [secret for group in groups for secret in group]


def _set(changes: ExitStack, owner: Any, **attributes: Any) -> None:
    """Until the run ends."""
    for name, value in attributes.items():
        changes.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


class _WatchedTools:
    """Stands in for one agent's tools, which other agents may share."""

    def __init__(self, tools: Any, recording: Recording) -> None:
        self._tools, self._recording = tools, recording

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tools, name)

    async def act(self, action: Any, *arguments: Any, **options: Any) -> Any:
        return await self._recording.watch(action, lambda: self._tools.act(action, *arguments, **options))


class _Hooks:
    def __init__(
        self, agent: Any, run: Run, check: Check | None, confirm: Confirm | None, changes: ExitStack
    ) -> None:
        self._agent, self._run, self._check, self._changes = agent, run, check, changes
        self._recording = Recording(agent, run, confirm)
        self._own_done_hook = agent.register_done_callback
        self._success: bool | None = None

    async def run(self, on_step_start: Callable[[Any], Awaitable[None]] | None = None, **options: Any) -> Any:
        async def before_a_turn(agent: Any) -> None:
            if on_step_start:
                await on_step_start(agent)
            if not self._recording.has_begun:
                self._recording.has_begun = True
                await self._replay()

        tools, error = _WatchedTools(self._agent.tools, self._recording), None
        _set(self._changes, self._agent, tools=tools, register_done_callback=self._when_done)
        try:
            return await self._agent.run(on_step_start=before_a_turn, **options)
        except BaseException as crash:
            error = f"{type(crash).__name__}: {crash}"
            raise
        finally:
            await self._recording.finish(self._success, error)

    async def _when_done(self, history: Any) -> None:
        with never_raising("run the check"):
            self._success = await done(self._check and self._check(self._agent))
        await done(self._own_done_hook and self._own_done_hook(history))

    async def _replay(self) -> None:
        witness = await self._recording.observer()
        if not isinstance(witness, Witness) or not any(one.replayable for one in self._run.memory.workflows):
            return
        with never_raising("finish a replay"):
            if execution := await witness.replay():
                await self._hand_over(execution)
            return
        self._tell(_BROKE_OFF)

    async def _hand_over(self, execution: Execution) -> None:
        if not execution.finished:
            if execution.done or execution.sent or execution.reason != "declined":
                self._tell(f"{_STOPPED}\n{execution}" + "\nNothing was sent." * (not execution.sent))
        elif self._agent.output_model_schema:  # Only a model can fill in the caller's form.
            self._tell(f"{_ONLY_REPORT}\n{execution}")
        else:
            await self._recording.see_the_end(execution.answer)
            self._end_with(execution)

    def _tell(self, text: str) -> None:
        """In its history, since the text may quote the page."""
        from browser_use.agent.message_manager.views import HistoryItem

        self._agent.message_manager.state.agent_history_items.append(HistoryItem(system_message=text))

    def _end_with(self, execution: Execution) -> None:
        """The agent's first turn says that it is done, so it ends and cleans up as it always does."""
        from browser_use.agent.views import ActionResult, AgentHistory
        from browser_use.browser.views import BrowserStateHistory

        async def say_done(step_info: Any = None) -> None:
            said = str(execution) if execution.answer is None else execution.answer
            state = BrowserStateHistory(url=execution.view.url, title="", tabs=[], interacted_element=[])
            result = ActionResult(is_done=True, success=True, extracted_content=said)
            self._agent.history.add_item(AgentHistory(model_output=None, result=[result], state=state))

        # A follow-up task should know of it.
        self._tell(f"A saved workflow has done this task.\n{execution}")
        _set(self._changes, self._agent, step=say_done)
        _set(self._changes, self._agent.settings, use_judge=False)
