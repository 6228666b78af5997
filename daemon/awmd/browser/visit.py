"""One visit to a site, under one login."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from playwright.async_api import Browser, Error

from awmd.browser.limits import Limits
from awmd.browser.logins import Login, not_a_login, read_login
from awmd.browser.rehearser import Rehearser
from awmd.browser.sampling import Sampling
from awmd.browser.sightings import Walk
from awmd.core.health.rehearsals import Rehearsal
from awmd.core.shared.urls import host_of
from awmd.core.text.redaction import Patterns

# A page can spin for ever, and then no call into it returns.
_WALK_TIMEOUTS = 20


@dataclass(frozen=True)
class Visit:
    browser: Browser
    site: str
    login_file: Path | None
    timeout: float
    patterns: Patterns = ()

    async def rehearse(self, rehearsal: Rehearsal, limits: Limits) -> Walk:
        """Raises Invalid if the login file is there, but holds no login state."""
        take = partial(self._take, limits=limits)
        return await (Sampling(rehearsal, take).walk() if rehearsal.choices else take(rehearsal))

    async def _take(self, rehearsal: Rehearsal, limits: Limits) -> Walk:
        """In a context of its own, so that no draft which a page keeps outlives it."""
        login = read_login(self.login_file) if self.login_file else Login()
        try:
            context = await self.browser.new_context(
                storage_state=login.state, service_workers="block", accept_downloads=False
            )
        except Error:
            if self.login_file and login.state and self.browser.is_connected():
                raise not_a_login(self.login_file) from None
            raise
        # Paths are taken on the listed origin that the site is named for, or else on the first.
        home = next((origin for origin in limits.origins if host_of(origin) == self.site), limits.origins[0])
        try:
            async with asyncio.timeout(self.timeout * _WALK_TIMEOUTS):
                page = await context.new_page()
                walk = await Rehearser(page, rehearsal, limits, self.timeout, self.patterns).rehearse(home)
        except (Error, TimeoutError):
            return Walk(wall="error")
        finally:
            with suppress(Error):
                await context.close()
        lapsed = {f"lapsed cookie {name}" for name in login.lapsed}
        return replace(walk, sightings=[replace(one, doubts=one.doubts | lapsed) for one in walk.sightings])

    async def is_signed_out(self, rehearsal: Rehearsal, limits: Limits, walk: Walk) -> bool:
        """Whether a visitor with no login misses the same controls, on the same pages.

        A session that the server has ended leaves its cookie in place, and some sites then show no way to
        sign in, but a bare "not found".
        """
        if walk.is_held or not (self.login_file and self.login_file.exists()):
            return False
        return _misses(await replace(self, login_file=None).rehearse(rehearsal, limits)) == _misses(walk)


def _misses(walk: Walk) -> list[object]:
    return [(seen.step, seen.status, seen.page.controls) for seen in walk.sightings if not seen.found]
