"""The agent's commands: an MCP host that hands out the goals, counts what is read, and checks the data."""

import json
import re
import time
from collections.abc import Awaitable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mcp import ClientSession, MCPError
from mcp.types import ElicitResult, ToolListChangedNotification

from bench.agent.attempt import Attempt, Call
from bench.agent.goals import Check, Goal
from bench.replay.application import Application
from bench.replay.tables import beyond

_CALL_SECONDS = 240
_USAGE = "Give one of: tools, next, call TOOL [JSON], read FILE [PATTERN], done [ANSWER]"

# A text, and whether it tells of an error.
Result = tuple[str, bool]


class Misuse(Exception):
    """It reached no tool, so it is not counted."""


class Host:
    session: ClientSession

    def __init__(self, application: Application, goals: Sequence[Goal], workspace: Path, log: Path) -> None:
        self._application, self._goals, self._workspace, self._log = application, goals, workspace, log
        self._given = 0
        self._attempt: Attempt | None = None
        self._confirmations: list[str] = []
        self._tools_may_differ = False
        self._shown: set[str] = set()

    async def confirm(self, context: object, asked: Any) -> ElicitResult:
        self._confirmations.append(asked.message)
        return ElicitResult(action="accept", content={})

    async def hear(self, message: object) -> None:
        self._tools_may_differ |= isinstance(message, ToolListChangedNotification)

    async def answer(self, words: list[str]) -> dict[str, Any]:
        """For the command's standard output, standard error and exit status."""
        try:
            text, failed = await self._obey(words)
        except Misuse as error:
            return {"text": "", "note": str(error), "status": 2}
        return {"text": text, "note": await self._new_tools(), "status": int(failed)}

    async def _obey(self, words: list[str]) -> Result:
        match words:
            case ["tools"]:
                return await self._tools(), False
            case ["next"]:
                return self._next(), False
            case ["call", tool, *given] if len(given) < 2:
                arguments = _object(given[0] if given else "{}")
                return await self._counted(self._open(), tool, arguments, self._call(tool, arguments))
            case ["read", file, *given] if len(given) < 2:
                arguments = {"file": file, "pattern": given[0] if given else ""}
                return await self._counted(self._open(), "read", arguments, self._read(**arguments))
            case ["done", *answer]:
                return self._done(self._open(), " ".join(answer)), False
        raise Misuse(_USAGE)

    async def _tools(self) -> str:
        """A host puts this into the prompt, so it counts for no goal."""
        instructions, self._shown = self.session.instructions or "(none)", set()
        return f"# The server's instructions\n{instructions}\n\n# Tools\n\n{await self._unshown_tools()}"

    async def _new_tools(self) -> str:
        """Playwright MCP also announces a change where there is none."""
        may_differ, self._tools_may_differ = self._tools_may_differ, False
        tools = await self._unshown_tools() if may_differ and self._shown else ""
        return tools and f"# New tools\n\n{tools}"

    async def _unshown_tools(self) -> str:
        tools = [
            f"## {one.name}\n{one.description}\n{json.dumps(one.input_schema, separators=(',', ':'))}"
            for one in (await self.session.list_tools()).tools
        ]
        unshown = [one for one in tools if one not in self._shown]
        self._shown.update(unshown)
        return "\n\n".join(unshown)

    def _next(self) -> str:
        """Gives an open goal again."""
        if not self._attempt:
            if self._given == len(self._goals):
                return "There are no more goals."
            goal, self._given = self._goals[self._given], self._given + 1
            self._attempt = Attempt(goal.kind.name, goal.round, goal.text)
            self._check, self._began = Check(goal, self._application.tables()), time.monotonic()
        site = self._application.url + self._application.home
        return f"Goal {self._given} of {len(self._goals)}, on {site}\n{self._attempt.goal}"

    def _open(self) -> Attempt:
        if not self._attempt:
            raise Misuse("No goal is open: run `next` first.")
        return self._attempt

    async def _counted(
        self, attempt: Attempt, tool: str, arguments: dict[str, Any], work: Awaitable[Result]
    ) -> Result:
        before, began = self._other_changes(), time.monotonic()
        self._confirmations = []
        text, failed = await work
        seconds, changes = time.monotonic() - began, beyond(self._other_changes(), before)
        attempt.calls.append(Call(tool, arguments, text, failed, seconds, self._confirmations, changes))
        return text, failed

    def _other_changes(self) -> list[str]:
        return self._check.other_changes(self._application.tables())

    async def _call(self, tool: str, arguments: dict[str, Any]) -> Result:
        try:
            result = await self.session.call_tool(tool, arguments, read_timeout_seconds=_CALL_SECONDS)
        except MCPError as error:
            return str(error), True
        parts = (part.text if part.type == "text" else f"[{part.type}, not shown]" for part in result.content)
        return "\n".join(parts), bool(result.is_error)

    async def _read(self, file: str, pattern: str) -> Result:
        """As a host's own tools for files would: all of it, or the lines that match."""
        path = (self._workspace / file).resolve()
        if not (path.is_relative_to(self._workspace.resolve()) and path.is_file()):
            return f"The tools have written no file {file}.", True
        try:
            lines = path.read_text(errors="replace").splitlines()
            return "\n".join(filter(re.compile(pattern, re.IGNORECASE).search, lines)), False
        except re.error as error:
            return f"That is no regular expression: {error}", True

    def _done(self, attempt: Attempt, answer: str) -> str:
        now = self._application.tables()
        attempt.seconds, attempt.answer = time.monotonic() - self._began, answer
        attempt.checked = self._check.is_done(now, answer)
        attempt.missing, attempt.other_changes = self._check.missing(now), self._check.other_changes(now)
        with self._log.open("a") as log:
            print(json.dumps(asdict(attempt)), file=log)
        print(attempt, flush=True)
        self._attempt = None
        return f"Goal {self._given} is closed."


def _object(text: str) -> dict[str, Any]:
    try:
        arguments = json.loads(text)
    except ValueError as error:
        raise Misuse(f"The arguments are not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise Misuse("The arguments must be a JSON object.")
    return arguments
