"""The proxy's end of bridge.js: calls to Playwright in the server's process, and events from it."""

import asyncio
import hmac
import itertools
import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from awmd_client.proxy._network import Network, Session
from awmd_client.proxy._peer import LONGEST_LINE
from awmd_client.proxy._remote import Page

SCRIPT = Path(__file__).with_name("bridge.js")


class Bridge:
    """It listens on loopback, and only for the process that was given `address`."""

    def __init__(self, may_upload: Callable[[str], bool], navigation_seconds: float) -> None:
        self.may_upload, self.navigation_seconds = may_upload, navigation_seconds
        self.address = ""
        self.network = Network(self)
        # What has events, other than a page, by its id.
        self.listeners: dict[int, Network | Session] = {0: self.network}
        self._token = secrets.token_hex(16)
        self._pages: dict[int, Page] = {}
        self._writer: asyncio.StreamWriter | None = None
        self._waiting: dict[int, tuple[Page | None, asyncio.Future[Any]]] = {}
        self._ids = itertools.count()
        self._has_pages = asyncio.Event()

    async def listen(self) -> None:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=LONGEST_LINE)
        self.address = f"{self._server.sockets[0].getsockname()[1]} {self._token}"

    @property
    def pages(self) -> list[Page]:
        """In the order of the server's tabs."""
        return list(self._pages.values())

    def page(self, id: int | None) -> Page | None:
        return self._pages.get(id or 0)

    async def has_pages(self, seconds: float) -> bool:
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._has_pages.wait(), seconds)
        return bool(self._pages)

    async def call(self, page: Page | None, on: int, call: str, *given: object) -> Any:
        if not self._writer:
            raise ConnectionError("the browser's server has gone")
        id, answer = next(self._ids), asyncio.get_running_loop().create_future()
        self._waiting[id] = page, answer
        self._writer.write(json.dumps({"id": id, "on": on, "call": call, "given": given}).encode() + b"\n")
        try:
            return await answer
        finally:
            del self._waiting[id]

    def give_up(self, page: Page, reason: str) -> None:
        """Fails the calls that wait on this page."""
        for waits_on, answer in self._waiting.values():
            if waits_on is page and not answer.done():
                answer.set_exception(RuntimeError(reason))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, asyncio.CancelledError):
            if not self._writer and hmac.compare_digest(
                (await reader.readline()).strip(), self._token.encode()
            ):
                self._writer = writer
                while line := await reader.readline():
                    self._take(json.loads(line))
        writer.close()
        if self._writer is writer:
            self._writer = None
            self._mirror([])

    def _take(self, message: dict[str, Any]) -> None:
        if "pages" in message:
            self._mirror(message["pages"])
        if "event" in message:
            if source := self.listeners.get(message["on"]) or self.page(message["on"]):
                source.hear(message["event"], message.get("subject"))
        elif (waiting := self._waiting.get(message["id"])) and not waiting[1].done():
            if "error" in message:
                waiting[1].set_exception(RuntimeError(message["error"]))
            else:
                waiting[1].set_result(message.get("result"))

    def _mirror(self, states: list[dict[str, Any]]) -> None:
        before = self._pages
        self._pages = {state["id"]: before.get(state["id"]) or Page(self, state["id"]) for state in states}
        for state in states:
            self._pages[state["id"]].mirror(state["frame"])
        for page in (page for id, page in before.items() if id not in self._pages):
            self.give_up(page, "the page has closed")
            page.hear("close", None)
        if states:
            self._has_pages.set()
