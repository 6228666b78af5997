"""One end of an MCP connection: JSON-RPC, a message to a line."""

import asyncio
import itertools
import json
import re
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]

# A screenshot is one line.
LONGEST_LINE = 2**30
# Of a longer line only the ends are read, since text that is parsed takes several times its size.
_LONGEST_READ = 8 * 2**20
_END_BYTES = 2**18
# No escape and no character of several bytes is cut after these.
_PLAIN = re.compile(rb"[A-Za-z0-9 ]{6}")
CUT = "[awmd: the middle of this text is left out]"


class Heard(Message):
    """A message with the line that it came in, to pass that on as it is."""

    line: bytes | bytearray = b""
    is_abridged = False


def parsed(line: bytes | bytearray) -> Heard:
    """Empty for a line that is no message, which its receiver is left to refuse."""
    message = _decoded(line)
    message.line = line
    return message


def skimmed(line: bytes | bytearray) -> Heard:
    """`parsed`, but a huge answer loses the middle of its text."""
    if len(line) > _LONGEST_READ:
        head, tail = _PLAIN.search(line, _END_BYTES), _PLAIN.search(line, len(line) - _END_BYTES)
        message = (
            _decoded(line[: head.end()] + CUT.encode() + line[tail.end() :]) if head and tail else Heard()
        )
        if "id" in message and "result" in message:
            message.line, message.is_abridged = line, True
            return message
    return parsed(line)


def _decoded(line: bytes | bytearray) -> Heard:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return Heard()
    return Heard(message) if isinstance(message, dict) else Heard()


def text_of(answer: Message) -> str:
    if "error" in answer:
        return f"Error: {answer['error'].get('message')}"
    return "\n".join(
        part["text"] for part in (answer.get("result") or {}).get("content", ()) if "text" in part
    )


def has_failed(answer: Message) -> bool:
    return "error" in answer or bool(answer["result"].get("isError"))


class Peer:
    def __init__(self, write: Callable[[bytes | bytearray], object]) -> None:
        self.write = write
        self._waiting: dict[str, asyncio.Future[Heard]] = {}
        self._numbers = itertools.count(1)

    def send(self, message: Message) -> None:
        """A message that was heard goes on as it came. Change a copy of it."""
        if isinstance(message, Heard):
            self.write(message.line)
        else:
            self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(self, method: str, params: Message) -> Message:
        """A request of the proxy's own."""
        id = f"awmd-{next(self._numbers)}"
        try:
            return await self.pass_on({"id": id, "method": method, "params": params})
        except asyncio.CancelledError:
            # Or a question would stay open before the user.
            self.send({"method": "notifications/cancelled", "params": {"requestId": id}})
            raise

    async def pass_on(self, request: Message) -> Heard:
        key = repr(request["id"])
        self._waiting[key] = asyncio.get_running_loop().create_future()
        self.send(request)
        try:
            return await self._waiting[key]
        finally:
            self._waiting.pop(key, None)

    def takes(self, message: Heard) -> bool:
        """Whether this is an answer to `ask` or `pass_on`."""
        if "method" in message:
            return False
        if waiting := self._waiting.get(repr(message.get("id"))):
            if not waiting.done():
                waiting.set_result(message)
            return True
        return str(message.get("id")).startswith("awmd-")
