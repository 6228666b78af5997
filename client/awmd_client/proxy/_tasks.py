"""The proxy's own tools: start a task, run a workflow, finish."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from awmd_client._client import Client, _host
from awmd_client._memory import Memory, Workflow, WorkflowStep
from awmd_client._run import Run
from awmd_client.playwright import Execution
from awmd_client.playwright._tools import by_tool_name, in_words
from awmd_client.proxy._browser import Browser
from awmd_client.proxy._launch import Launch
from awmd_client.proxy._notes import Notes
from awmd_client.proxy._peer import has_failed, text_of
from awmd_client.proxy._recordings import Hearsay, Live
from awmd_client.proxy._results import listing, outcome, signature
from awmd_client.proxy._tools import Refused, check_arguments, check_naming, fault_in_names
from awmd_client.proxy._witness import WitnessedRecorder

log = logging.getLogger("awmd_client")

_NO_WORKFLOW = "No workflow is served for this task."
_NO_MEMORY = "awmd gave no memory: it is out of reach, or has refused."
_BY_HAND = "Do the task with the other tools, and then call awmd_finish_task."
_SENT = "What was sent may have been saved: look at the page, and do not send it twice."
_CUT_SHORT = (
    "The last call was cancelled, and may have changed data. Look at the page before you do anything again."
)
# How long the server's first page may take to show up over the bridge, once it has loaded.
_BRIDGE_SECONDS = 0.5
# Snapshots have more tokens than that, so the savings are understated.
_CHARS_PER_TOKEN = 4


@dataclass
class _Dialogue:
    """What has passed between the model and the proxy in one task."""

    goal: str = ""
    url: str = ""
    chars_read: int = 0
    # Memory's text, while the model has not needed it.
    guidance: str = ""
    # The latest workflow was let change data, and its call was cancelled.
    was_confirmed: bool = False
    was_cut_short: bool = False


class Tasks:
    """One task is open at a time, as there is one browser."""

    def __init__(
        self,
        client: Client,
        browser: Browser,
        launch: Launch,
        site: str | None,
        user: str | None,
        run_log: Path | None,
    ) -> None:
        self.open: Live | Hearsay | None = None
        # Asks the user a question, where there is a way to.
        self.ask: Callable[[str], Awaitable[bool]] | None = None
        self.last_id: str | None = None
        self._client, self._browser, self._launch = client, browser, launch
        self._site, self._user, self._run_log = site, user, run_log
        self._dialogue = _Dialogue()

    async def call(self, name: str, given: dict[str, Any]) -> str:
        if isinstance(self.open, Live):
            await self.open.wait_for_last_action()
        if name == "awmd_start_task" and not self._is_second_try(given):
            # Even if this start fails, nothing that follows belongs to the task before.
            self.last_id = None
            await self.finish()
        check_arguments(name, given)
        if name == "awmd_start_task":
            inputs = _object("inputs", given.get("inputs"))
            return await self._start(given["goal"].strip(), given["url"].strip(), given.get("task"), inputs)
        if name == "awmd_run_workflow":
            return self._told(await self._run_workflow(given["name"], given.get("arguments")))
        if not self.last_id:
            raise Refused("No task was started.")
        task, inputs = given.get("task"), _object("inputs", given.get("inputs"))
        check_naming(task, inputs)
        if self.open and task:
            self.open.run._name(task, inputs)
        await self.finish(claimed_success=given["success"], answer=given.get("answer") or None)
        return f"Run {self.last_id} has ended."

    async def finish(self, **ending: Any) -> None:
        task, self.open = self.open, None
        if task:
            task.run.used(input_tokens=self._dialogue.chars_read // _CHARS_PER_TOKEN)
            await task.finish(**ending)

    def count(self, chars: int) -> None:
        """The tools' results are all that the proxy knows of what a task costs."""
        self._dialogue.chars_read += chars

    def take_guidance(self) -> str:
        text, self._dialogue.guidance = self._dialogue.guidance, ""
        return self._told(text)

    def _told(self, text: str) -> str:
        self.count(len(text))
        return text

    def _is_second_try(self, given: dict[str, Any]) -> bool:
        """As when the model names a task that was listed. Both starts are then one run."""
        asked = tuple(str(given.get(name)).strip() for name in ("goal", "url"))
        if not self.open or asked != (self._dialogue.goal, self._dialogue.url):
            return False
        return self._dialogue.was_cut_short or not self.open.run._steps

    async def _start(self, goal: str, url: str, name: str | None, inputs: dict[str, Any]) -> str:
        if not goal or not _host(url):
            raise Refused("Give the task's goal, and an http(s) url.")
        if not name:  # With one, the task's own schema says more.
            check_naming(name, inputs)
        if self.open and self._dialogue.was_cut_short:
            self._dialogue.was_cut_short = False
            return self._told(_joined(_CUT_SHORT, self._by_hand(), await self._browser.snapshot()))
        opening = await self._open_page(url)
        run, fault = await self._run_for(goal, url, name, inputs)
        if not self.open:
            self._dialogue = _Dialogue(goal, url)
            self._note(run.id, run._passwords.hide(goal))
        task = self.open = await self._recording(run, opening)
        self._dialogue.guidance = run.memory.text
        if fault:
            raise Refused(self._told(_joined(fault, self._offer(opening))))
        execution = await self._execute(task, lambda one: one.replay()) if isinstance(task, Live) else None
        if execution and execution.finished:
            said = self._told(f"{outcome(execution)}\nThe task is done: call nothing more. Run {run.id}.")
            await self.finish()
            return said
        if execution:
            page = await self._page_after(execution) or ("" if execution.done else opening)
            was_taken = execution.sent and execution.reason not in ("rejected", "signed_out")
            return self._told(
                _joined(outcome(execution), f"{_SENT} " * bool(was_taken) + self._by_hand(), page)
            )
        if name and run.memory.workflows and (why_not := run.memory.workflows[0].why_not):
            said = f"{name} may not run alone: {why_not}. You may still call it with awmd_run_workflow."
            return self._told(_joined(said, self._by_hand(), opening))
        return self._told(self._offer(opening))

    async def _open_page(self, url: str) -> str:
        """The server's own answer, where the page had to be loaded."""
        page = await self._browser.current_page()
        if page and page.url == url:
            return ""
        answer = await self._browser.navigate(url)
        if has_failed(answer):
            raise Refused(text_of(answer))
        return text_of(answer)

    async def _run_for(
        self, goal: str, url: str, name: str | None, inputs: dict[str, Any]
    ) -> tuple[Run, str | None]:
        """With what is wrong with the task or its inputs. They are then no part of the run."""

        async def start(**named: Any) -> Run:
            secrets, id = self._launch.secrets.values(), self.open.run.id if self.open else None
            return await self._client.astart(
                goal, site=self._site, url=url, run_id=id, user=self._user, secrets=secrets, **named
            )

        if not name:
            return await start(), None
        run = await start(task=name, inputs=inputs)
        if not (workflow := next((one for one in run.memory.workflows[:1] if one.name == name), None)):
            return await start(), f"No task {name!r} is served." if run.memory.status == "fresh" else None
        if fault := fault_in_names(workflow.schema, inputs):
            return await start(), f"{fault}. The task is {signature(workflow)}."
        return run, None

    async def _recording(self, run: Run, opening: str) -> Live | Hearsay:
        browser, launch = self._browser, self._launch
        if await browser.is_playwright() and await browser.bridge.has_pages(_BRIDGE_SECONDS):
            confirm = self._confirm if self.ask else None
            return Live(run, browser, WitnessedRecorder(await browser.current_page(), run, confirm, launch))
        notes = Notes(run, launch.workspace, list(launch.secrets))
        notes.read(opening)
        return Hearsay(run, browser, notes)

    def _offer(self, opening: str) -> str:
        """The tasks that the model may name. Their steps and the page can wait until it names none."""
        assert self.open
        run = self.open.run
        tasks = [one for one in run.memory.workflows if one.contract]
        if not (tasks and self.ask and isinstance(self.open, Live) and run.memory.status == "fresh"):
            nothing = _NO_WORKFLOW if run.memory.status == "fresh" else _NO_MEMORY
            text, self._dialogue.guidance = run.memory.text or nothing, ""
            return _joined(self._by_hand(), text, opening)
        first = run.memory.workflows[0]
        why_not = f"\n{first.name} did not run: {first.why_not}." if first.arguments and first.why_not else ""
        return (
            "If one of these does the whole goal, call awmd_start_task again, adding task and inputs.\n"
            f"{listing(tasks)}{why_not}\nOtherwise the page is open. {self._by_hand()}"
        )

    def _by_hand(self) -> str:
        return f"{_BY_HAND} Run {self.last_id}."

    async def _run_workflow(self, name: str, arguments: dict[str, object] | str | None) -> str:
        if not self.open:
            raise Refused("No task is open: call awmd_start_task first.")
        if not isinstance(self.open, Live):
            raise Refused("Workflows cannot be run through this server. Take their steps yourself.")
        if not (workflow := _by_name(self.open.run.memory).get(name)):
            raise Refused(f"No workflow is called {name!r}.")
        execution = await self._execute(self.open, lambda one: one.execute(workflow, arguments))
        assert execution
        if execution.reason == "arguments":
            raise Refused(self._told(f"{outcome(execution)}\nThe workflow is {signature(workflow)}."))
        if execution.finished and workflow.contract:
            return f"{outcome(execution)}\nIt is done. If that was all, call awmd_finish_task."
        return _joined(outcome(execution), await self._page_after(execution))

    async def _execute(
        self, task: Live, call: Callable[[WitnessedRecorder], Awaitable[Execution | None]]
    ) -> Execution | None:
        self._dialogue.was_confirmed = False
        try:
            return await task.execute(call)
        except asyncio.CancelledError:
            # An agent that has given up on a call tends to make it again.
            self._dialogue.was_cut_short = self._dialogue.was_confirmed
            raise

    async def _page_after(self, execution: Execution) -> str:
        """Only where it has changed and the model must go on, which it need not after a no."""
        is_a_no = execution.reason == "rejected" or (execution.reason == "declined" and self.ask)
        has_changed = execution.done or execution.is_cleared
        return await self._browser.snapshot() if has_changed and not is_a_no else ""

    async def _confirm(self, workflow: Workflow, step: WorkflowStep) -> bool:
        if not (self.ask and self.open):
            return False
        question = f"For the task “{self.open.run.goal}”, let the workflow {workflow.name} {in_words(step)}?"
        question += "".join(f"\nIt will send: {write}" for write in step.writes)
        is_agreed = await self.ask(self.open.run._passwords.hide(question))
        self._dialogue.was_confirmed |= is_agreed
        return is_agreed

    def _note(self, id: str, goal: str) -> None:
        self.last_id = id
        try:
            if self._run_log:
                with self._run_log.open("a", encoding="utf-8") as file:
                    file.write(json.dumps({"id": id, "goal": goal}) + "\n")
        except OSError as error:
            log.warning("awmd could not note a run's id: %s", error)


def _by_name(memory: Memory) -> dict[str, Workflow]:
    """As it is listed, as memory's text calls it, and as a tool. An operator's name may differ in each."""
    worst_first = memory.workflows[::-1]
    by_heading = {re.sub(r"\W+", "_", one.name).strip("_"): one for one in worst_first}
    return by_tool_name(memory) | by_heading | {one.name: one for one in worst_first}


def _object(name: str, given: dict[str, Any] | str | None) -> dict[str, Any]:
    try:
        return dict(json.loads(given) if given and isinstance(given, str) else given or {})
    except (TypeError, ValueError):
        raise Refused(f"{name}: should be of the type object") from None


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
