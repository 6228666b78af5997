"""What a script acts through, so that one script both teaches and serves as the plain one."""

import time
from collections.abc import Callable, Iterable
from itertools import permutations
from typing import Any, TypeVar
from urllib.parse import urljoin

from playwright.sync_api import Locator, Page, Request

from awmd_client.playwright import Recorder
from bench.replay.manner import PLAIN, Manner

_Item = TypeVar("_Item")

# Places in the list of all orders: as given, reversed, and then the rest.
_ORDERS = (0, -1, 3, 1, 4, 2)
_QUIET_SECONDS, _SETTLE_SECONDS = 0.3, 30


class Hand:
    """Plain Playwright, or the recorder where one is given.

    A script reads `route` for its way, and leaves the rest of the manner to `send`, `ordered` and `fill`.
    """

    def __init__(self, page: Page, recorder: Recorder | None = None, manner: Manner = PLAIN) -> None:
        self.page = page
        self._recorder = recorder
        self.manner = manner
        self.route = manner.route
        self._slip = manner.slip
        self._pending: set[Request] = set()
        page.on("request", lambda request: self._pending.add(request))
        page.on("requestfinished", lambda request: self._pending.discard(request))
        page.on("requestfailed", lambda request: self._pending.discard(request))
        page.on("domcontentloaded", lambda _: self._pending.clear())

    def find(self, role: Any, name: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role(role, name=name, exact=True)

    def follow(self, name: str, within: Locator | None = None) -> None:
        self.click(self.find("link", name, within).first)

    def push(self, name: str, within: Locator | None = None) -> None:
        self.click(self.find("button", name, within).first)

    def click(self, on: Locator) -> None:
        self._recorder.act("click", on) if self._recorder else on.click()

    def double_click(self, on: Locator) -> None:
        self._recorder.act("dblclick", on) if self._recorder else on.dblclick()

    def hover(self, on: Locator) -> None:
        self._recorder.act("hover", on) if self._recorder else on.hover()

    def check(self, on: Locator) -> None:
        self._recorder.act("check", on) if self._recorder else on.check()

    def uncheck(self, on: Locator) -> None:
        self._recorder.act("uncheck", on) if self._recorder else on.uncheck()

    def select(self, on: Locator, option: str) -> None:
        self._recorder.act("select", on, option) if self._recorder else on.select_option(label=option)

    def press(self, on: Locator, key: str) -> None:
        self._recorder.act("press", on, key) if self._recorder else on.press(key)

    def fill(self, on: Locator, text: str) -> None:
        if self._slip:
            self._slip = False
            # A date field takes nothing but a date.
            self.fill(on, "2020-01-01" if on.get_attribute("type") == "date" else text + text[-1])
        self._recorder.act("fill", on, text) if self._recorder else on.fill(text)

    def type(self, on: Locator, text: str) -> None:
        """Replaces the text key by key, for a field that listens to keys."""
        if self._recorder:
            self._recorder.act("type", on, text)
        else:
            on.clear()
            on.press_sequentially(text)

    def goto(self, path: str) -> None:
        url = urljoin(self.page.url, path)
        self._recorder.act("goto", value=url) if self._recorder else self.page.goto(url)

    def send(self, field: Locator, button: Locator) -> None:
        """Where Enter sends from no field, give the button as the field."""
        self.press(field, "Enter") if self.manner.enter else self.click(button)

    def ordered(self, items: Iterable[_Item]) -> tuple[_Item, ...]:
        orders = list(permutations(items))
        return orders[_ORDERS[self.manner.order % len(_ORDERS)] % len(orders)]

    def in_any_order(self, *actions: Callable[[], object]) -> None:
        for action in self.ordered(actions):
            action()

    def accept_next_dialog(self) -> None:
        if self._recorder:
            self._recorder.act("accept_dialog")
        else:
            self.page.once("dialog", lambda dialog: dialog.accept())

    def back(self) -> None:
        self._recorder.act("back") if self._recorder else self.page.go_back()

    def see(self, selector: str) -> None:
        self.page.locator(selector).first.wait_for()

    def wait_for_scripts(self) -> None:
        """Until the page has loaded, and its own requests have been answered."""
        self.page.wait_for_function("document.readyState == 'complete' && !window.jQuery?.active")

    def settle(self) -> None:
        """Until the page has asked for nothing for a moment. For a single-page application."""
        began = busy = time.monotonic()
        while time.monotonic() < min(busy + _QUIET_SECONDS, began + _SETTLE_SECONDS):
            self.page.wait_for_timeout(30)
            if any(request.resource_type in ("document", "xhr", "fetch") for request in self._pending):
                busy = time.monotonic()
