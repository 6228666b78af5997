"""Runs a workflow, checking each target before it acts and each effect after. In doubt, it stops."""

import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import urljoin

from awmd_client._memory import Workflow, WorkflowStep, fill
from awmd_client.playwright._actions import ACTIONS, ON_A_CONTROL, ON_TABS
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._calls import done, first_line
from awmd_client.playwright._choice import sought, the_one, wanted_state, with_option
from awmd_client.playwright._controls import Control, View, find
from awmd_client.playwright._dialogs import Dialogs
from awmd_client.playwright._effects import check_effect, ending, shows_end
from awmd_client.playwright._execution import Execution, Stop
from awmd_client.playwright._expected import is_one_page, path_fits
from awmd_client.playwright._plan import Move, Plan, leaves_site, plan_of
from awmd_client.playwright._progress import Taken, progress_of
from awmd_client.playwright._risk import is_risky
from awmd_client.playwright._sight import Focus
from awmd_client.playwright._tools import in_words
from awmd_client.playwright._traffic import Traffic

Confirm = Callable[[Workflow, WorkflowStep], bool | Awaitable[bool]]
Found = TypeVar("Found")

_POLL_MILLISECONDS = 50
# While a page is busy, patience stretches to this many times an action's timeout.
_STRETCH = 3
_MOST_REDRAWS = 5


class Executor:
    """Serves for one call. `alone` is for a replay, in which no model has chosen the workflow.

    With `guards_changes`, a step that changed data when it was taught needs confirmation.
    """

    def __init__(
        self,
        actor: Actor,
        confirm: Confirm | None,
        patience: float,
        workflow: Workflow,
        *,
        alone: bool,
        guards_changes: bool,
    ) -> None:
        self._actor = actor
        self._confirm = confirm
        self._patience = patience
        self._workflow = workflow
        self._alone = alone
        self._guards_changes = guards_changes
        self._progress = progress_of(actor.run, workflow.id)
        self._dialogs = Dialogs()
        self._listeners = ExitStack()
        self._listened: list[Any] = []
        self._plan: Plan
        self._next = 0
        self._done: list[WorkflowStep] = []
        self._previous: Taken | None = None
        # Optional clicks that were not taken, and may yet have to close a dialog.
        self._skipped: list[Move] = []
        # The latest view of every control, until an action puts it out of date.
        self._view: View | None = None
        # The dialogs that are no surprise, such as a cookie notice that was open from the start.
        self._standing: set[str] | None = None
        self._tabs: list[str] = []
        self._looked_at = 0.0

    async def execute(self, arguments: Mapping[str, object] | str | None, start: int | None) -> Execution:
        run, workflow = self._actor.run, self._workflow
        if start is not None and not 0 <= start <= len(workflow.steps):
            raise ValueError(f"start must be from 0 to {len(workflow.steps)}")
        try:
            with self._listeners:
                finished, answer = await self._run(arguments, start)
        except Stop as stop:
            run.stopped(workflow.id, self._next, stop.reason)
            return replace(await self._result(), reason=stop.reason, detail=run._passwords.hide(stop.detail))
        finally:
            if self._done:
                run.followed(workflow.id)
        if finished:
            run.reached_end(workflow.id)
        self._progress.stop = None
        return replace(await self._result(), finished=finished, answer=answer)

    async def _run(
        self, arguments: Mapping[str, object] | str | None, start: int | None
    ) -> tuple[bool, str | None]:
        self._plan = plan_of(self._workflow, arguments, self._actor.run, self._actor.goal)
        self._tabs = await self._actor.tabs.names()
        self._next = start or 0
        if self._progress.taken:
            self._next, self._previous = self._progress.resume(self._plan, await self._look(), start)
        moves = [move for move in self._plan.moves if move.index >= self._next]
        if self._alone:
            self._vet(moves)
            self._actor.run.replayed(self._workflow.id)
        try:
            if self._alone and moves and self._next == 0:
                await self._go_to_start(moves)
            for number, move in enumerate(moves):
                self._next = move.index
                await self._take(move, moves[number + 1 :])
            self._next = len(self._workflow.steps)
            return await self._wait(lambda view, _: ending(self._plan, self._previous, view))
        except Stop:
            self._progress.stop = self._next, (self._view or await self._last_look())._document
            raise

    async def _result(self) -> Execution:
        hide = self._actor.run._passwords.hide
        steps = tuple(replace(step, value=step.value and hide(step.value)) for step in self._done)
        return Execution(steps, self._view or await self._last_look(), next_step=self._next)

    def _vet(self, moves: list[Move]) -> None:
        """A replay that is bound to stop takes no step, and so leaves no task half done."""
        for move in moves:
            _check_supported(move.step)
            target = move.step.target
            sketch = (
                Control(target.role, target.name, value="" if "box" in target.role else None)
                if target
                else None
            )
            if not self._confirm and self._needs_confirmation(move, sketch):
                raise Stop(
                    "declined", f"{in_words(move.step)} needs confirmation, and there is no hook to ask"
                )

    async def _go_to_start(self, moves: list[Move]) -> None:
        """A like control on another page may belong to another record. Only a link says where it leads."""
        page, start, reading = self._actor.page, self._workflow.start_url, self._plan.reading
        first = next((move for move in moves if not move.step.optional), moves[0])
        if not start or first.step.action == "goto" or path_fits(start, page.url, reading):
            return
        found = self._find(first, await self._look())
        leads_to = first.step.leads_to and first.step.leads_to.url
        leads_to = leads_to or next((move.step.url for move in moves if move.index > first.index), None)
        if len(found) == 1 and found[0].href and leads_to and path_fits(leads_to, found[0].href, reading):
            return
        way = WorkflowStep("goto", value=fill(start, {})) if is_one_page(start) else None
        if not way or leaves_site(way, page.url):
            raise Stop("elsewhere", f"the workflow starts at {start}")
        self._view = None
        try:
            await done(page.goto(urljoin(page.url, way.value), timeout=self._actor.timeout * 1000))
        except Exception as error:
            raise Stop("elsewhere", first_line(error)) from None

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
            if not (confirmed and next_move is move) and self._needs_confirmation(next_move, control):
                if not (self._confirm and await done(self._confirm(self._workflow, next_move.step))):
                    raise Stop(
                        "declined", f"{in_words(next_move.step)} needs confirmation, and did not get it"
                    )
                confirmed = next_move is move
                if confirmed and time.monotonic() - self._looked_at > _POLL_MILLISECONDS / 1000:
                    self._view = None  # The page has had time to change.
                    continue
            if await self._act(next_move, view, control) and next_move is move:
                return
        raise Stop("missing", f"the page keeps redrawing the target of {in_words(move.step)}")

    async def _act(self, move: Move, view: View, control: Control | None) -> bool:
        """False if the control is no longer what it was at the look."""
        step, element, self._view = with_option(move, control, self._plan.reading), None, None
        if control:
            with suppress(Exception):
                element = await self._actor.grasp(control, unchanged=True)
            if element is None:
                return False
        self._dialogs.expect(move.answers, self._plan.reading)
        traffic, failure = Traffic.of(self._actor.page), None
        try:
            await self._actor.take(step, view, control, element, self._dialogs, self._workflow.id)
        except Exception as error:
            blocked = "intercepts pointer events" in str(error)
            failure = Stop("popup" if blocked else "error", first_line(error))
        if self._dialogs.refused_a_question:
            failure = Stop("popup", str(self._dialogs.surprise))
        was_held_off = failure and failure.reason == "popup"
        is_feared = not was_held_off and bool(step.changes_data or self._is_risky(move, control))
        taken = Taken(self._plan, move, view, traffic.effects, is_feared, failed=bool(failure))
        self._progress.taken.append(taken)
        if failure:
            raise failure
        self._done += [*self._dialogs.answered, step]
        self._standing = {*(self._standing or ()), *view.dialogs}
        if move in self._skipped:
            self._skipped.remove(move)
        else:
            self._previous = taken
        return True

    def _needs_confirmation(self, move: Move, control: Control | None) -> bool:
        by_record = move.step.changes_data and self._guards_changes
        leaves = leaves_site(move.step, self._actor.page.url)
        return bool(leaves or by_record or move.sends_unasked_file or self._is_risky(move, control))

    def _is_risky(self, move: Move, control: Control | None) -> bool:
        question = " ".join(one.value or "" for one in move.answers if one.action == "accept_dialog")
        return is_risky(
            self._workflow, move.step, control, last=move is self._plan.moves[-1], question=question
        )

    async def _look(self, focus: Focus | None = None) -> View:
        page = self._actor.page
        if page not in self._listened:
            self._listened.append(page)
            self._listeners.enter_context(self._dialogs.answering(page))
        try:
            view = await self._actor.look(focus or Focus(hasty=True))
        except Exception as error:
            raise Stop("error", first_line(error)) from None
        self._view, self._looked_at = None if focus and focus.only else view, time.monotonic()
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
        return Focus(hasty=True, only=tuple(sought(step.target) for step in steps if step.target) or None)

    async def _last_look(self) -> View:
        with suppress(Exception):
            self._view = await self._actor.look()
        return self._view or View(self._actor.page.url, "")

    async def _wait(self, check: Callable[[View, bool], Found], move: Move | None = None) -> Found:
        """Looks until the check no longer stops. Patience runs only while the page is idle."""
        role = move.step.target.role if move and move.step.target else None
        view, bystanders = self._view or await self._look(self._glance_for(move)), None
        began = idle_since = time.monotonic()
        has_looked_closely = False
        while True:
            now = time.monotonic()
            if view.busy and now - began < _STRETCH * self._actor.timeout:
                idle_since = now + _POLL_MILLISECONDS / 1000
            overdue = has_looked_closely and now - idle_since >= self._patience
            await self._check_interruptions(at_end=move is None)
            try:
                return check(view, overdue)
            except Stop as stop:
                # The target may show no sign of being a control. A hidden control is only a last resort.
                if stop.reason == "missing" and role and not bystanders and (overdue or role == "text"):
                    bystanders = role
                elif overdue:
                    raise
            if has_looked_closely:
                with suppress(Exception):
                    await done(self._actor.page.wait_for_timeout(_POLL_MILLISECONDS))
            view, has_looked_closely = await self._look(Focus(bystanders=bystanders)), True

    async def _check_interruptions(self, *, at_end: bool) -> None:
        before, self._tabs = self._tabs, await self._actor.tabs.names()
        if self._dialogs.surprise and (self._dialogs.refused_a_question or not at_end):
            raise Stop("popup", self._dialogs.surprise)
        uses_tabs = any(move.step.action in ON_TABS for move in self._plan.moves)
        if len(self._tabs) > len(before) and not (self._alone or uses_tabs or at_end):
            raise Stop("popup", "a new window has opened")

    def _find(self, move: Move, view: View) -> list[Control]:
        target = move.served.target
        if not target:
            return []
        return find(
            view.controls,
            target,
            self._plan.reading,
            column=move.served.column,
            trusts_bare_position=not self._alone,
        )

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
        if step.optional and step.target and not found:
            following = next((one for one in later if not one.step.optional), None)
            is_ready = following and [c for c in self._find(following, view) if not (c.covered or c.disabled)]
            if overdue or (not view.busy and (is_ready or (not following and shows_end(self._plan, view)))):
                return None
        if surprises and not (is_foreseen and found) and all(control.dialog is None for control in found):
            raise Stop("popup", f'the dialog "{surprises[0]}" has opened')
        if step.action == "switch_tab" and step.value not in self._tabs:
            raise Stop("missing", f"there is no {step.value} tab")
        if not step.target:
            return move, view, None
        is_first = not self._done and not self._previous
        if not found and is_first and not view.dialogs and step.url and not path_fits(step.url, view.url):
            raise Stop("elsewhere", f"the workflow starts at {step.url}")
        control = the_one(step, found, view, overdue=overdue)
        with_option(move, control, self._plan.reading)
        is_set = control.checked is not None and control.checked == wanted_state(step)
        return None if is_set else (move, view, control)


def _check_supported(step: WorkflowStep) -> None:
    if step.action not in ACTIONS or (step.action in ON_A_CONTROL and not step.target):
        raise Stop("unsupported", f"{in_words(step)} is left to the agent")
