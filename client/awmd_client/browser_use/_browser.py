"""The agent's own browser as Playwright sees it, over a second DevTools connection."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from awmd_client._memory import WorkflowStep

_LEAVE_ELEMENT = 'function () { this.ownerDocument.defaultView[Symbol.for("awmd.element")] = this; }'
_TAKE_ELEMENT = """() => {
  const key = Symbol.for("awmd.element"), element = window[key];
  delete window[key];
  return element;
}"""
# Playwright may hear of a new tab a little after browser-use does.
_NEW_TAB_PAUSES = (0, 0.05, 0.2, 0.5, 1, 2)


@asynccontextmanager
async def joined(session: Any) -> AsyncIterator["Browser"]:
    """Leaves the browser running. Raises ImportError without Playwright."""
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        # By default, Playwright would take the downloads away from browser-use.
        connection = await playwright.chromium.connect_over_cdp(
            session.cdp_url, headers=session.browser_profile.headers, no_defaults=True
        )
        browser, downloads = Browser(session, connection.contexts[0]), session._downloads_watchdog
        downloads.register_download_callbacks(on_start=browser.pass_on_download)
        try:
            yield browser
        finally:
            downloads.unregister_download_callbacks(on_start=browser.pass_on_download)


class Browser:
    def __init__(self, session: Any, context: Any) -> None:
        self.session = session
        # How the browser's dialogs have been answered.
        self.answered: list[WorkflowStep] = []
        self.on_download: Callable[[Any], None] = lambda download: None
        self._context = context
        self._target_ids: dict[Any, str] = {}
        context.on("dialog", self._answer)

    async def current_page(self) -> Any:
        for pause in _NEW_TAB_PAUSES:
            await asyncio.sleep(pause)
            for page in self._context.pages:
                with suppress(Exception):  # A tab may close at any time.
                    if await self._target_id(page) == self.session.agent_focus_target_id:
                        return page
        raise LookupError("the agent's tab is not open")

    async def make_current(self, page: Any) -> None:
        from browser_use.browser.events import SwitchTabEvent

        if (target_id := await self._target_id(page)) != self.session.agent_focus_target_id:
            await self.session.event_bus.dispatch(SwitchTabEvent(target_id=target_id))

    async def element_of(self, page: Any, node: Any) -> Any:
        """The two connections share no handles, so the element passes through its own window."""
        cdp = await self.session.cdp_client_for_node(node)
        send, where = cdp.cdp_client.send, {"session_id": cdp.session_id}
        resolved = await send.DOM.resolveNode({"backendNodeId": node.backend_node_id}, **where)
        call = {"objectId": resolved["object"]["objectId"], "functionDeclaration": _LEAVE_ELEMENT}
        await send.Runtime.callFunctionOn(call, **where)
        # A frame that has not begun to load would keep a script waiting.
        for frame in (one for one in page.frames if one.url):
            with suppress(Exception):
                if element := (await frame.evaluate_handle(_TAKE_ELEMENT)).as_element():
                    return element
        raise LookupError("the element is in no frame of the page")

    def pass_on_download(self, told: dict[str, Any]) -> None:
        self.on_download(SimpleNamespace(suggested_filename=told["suggested_filename"]))

    @contextmanager
    def leaving_dialogs_to_the_executor(self) -> Iterator[None]:
        """browser-use accepts every confirm at once, and a replay may accept only those it was taught."""
        events = self.session.cdp_client._event_registry
        handle = events.handle_event

        async def all_but_dialogs(method: str, *arguments: Any, **options: Any) -> Any:
            return method == "Page.javascriptDialogOpening" or await handle(method, *arguments, **options)

        events.handle_event = all_but_dialogs
        self._context.remove_listener("dialog", self._answer)
        try:
            yield
        finally:
            del events.handle_event
            self._context.on("dialog", self._answer)

    async def _answer(self, dialog: Any) -> None:
        """As browser-use does, since either may come first. With no listener, Playwright would dismiss it."""
        accepts = dialog.type != "prompt"
        if dialog.type != "beforeunload":
            action = "accept_dialog" if accepts else "dismiss_dialog"
            self.answered.append(WorkflowStep(action, value=dialog.message))
        with suppress(Exception):
            await (dialog.accept() if accepts else dialog.dismiss())

    async def _target_id(self, page: Any) -> str:
        if page not in self._target_ids:
            session = await self._context.new_cdp_session(page)
            self._target_ids[page] = (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            await session.detach()
        return self._target_ids[page]
