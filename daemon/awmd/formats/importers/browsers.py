"""What a transcript has shown of its browser so far, whichever server drives it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from awmd.formats.importers.chat import Call
from awmd.formats.importers.gestures import Fields
from awmd.formats.importers.snapshots import Controls

_MAX_ERROR_CHARS = 1000


class Browser(ABC):
    def __init__(self) -> None:
        self.url: str | None = None
        # Only while no action has been taken on it.
        self.page: str | None = None
        self._controls = Controls()
        # The message of the browser's own dialog, while one is open.
        self._dialog: str | None = None
        self._goal = ""

    @staticmethod
    @abstractmethod
    def tool(name: str) -> str | None:
        """Without what clients put in front, as in `mcp__playwright__`. None for another server's."""

    def steps(self, call: Call, goal: str) -> list[Fields]:
        tool, result = self.tool(call.name) or "", (call.result or "").replace("\r\n", "\n")
        self._goal = goal
        steps = [step | {"url": self.url} for step in self._actions(tool, call.arguments, result)]
        if steps:
            steps[0]["page"], self.page = self.page, None
            if (error := self._error(result)) is not None or call.failed:
                steps[-1]["error"] = (error or result).strip()[:_MAX_ERROR_CHARS] or "failed"
        self._read(tool, call.arguments, result)
        return steps

    def _see(self, url: str | None, snapshot: str, *, is_whole: bool) -> None:
        is_whole = is_whole and bool(snapshot)
        if is_whole or (url and url != self.url):
            self._controls, self.page = Controls(), snapshot if is_whole else None
        self._controls.add(snapshot)
        self.url = None if url == "about:blank" else url or self.url

    @abstractmethod
    def _actions(self, tool: str, given: dict[str, Any], result: str) -> Iterator[Fields]:
        """A tool that only looks has none."""

    @abstractmethod
    def _error(self, result: str) -> str | None: ...

    @abstractmethod
    def _read(self, tool: str, given: dict[str, Any], result: str) -> None:
        """Notes what the result shows."""


def objects_in(value: object) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def ticking(value: object) -> str:
    return "check" if str(value).lower() == "true" else "uncheck"
