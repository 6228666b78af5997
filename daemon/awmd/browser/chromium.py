"""Starts a Chromium that has no network of its own."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from weakref import WeakSet

import structlog
from playwright.async_api import Browser, Error, Playwright, async_playwright

from awmd.core.model.errors import Transient
from awmd_client.playwright._calls import first_line

log = structlog.get_logger()

NO_SANDBOX = "Chromium's sandbox needs a user other than root, and a host that allows user namespaces"
# The headless shell is much the lightest.
_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
)
_MENDING = "install Chromium, run `playwright install chromium`, or set AWMD_PROBE_BROWSER"
_WITHOUT = "provide those, or set AWMD_PROBE_NEEDS_SANDBOX=false to probe with no sandbox"
# Playwright's routing misses later hops of a redirect, WebSockets, prefetches and more. With no address
# resolving, not even a numeric one, whatever the fence does not fetch for the browser goes nowhere.
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
)
_sandboxed: WeakSet[Browser] = WeakSet()


@asynccontextmanager
async def offline_chromium(path: Path | None, *, needs_sandbox: bool = True) -> AsyncIterator[Browser]:
    """Raises Transient, saying how to mend it, if it does not start."""
    async with async_playwright() as playwright:
        executable = _executable(playwright, path)
        try:
            browser = await _launch(playwright, executable, sandbox=True)
            _sandboxed.add(browser)
        except Transient as error:
            # Its messages differ from host to host, so they do not show whether the sandbox is the cause.
            if needs_sandbox:
                raise Transient(f"{error}. {NO_SANDBOX}: {_WITHOUT}") from None
            browser = await _launch(playwright, executable, sandbox=False)
            _warn_once()
        try:
            yield browser
        finally:
            with suppress(Exception):  # Ctrl-C reaches Playwright's driver too.
                await browser.close()


def is_sandboxed(browser: Browser) -> bool:
    return browser in _sandboxed


async def _launch(playwright: Playwright, executable: str, *, sandbox: bool) -> Browser:
    try:
        return await playwright.chromium.launch(
            executable_path=executable,
            args=_OFFLINE,
            chromium_sandbox=sandbox,
            # The daemon decides what a signal means.
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
        )
    except Error as error:
        raise Transient(f"{executable} does not start ({first_line(error)})") from None


@cache
def _warn_once() -> None:
    log.warning("the prober's Chromium runs with no sandbox", cause=NO_SANDBOX)


def _executable(playwright: Playwright, path: Path | None) -> str:
    candidates = [str(path.expanduser())] if path else [*_NAMES, playwright.chromium.executable_path]
    if found := next(filter(None, map(shutil.which, candidates)), None):
        return found
    raise Transient(f"no browser was found{f' at {path}' if path else ''}: {_MENDING}")
