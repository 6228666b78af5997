from functools import partial

import pytest
from playwright.sync_api import sync_playwright

from awmd_client import Client
from awmd_client.playwright import Recorder
from examples.agent.browser import chromium_path
from tests.client.servers import MEMORY, Stand


@pytest.fixture
def stand():
    with Stand() as server:
        yield server


@pytest.fixture
def connect(tmp_path):
    """Makes clients that share a spool, and that are patient unless told otherwise."""
    clients = []

    def connect(url, **options):
        clients.append(Client(url, **{"spool": tmp_path / "spool", "timeout": 60, **options}))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as one:
        yield one


@pytest.fixture
def tab(browser, stand, connect):
    """`tab(html)` gives a recorder on that page. `report()` ends its run, and gives what was sent.

    `html` may map paths to pages, or to functions that give an answer, with "" for every other path.
    """

    def serve(pages, request):
        if request.path.startswith("/v1/"):
            return None
        found = pages.get(request.path.partition("?")[0], pages[""])
        return found() if callable(found) else (200, found, {"Content-Type": "text/html; charset=utf-8"})

    def open_tab(html, goal="Do it", workflows=(), inputs=None, **options):
        stand.memory = MEMORY | {"workflows": list(workflows)}
        stand.fault = partial(serve, html if isinstance(html, dict) else {"": html})
        client = connect(stand.url)
        page.goto(f"{stand.url}/start")
        run = client.start(goal, url=page.url, inputs=inputs)
        recorder = Recorder(page, run, **{"patience": 0, "timeout": 60, **options})
        recorder.page, recorder.run, recorder.report = page, run, partial(report, recorder, client)
        return recorder

    def report(recorder, client):
        recorder.finish(success=True)
        assert client.flush(60)
        return stand.runs[-1]

    with browser.new_context() as context:
        page = context.new_page()
        yield open_tab
