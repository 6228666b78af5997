"""An application and a browser that is signed in to it. Every visit starts from the same data."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import BrowserContext, Page, Request, sync_playwright

from bench.replay.application import Application
from bench.replay.tables import Tables
from examples.agent.browser import chromium_path
from tests.support.daemon import free_port

_BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SETTLE_SECONDS = 5
_QUIET_MILLISECONDS = 50


class Stage:
    def __init__(self, application: Application, context: BrowserContext, devtools_port: int = 0) -> None:
        self.application = application
        self.devtools_port = devtools_port
        # Addresses beyond the application that its pages asked for. There should be none.
        self.outside_requests: set[str] = set()
        self._context = context
        self._pending: set[Request] = set()
        context.on("request", self._on_request)
        context.on("requestfinished", lambda request: self._pending.discard(request))
        context.on("requestfailed", lambda request: self._pending.discard(request))

        self.page = context.new_page()
        application.sign_in(self.page)
        self._go_home()
        self._settle()
        self._cookies = context.cookies()
        application.keep_state()
        self.seeded = application.tables()

    def visit(self, init_script: str | None = None) -> Page:
        """A new tab on the home page. The browser's cache stays warm, as a working agent's does."""
        for page in self._context.pages:
            if page.url.startswith(self.application.url):
                page.evaluate("localStorage.clear()")
            page.close()
        self._pending.clear()
        self._context.clear_cookies()
        self._context.add_cookies(self._cookies)
        self.application.restore_state()
        self.page = self._context.new_page()
        if init_script:
            self.page.add_init_script(init_script)
        self._go_home()
        return self.page

    def tables(self) -> Tables:
        """Once the requests that are still under way have had their effect."""
        self._settle()
        return self.application.tables()

    def _go_home(self) -> None:
        self.page.goto(self.application.url + self.application.home)
        # An application that has just started is slow, and more so on a busy machine.
        self.page.locator(self.application.drawn).first.wait_for(state="attached", timeout=180_000)

    def _settle(self) -> None:
        deadline = time.monotonic() + _SETTLE_SECONDS
        self.page.wait_for_timeout(_QUIET_MILLISECONDS)
        while self._pending and time.monotonic() < deadline:
            self.page.wait_for_timeout(_QUIET_MILLISECONDS)

    def _on_request(self, request: Request) -> None:
        if request.url.startswith("http") and not request.url.startswith(f"{self.application.url}/"):
            self.outside_requests.add(request.url)
        elif request.is_navigation_request() or request.method != "GET":
            self._pending.add(request)


@contextmanager
def staged(kind_of_application: type[Application]) -> Iterator[Stage]:
    if hasattr(kind_of_application, "source") and not kind_of_application.source.is_dir():
        raise SystemExit(f"{kind_of_application.__name__} is missing: run .ci/install-tools applications")
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="awmd-replay-")))
        application = kind_of_application(folder, running)
        application.start()
        port = free_port()
        browser = running.enter_context(loopback_browser(f"--remote-debugging-port={port}"))
        yield Stage(application, browser, port)


@contextmanager
def loopback_browser(*flags: str) -> Iterator[BrowserContext]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=chromium_path(), args=[*_BROWSER_FLAGS, *flags]
        ) as browser,
    ):
        yield browser.new_context(viewport={"width": 1400, "height": 1000})
