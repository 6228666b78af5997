"""Follows a workflow as far as the limits allow, and looks for each step's target."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Error

from awmd.browser.limits import origin_of
from awmd.browser.sightings import (
    GONE,
    IN_A_ROW,
    SIGN_IN,
    SIGN_IN_OFFERED,
    Sighting,
    Walk,
    name_on,
    offers_sign_in,
)
from awmd.browser.tab import Tab
from awmd.core.model.evidence import PageDigest
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text import slots
from awmd.core.text.redaction import Patterns, redact_text
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import plain

_POLL_SECONDS = 0.2
_SAMPLE = "awmd probe"
_TYPING = ("fill", "type")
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
        # How this walk has differed from an agent's run: by what it left out, and otherwise.
        self._left_out: set[str] = set()
        self._doubts: set[str] = set()
        self._page_of: int | None = None
        # Whether a step was left out that may have led to another page.
        self._lost = False

    async def walk(self, workflow: Workflow) -> Walk:
        start = workflow.start_url or workflow.steps[0].url
        if not start:
            self._doubts.add("unknown start")
        if workflow.is_personal:
            self._doubts.add("another user's")
        await self._go(start or "/", 0)
        for index, step in enumerate(workflow.steps):
            if self._lost and step.action != "goto" and not await self._rejoin(index, step):
                continue
            if step.optional and step.target and not name_on(await self._tab.look(), step.target):
                self._page_of = index + 1 if self._page_of == index else self._page_of
                continue
            if step.target and not await self._look_for(index, step, step.target):
                break
            if index < len(workflow.steps) - 1:
                await self._take(index, step)
        return self._walk

    async def _go(self, template: str, next_step: int) -> None:
        url = self._address(template)
        self._lost, self._page_of = not url, next_step if url else None
        if url:
            await self._tab.open(url)

    def _address(self, template: str | None) -> str | None:
        if template and _is_literal(template) and "*" not in template:
            with suppress(ValueError):
                base = self._tab.url if origin_of(self._tab.url) in self._tab.limits.origins else self._home
                url = urljoin(base, slots.fill(template, {}))
                return url if self._tab.limits.allow(url) else None
        return None

    async def _rejoin(self, index: int, step: WorkflowStep) -> bool:
        """Goes straight to the step's page, if it has an address of its own."""
        self._left_out.add("step left out")
        url = self._address(step.url)
        if url and urlsplit(url)[:3] != urlsplit(self._tab.url)[:3]:
            await self._tab.open(url)
            self._lost, self._page_of = False, index
        return bool(url)

    async def _look_for(self, index: int, step: WorkflowStep, target: Target) -> bool:
        """Gives whether the walk can go on."""
        page, found = await self._watch(target)
        if not found and (wall := self._wall(page)):
            self._walk.wall = wall
            return False
        fence = self._tab.fence
        is_gone = not found and fence.status in GONE
        if not (_is_named(target) or is_gone) or (fence.turned_back_from and not found):
            return True
        is_data = not (_is_fixed(target) or is_gone)
        handicaps = await self._handicaps(target, step.action) | ({IN_A_ROW} if is_data else set())
        doubts = self._doubts | handicaps
        if offers_sign_in(page) or SIGN_IN.search(urlsplit(self._tab.url).path):
            doubts.add(SIGN_IN_OFFERED)
        url = redact_text(self._tab.url, self._patterns)
        self._walk.sightings.append(
            Sighting(index, url, page, found, fence.status, frozenset(doubts), handicaps, self._page_of)
        )
        return found or self._lost or is_data

    async def _watch(self, target: Target) -> tuple[PageDigest, bool]:
        deadline = time.monotonic() + self._patience
        while True:
            page = await self._tab.look()
            found = name_on(page, target) is not None
            is_futile = self._lost or not _is_named(target) or page.wall or self._tab.fence.turned_back_from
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

    async def _handicaps(self, target: Target, action: str) -> frozenset[str]:
        handicaps = self._left_out | self._tab.fence.withheld
        if self._tab.fence.is_busy:
            handicaps.add("still loading")
        # Typing brings up suggestions, and at times a form's only button, but no further field.
        if action in _TYPING or (target.role == "button" and await self._tab.shows_submit_button()):
            handicaps.discard("not typed")
        return frozenset(handicaps)

    async def _take(self, index: int, step: WorkflowStep) -> None:
        before = self._tab.url
        if step.action == "goto":
            await self._go(step.value or "", index + 1)
        elif step.action in ("scroll", "wait"):
            self._left_out.add("not scrolled")
        elif not self._lost and await self._act(step):
            self._lost = bool(self._tab.fence.turned_back_from) and not self._wall(PageDigest())
            is_in_step = not self._lost and (self._page_of == index or self._tab.url != before)
            self._page_of = index + 1 if is_in_step else None
        elif step.action in _TYPING:
            self._left_out.add("not typed")
        else:
            self._lost = True

    async def _act(self, step: WorkflowStep) -> bool:
        value = step.value or ""
        if not step.target or not _is_fixed(step.target) or REDACTED.search(value):
            return False
        if slots.names(value) and step.action != "fill":
            return False
        with suppress(Error):
            name = name_on(await self._tab.look(), step.target)
            control = await self._tab.control(step.target.role, name) if name else None
            typed = slots.fill(value, dict.fromkeys(slots.names(value), _SAMPLE))
            if control and await self._tab.act(step.action, control, typed):
                self._doubts.update(["sample typed"] if slots.names(value) else [])
                return True
        return False


def _is_literal(template: str) -> bool:
    return not slots.names(template) and not REDACTED.search(template)


def _is_named(target: Target) -> bool:
    """Whether it can be known by its role and name, with no goal."""
    return target.role in _ROLES and bool(plain(target.name)) and _is_literal(target.name)


def _is_fixed(target: Target) -> bool:
    """Whether the control is part of the site, and has to be there whatever data the site holds."""
    context = target.context or ""
    return _is_named(target) and _is_literal(context) and "row:" not in context
