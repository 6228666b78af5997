"""Records the agent's calls on the live page, with the recorder's own eyes. The server does the acting."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from awmd_client._memory import WorkflowStep
from awmd_client._run import Run
from awmd_client.playwright import AsyncRecorder
from awmd_client.playwright._actions import ON_TABS
from awmd_client.playwright._actor import Actor, _describe, _dispose
from awmd_client.playwright._dialogs import ANSWERS
from awmd_client.playwright._drops import title_of
from awmd_client.playwright._scripts import script
from awmd_client.playwright._sight import Focus
from awmd_client.playwright._trace import Trace
from awmd_client.playwright._traffic import Traffic
from awmd_client.playwright._walk import Confirm
from awmd_client.proxy._intents import Intent
from awmd_client.proxy._launch import Launch
from awmd_client.proxy._locators import REF, calls_for
from awmd_client.proxy._remote import Dialog, Element, Page

# The least that a workflow waits for a control on an idle page, in seconds.
_PATIENCE = 2.0


@dataclass
class _Deed:
    """The steps of one call, from the look before it until its dialogs have been answered."""

    steps: list[dict[str, Any]]
    page: Page
    traces: list[Trace]
    # That of the last step.
    element: Element | None = None
    answers: list[WorkflowStep] = field(default_factory=list)


class Witness(Actor):
    def __init__(self, page: Page, run: Run, launch: Launch) -> None:
        super().__init__(page, run, launch.timeouts.action, "true")
        self._secret_names = list(launch.secrets)
        self._deed: _Deed | None = None
        self._dialog: Dialog | None = None
        page.file_choosers = 0

    async def before(self, page: Page, intents: list[Intent]) -> dict[str, str]:
        """Gives, for each ref, a locator that finds its control where the ref no longer does."""
        if _is_modal(page):
            self._dialog = page.dialog
            return {}
        await self.conclude()
        first = intents[0].action
        # Which tab is in use shows at the next action. So does the address of one that opened empty.
        if first in ("switch_tab", "open_tab", *ANSWERS) or (
            page is not self.page and page.url == "about:blank"
        ):
            return {}
        found = {ref: await _found(page, ref) for one in intents for ref in (one.ref, one.end) if ref}
        if place := found.get(intents[0].end or ""):
            intents = [replace(intents[0], value=await title_of(place[0], self.goal) or intents[0].value)]
        # Should a look fail, the steps stand in the model's words.
        steps = [
            {"action": one.action, "value": one.value, "name": one.words, "url": page.url, "secret": False}
            for one in intents
        ]
        self._deed = deed = _Deed(steps, page, [Trace() for _ in steps])
        await self.follow(page)
        for intent, step, trace in zip(intents, steps, deed.traces, strict=True):
            deed.element = (found.get(intent.ref or "") or (None,))[0]
            trace.before, trace.control = await self._look(Focus.on(deed.element))
            is_secret = intent.value in self._secret_names
            step.update(
                _describe(trace.before, trace.control, intent.action, intent.value, is_secret, self.goal)
            )
            if trace is not deed.traces[-1]:
                self._note_entry(trace, step)
        for element in {one[0] for one in found.values() if one} - {deed.element}:
            await _dispose(element)
        deed.element = deed.element or await page.evaluate_handle("document.documentElement")
        await deed.element.evaluate(script("awmd.beforeAction(first);"))
        self._begin(deed.traces[-1], steps[-1])
        if first == "drag":
            await self._note_drop(deed.element, intents[0].value or "")
        return {ref: one[1] for ref, one in found.items() if one and REF.fullmatch(ref)}

    async def after(self, intents: list[Intent], error: str | None) -> None:
        deed, intent = self._deed, intents[0]
        if intent.action == "upload" and not error:
            self.page.file_choosers = 0
        if not deed:
            return
        await deed.page.catch_up()
        if intent.action in ANSWERS and not error:
            question = self._dialog.message if self._dialog else None
            deed.answers.append(
                WorkflowStep(intent.action, value=question if intent.value is None else intent.value)
            )
            if deed.page.dialog is self._dialog:
                deed.page.dialog = None  # An older server does not tell that it has closed.
        elif intent.action == "upload" and intent.value and not error:
            deed.steps[-1].update(action="upload", value=intent.value)
        elif error and not _is_modal(deed.page):
            deed.steps[-1]["error"] = error
        if not _is_modal(deed.page):
            await self._describe_late_fields(deed, intents)
            await self.conclude()

    async def _describe_late_fields(self, deed: _Deed, intents: list[Intent]) -> None:
        """One call may fill a field that only its earlier entries have brought up."""
        for intent, step, trace in zip(intents[1:], deed.steps[1:], deed.traces[1:], strict=False):
            if not trace.control and intent.ref and (found := await _found(deed.page, intent.ref)):
                trace.before, trace.control = await self._look(Focus(found[0]))
                is_secret = intent.value in self._secret_names
                step.update(
                    _describe(trace.before, trace.control, intent.action, intent.value, is_secret, self.goal)
                )
                self._note_entry(trace, step)
                await _dispose(found[0])

    async def conclude(self) -> None:
        """Records the steps that are still open."""
        deed, self._deed = self._deed, None
        if not deed or (deed.steps[0]["action"] in ON_TABS and not deed.page.is_closed()):
            return
        try:
            if deed.traces[-1].effects and not _is_modal(deed.page):
                await self._observe(deed.steps[-1], deed.element, deed.traces[-1])
        finally:
            for step, trace in zip(deed.steps, deed.traces, strict=True):
                self._record(step, deed.answers if step is deed.steps[-1] else (), trace)
        await _dispose(deed.element)

    def note_opening(self, url: str | None) -> None:
        self._record({"action": "goto", "value": url}, (), Trace())

    async def follow(self, page: Page) -> None:
        if self.page.is_closed():
            # The agent has closed the browser, and the server has opened another. The old tab's traffic has
            # stopped listening, so this one needs its own.
            Traffic.of(page)
            self.tabs.adopt(page)
        elif page is not self.page:
            await self._follow(page)


class WitnessedRecorder(AsyncRecorder):
    """Workflows and the agent's own calls go through one actor, and so into one run."""

    def __init__(self, page: Any, run: Run, confirm: Confirm | None, launch: Launch) -> None:
        super().__init__(page, run, confirm=confirm, patience=max(_PATIENCE, launch.timeouts.settle))
        self._actor = self.witness = Witness(page, run, launch)


def _is_modal(page: Page) -> bool:
    return page.is_blocked or page.file_choosers > 0


async def _found(page: Page, ref: str) -> tuple[Element, str] | None:
    with suppress(RuntimeError):  # The server then says what is wrong with it.
        return await page.find(calls_for(ref))
    return None
