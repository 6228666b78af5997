"""Takes the steps of one way, checking each target before it acts and each effect after.

In doubt, it stops.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from awmd_client._memory import Workflow, WorkflowStep
from awmd_client._shared.templates import names
from awmd_client._shared.urls import beyond, path_fits
from awmd_client.playwright._actions import ACTIONS, ON_A_CONTROL, ON_TABS
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._calls import done, first_line
from awmd_client.playwright._check import Check
from awmd_client.playwright._choice import sought, the_one, wanted_state, with_option
from awmd_client.playwright._controls import Control, View, find
from awmd_client.playwright._dialogs import Dialogs
from awmd_client.playwright._effects import check_effect, ending, shows_end
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._plan import Move, Plan, leaves_site
from awmd_client.playwright._progress import Taken, progress_of
from awmd_client.playwright._risk import is_risky
from awmd_client.playwright._sight import Focus
from awmd_client.playwright._tools import in_words
from awmd_client.playwright._traffic import Traffic

Confirm = Callable[[Workflow, WorkflowStep], bool | Awaitable[bool]]
Found = TypeVar("Found")

_POLL_MILLISECONDS = 50
# While a page is busy, patience stretches to this many times an action's timeout.
STRETCH = 3
_MOST_REDRAWS = 5
_TYPED_INTO = ("textbox", "searchbox")
_ROLELESS = ("text", "generic")
# Pages and screens of a list, in the search for one record.
_MOST_TURNS = 200
# The page has come to rest after each, so a record that is there shows at once.
_AFTER_A_TURN_SECONDS = 0.05


@dataclass(frozen=True)
class Manner:
    """How one call runs its workflow."""

    confirm: Confirm | None
    patience: float
    # It is a replay: no model has chosen the workflow.
    is_alone: bool = False
    rehearses: bool = False


class Walk:
    def __init__(self, actor: Actor, plan: Plan, manner: Manner, check: Check | None) -> None:
        self.plan = plan
        self.next_step = 0
        self.done: list[WorkflowStep] = []
        self._actor = actor
        self._manner = manner
        self._check = check
        self._progress = progress_of(actor.run, plan.workflow.id)
        self._dialogs = Dialogs()
        self._listeners = ExitStack()
        self._listened: list[Any] = []
        self._previous: Taken | None = None
        # Optional clicks that were not taken, and may yet have to close a dialog.
        self._skipped: list[Move] = []
        # The latest view of every control, until an action puts it out of date.
        self._view: View | None = None
        # The dialogs that are no surprise, such as a cookie notice that was open from the start.
        self._standing: set[str] | None = None
        self._tabs: list[str] = []
        self._looked_at = 0.0
        # How often the list has been turned or scrolled for the present step.
        self._turns = 0

    async def run(self, start: int | None) -> tuple[bool, str | None]:
        """With no contract. Gives whether the end was seen, and the answer."""
        self.next_step = start or 0
        if self._progress.taken:
            # A refusal to resume is no new stop, or the next call would start over.
            self.next_step, self._previous = self._progress.resume(self.plan, await self._actor.look(), start)
        try:
            with self._listeners:
                await self._look_out()
                await self._take_all([move for move in self.plan.moves if move.index >= self.next_step])
                ended = await self._wait(lambda view, _: ending(self.plan, self._previous, view))
        except Stop:
            with suppress(Exception):
                self._progress.stop = self.next_step, (self._view or await self._actor.look())._document
            if self._check and self._check.refusal:
                raise Stop("declined", "a step would change data, and there is no hook to ask") from None
            raise
        self._progress.stop = None
        return ended

    def vet(self, start: int) -> None:
        for move in (one for one in self.plan.moves if one.index >= start):
            _check_supported(move.step)
            if not self._manner.confirm and self._manner.is_alone and self._needs_confirmation(move, None):
                raise Stop(
                    "declined", f"{in_words(move.step)} needs confirmation, and there is no hook to ask"
                )

    async def _look_out(self) -> None:
        self._tabs = await self._actor.tabs.names()
        self._listen()

    async def _take_all(self, moves: list[Move]) -> None:
        for number, move in enumerate(moves):
            self.next_step, self._turns = move.index, 0
            await self._take(move, moves[number + 1 :])
        self.next_step, self._turns = len(self.plan.way.steps), 0

    async def _take(self, move: Move, later: list[Move]) -> None:
        _check_supported(move.step)
        confirmed = False
        for _ in range(_MOST_REDRAWS + len(self._skipped)):
            chosen = await self._wait(lambda view, overdue: self._choose(move, later, view, overdue), move)
            if chosen is None:
                if move.step.optional and move.step.action == "click" and move.step.checked is None:
                    self._skipped.append(move)
                return
            next_move, view, control = chosen
            is_due = next_move.index == move.index
            if not (confirmed and is_due) and self._needs_confirmation(next_move, control):
                if not await self._is_confirmed(next_move):
                    raise Stop(
                        "declined", f"{in_words(next_move.step)} needs confirmation, and did not get it"
                    )
                confirmed = is_due
                if confirmed and time.monotonic() - self._looked_at > _POLL_MILLISECONDS / 1000:
                    self._view = None  # The page has had time to change.
                    continue
            if await self._act(next_move, view, control) and is_due:
                return
        raise Stop("missing", f"the page keeps redrawing the target of {in_words(move.step)}")

    async def _act(self, move: Move, view: View, control: Control | None) -> bool:
        """False if the control is no longer what it was at the look."""
        step, element, self._view = with_option(move, control, self.plan.reading), None, None
        if control:
            with suppress(Exception):
                element = await self._actor.grasp(control, unchanged=True)
            if element is None:
                return False
        self._dialogs.expect(move.answers, self.plan.reading)
        traffic, failure = Traffic.of(self._actor.page), None
        try:
            await self._actor.take(
                step, view, control, element, self._dialogs, self.plan.workflow.id, self.plan.stated
            )
        except Exception as error:
            if "not attached to the DOM" in str(error):
                return False
            blocked = "intercepts pointer events" in str(error)
            failure = Stop("popup" if blocked else "error", first_line(error))
        if self._dialogs.refused_a_question:
            failure = Stop("popup", str(self._dialogs.surprise))
        was_held_off = failure and failure.reason == "popup"
        is_feared = not was_held_off and bool(step.changes_data or self._is_risky(move, control))
        taken = Taken(self.plan, move, view, traffic.effects, is_feared, failed=bool(failure))
        self._progress.taken.append(taken)
        if failure:
            raise failure
        self.done += [*self._dialogs.answered, step]
        self._standing = {*(self._standing or ()), *view.dialogs}
        if move in self._skipped:
            self._skipped.remove(move)
        else:
            self._previous = taken
        return True

    def _needs_confirmation(self, move: Move, control: Control | None) -> bool:
        leaves = leaves_site(move.step, self._actor.page.url)
        return bool(
            leaves or move.step.changes_data or move.sends_unasked_file or self._is_risky(move, control)
        )

    async def _is_confirmed(self, move: Move) -> bool:
        confirm = self._manner.confirm
        return bool(confirm and await done(confirm(self.plan.workflow, move.step)))

    def _is_risky(self, move: Move, control: Control | None) -> bool:
        question = " ".join(one.value or "" for one in move.answers if one.action == "accept_dialog")
        return is_risky(
            self.plan.workflow, move.step, control, last=move is self.plan.moves[-1], question=question
        )

    def _listen(self) -> None:
        if (page := self._actor.page) not in self._listened:
            self._listened.append(page)
            self._listeners.enter_context(self._dialogs.answering(page))

    async def _look(self, focus: Focus | None = None) -> View:
        self._listen()
        try:
            view = await self._actor.look(focus or Focus(hasty=True))
        except Exception as error:
            raise Stop("error", first_line(error)) from None
        self._view, self._looked_at = None if focus and focus.only is not None else view, time.monotonic()
        return view

    def _glance_for(self, move: Move | None) -> Focus:
        """Most steps can be taken at a first look, which need only describe the controls in question."""
        if move is None or move.step.optional:
            return Focus(hasty=True)
        moves = [move, *self._skipped, *([self._previous.move] if self._previous else [])]
        steps = [
            one.step
            for one in moves
            if one is move or one.step.optional or wanted_state(one.step) is not None
        ]
        return Focus(hasty=True, only=tuple(sought(step.target) for step in steps if step.target))

    async def _wait(self, check: Callable[[View, bool], Found], move: Move | None = None) -> Found:
        """Looks until the check no longer stops. Patience runs only while the page is idle."""
        role = move.step.target.role if move and move.step.target else None
        view, bystanders = self._view or await self._look(self._glance_for(move)), None
        began = idle_since = time.monotonic()
        has_looked_closely = False
        while True:
            now = time.monotonic()
            if self._is_at_work(view) and now - began < STRETCH * self._actor.timeout:
                idle_since = now + _POLL_MILLISECONDS / 1000
            patience = (
                min(self._manner.patience, _AFTER_A_TURN_SECONDS) if self._turns else self._manner.patience
            )
            overdue = has_looked_closely and now - idle_since >= patience
            self._stop_if_refused()
            await self._check_interruptions(at_end=move is None)
            try:
                return check(view, overdue)
            except Stop as stop:
                # The target may show no sign of being a control. A hidden control is only a last resort.
                if stop.reason == "missing" and role and not bystanders and (overdue or role == "text"):
                    bystanders = role
                elif overdue:
                    if not (
                        move and stop.reason == "missing" and _names_a_record(move) and await self._seek(move)
                    ):
                        raise
                    began = time.monotonic()
            if has_looked_closely and not overdue:
                await self._pause(_POLL_MILLISECONDS)
            view, has_looked_closely = await self._look(Focus(bystanders=bystanders)), True

    def _is_at_work(self, view: View) -> bool:
        """A spinner may be waiting for a request that was withheld, and then it never ends."""
        if self._check and (self._check.has_withheld or self._check.has_missed_a_read):
            return Traffic.of(self._actor.page).effects.is_loading(self._actor.timeout)
        return view.busy

    async def _pause(self, milliseconds: float) -> None:
        try:
            await done(self._actor.page.wait_for_timeout(milliseconds))
        except Exception as error:
            if self._actor.page.is_closed():
                raise Stop("error", first_line(error)) from None

    def _stop_if_refused(self) -> None:
        if self._check and self._check.refusal:
            raise self._check.refusal

    async def _seek(self, move: Move | None = None) -> bool:
        """Brings more of the page's list into it. Only held writes make that safe."""
        if not self.plan.workflow.contract or self._turns >= _MOST_TURNS:
            return False
        self._turns, self._view = self._turns + 1, None
        pagers = (
            find((await self._look()).controls, move.served.pager, self.plan.reading)
            if move and move.served.pager
            else []
        )
        pager = next((one for one in pagers if not one.disabled), None)
        self._view = None
        return await self._actor.show_more(pager, from_top=self._turns == 1)

    async def _check_interruptions(self, *, at_end: bool) -> None:
        before, self._tabs = self._tabs, await self._actor.tabs.names()
        if self._dialogs.surprise and (self._dialogs.refused_a_question or not at_end):
            raise Stop("popup", self._dialogs.surprise)
        uses_tabs = any(move.step.action in ON_TABS for move in self.plan.moves)
        if len(self._tabs) > len(before) and not (self.plan.workflow.contract or uses_tabs or at_end):
            raise Stop("popup", "a new window has opened")

    def _find(self, move: Move, view: View) -> list[Control]:
        target = move.served.target
        if not target:
            return []
        # A step that writes must show the numbers that it did when it was taught.
        reading = self.plan.reading
        if move.step.sends and target.role not in _TYPED_INTO:
            reading = replace(reading, goal=f"{reading.goal} {target.name}", has_counts=False)
        column, is_called = move.served.column, not self.plan.workflow.contract
        found = find(view.controls, target, reading, column=column, trusts_bare_position=is_called)
        if found or is_called or target.role not in _ROLELESS:
            return found
        # A list may give a role only to the entry that has the focus.
        others = [one for one in view.controls if not one.href and one.value is None]
        return find(others, replace(target, role=""), reading, column=column) if target.name else []

    def _choose(
        self, move: Move, later: list[Move], view: View, overdue: bool
    ) -> tuple[Move, View, Control | None] | None:
        """What to take now: this step, or first a skipped one. None if this step is not needed."""
        step, found = move.step, self._find(move, view)
        if self._standing is None:
            self._standing = set(view.dialogs)
        surprises = [title for title in view.dialogs if title not in self._standing]
        if surprises or not found or any(control.covered for control in found):
            for skipped in self._skipped:
                ways = self._find(skipped, view)
                if len(ways) == 1 and ways[0].dialog is not None and not ways[0].covered:
                    return skipped, view, ways[0]
        is_foreseen = check_effect(
            self._previous, view, waits_for_change=not (overdue or step.action in ON_TABS)
        )
        # A dialog that does not cover the target, such as a bar of actions, is no obstacle where writes are
        # held.
        is_foreseen |= bool(self.plan.workflow.contract)
        if step.optional and step.target and not found:
            following = next((one for one in later if not one.step.optional), None)
            is_ready = following and [c for c in self._find(following, view) if not (c.covered or c.disabled)]
            if overdue or (not view.busy and (is_ready or (not following and shows_end(self.plan, view)))):
                return None
        is_expected = self.plan.workflow.contract and (not step.target or not found)
        if (
            surprises
            and not (is_expected or (is_foreseen and found))
            and all(one.dialog is None for one in found)
        ):
            raise Stop("popup", f'the dialog "{surprises[0]}" has opened')
        if step.action == "switch_tab" and step.value not in self._tabs:
            raise Stop("missing", f"there is no {step.value} tab")
        if not step.target:
            return self._for_open_record(move, view), view, None
        is_first = not self.done and not self._previous
        is_lost = (
            is_first and step.url and not self.plan.workflow.contract and not path_fits(step.url, view.url)
        )
        if not found and is_lost and not view.dialogs:
            raise Stop("elsewhere", f"the workflow starts at {step.url}")
        control = the_one(step, found, view, overdue=overdue)
        with_option(move, control, self.plan.reading)
        is_set = control.checked is not None and control.checked == wanted_state(step)
        return None if is_set else (move, view, control)

    def _for_open_record(self, move: Move, view: View) -> Move:
        page, template = move.served.url or "", move.served.value or ""
        if move.step.action != "goto" or "*" not in page or not beyond(page, template):
            return move
        if not (address := self.plan.address_from(view.url, page, template)):
            raise Stop("elsewhere", f"{template} is for a record whose page is open, at {page}")
        return replace(move, step=replace(move.step, value=address))


def _names_a_record(move: Move) -> bool:
    target = move.served.target
    return bool(target and target.role != "option" and (names(target.name) or names(target.context)))


def _check_supported(step: WorkflowStep) -> None:
    if step.action not in ACTIONS or (step.action in ON_A_CONTROL and not step.target):
        raise Stop("unsupported", f"{in_words(step)} is left to the agent")
