"""Passes every message between the agent and the server, and steps in only where it has something to add."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from awmd_client.proxy._launch import Launch
from awmd_client.proxy._peer import Heard, Message, Peer, parsed, skimmed, text_of
from awmd_client.proxy._tasks import Tasks
from awmd_client.proxy._tools import INSTRUCTIONS, TOOLS, Refused

log = logging.getLogger("awmd_client")

_OWN_TOOLS = [tool["name"] for tool in TOOLS]
_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}
_PROGRESS_SECONDS = 5.0


class Relay:
    def __init__(
        self, agent: Peer, server: Peer, tasks: Tasks, launch: Launch, *, allows_changes: bool
    ) -> None:
        self._agent, self._server, self._tasks, self._launch = agent, server, tasks, launch
        self._allows_changes = allows_changes
        self._working: dict[str, asyncio.Task[None]] = {}
        # Calls take turns, or a step would be recorded with another's page.
        self._turn = asyncio.Lock()

    def from_server(self, line: bytearray) -> None:
        if not self._server.takes(skimmed(line)):
            self._agent.write(line)

    def from_agent(self, line: bytes) -> None:
        message = parsed(line)
        if self._agent.takes(message):
            return
        if "id" in message and (handler := self._handler(message)):
            key = repr(message["id"])
            self._working[key] = asyncio.create_task(self._answer(message, handler))
            self._working[key].add_done_callback(lambda _: self._working.pop(key, None))
            return
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": id}} if (
                repr(id) in self._working
            ):
                self._working[repr(id)].cancel()
            case {"result": {"roots": [{"uri": str(uri)}, *_]}} if uri.startswith("file:"):
                self._launch.workspace = Path(url2pathname(urlsplit(uri).path))
        self._server.write(line)

    async def close(self) -> None:
        """A task that the agent left open is reported, with no word on its success."""
        for work in list(self._working.values()):
            work.cancel()
        await self._tasks.finish()

    def _handler(self, message: Message) -> Callable[[Message], Awaitable[Message]] | None:
        match message:
            case {"method": "server/discover"}:
                return self._refuse_discovery
            case {"method": "initialize", "params": {"capabilities": dict()}}:
                return self._initialize
            case {"method": "tools/list"}:
                return self._list_tools
            case {"method": "tools/call", "params": {"name": str(name)}} if name in _OWN_TOOLS:
                return self._call_own_tool
            case {"method": "tools/call", "params": {"name": str()}} if self._tasks.open or self._working:
                return self._call_tool
        return None

    async def _answer(self, request: Message, handler: Callable[[Message], Awaitable[Message]]) -> None:
        answer = await handler(request)
        self._agent.send(answer if "id" in answer else answer | {"id": request["id"]})

    async def _refuse_discovery(self, request: Message) -> Message:
        """The proxy asks both sides questions of its own, which takes a session. Clients then initialize."""
        return {"error": _NO_SUCH_METHOD}

    async def _initialize(self, request: Message) -> Message:
        elicitation = request["params"]["capabilities"].get("elicitation")
        if (
            self._allows_changes
            or elicitation == {}
            or (isinstance(elicitation, dict) and "form" in elicitation)
        ):
            self._tasks.ask = self._ask_the_user
        answer = dict(await self._server.pass_on(request))
        if result := answer.get("result"):
            result["instructions"] = f"{result.get('instructions') or ''}\n{INSTRUCTIONS}".strip()
        return answer

    async def _ask_the_user(self, question: str) -> bool:
        if self._allows_changes:
            return True
        form = {"message": question, "requestedSchema": {"type": "object", "properties": {}}}
        answer = await self._agent.ask("elicitation/create", form)
        return bool(answer.get("result", {}).get("action") == "accept")

    async def _list_tools(self, request: Message) -> Message:
        answer = dict(await self._server.pass_on(request))
        with suppress(KeyError):
            if not answer["result"].get("nextCursor"):
                answer["result"]["tools"] += TOOLS
        return answer

    async def _call_own_tool(self, request: Message) -> Message:
        reporting = asyncio.create_task(self._report_progress(request))
        try:
            return await self._result_of(request)
        finally:
            reporting.cancel()

    async def _report_progress(self, request: Message) -> None:
        """A whole task, or a question to the user, may take longer than an agent waits in silence."""
        match request["params"]:
            case {"_meta": {"progressToken": token}}:
                for count in itertools.count():
                    progress = {"progressToken": token, "progress": count}
                    self._agent.send({"method": "notifications/progress", "params": progress})
                    await asyncio.sleep(_PROGRESS_SECONDS)

    async def _result_of(self, request: Message) -> Message:
        failed = True
        async with self._turn:
            try:
                text, failed = await self._tasks.call(request["params"]["name"], _arguments(request)), False
            except Refused as refusal:
                text = str(refusal)
            except Exception as error:  # The agent can still do its task by itself.
                log.warning("awmd's tool failed: %s", type(error).__name__)
                text = (
                    f"It failed ({type(error).__name__}). Look at the page, and go on with the other tools."
                )
        content = [{"type": "text", "text": text}]
        meta = {"awmd/run": self._tasks.last_id} if self._tasks.last_id else {}
        return {"result": {"content": content, "isError": failed, "_meta": meta}}

    async def _call_tool(self, request: Message) -> Message:
        given = _arguments(request)

        async def pass_on(arguments: dict[str, Any]) -> Heard:
            changed = request | {"params": request["params"] | {"arguments": arguments}}
            return await self._server.pass_on(request if arguments == given else changed)

        async with self._turn:
            task = self._tasks.open
            if task:
                return self._with_guidance(await task.watch(request["params"]["name"], given, pass_on))
        return await pass_on(given)

    def _with_guidance(self, answer: Heard) -> Message:
        """The memory that the start held back is due once the model works by hand."""
        self._tasks.count(len(answer.line) if answer.is_abridged else len(text_of(answer)))
        if answer.is_abridged or "result" not in answer or not (text := self._tasks.take_guidance()):
            return answer
        content = [*answer["result"].get("content", ()), {"type": "text", "text": text}]
        return answer | {"result": answer["result"] | {"content": content}}


def _arguments(request: Message) -> dict[str, Any]:
    given = request["params"].get("arguments")
    return given if isinstance(given, dict) else {}
