"""Runs the client's executor behind the fence, and notes what the page showed at each step."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Error, Page

import awmd_client as client
from awmd.browser.fence import Fence
from awmd.browser.limits import Limits, looks_risky, origin_of
from awmd.browser.offers import Offers, Record, named_for
from awmd.browser.sightings import GONE, OF_A_RECORD, SIGN_IN, Sighting, Walk, name_on, offers_sign_in
from awmd.core.health.rehearsals import Rehearsal
from awmd.core.matching.needed import TYPING
from awmd.core.model import pages
from awmd.core.model.evidence import PageDigest
from awmd.core.model.steps import WorkflowStep
from awmd.core.shared.names import fill
from awmd.core.shared.templates import START, slot_of
from awmd.core.text.redaction import Patterns, redact_text
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import plain
from awmd_client._decoding import decoded
from awmd_client._passwords import Passwords
from awmd_client.playwright import Control, View
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._executor import Executor
from awmd_client.playwright._healing_walk import HealingWalk
from awmd_client.playwright._sight import Focus
from awmd_client.playwright._walk import Manner

# The share of a timeout for which a control is awaited.
_PATIENCE = 1 / 3
_WALLS = {401: "login", 403: "login", 407: "login", 419: "login", 440: "login", 408: "outage", 429: "outage"}


@dataclass(frozen=True)
class _Moment:
    """A page, and the state of the fence around it."""

    view: View
    status: int | None
    turned_back_from: str | None
    withheld: frozenset[str]


class Rehearser(Actor):
    """Serves for one rehearsal. Its run is never reported."""

    def __init__(
        self, page: Page, rehearsal: Rehearsal, limits: Limits, timeout: float, patterns: Patterns
    ) -> None:
        run = client.Run({"id": "", "goal": ""}, client.Memory(), Passwords(), _nothing, _nothing)
        super().__init__(page, run, timeout, "true")
        self._rehearsal, self._limits, self._patterns = rehearsal, limits, patterns
        self._fence = Fence(page, limits, timeout)
        self._guess = dict([rehearsal.guess] if rehearsal.guess else [])
        served = rehearsal.workflow.model_dump(include={"id", "name"}) | {
            "steps": [step.model_dump() for step in rehearsal.served_steps],
            "start_parts": rehearsal.workflow.as_cases[0].ways[0].start_parts,
            "contract": rehearsal.contract and asdict(rehearsal.contract),
        }
        # The executor need not ask: `take` and the fence decide.
        manner = Manner(lambda workflow, step: True, timeout * _PATIENCE, rehearses=True)
        self._executor = Executor(self, decoded(client.Workflow, served), manner, rehearsal.arguments)
        # By step: the page on which it was taken, or else the last on which it was sought.
        self._moments: dict[int, _Moment] = {}
        self._reached: set[int] = set()
        self._is_over = False
        self._offered: list[Record] = []

    async def rehearse(self, home: str) -> Walk:
        await self._fence.put_up()
        with suppress(Error):  # The fence's `status` says how it went.
            await self.page.goto(urljoin(home, self._rehearsal.start or "/"), timeout=self.timeout * 1000)
        await self.settle()
        await self.look()
        if not self._limits.test_copy:
            self._fence.may_open = self._rehearsal.has_page
        execution = await self._executor.execute(None)
        walk = Walk(reached=max(self._reached, default=-1) + 1, is_held=execution.held is not None)
        walk.offered = self._offered
        walk.stopped_at = None if execution.reason in (None, "declined") else execution.next_step
        if execution.reason == "refused":
            field = self.run._stops[-1].get("field", "")
            # A field may be named for its record.
            is_private = any(one.casefold() in field.casefold() for one in self._rehearsal.borrowed.values())
            walk.refused_field = "" if is_private else field
        taken = self._healing.stand_ins if self._healing else {}
        stand_ins = self._guess | {
            at: WorkflowStep(**asdict(new)) if new else None for at, new in taken.items()
        }
        if walk.is_held:
            walk.stand_ins = stand_ins
        elif execution.reason == "missing" and self._rehearsal.contract:
            walk.guesses = self._guesses(execution.next_step)
        # After a step that was gone round, the later ones were sought on another page than their own.
        gone_round = {at + 1 for at, new in stand_ins.items() if not (new and new.target)}
        missed = stand_ins.keys() - gone_round
        if execution.reason in ("missing", "elsewhere", "signed_out"):
            missed.add(execution.next_step)
        for index, moment in self._moments.items():
            self._note(walk, index, moment, is_missed=index in missed)
        return walk

    @contextmanager
    def outlining(self, is_enough: bool) -> Iterator[None]:
        """Only a page's text tells an outage from a redesign."""
        yield

    async def look(self, focus: Focus | None = None) -> View:
        view = await super().look(focus)
        self._keep(view)
        return view

    async def take(
        self, step: client.WorkflowStep, view: View, control: Control | None, *rest: Any, **named: Any
    ) -> None:
        index, contract = self._keep(view), self._rehearsal.contract
        if self._rehearsal.choices and index == len(self._rehearsal.steps) - 1:
            await self._read_offers(index)
            raise Stop("declined", "it has no record yet")
        self._reached.add(index)
        if index in self._rehearsal.left_empty:
            step = replace(step, value="")
        is_rehearsed = bool(contract and step.sends)
        words = [
            control and control.name,
            control and control.dialog,
            step.action not in TYPING and step.value,
        ]
        is_risky = self._limits.test_copy and any(looks_risky(text) for text in words if text)
        if not is_rehearsed and (is_risky or index == len(self._rehearsal.steps) - 1):
            self._is_over = True
            raise Stop("declined", "it is only looked for")
        self._fence.is_shut |= (
            is_rehearsed or index in self._guess or not (contract or self._limits.test_copy)
        )
        await super().take(step, view, control, *rest, **named)

    def note_goto(self, url: str, workflow: str) -> None:
        """The executor reloads a form in which it has stopped."""
        self._is_over = self._fence.is_shut = True

    @property
    def _healing(self) -> HealingWalk | None:
        """Only a way with a contract heals."""
        return self._executor.walk if isinstance(self._executor.walk, HealingWalk) else None

    async def _read_offers(self, index: int) -> None:
        rehearsal, self._is_over = self._rehearsal, True
        await self.settle()
        view, step = await self.look(), rehearsal.steps[index]
        self._offered = Offers(view, step, rehearsal.choices[index], rehearsal.borrowed).records()

    def _guesses(self, index: int) -> list[tuple[int, WorkflowStep]]:
        walk = self._healing
        steps = [WorkflowStep(**asdict(walk.with_target(one).served)) for one in walk.guesses] if walk else []
        if moment := self._moments.get(index):
            steps += named_for(self._rehearsal.steps[index], moment.view, self._rehearsal.arguments)
        return [(index, one) for one in steps]

    def _keep(self, view: View) -> int:
        index, fence = self._executor.walk.next_step if self._executor.walk else 0, self._fence
        if not (self._is_over or index in self._reached) and index < len(self._rehearsal.steps):
            withheld = frozenset(fence.withheld | ({"still loading"} if fence.is_busy else set()))
            self._moments[index] = _Moment(view, fence.status, fence.turned_back_from, withheld)
        return index

    def _note(self, walk: Walk, index: int, moment: _Moment, *, is_missed: bool) -> None:
        step, page = self._rehearsal.steps[index], pages.digest(moment.view.page, self._patterns)
        # A name that is nothing but a slot fits any control.
        is_sought = index in self._reached or not (step.target and step.parameters and _is_bare(step))
        found = bool(is_sought and step.target and name_on(page, step.target))
        if not found and index not in self._reached and (wall := self._wall(moment) or page.wall):
            walk.wall = wall
            return
        is_gone = is_missed and moment.status in GONE
        # Nothing that is withheld puts another control in its place, with which the right write is made.
        is_replaced = (new := walk.stand_ins.get(index)) and new.target
        is_lacking = is_missed and _is_listed(step) and (is_replaced or not _is_data(step))
        if moment.turned_back_from or not (found or is_gone or is_lacking):
            return
        doubts = set() if is_replaced else self._doubts(index, moment, page)
        if self._rehearsal.workflow.is_personal:
            doubts.add("another user's")
        url = redact_text(moment.view.url, self._patterns)
        walk.sightings.append(Sighting(index, url, page, found, moment.status, frozenset(doubts)))

    def _doubts(self, index: int, moment: _Moment, page: PageDigest) -> set[str]:
        step, earlier = self._rehearsal.steps[index], self._rehearsal.steps[:index]
        doubts = set(moment.withheld)
        if offers_sign_in(page) or SIGN_IN.search(urlsplit(moment.view.url).path):
            doubts.add("sign-in offered")
        if not (self._rehearsal.start or any(one.action == "goto" for one in earlier)):
            doubts.add("unknown start")
        given = [one for one in earlier if any(slot_of(name) != START for name in one.parameters)]
        if any(one.action not in TYPING for one in given):
            doubts.add(OF_A_RECORD)
        # A value brings up suggestions, and at times a form's only button, but no further field.
        is_button = step.target and step.target.role == "button"
        can_send = is_button and any(one.sends_to for one in moment.view.controls)
        if given and not (step.action in TYPING or can_send):
            doubts.add("sample typed")
        return doubts

    def _wall(self, moment: _Moment) -> str | None:
        if url := moment.turned_back_from:
            # Being sent to another host is what a lapsed single sign-on looks like.
            is_own = origin_of(url) in self._limits.origins and not SIGN_IN.search(urlsplit(url).path)
            return None if is_own else "login"
        return "outage" if moment.status is None or moment.status >= 500 else _WALLS.get(moment.status)


def _is_listed(step: WorkflowStep) -> bool:
    """Whether a page's digest would show its control."""
    target = step.target
    # ARIA snapshots do not list these as other recorders do.
    if not target or target.role not in pages.CONTROL_ROLES - {"disclosuretriangle", "option"}:
        return False
    return not (_is_bare(step) or REDACTED.search(f"{target.name} {target.context}"))


def _is_bare(step: WorkflowStep) -> bool:
    """Whether its control's name has no words of the site's own."""
    return not (step.target and plain(fill(step.target.name, defaultdict(str))))


def _is_data(step: WorkflowStep) -> bool:
    """Whether its control is there only while the site holds some record."""
    is_in_row = step.target and "row:" in (step.target.context or "")
    return bool(step.model_copy(update={"value": None}).parameters or is_in_row)


def _nothing(*_: object) -> Any:
    return None
