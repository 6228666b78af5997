import pytest
from playwright.sync_api import sync_playwright

from awmd_client import Client
from examples.agent.browser import chromium_path
from tests.client.servers import live_app
from tests.replay.lab import Lab, Site


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as one:
        yield one


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with live_app(tmp_path_factory.mktemp("replay") / "store.db") as app:
        yield app


@pytest.fixture
def lab(browser, daemon, tmp_path):
    with (
        Site() as site,
        browser.new_context() as context,
        Client(daemon.url, spool=tmp_path, timeout=60) as client,
    ):
        yield Lab(site, context.new_page(), daemon, client)
        site.shutdown()
