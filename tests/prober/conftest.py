"""Two loopback servers, the listed site and another origin, and one Chromium for all tests."""

import threading
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright

from awmd.browser.chromium import offline_chromium
from awmd.pipeline import probe
from awmd_client import Client
from awmd_client.playwright import AsyncRecorder
from examples.agent.browser import chromium_path


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = self.path.partition("?")[0]
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.requests.append(f"{self.command} {path}")
        page = self.server.pages.get(path, (404, "<h1>Not found</h1>"))
        page = page(self.headers) if callable(page) else page
        status, body = page if isinstance(page, tuple) else (200, page)
        self.send_response(status)
        self.send_header(*(("Location", body) if 300 <= status < 400 else ("Content-Type", "text/html")))
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST = do_PUT = do_DELETE = do_OPTIONS = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """A page is HTML, (status, HTML or a location), or a function of the request's headers that gives one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.connections = {}, [], 0

    def verify_request(self, *_):
        self.connections += 1
        return True


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site():
    with serving() as server:
        yield server


@pytest.fixture
def other():
    with serving() as server:
        yield server


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with offline_chromium(None, needs_sandbox=False) as started:
        yield started


@pytest.fixture(autouse=True)
def _no_wait_for_a_control(monkeypatch):
    """These pages are whole once they have come to rest."""
    monkeypatch.setattr("awmd.browser.rehearser._PATIENCE", 0)


@pytest.fixture
def shared_browser(browser, monkeypatch):
    """Saves each round of the prober a start of Chromium."""
    monkeypatch.setattr(probe, "_chromium", lambda _: nullcontext(browser))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def agents_browser():
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=chromium_path()) as browser,
    ):
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def agent(agents_browser, app, site, tmp_path):
    """Takes these steps, or with none, replays. Then it lists the site, and clears its requests.

    The module's `app` has to be a live one.
    """

    async def do(goal, *steps, at="/", user="ann"):
        await page.goto(site.url + at)
        run = client.start(goal, site="shop", user=user)
        recorder = AsyncRecorder(page, run, confirm=lambda *_: True, timeout=30, patience=0.3)
        for action, selector, *value in steps:
            await recorder.act(action, selector and page.locator(selector), *value)
        execution = None if steps else await recorder.replay()
        await recorder.finish(success=True)
        assert client.flush(60)
        app.policy(probe_origins=[site.url])
        site.requests.clear()
        return execution

    with Client(app.url, spool=tmp_path / "spool", timeout=60) as client:
        async with await agents_browser.new_page() as page:
            yield do
