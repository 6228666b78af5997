"""Follows a workflow as far as the limits allow, and looks for each step's target."""

import asyncio
import re
import time
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Error

from awmd.browser.limits import origin_of
from awmd.browser.sightings import GONE, Sighting, Walk
from awmd.browser.tab import Tab
from awmd.core.matching.targets import fits
from awmd.core.model.evidence import PageDigest
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text import slots
from awmd.core.text.redaction import Patterns, redact_text
from awmd.core.text.secrets import REDACTED, kind_of_field
from awmd.core.text.words import plain

_POLL_SECONDS = 0.2
_SAMPLE = "awmd probe"
_SIGN_IN = re.compile(
    r"\b(?:log|sign)[ _-]?[io]n\b|\b(?:sso|oauth2?|saml|auth)\b|session (?:has )?(?:expired|timed out)"
    r"|anmelden|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|войти|登录|ログイン",
    re.IGNORECASE,
)
# ARIA snapshots do not list these as other recorders do.
_ROLES = CONTROL_ROLES - {"disclosuretriangle", "option"}
_WALLS = {401: "login", 403: "login", 407: "login", 419: "login", 440: "login", 408: "outage", 429: "outage"}


class Walker:
    """Serves for one walk. It has no goal, and so no arguments: what depends on one is left out."""

    def __init__(self, tab: Tab, home: str, patience: float, patterns: Patterns = ()) -> None:
        self._tab = tab
        self._home = home
        self._patience = patience
        self._patterns = patterns
        self._walk = Walk()
        # How this walk has differed from an agent's run.
        self._doubts: set[str] = set()
        # Whether a step was left out that may have led to another page.
        self._lost = False

    async def walk(self, workflow: Workflow) -> Walk:
        start = workflow.start_url or workflow.steps[0].url
        if not start:
            self._doubts.add("unknown start")
        await self._go(start or "/")
        for index, step in enumerate(workflow.steps):
            if self._lost and step.action != "goto" and not await self._rejoin(step):
                continue
            if step.target and not await self._look_for(index, step.target, step.action):
                break
            if index < len(workflow.steps) - 1:
                await self._take(step)
        return self._walk

    async def _go(self, template: str) -> None:
        url = self._address(template)
        self._lost = not url
        if url:
            await self._tab.open(url)

    def _address(self, template: str | None) -> str | None:
        if template and _is_literal(template) and "*" not in template:
            with suppress(ValueError):
                base = self._tab.url if origin_of(self._tab.url) in self._tab.limits.origins else self._home
                url = urljoin(base, slots.fill(template, {}))
                return url if self._tab.limits.allow(url) else None
        return None

    async def _rejoin(self, step: WorkflowStep) -> bool:
        """Goes straight to the step's page, if it has an address of its own."""
        self._doubts.add("step left out")
        url = self._address(step.url)
        if url and urlsplit(url)[:3] != urlsplit(self._tab.url)[:3]:
            await self._tab.open(url)
            self._lost = False
        return bool(url)

    async def _look_for(self, index: int, target: Target, action: str) -> bool:
        """Gives whether the walk can go on."""
        page, found = await self._watch(target)
        if not found and (wall := self._wall(page)):
            self._walk.wall = wall
            return False
        fence = self._tab.fence
        is_gone = not found and fence.status in GONE
        if not (_is_fixed(target) or is_gone) or (fence.turned_back_from and not found):
            return True
        doubts = await self._doubts_about(page, target, action)
        url = redact_text(self._tab.url, self._patterns)
        self._walk.sightings.append(Sighting(index, url, page, found, fence.status, frozenset(doubts)))
        return found or self._lost

    async def _watch(self, target: Target) -> tuple[PageDigest, bool]:
        deadline = time.monotonic() + self._patience
        while True:
            page = await self._tab.look()
            found = _name_on(page, target) is not None
            is_futile = self._lost or not _is_fixed(target) or page.wall or self._tab.fence.turned_back_from
            if found or is_futile or time.monotonic() >= deadline:
                return page, found
            await asyncio.sleep(_POLL_SECONDS)

    def _wall(self, page: PageDigest) -> str | None:
        fence = self._tab.fence
        if fence.turned_back_from:
            # Being sent to another host is what a lapsed single sign-on looks like.
            return None if origin_of(fence.turned_back_from) in self._tab.limits.origins else "login"
        if fence.status is None or fence.status >= 500:
            return "outage"
        return page.wall or _WALLS.get(fence.status)

    async def _doubts_about(self, page: PageDigest, target: Target, action: str) -> set[str]:
        doubts = self._doubts | self._tab.fence.withheld
        names = [page.title, urlsplit(self._tab.url).path, *(name for _, name in page.controls)]
        fields = [kind_of_field(name) for role, name in page.controls if role == "textbox"]
        if "password" in fields or any(map(_SIGN_IN.search, names)):
            doubts.add("sign-in offered")
        if self._tab.fence.is_busy:
            doubts.add("still loading")
        # Typing brings up suggestions, and at times a form's only button, but no further field.
        if action == "fill" or (target.role == "button" and await self._tab.shows_submit_button()):
            doubts.discard("not typed")
        return doubts

    async def _take(self, step: WorkflowStep) -> None:
        if step.action == "goto":
            await self._go(step.value or "")
        elif step.action in ("scroll", "wait"):
            self._doubts.add("not scrolled")
        elif not self._lost and await self._act(step):
            self._lost = bool(self._tab.fence.turned_back_from) and not self._wall(PageDigest())
        elif step.action == "fill":
            self._doubts.add("not typed")
        else:
            self._lost = True

    async def _act(self, step: WorkflowStep) -> bool:
        value = step.value or ""
        if not step.target or not _is_fixed(step.target) or REDACTED.search(value):
            return False
        if slots.names(value) and step.action != "fill":
            return False
        with suppress(Error):
            name = _name_on(await self._tab.look(), step.target)
            control = await self._tab.control(step.target.role, name) if name else None
            typed = slots.fill(value, dict.fromkeys(slots.names(value), _SAMPLE))
            if control and await self._tab.act(step.action, control, typed):
                self._doubts.update(["sample typed"] if slots.names(value) else [])
                return True
        return False


def _is_literal(template: str) -> bool:
    return not slots.names(template) and not REDACTED.search(template)


def _is_fixed(target: Target) -> bool:
    """Whether the control is part of the site, and has to be there whatever data the site holds."""
    context = target.context or ""
    is_data = not _is_literal(f"{target.name} {context}") or "row:" in context
    return target.role in _ROLES and bool(plain(target.name)) and not is_data


def _name_on(page: PageDigest, target: Target) -> str | None:
    names = [name for role, name in page.controls if role == target.role and fits(target.name, name)]
    return target.name if target.name in names else next(iter(names), None)
