"""A browser context's requests and its DevTools sessions, over the bridge."""

from __future__ import annotations

import asyncio
import base64
import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from awmd_client.proxy._bridge import Bridge
    from awmd_client.proxy._remote import Page

Listener = Callable[[Any], Any]


class Events:
    def __init__(self) -> None:
        self._listeners: dict[str, list[Listener]] = defaultdict(list)
        self._running: set[asyncio.Future[Any]] = set()

    def on(self, event: str, listener: Listener) -> None:
        self._listeners[event].append(listener)

    def remove_listener(self, event: str, listener: Listener) -> None:
        self._listeners[event].remove(listener)

    def has_listeners(self, event: str) -> bool:
        return bool(self._listeners[event])

    def emit(self, event: str, subject: Any) -> None:
        for listener in list(self._listeners[event]):
            if inspect.isawaitable(work := listener(subject)):
                self._running.add(task := asyncio.ensure_future(work))
                task.add_done_callback(self._running.discard)


@dataclass(eq=False)
class _Request:
    url: str
    method: str
    resource_type: str
    headers: dict[str, str]
    post_data_buffer: bytes
    redirected_from: _Request | None
    # None where it has none, so that asking after its page fails, as in Playwright.
    frame: Any


class Network(Events):
    """The events of all the server's contexts."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._requests: dict[int, _Request] = {}
        # A redirect names the request before it, which has ended by then.
        self._ended: dict[int, _Request] = {}

    def hear(self, event: str, told: Any) -> None:
        if event == "request":
            self._requests[told["id"]] = self._request(told)
            self.emit(event, self._requests[told["id"]])
        elif event == "response" and (request := self._requests.get(told["request"])):
            self.emit(event, self._response(told, request))
        elif event != "response" and (request := self._requests.pop(told, None)):
            self._ended = dict([*self._ended.items(), (told, request)][-20:])
            self.emit(event, request)

    async def ended_requests(self, page: Page) -> list[Any]:
        """Also those from before anything listened."""

        def request(told: dict[str, Any]) -> Any:
            asked = self._request(told)
            response = partial(self._response, told["response"], asked)
            return SimpleNamespace(**vars(asked), timing=told["timing"], response=response)

        return list(map(request, await page._call("endedRequests")))

    def _response(self, told: dict[str, Any], request: _Request) -> Any:
        async def body() -> bytes:
            return base64.b64decode(await self._bridge.call(None, told["id"], "body"))

        return SimpleNamespace(request=request, status=told["status"], headers=told["headers"], body=body)

    def _request(self, told: dict[str, Any]) -> _Request:
        page = self._bridge.page(told["page"])
        frame = told["page"] and SimpleNamespace(
            page=page, parent_frame=None if told["isTop"] else page and page.main_frame
        )
        earlier = self._requests.get(told["from"]) or self._ended.get(told["from"])
        body = base64.b64decode(told.get("body", ""))
        return _Request(
            told["url"],
            told["method"],
            told["type"],
            {"content-type": told["contentType"]},
            body,
            earlier,
            frame,
        )


class Session(Events):
    """It works while a dialog blocks its page."""

    def __init__(self, bridge: Bridge, id: int) -> None:
        super().__init__()
        self._bridge, self._id = bridge, id
        bridge.listeners[id] = self

    def hear(self, event: str, told: Any) -> None:
        self.emit(event, told)

    async def send(self, method: str, parameters: dict[str, Any] | None = None) -> Any:
        return await self._bridge.call(None, self._id, "send", method, parameters or {})

    async def detach(self) -> None:
        try:
            await self._bridge.call(None, self._id, "detach")
        finally:
            del self._bridge.listeners[self._id]


class Context:
    """That of one page. It stands for its browser too."""

    def __init__(self, page: Page) -> None:
        self._page, self._bridge = page, page.bridge
        self.browser, self.pages = self, page.bridge.pages
        self.on, self.remove_listener = page.bridge.network.on, page.bridge.network.remove_listener

    async def new_page(self) -> Page | None:
        return self._bridge.page(await self._page._call("newPage"))

    async def cookies(self) -> Any:
        return await self._page._call("cookies")

    async def new_browser_cdp_session(self) -> Session:
        return Session(self._bridge, await self._page._call("browserSession"))

    async def new_cdp_session(self, page: Page) -> Session:
        return Session(self._bridge, await page._call("pageSession"))
