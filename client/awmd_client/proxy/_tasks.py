"""The proxy's own tools: start a task, run a workflow, finish."""

import json
import logging
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from awmd_client._client import Client, _host
from awmd_client._memory import Memory, Workflow, WorkflowStep
from awmd_client.playwright import Execution
from awmd_client.playwright._tools import in_words
from awmd_client.proxy._browser import Browser
from awmd_client.proxy._launch import Launch
from awmd_client.proxy._notes import Notes
from awmd_client.proxy._peer import has_failed, text_of
from awmd_client.proxy._recordings import Hearsay, Live
from awmd_client.proxy._witness import WitnessedRecorder

log = logging.getLogger("awmd_client")

INSTRUCTIONS = "Begin each browser task with awmd_start_task, and end it with awmd_finish_task."
_NO_WORKFLOW = "No workflow is served for this task."
_NO_MEMORY = "awmd gave no memory: it is out of reach, or has refused. Do the task with the other tools."
_QUEUED = "It is queued, and goes to awmd as soon as awmd takes it."
_TEXT = {"type": "string"}
# How long the server's first page may take to show up over the bridge, once it has loaded.
_BRIDGE_SECONDS = 0.5


def _tool(name: str, description: str, required: list[str], /, **properties: object) -> dict[str, Any]:
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": f"awmd_{name}", "description": description, "inputSchema": schema}


TOOLS = [
    _tool(
        "start_task",
        "Call first. Opens url, and does the task if it is known, or else gives workflows that worked here."
        " Give goal in the user's own words.",
        ["goal", "url"],
        goal=_TEXT,
        url=_TEXT,
    ),
    _tool(
        "run_workflow",
        "Runs a workflow that awmd_start_task gave, with values for its {slots}.",
        ["name"],
        name=_TEXT,
        arguments={"type": "object", "additionalProperties": _TEXT},
    ),
    _tool(
        "finish_task",
        "Call last, with the answer if the task asked for one.",
        ["success"],
        success={"type": "boolean"},
        answer=_TEXT,
    ),
]


def _by_heading(memory: Memory) -> dict[str, Workflow]:
    """As memory's text calls them. An operator's name may be another there than as a tool."""
    return {re.sub(r"\W+", "_", one.name).strip("_"): one for one in reversed(memory.workflows)}


class Refused(Exception):
    """Its text goes to the model."""


class Tasks:
    """One task is open at a time, as there is one browser."""

    def __init__(
        self, client: Client, browser: Browser, launch: Launch, site: str | None, run_log: Path | None
    ) -> None:
        self.open: Live | Hearsay | None = None
        # Asks the user a question, where there is a way to.
        self.ask: Callable[[str], Awaitable[bool]] | None = None
        self.last_id: str | None = None
        self._client, self._browser, self._launch = client, browser, launch
        self._site, self._run_log = site, run_log

    async def call(self, name: str, given: dict[str, Any]) -> str:
        if name == "awmd_start_task":
            # Even if this start fails, nothing that follows belongs to the task before.
            self.last_id = None
            await self.finish()
        schema = next(tool["inputSchema"] for tool in TOOLS if tool["name"] == name)
        for field, wanted in schema["properties"].items():
            kind = {"string": str, "boolean": bool, "object": dict | str}[wanted["type"]]
            if not isinstance(given.get(field), kind) and (field in schema["required"] or given.get(field)):
                raise Refused(f"{field}: should be of the type {wanted['type']}")
        if name == "awmd_start_task":
            return await self._start(given["goal"].strip(), given["url"].strip())
        if name == "awmd_run_workflow":
            return await self._run_workflow(given["name"], given.get("arguments"))
        if not self.last_id:
            raise Refused("No task was started.")
        await self.finish(claimed_success=given["success"], answer=given.get("answer") or None)
        return f"Run {self.last_id} has ended. {_QUEUED}"

    async def finish(self, **ending: Any) -> None:
        task, self.open = self.open, None
        if task:
            await task.finish(**ending)

    async def _start(self, goal: str, url: str) -> str:
        if not goal or not _host(url):
            raise Refused("Give the task's goal, and an http(s) url.")
        page = await self._browser.current_page()
        opening = ""
        if not (page and page.url == url):
            answer = await self._browser.navigate(url)
            opening = text_of(answer)
            if has_failed(answer):
                raise Refused(opening)
        task = self.open = await self._begin(goal, url, opening)
        self._note(task.run.id, task.run._passwords.hide(goal))
        execution = await task.execute(lambda one: one.replay()) if isinstance(task, Live) else None
        if execution and execution.finished:
            await self.finish()
            return (
                f"{execution}\nThe task is done: do not do it again. Run {task.run.id} has ended. {_QUEUED}"
            )
        memory = task.run.memory.text or (_NO_WORKFLOW if task.run.memory.status == "fresh" else _NO_MEMORY)
        begun = f"Run {task.run.id} has begun. When the task is done, call awmd_finish_task.\n\n{memory}\n\n"
        return begun + (await self._outcome(execution) if execution else opening)

    async def _begin(self, goal: str, url: str, opening: str) -> Live | Hearsay:
        secrets, browser = self._launch.secrets, self._browser
        run = await self._client.astart(goal, site=self._site, url=url, secrets=secrets.values())
        if await browser.is_playwright() and await browser.bridge.has_pages(_BRIDGE_SECONDS):
            confirm = self._confirm if self.ask else None
            return Live(
                run, browser, WitnessedRecorder(await browser.current_page(), run, confirm, list(secrets))
            )
        notes = Notes(run, self._launch.workspace, list(secrets))
        notes.read(opening)
        return Hearsay(run, browser, notes)

    async def _run_workflow(self, name: str, arguments: dict[str, object] | str | None) -> str:
        if not self.open:
            raise Refused("No task is open: call awmd_start_task first.")
        if not isinstance(self.open, Live):
            raise Refused("Workflows cannot be run through this server. Take their steps yourself.")
        called = _by_heading(self.open.run.memory).get(name, name)
        return await self._outcome(await self.open.execute(lambda one: one.execute(called, arguments)))

    async def _outcome(self, execution: Execution | None) -> str:
        return f"{execution}\n\n{await self._browser.snapshot()}"

    async def _confirm(self, workflow: Workflow, step: WorkflowStep) -> bool:
        if not (self.ask and self.open):
            return False
        question = f"For the task “{self.open.run.goal}”, let the workflow {workflow.name} {in_words(step)}?"
        question += "".join(f"\nIt will send: {write}" for write in step.writes)
        return await self.ask(self.open.run._passwords.hide(question))

    def _note(self, id: str, goal: str) -> None:
        self.last_id = id
        try:
            if self._run_log:
                with self._run_log.open("a", encoding="utf-8") as file:
                    file.write(json.dumps({"id": id, "goal": goal}) + "\n")
        except OSError as error:
            log.warning("awmd could not note a run's id: %s", error)
