"""One visit to a site, under one login."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.async_api import Browser, BrowserContext, Error

from awmd.browser.limits import Limits
from awmd.browser.logins import Login, not_a_login, read_login
from awmd.browser.sightings import Walk
from awmd.browser.tab import fenced_tab
from awmd.browser.walker import Walker
from awmd.core.model.workflows import Workflow
from awmd.core.text.redaction import Patterns
from awmd.core.text.urls import host_of

# A page can spin for ever, and then no call into it returns.
_WALK_TIMEOUTS = 20
# The share of a timeout for which a control is awaited.
_PATIENCE = 1 / 3


@dataclass(frozen=True)
class Visit:
    browser: Browser
    context: BrowserContext
    login: Login
    site: str
    timeout: float
    patterns: Patterns

    async def walk(self, workflow: Workflow, limits: Limits) -> Walk:
        """Paths are taken on the listed origin that the site is named for, or else on the first."""
        home = next((origin for origin in limits.origins if host_of(origin) == self.site), limits.origins[0])
        try:
            async with (
                fenced_tab(self.context, limits, self.timeout, self.patterns) as tab,
                asyncio.timeout(self.timeout * _WALK_TIMEOUTS),
            ):
                walk = await Walker(tab, home, self.timeout * _PATIENCE, self.patterns).walk(workflow)
        except (Error, TimeoutError):
            return Walk(wall="error")
        lapsed = {f"lapsed cookie {name}" for name in self.login.lapsed}
        return Walk([replace(seen, doubts=seen.doubts | lapsed) for seen in walk.sightings], walk.wall)

    async def is_signed_out(self, workflow: Workflow, limits: Limits, walk: Walk) -> bool:
        """Whether a visitor with no login misses the same controls, on the same pages.

        A session that the server has ended leaves its cookie in place, and some sites then show no way to
        sign in, but a bare "not found".
        """
        if not self.login.state:
            return False
        async with visit(self.browser, self.site, None, self.timeout, self.patterns) as visitor:
            return _misses(await visitor.walk(workflow, limits)) == _misses(walk)


def _misses(walk: Walk) -> list[object]:
    return [(seen.step, seen.status, seen.page.controls) for seen in walk.sightings if not seen.found]


@asynccontextmanager
async def visit(
    browser: Browser, site: str, login_file: Path | None, timeout: float, patterns: Patterns = ()
) -> AsyncIterator[Visit]:
    """Raises Invalid if the file is there, but holds no login state."""
    login = read_login(login_file) if login_file else Login()
    try:
        context = await browser.new_context(
            storage_state=login.state, service_workers="block", accept_downloads=False
        )
    except Error:
        if login_file and login.state and browser.is_connected():
            raise not_a_login(login_file) from None
        raise
    try:
        yield Visit(browser, context, login, site, timeout, patterns)
    finally:
        with suppress(Error):
            await context.close()
