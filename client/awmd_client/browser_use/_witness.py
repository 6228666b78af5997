"""Records browser-use's actions with the recorder's own actor, and replays through it."""

from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from awmd_client._run import Run
from awmd_client.browser_use._browser import Browser
from awmd_client.browser_use._intents import Intent
from awmd_client.playwright import AsyncRecorder, Control, Execution
from awmd_client.playwright._actor import Actor, _describe, _dispose
from awmd_client.playwright._scripts import script
from awmd_client.playwright._sight import Focus
from awmd_client.playwright._trace import Trace
from awmd_client.playwright._traffic import Traffic
from awmd_client.playwright._walk import Confirm

_TIMEOUT = 10.0


class Witness(Actor):
    def __init__(self, agent: Any, browser: Browser, page: Any, run: Run, confirm: Confirm | None) -> None:
        super().__init__(page, run, _TIMEOUT, "true")
        self._agent, self._browser = agent, browser
        self._recorder = AsyncRecorder(page, run, confirm=confirm)
        self._recorder._actor = self
        # The trace and the element of the action that is being taken, if its requests are being watched.
        self._watched: tuple[Trace, Any] | None = None
        browser.on_download = lambda download: Traffic.of(self.page)._on_download(download)

    async def before(self, intent: Intent, step: dict[str, Any]) -> None:
        page = await self._follow_the_agent()
        self._sight.forget()
        element = intent.node and await self._browser.element_of(page, intent.node)
        view, control = await self._look(Focus.on(element))
        if intent.action == "type_text" and control and control.value == "":
            step["action"] = "fill"  # There is nothing to add to.
        step.update(_describe(view, control, step["action"], intent.value, intent.is_secret, self.goal))
        element = element or await page.evaluate_handle("document.documentElement")
        await element.evaluate(script("awmd.beforeAction(first);"))
        self._browser.answered.clear()
        trace = self._begin(Trace(view, control), step)
        if intent.is_opening and not self.run._steps:
            self._reader = replace(self._reader, start_url="")
        if intent.action == "open_tab":  # What the tab loads accounts for the fields of its writes.
            page.context.once("page", Traffic.of(page).adopt)
        # A run with a step that has no evidence teaches no replay, which would leave that step out.
        self._watched = (trace, element) if intent.stays_in_browser else None

    async def after(self, step: dict[str, Any]) -> None:
        if step["action"] == "open_tab" and (page := await self._browser.current_page()) is not self.page:
            self.tabs.adopt(page)
        if self._watched:
            trace, element = self._watched
            await self._observe(step, element, trace)
            await _dispose(element)

    def record(self, step: dict[str, Any]) -> None:
        watched, self._watched = self._watched, None
        if watched:
            self._record(step, self._browser.answered, watched[0])
        else:
            self.run.step(**step)

    async def last_sight(self, answer: str | None) -> dict[str, Any]:
        await self._follow_the_agent()
        return await self._recorder._last_sight(answer)

    async def replay(self) -> Execution | None:
        await self._follow_the_agent()
        with self._browser.leaving_dialogs_to_the_executor():
            execution = await self._recorder.replay()
        await self._browser.make_current(self.page)
        return execution

    async def _perform(self, action: str, on: Any, control: Control | None, value: str | None) -> None:
        """A replay may do no more than the agent has been allowed."""
        guard = self._browser.session._security_watchdog
        address = value if action in ("goto", "open_tab") else control and action == "click" and control.href
        url = urljoin(self.page.url, address) if address else ""
        if url.startswith("http") and not guard._is_url_allowed(url):
            raise PermissionError("the agent's browser is not allowed at that address")
        if action == "upload" and value not in (self._agent.available_file_paths or ()):
            raise PermissionError("the file is not in the agent's available_file_paths")
        await super()._perform(action, on, control, value)

    async def _follow_the_agent(self) -> Any:
        page = await self._browser.current_page()
        if self.page.is_closed():  # Its traffic has stopped listening.
            Traffic.of(page)
            self.tabs.adopt(page)
        elif page is not self.page:
            await self._follow(page)
        return page
