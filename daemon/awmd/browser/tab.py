"""A fenced tab: what it shows, and the few things that the prober may do in it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import BrowserContext, Error, Locator, Page

from awmd.browser.fence import Fence
from awmd.browser.limits import Limits, looks_risky
from awmd.core.model import pages
from awmd.core.model.evidence import PageDigest
from awmd.core.text.redaction import Patterns

_POLL_SECONDS = 0.05
_MAX_NAMESAKES = 50
_DESCRIBE = """(elements) => elements.map((element) => ({
  href: /^(#?$|javascript:)/i.test(element.getAttribute("href") ?? "") ? "" : String(element.href ?? ""),
  reveals: element.matches(`summary, [aria-expanded], [aria-haspopup], [role=tab], [role=treeitem]`),
  submits: Boolean(element.form) && ["submit", "image"].includes(element.type),
  downloads: element.hasAttribute("download"),
  writes: !/^(get)?$/i.test(element.dataset.turboMethod ?? element.dataset.method ?? ""),
  words: [element.title, element.closest("dialog, [role$=dialog]")?.querySelector("h1, h2, h3")?.textContent]
    .join(" "),
}))"""
_SUBMIT_BUTTON = "form :is(button:not([type=button], [type=reset]), input[type=submit]):visible"


@dataclass(frozen=True)
class Control:
    locator: Locator
    name: str
    href: str
    # It says that it opens a menu or a panel.
    reveals: bool
    submits: bool
    downloads: bool
    # A link that a script turns into another method than GET.
    writes: bool
    words: str


class Tab:
    def __init__(self, page: Page, limits: Limits, timeout: float, patterns: Patterns) -> None:
        self._page = page
        self._timeout = timeout
        self._patterns = patterns
        self.limits = limits
        self.fence = Fence(page, limits, timeout)
        page.set_default_timeout(timeout * 1000)

    @property
    def url(self) -> str:
        return self._page.url

    async def open(self, url: str) -> None:
        """The fence's `status` says how it went."""
        with suppress(Error):
            await self._page.goto(url, wait_until="domcontentloaded")
        await self._settle()

    async def look(self) -> PageDigest:
        texts = []
        for frame in self._page.frames:
            with suppress(Error):  # A navigation takes documents away.
                if frame.url.startswith(("http", "about:")) and not frame.is_detached():
                    texts.append(await frame.locator(":root").aria_snapshot())
        return pages.digest("\n".join(texts), self._patterns)

    async def shows_submit_button(self) -> bool:
        return bool(await self._page.locator(_SUBMIT_BUTTON).count())

    async def control(self, role: Any, name: str) -> Control | None:
        """None unless there is just one. Links to one address count as one."""
        found = self._page.get_by_role(role, name=name, exact=True)
        if not 0 < await found.count() <= _MAX_NAMESAKES:
            return None
        controls = [Control(found.first, name, **facts) for facts in await found.evaluate_all(_DESCRIBE)]
        addresses = {control.href for control in controls}
        return controls[0] if len(controls) == 1 or (len(addresses) == 1 and "" not in addresses) else None

    async def act(self, action: str, control: Control, value: str) -> bool:
        """Gives whether it was allowed, and done."""
        if not self._may(action, control, value):
            return False
        on = control.locator
        try:
            if action == "click":
                await on.evaluate("element => element.removeAttribute('target')")
                await on.click()
            elif action == "hover":
                await on.hover()
            elif action == "fill":
                await on.fill(value)
            elif action == "select":
                await on.select_option(value)
            elif action == "press":
                await on.press(value)
            else:
                await on.set_checked(action == "check")
        except Error:
            return False
        await self._settle()
        return True

    def _may(self, action: str, control: Control, value: str) -> bool:
        if action == "hover":
            return True
        if looks_risky(f"{control.name} {control.words} {value if action in ('select', 'press') else ''}"):
            return False
        if control.downloads or (control.href and not self.limits.allow(control.href)):
            return False
        if self.limits.test_copy:
            return action in ("click", "fill", "select", "press", "check", "uncheck")
        navigates = bool(control.href) or control.reveals
        return action == "click" and navigates and not (control.submits or control.writes)

    async def _settle(self) -> None:
        """Until the document has loaded, and nothing has been asked for in two polls."""
        deadline, quiet = time.monotonic() + self._timeout, 0
        while quiet < 2 and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
            quiet = 0 if self.fence.is_busy else quiet + 1
        with suppress(Error):
            await self._page.wait_for_load_state("domcontentloaded")


@asynccontextmanager
async def fenced_tab(
    context: BrowserContext, limits: Limits, timeout: float, patterns: Patterns = ()
) -> AsyncIterator[Tab]:
    page = await context.new_page()
    try:
        tab = Tab(page, limits, timeout, patterns)
        await tab.fence.put_up()
        yield tab
    finally:
        with suppress(Error):
            await page.close()
