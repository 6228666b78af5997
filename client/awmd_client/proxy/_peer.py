"""One end of an MCP connection: JSON-RPC, a message to a line."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

# A screenshot is one line.
LONGEST_LINE = 2**30


def parsed(line: bytes) -> Message:
    """Empty for a line that is no message, which its receiver is left to refuse."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def text_of(answer: Message) -> str:
    if "error" in answer:
        return f"Error: {answer['error'].get('message')}"
    return "\n".join(part["text"] for part in answer["result"].get("content", ()) if "text" in part)


def has_failed(answer: Message) -> bool:
    return "error" in answer or bool(answer["result"].get("isError"))


class Peer:
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self.write = write
        self._waiting: dict[str, asyncio.Future[Message]] = {}
        self._numbers = itertools.count(1)

    def send(self, message: Message) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(self, method: str, params: Message) -> Message:
        """A request of the proxy's own."""
        return await self.pass_on({"id": f"awmd-{next(self._numbers)}", "method": method, "params": params})

    async def pass_on(self, request: Message) -> Message:
        key = repr(request["id"])
        self._waiting[key] = asyncio.get_running_loop().create_future()
        self.send(request)
        try:
            return await self._waiting[key]
        finally:
            self._waiting.pop(key, None)

    def takes(self, message: Message) -> bool:
        """Whether this is an answer to `ask` or `pass_on`."""
        if "method" in message:
            return False
        if waiting := self._waiting.get(repr(message.get("id"))):
            if not waiting.done():
                waiting.set_result(message)
            return True
        return str(message.get("id")).startswith("awmd-")
