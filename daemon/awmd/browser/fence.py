"""Fetches for an offline browser, so that every request and every hop of a redirect is checked."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urljoin

from playwright.async_api import APIResponse, BrowserContext, Error, Page, Request, Route

from awmd.browser.limits import Limits, origin_of

_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_HOPS = 10
_MAX_REQUESTS = 2000
_MAX_AT_ONCE = 6
# No control depends on these.
_NEEDLESS = ("image", "media", "font", "ping", "manifest", "texttrack", "cspviolationreport")


class Fence:
    """Stands around one tab, for one rehearsal. The tab's context must belong to `offline_chromium`."""

    def __init__(self, page: Page, limits: Limits, timeout: float) -> None:
        self._page = page
        self._limits = limits
        self._milliseconds = timeout * 1000
        self._slots = asyncio.Semaphore(_MAX_AT_ONCE)
        self._requests = 0
        self._hops = 0
        self._in_flight = 0
        # Whether the tab has been sent on to an address that it has not yet asked for.
        self._between_hops = False
        # Of the tab's document. None where it was refused, or did not come.
        self.status: int | None = None
        # Where the tab was last refused to go, if it has not been anywhere since.
        self.turned_back_from: str | None = None
        # What the document asked for and did not get, and so may be incomplete without.
        self.withheld: set[str] = set()
        # Where the tab may go of itself. The site may redirect it further.
        self.may_open: Callable[[str], bool] = lambda url: True
        # Nothing more is fetched.
        self.is_shut = False

    @property
    def _context(self) -> BrowserContext:
        return self._page.context

    @property
    def is_busy(self) -> bool:
        return self._in_flight > 0 or self._between_hops

    async def put_up(self) -> None:
        # Only this tab is served, so a pop-up loads nothing.
        await self._page.route("**/*", self._serve)
        self._page.on("popup", self._close_popup)
        self._page.on("websocket", lambda _: self.withheld.add("websocket"))

    async def _close_popup(self, popup: Page) -> None:
        self.withheld.add("popup")
        with suppress(Error):
            await popup.close()

    async def _serve(self, route: Route) -> None:
        self._in_flight += 1
        try:
            with suppress(Error):  # The tab may close, or move on, at any moment.
                if self.is_shut:
                    self._withhold(route.request, route.request.url, route.request.method)
                    # The executor's hold comes after this route, and beyond that the browser has no network.
                    await route.continue_()
                    return
                if route.request.resource_type not in _NEEDLESS and await self._answer(route):
                    return
                if route.request.is_navigation_request():
                    # An aborted one would leave the document that began it loading for ever.
                    await route.fulfill(content_type="text/html", body="")
                else:
                    await route.abort("aborted")
        finally:
            self._in_flight -= 1

    async def _answer(self, route: Route) -> bool:
        request = route.request
        is_document = request.is_navigation_request()
        is_tab = is_document and request.frame is self._page.main_frame
        if is_tab:
            self.status, self.turned_back_from, self.withheld = None, None, set()
            is_redirected, self._between_hops = self._between_hops, False
            if not (is_redirected or self.may_open(request.url)):
                self.turned_back_from = request.url
                return False
        url, method = request.url, request.method
        for _ in range(_MAX_HOPS):
            response = await self._fetch(request, url, method, is_tab)
            if not response:
                return False
            if response.status not in _REDIRECTS or "location" not in response.headers:
                await self._hand_over(route, response, is_tab)
                return True
            url = _joined(url, response.headers["location"])
            method = method if response.status in (307, 308) else "GET"
            await response.dispose()
            if is_document and method == "GET" and self._limits.allow(url):
                return await self._send_on(route, url, is_tab)
        return False

    async def _fetch(self, request: Request, url: str, method: str, is_tab: bool) -> APIResponse | None:
        self._requests += 1
        if not self._limits.allow(url, method):
            self.turned_back_from = url if is_tab else self.turned_back_from
        elif self._requests <= _MAX_REQUESTS and request.resource_type != "eventsource":
            private = ("cookie",) if origin_of(url) == origin_of(request.url) else ("cookie", "authorization")
            with suppress(Error):
                async with self._slots:
                    return await self._context.request.fetch(
                        url,
                        method=method,
                        headers={
                            name: value for name, value in request.headers.items() if name not in private
                        },
                        data=None if method == "GET" else request.post_data_buffer,
                        max_redirects=0,
                        timeout=self._milliseconds,
                    )
        self._withhold(request, url, method)
        return None

    def _withhold(self, request: Request, url: str, method: str) -> None:
        self.withheld.add(f"{method} {request.resource_type} {origin_of(url)}")

    async def _hand_over(self, route: Route, response: APIResponse, is_tab: bool) -> None:
        if is_tab:
            self.status, self._hops = response.status, 0
        elif response.status >= 400:
            self.withheld.add(f"{response.status} {route.request.resource_type} {origin_of(response.url)}")
        await route.fulfill(response=response)
        await response.dispose()

    async def _send_on(self, route: Route, url: str, is_tab: bool) -> bool:
        """A document must know its true address, and a real redirect would not come back through here."""
        self._hops += 1
        if self._hops > _MAX_HOPS:
            return False
        self._between_hops |= is_tab
        address = json.dumps(url).replace("<", "\\u003c")
        await route.fulfill(content_type="text/html", body=f"<script>location.replace({address})</script>")
        return True


def _joined(url: str, location: str) -> str:
    try:
        return urljoin(url, location)
    except ValueError:
        return ""
