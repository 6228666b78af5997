"""One task's run, recorded on the live page where the server lends it, and else from the tools' answers."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeVar

from awmd_client._passwords import is_password_entry
from awmd_client._run import Run
from awmd_client.playwright import Execution
from awmd_client.proxy._browser import Browser
from awmd_client.proxy._intents import Intent, intents_of, page_tool_call
from awmd_client.proxy._notes import Notes
from awmd_client.proxy._peer import CUT, Heard, Message, has_failed, text_of
from awmd_client.proxy._witness import WitnessedRecorder

log = logging.getLogger("awmd_client")

# Takes the call's arguments to the server, and gives its answer.
PassOn = Callable[[dict[str, Any]], Awaitable[Heard]]
Result = TypeVar("Result")

# The longest that recording holds a call up, before it and after, unless the server allows an action more.
_SECONDS = 30.0
# Before each look at a last page that may still be loading.
_PAUSES = (0, 0.5, 1, 2)
_HEADING = re.compile(r"\A.*?### Error\n", re.DOTALL)


async def _quietly(task: str, work: Awaitable[Result], seconds: float = _SECONDS) -> Result | None:
    """No fault in recording reaches the agent. Its text may quote the page, so only its type is logged."""
    try:
        return await asyncio.wait_for(work, max(seconds, _SECONDS))
    except Exception as error:
        log.warning("awmd could not %s: %s", task, type(error).__name__)
        return None


def _intents(run: Run, tool: str, given: dict[str, Any]) -> list[Intent]:
    try:
        if call := page_tool_call(tool, given):
            run.hide(*_passwords_in(call[1]))
        return intents_of(tool, given)
    except (AttributeError, TypeError, ValueError):  # The server refuses such arguments.
        return []


def _passwords_in(value: object, name: str = "") -> Iterator[str]:
    """No field shows that an argument of a page's own tool is a password, so its name has to."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _passwords_in(inner, re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", key))
    elif isinstance(value, list):
        for inner in value:
            yield from _passwords_in(inner, name)
    elif value and value is not True and is_password_entry({"action": "fill", "target": {"name": name}}):
        yield str(value)


def _error(answer: Message) -> str | None:
    return (_HEADING.sub("", text_of(answer)).partition("\n")[0] or "failed") if has_failed(answer) else None


class Live:
    def __init__(self, run: Run, browser: Browser, recorder: WitnessedRecorder) -> None:
        self.run = run
        self._browser, self._recorder, self._witness = browser, recorder, recorder.witness
        self._last_sight: dict[str, Any] = {}
        self._observing: asyncio.Task[None] | None = None

    async def wait_for_last_action(self) -> None:
        """Its effects are observed while the model thinks, and no other call may mingle with them."""
        if self._observing:
            await asyncio.shield(self._observing)

    async def watch(self, tool: str, given: dict[str, Any], pass_on: PassOn) -> Heard:
        await self.wait_for_last_action()
        if tool == "browser_close":
            await _quietly("see the last page", self._see())
        if not (intents := _intents(self.run, tool, given)):
            return await pass_on(given)
        seconds = 3 * self._witness.timeout
        lost = await _quietly("see the page before an action", self._before(intents), seconds)
        await _quietly("restore the refs", self._browser.restore_refs())
        try:
            answer = await pass_on(_with_locators(given, lost or {}))
        except asyncio.CancelledError:
            await _quietly("record an action", self._witness.after(intents, "cancelled"))
            raise
        after = self._witness.after(intents, _error(answer))
        self._observing = asyncio.create_task(_quietly("record an action", after, seconds))
        return answer

    async def execute(
        self, call: Callable[[WitnessedRecorder], Awaitable[Execution | None]]
    ) -> Execution | None:
        await self._catch_up()
        try:
            return await call(self._recorder)
        finally:
            await self._browser.hand_back(self._witness.page)
            await self._browser.restore_refs()

    async def finish(self, **ending: Any) -> None:
        ending["answer"] = ending.get("answer") or self._recorder._answer
        try:
            if self._observing:
                await self._observing  # Unshielded: if it is cut short, it records what it has by then.
            await _quietly("see the last page", self._see())
            await _quietly("find the answer", self._witness.note_answer(ending["answer"]))
        finally:
            self.run.finish(**ending, **self._last_sight)

    async def _before(self, intents: list[Intent]) -> dict[str, str]:
        """Gives locators for the refs that the look has cost, as where a control was renamed meanwhile."""
        if not (page := await self._browser.current_page()):
            if intents[0].action == "goto":  # It opens the browser again.
                self._witness.note_opening(intents[0].value)
            return {}
        locators = await self._witness.before(page, intents)
        await self._browser.restore_refs()
        return {ref: locator for ref, locator in locators.items() if not await page.count(f"aria-ref={ref}")}

    async def _catch_up(self) -> None:
        await self._witness.conclude()
        if page := await self._browser.current_page():
            await self._witness.follow(page)

    async def _see(self) -> None:
        await self._catch_up()
        if not self._witness.page.is_closed():
            view = await self._witness.look()
            self._last_sight = {"url": view.url, "page": view.page}
            await self._browser.restore_refs()


def _with_locators(given: Any, locators: dict[str, str]) -> Any:
    if isinstance(given, list):
        return [_with_locators(one, locators) for one in given]
    if not (locators and isinstance(given, dict)):
        return given
    return {
        name: locators.get(value, value)
        if name in ("target", "startTarget", "endTarget")
        else _with_locators(value, locators)
        for name, value in given.items()
    }


class Hearsay:
    def __init__(self, run: Run, browser: Browser, notes: Notes) -> None:
        self.run = run
        self._browser, self._notes = browser, notes

    async def watch(self, tool: str, given: dict[str, Any], pass_on: PassOn) -> Heard:
        if tool == "browser_close":
            await _quietly("see the last page", self._see())
        answer = await pass_on(given)
        await _quietly("record an action", self._note(tool, given, answer))
        return answer

    async def finish(self, **ending: Any) -> None:
        try:
            await _quietly("see the last page", self._see())
        finally:
            self.run.finish(**ending, url=self._notes.url, page=self._notes.page)

    async def _note(self, tool: str, given: dict[str, Any], answer: Message) -> None:
        page_id = given["pageId"] if isinstance(given.get("pageId"), int) else None
        if intents := _intents(self.run, tool, given):
            self._notes.record(intents, _error(answer), page_id)
        is_part = tool == "browser_snapshot" and any(map(given.get, ("target", "ref", "depth")))
        self._notes.read(text_of(answer), page_id, is_part=is_part)
        if tool == "new_page":
            self._notes.follow_selection()

    async def _see(self) -> None:
        for pause in _PAUSES[:1] if self._browser.is_slim else _PAUSES:
            if not self._notes.page:
                await asyncio.sleep(pause)
                text = await self._browser.snapshot(self._notes.page_id)
                self._notes.read(text, self._notes.page_id)
                if CUT in text:  # It would be no smaller at another look.
                    return
