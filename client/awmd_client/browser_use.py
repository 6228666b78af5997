"""Hooks that record a browser-use agent.

run = await awmd.astart(task, site="shop")
agent = Agent(task, llm, extend_system_message=run.memory.text)
history = await run_agent(agent, run)
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from awmd_client._axtree import Tree
from awmd_client._run import Run

__all__ = ["run_agent"]

log = logging.getLogger("awmd_client")

Check = Callable[[Any], bool | Awaitable[bool | None] | None]

_UNSUPPORTED = (
    "run_agent records browser-use 0.13, and this agent lacks its step callbacks, as 1.0 does. "
    'Install "browser-use<1", or call agent.run() yourself and give run.memory.text to the agent.'
)
_PAGE_SECONDS = 2.0
# browser-use's verb: ours, and the parameter that is the step's value. Other verbs keep their names.
_VERBS = {
    "navigate": ("goto", "url"),
    "input": ("fill", "text"),
    "select_dropdown": ("select", "text"),
    "send_keys": ("press", "keys"),
    "go_back": ("back", ""),
    "search": ("search_web", "query"),
    "find_text": ("scroll", "text"),
}


async def run_agent(agent: Any, run: Run, *, check: Check | None = None, **options: Any) -> Any:
    """Returns `await agent.run(**options)`, and finishes `run` with what the agent did, however it ends.

    `check(agent)`, plain or async, is your own test of the result. It is called when the agent says that
    it is done, with the browser still open. The agent's own hooks go on being called.

    Raises TypeError for an agent of browser-use 1.0 or later, before it starts.
    """
    if "register_new_step_callback" not in vars(agent):
        raise TypeError(_UNSUPPORTED)
    hooks = _Hooks(agent, run, check)
    agent.register_new_step_callback, agent.register_done_callback = hooks.before_acting, hooks.when_done
    error = None
    try:
        return await agent.run(**options)
    except BaseException as crash:
        error = f"{type(crash).__name__}: {crash}"
        raise
    finally:
        agent.register_new_step_callback, agent.register_done_callback = hooks.own_hooks
        with _never_raising("record a browser-use run"):
            await asyncio.to_thread(hooks.finish, error)


@contextmanager
def _never_raising(task: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Its text may quote the page, so only its type is logged.
        log.warning("awmd could not %s: %s", task, type(error).__name__)


async def _call(hook: Callable[..., Any] | None, *arguments: Any) -> Any:
    result = hook and hook(*arguments)
    return await result if inspect.isawaitable(result) else result


class _Hooks:
    def __init__(self, agent: Any, run: Run, check: Check | None) -> None:
        self.own_hooks = agent.register_new_step_callback, agent.register_done_callback
        self._agent, self._run, self._check = agent, run, check
        self._success: bool | None = None
        # An agent that is given a new task keeps its history and its count of tokens.
        self._first_turn = len(agent.history.history)
        self._tokens_before = self._tokens()
        self._pages: dict[int, str] = {}
        self._targets: dict[tuple[int, int], dict[str, Any]] = {}

    async def before_acting(self, state: Any, output: Any, number: int) -> None:
        await _call(self.own_hooks[0], state, output, number)
        turn, tree = len(self._agent.history.history), Tree([])
        with _never_raising("read the page"):
            tree = await asyncio.wait_for(self._tree(), _PAGE_SECONDS)
            self._pages[turn] = tree.text()
        with _never_raising("name a control"):
            for index, action in enumerate(output.action):
                if element := state.dom_state.selector_map.get(action.get_index()):
                    self._targets[turn, index] = self._target(element, tree, turn)

    async def when_done(self, history: Any) -> None:
        with _never_raising("run the check"):
            self._success = await _call(self._check, self._agent)
        await _call(self.own_hooks[1], history)

    def finish(self, error: str | None) -> None:
        for secret in (self._agent.sensitive_data or {}).values():
            self._run.hide(*(secret.values() if isinstance(secret, Mapping) else [secret]))
        turns = list(enumerate(self._agent.history.history))[self._first_turn :]
        for turn, item in turns:
            self._record(turn, item)
        tokens = [now - before for now, before in zip(self._tokens(), self._tokens_before, strict=True)]
        self._run.used(input_tokens=tokens[0], output_tokens=tokens[1])
        result = turns[-1][1].result[-1] if turns and turns[-1][1].result else None
        if result is None or not result.is_done:
            self._run.finish(error=error or (result and result.error) or "stopped before it was done")
            return
        doubted = result.judgement is not None and not result.judgement.verdict
        self._run.finish(
            success=self._success,
            claimed_success=False if doubted else result.success,
            answer=result.extracted_content,
            url=turns[-1][1].state.url,
            page=self._pages.get(turns[-1][0]),
            error=error,
        )

    async def _tree(self) -> Tree:
        session = await self._agent.browser_session.get_or_create_cdp_session()
        answer = await session.cdp_client.send.Accessibility.getFullAXTree(session_id=session.session_id)
        return Tree(answer["nodes"])

    def _target(self, element: Any, tree: Tree, turn: int) -> dict[str, Any]:
        secret = (element.attributes.get("type") or "").lower() == "password"
        if node := tree.find("backendDOMNodeId", element.backend_node_id):
            target = tree.target(node)
        else:  # In a frame. A page without its target would look as if the site had changed.
            self._pages.pop(turn, None)
            target = {key: getattr(element.ax_node, key, None) or "" for key in ("role", "name")}
        if not target["name"] and target["role"] in ("", "generic", "none"):
            target = {"role": "generic", "name": element.get_all_children_text(max_depth=2).strip()[:80]}
        return target | {"secret": secret}

    def _record(self, turn: int, item: Any) -> None:
        """An action with no result was not taken: an earlier one failed or left the page."""
        output = item.model_output
        for index, (action, result) in enumerate(
            zip(output.action if output else (), item.result, strict=False)
        ):
            name, parameters = next(iter(action.model_dump(exclude_unset=True).items()), ("done", None))
            if name == "done":
                continue
            verb, parameter = _VERBS.get(name, (name, ""))
            target = self._targets.get((turn, index), {})
            self._run.step(
                verb,
                role=target.get("role"),
                name=target.get("name"),
                context=target.get("context"),
                secret=verb == "fill" and target.get("secret", False),
                value=(parameters or {}).get(parameter),
                # Before its first turn, browser-use notes where it is going, not where it is.
                url=None if item.state_message is None else item.state.url,
                # A later action of the turn met a page that the agent never saw.
                page=None if index else self._pages.get(turn),
                thought=None if index else output.next_goal or output.memory,
                error=result.error,
            )

    def _tokens(self) -> tuple[int, int]:
        calls = [call.usage for call in self._agent.token_cost_service.usage_history]
        return sum(usage.prompt_tokens for usage in calls), sum(usage.completion_tokens for usage in calls)
