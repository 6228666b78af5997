"""Chat transcripts in which a model drives Playwright MCP."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from awmd.core.model.runs import Target
from awmd.formats.importers import chat
from awmd.formats.importers.snapshots import Controls, located

# The tool, after `browser_`: our verb, and the argument that is the step's value. Others keep their names.
_VERBS = {
    "navigate": ("goto", "url"),
    "navigate_back": ("back", ""),
    "type": ("fill", "text"),
    "press_sequentially": ("fill", "text"),
    "select_option": ("select", "values"),
    "press_key": ("press", "key"),
    "wait_for": ("wait", "text"),
    "mouse_wheel": ("scroll", ""),
}
_ONLY_LOOK = {"snapshot", "take_screenshot", "console_messages", "network_requests", "find"}
_HOUSEKEEPING = {"close", "install", "resize"}
_TELLING = {*_VERBS, "click", "snapshot", "fill_form"}

_URL = re.compile(r"^- Page URL: (\S+)", re.MULTILINE)
_ERROR = re.compile(r"(?:### Error\n|(?:### Result\n)?(?=(?:Timeout)?Error: ))")
_PARTIAL = ("- <changed> ", " [unchanged]")
_MAX_ERROR_CHARS = 1000


@dataclass
class _Task:
    requests: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    # What the model has said since its last step.
    said: str | None = None
    final: dict[str, Any] = field(default_factory=dict)


def is_transcript(value: Any) -> bool:
    return any(_tool(name) in _TELLING for name in chat.tool_names(chat.messages_of(value)))


def to_runs(value: Any) -> list[dict[str, Any]]:
    """A run for each request that led to browser actions. A reply to the model's question is none."""
    tasks, browser = [_Task()], _Browser()
    for event in chat.events(chat.messages_of(value) or []):
        task = tasks[-1]
        if isinstance(event, chat.Call):
            for step in browser.steps(event):
                task.steps.append(step | {"thought": task.said})
                task.said = None
            task.final = {"url": browser.url, "page": browser.page}
        elif event.role == "assistant":
            task.said = event.text
        elif event.role == "user" and not event.text.startswith("<system-reminder>"):
            _hear(tasks, event.text)
    return [
        {"goal": "\n".join(task.requests), "steps": task.steps, "final": task.final | {"answer": task.said}}
        for task in [task for task in tasks if task.steps] or tasks[-1:]
    ]


def _hear(tasks: list[_Task], text: str) -> None:
    task = tasks[-1]
    # "Hello" and "How can I help?" is no goal, and "Cancel my order" and "Which one?" is half of one.
    begun = (
        task.steps or (task.requests and len(task.requests[-1].split(maxsplit=2)) > 2) or task.requests[1:2]
    )
    asked = begun and (task.said or "").endswith(("?", "？"))
    if task.said is not None and not asked:
        tasks.append(task := _Task())
    if not task.steps:
        task.requests.append(text)
    task.said = None


def _tool(name: str) -> str:
    """Clients put the server's name in front, as in `mcp__playwright__browser_click`."""
    _, found, tool = name.strip().lower().rpartition("browser_")
    return tool if found else ""


def _fenced(text: str, language: str) -> str:
    return text.partition(f"```{language}\n")[2].partition("\n```")[0]


class _Browser:
    """What the transcript has shown of the browser so far."""

    def __init__(self) -> None:
        self.url: str | None = None
        # Only while no action has been taken on it.
        self.page: str | None = None
        self._controls = Controls()

    def steps(self, call: chat.Call) -> list[dict[str, Any]]:
        tool, result = _tool(call.name), (call.result or "").replace("\r\n", "\n")
        if not tool or tool in _HOUSEKEEPING:
            return []
        steps = [] if tool in _ONLY_LOOK else list(self._actions(tool, call.arguments, _fenced(result, "js")))
        steps = [step | {"url": self.url} for step in steps]
        if steps:
            steps[0]["page"], self.page = self.page, None
            if (error := _ERROR.match(result)) or call.failed:
                steps[-1]["error"] = (
                    result[error.end() if error else 0 :].strip()[:_MAX_ERROR_CHARS] or "failed"
                )
        self._see(result, whole=tool != "snapshot" or not call.arguments.keys() & {"target", "ref", "depth"})
        return steps

    def _see(self, result: str, whole: bool) -> None:
        url, snapshot = _URL.search(result), _fenced(result, "yaml")
        whole = whole and bool(snapshot) and not any(mark in snapshot for mark in _PARTIAL)
        if whole or (url and url[1] != self.url):
            self._controls, self.page = Controls(), snapshot if whole else None
        self._controls.add(snapshot)
        self.url = url[1] if url else self.url

    def _actions(self, tool: str, given: dict[str, Any], code: str) -> Iterator[dict[str, Any]]:
        if tool == "fill_form":
            fields = given.get("fields")
            fields = (
                [entry for entry in fields if isinstance(entry, dict)] if isinstance(fields, list) else []
            )
            lines = [*code.splitlines(), *[""] * len(fields)]
            yield from map(self._form_field, fields, lines)
            return
        verb, argument = _VERBS.get(tool, (tool, ""))
        target = self._target(given, code.partition("\n")[0])
        yield {"action": verb, "target": target, "value": given.get(argument)}
        if given.get("submit") is True:
            yield {"action": "press", "target": target, "value": "Enter"}

    def _form_field(self, given: dict[str, Any], code: str) -> dict[str, Any]:
        target, kind = self._target(given, code), given.get("type")
        if kind in ("checkbox", "radio"):
            return {
                "action": "check" if str(given.get("value")).lower() == "true" else "uncheck",
                "target": target,
            }
        return {
            "action": "select" if kind == "combobox" else "fill",
            "target": target,
            "value": given.get("value"),
        }

    def _target(self, given: dict[str, Any], code: str) -> Target | None:
        """By the snapshot, or else by the code that the tool ran, or else in the model's own words."""
        ref = given.get("ref") or given.get("target") or given.get("selector")
        if not isinstance(ref, str):
            return None
        words = str(given.get("element") or given.get("name") or "")
        target = self._controls.target(ref) or located(code) or located(ref)
        if target and (target.name or target.context or not words):
            return target
        return Target(role=target.role, context=words) if target else Target(name=words) if words else None
