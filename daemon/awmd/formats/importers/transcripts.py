"""Chat transcripts in which a model drives a browser through an MCP server."""

from dataclasses import dataclass, field
from typing import Any

from awmd.core.model.errors import Invalid
from awmd.formats.importers import chat, devtools_mcp, gestures, playwright_mcp
from awmd.formats.importers.devtools_mcp import DevToolsMcp
from awmd.formats.importers.playwright_mcp import PlaywrightMcp
from awmd.formats.importers.requests import without_asides

_PROXY_TOOL = "awmd_start_task"


@dataclass
class _Task:
    requests: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    # What the model has said since its last step.
    said: str | None = None
    final: dict[str, Any] = field(default_factory=dict)
    # The proxy has reported it, with replayed steps that no transcript shows.
    is_reported: bool = False

    @property
    def goal(self) -> str:
        return "\n".join(self.requests)


def is_transcript(value: Any) -> bool:
    return any(
        PlaywrightMcp.tool(name) in playwright_mcp.TELLING
        or DevToolsMcp.tool(name) in devtools_mcp.TELLING
        or name.endswith(_PROXY_TOOL)
        for name in chat.tool_names(chat.messages_of(value))
    )


def to_runs(value: Any) -> list[dict[str, Any]]:
    """A run for each request that led to browser actions. A reply to the model's question is none."""
    tasks, browsers = [_Task()], (PlaywrightMcp(), DevToolsMcp())
    for event in without_asides(chat.events(chat.messages_of(value) or [])):
        task = tasks[-1]
        if isinstance(event, chat.Said):
            if event.role == "user":
                _hear(tasks, event.text)
            elif event.role == "assistant":
                task.said = event.text
        elif event.name.endswith(_PROXY_TOOL):
            task.is_reported = True
        elif browser := next((one for one in browsers if one.tool(event.name)), None):
            for step in browser.steps(event, task.goal):
                task.steps.append(step | {"thought": task.said})
                task.said = None
            task.final = {"url": browser.url, "page": browser.page}
    busy = [task for task in tasks if task.steps and not task.is_reported]
    if not busy and any(task.is_reported for task in tasks):
        raise Invalid("the proxy has reported this transcript's runs already")
    return [
        {
            "goal": task.goal,
            "steps": gestures.in_order(task.steps),
            "final": task.final | {"answer": task.said},
        }
        for task in busy or tasks[-1:]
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
