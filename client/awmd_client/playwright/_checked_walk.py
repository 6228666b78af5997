"""A way of a workflow that has a contract. It is done once the server has taken the contract's writes."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus, urldefrag, urljoin, urlsplit

from awmd_client._memory import Target, WorkflowStep
from awmd_client._shared import templates
from awmd_client.playwright import _verdicts
from awmd_client.playwright._actions import ENTRIES
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._calls import done, first_line
from awmd_client.playwright._check import Check, Passed
from awmd_client.playwright._choice import with_option
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._hold import Hold
from awmd_client.playwright._plan import Move, Plan, leaves_site
from awmd_client.playwright._start import first_page
from awmd_client.playwright._terms import check_question, check_terms
from awmd_client.playwright._tools import in_words
from awmd_client.playwright._traffic import LATE_SECONDS, Traffic
from awmd_client.playwright._walk import STRETCH, Manner, Walk

_POLL_MILLISECONDS = 10
# However short the caller's patience, a page may take this long to begin a request.
_LEAST_SECONDS = 1.0
_LONGEST_MESSAGE = 300
_FIELDS_OF_A_SIGN_IN = 20


class CheckedWalk(Walk):
    def __init__(self, actor: Actor, plan: Plan, manner: Manner, check: Check, agreed: set[str]) -> None:
        """`agreed` is shared by a call's ways, so that the caller is not asked the same thing twice."""
        super().__init__(actor, plan, manner, check)
        self.check = check
        self.download: Any = None
        self.has_acted = False
        self._agreed = agreed
        self._hold: Hold | None = None
        # The page before the latest write, and what it has said since.
        self._before_write: View | None = None
        self._said: dict[tuple[str, str], None] = {}
        # The address of a form that has been begun, and that the server has not taken.
        self._form_url: str | None = None
        # The pages of the goal's records that have not been open yet.
        addresses = filter(None, (templates.fill(one, plan.in_url) for one in check.contract.records))
        self._unopened = [urljoin(actor.start_url, one) for one in addresses]

    @property
    def message(self) -> str:
        return " ".join(text for kind, text in self._said if kind == "message")[:_LONGEST_MESSAGE]

    async def run_held(self, hold: Hold, start: int | None, *, is_retry: bool) -> tuple[bool, str | None]:
        self._hold, self.next_step = hold, start or 0
        moves = [move for move in self.plan.moves if move.index >= self.next_step]
        # The agent has taken the steps before `start`.
        skipped = {at for move in self.plan.moves if move not in moves for at in move.step.sends}
        self.check.due = [one for one in self.check.due if one[0] not in skipped or self.check.passed]
        try:
            with self._listeners:
                await self._look_out()
                if start:
                    moves = [*self._emptied(await self._look(), start), *moves]
                elif url := first_page(self.plan, self._actor, self.check.values, is_retry=is_retry):
                    await self._load(url)
                elif self._only_leaves(moves):
                    await self._actor.note_site()
                    self._view = View(self._actor.page.url, "")
                self.check.refusal, self.check.is_armed = None, False
                reads_pages = self.plan.workflow.end or any(move.step.leads_to for move in moves)
                with self._actor.outlining(not reads_pages):
                    await self._take_all(moves)
                return True, await self._ending()
        except Stop as stop:
            raise self._explained(stop) from None
        finally:
            self.check.is_armed = False

    def _only_leaves(self, moves: list[Move]) -> bool:
        """The first step goes to an address, and needs no look at the page that it leaves."""
        first = moves[0].served if moves and not self._unopened else None
        return bool(first and first.action == "goto" and not (first.sends or first.shown_at))

    async def clear(self) -> bool:
        """Reloads where a stop has left a form or a dialog open, or a write that the page may retry."""
        is_open = self.has_acted and self._view and self._view.dialogs
        url = self._form_url or (self._actor.page.url if is_open or self.check.refusal else None)
        with suppress(Stop), self._listeners:
            if url:
                self._listened.clear()
                await self._look_out()
                await self._load(url)
                return True
        return False

    def _explained(self, stop: Stop) -> Stop:
        """A step fails too where its write was refused, or where the site has turned to its sign-in page."""
        refusal, view = self.check.refusal, self._view
        if refusal and refusal.reason == "refused" and self.check.passed:
            detail = f"{refusal.detail}. Earlier writes were sent, so the task is half done"
            return Stop("refused", detail, refusal.field)
        if refusal or not view or stop.reason not in ("missing", "popup", "elsewhere"):
            return refusal or stop
        step = next(iter(self.plan.way.steps[self.next_step :]), None)
        was_taught_here = step and step.url and self.plan.is_at(step.url, view.url)
        if (
            view._forms.asks_to_sign_in
            and len(view._forms.fields) < _FIELDS_OF_A_SIGN_IN
            and not was_taught_here
        ):
            return Stop("signed_out", f"the site asks for a password at {urlsplit(view.url).path}")
        return stop

    async def _load(self, url: str) -> None:
        page, within = self._actor.page, {"timeout": self._actor.timeout * 1000}
        self._view, self.check.refusal = None, Stop("refused", "")
        self._actor.note_goto(url, self.plan.workflow.id)
        try:
            has_route = bool(urldefrag(url).fragment) and urldefrag(url).url == urldefrag(page.url).url
            await done(page.goto(url, wait_until="commit", **within))
            if has_route:  # That has loaded nothing.
                await done(page.reload(wait_until="commit", **within))
            self.check.is_starting = True
            await done(page.wait_for_load_state(**within))
            await self._actor.settle()
        except Exception as error:
            raise Stop("elsewhere", first_line(error)) from None
        finally:
            self.check.is_starting, self.check.refusal = False, None

    def _emptied(self, view: View, start: int) -> list[Move]:
        """The entries that a stop has cleared."""
        earlier = [move for move in self.plan.moves if move.index < start]
        sent = max((move.index for move in earlier if move.step.sends), default=-1)
        entries = (move for move in earlier if move.index > sent and move.step.action in ENTRIES)
        return [move for move in entries if [one.value for one in self._find(move, view)] == [""]]

    def _needs_confirmation(self, move: Move, control: Control | None) -> bool:
        """The held writes are the only changes, whatever a button says, and a rehearsal sends none."""
        step = move.step
        if move.sends_unasked_file or leaves_site(step, self._actor.page.url):
            return True
        if step.changes_data:
            return not self._manner.rehearses
        # A link's GET is not held, and may act.
        is_link = step.action == "goto" or (step.target and step.target.role == "link")
        return bool(is_link and not self.check.contract.writes and self._is_risky(move, control))

    async def _is_confirmed(self, move: Move) -> bool:
        step = replace(move.step, writes=self.check.foreseen(move.step.sends))
        question = str(step.writes or in_words(step))
        if question not in self._agreed and not await super()._is_confirmed(replace(move, step=step)):
            return False
        self._agreed.add(question)
        return True

    def _choose(
        self, move: Move, later: list[Move], view: View, overdue: bool
    ) -> tuple[Move, View, Control | None] | None:
        chosen = super()._choose(move, later, view, overdue)
        if chosen and chosen[0] is move:
            if chosen[2] and move.served.question is not None:
                check_question(move, chosen[2], self.check.values)
            if chosen[2]:
                check_terms(move, chosen[2])
            if move.served.shown_at:
                return self._with_value_read(move, view), view, chosen[2]
        return chosen

    def _with_value_read(self, move: Move, view: View) -> Move:
        label = templates.fill(move.served.shown_at or "", self.check.values) or ""
        if (value := view._forms.shown_at(label)) is None:
            raise Stop("missing", f'the page does not show one value at "{label}"')
        self.check.values[templates.names(move.served.value)[0]] = value
        return replace(move, step=replace(move.step, value=value))

    async def _act(self, move: Move, view: View, control: Control | None) -> bool:
        step, sent_before = move.step, len(self.check.passed)
        assert self._hold
        await self._hold.note_frames()
        self._note_choice(move, control)
        view = await self._open_records(move, view)
        if step.action in ("goto", "back") or view.url != self._form_url:
            self._form_url = None
        if is_in_a_form(step):
            self._form_url = view.url
        self.check.is_armed |= bool(step.sends)
        self.has_acted = True
        try:
            if not await super()._act(move, view, control):
                return False
        except Stop:
            # A click may time out while its write is with the server.
            if len(self.check.passed) == sent_before:
                raise
        effects = Traffic.of(self._actor.page).effects
        self._check_found(step)
        patience = max(self._manner.patience, _LEAST_SECONDS)
        if step.sends:
            self._before_write, self._said = view, {}
            is_sent = lambda: self.check.is_sent(step.sends, sent_before)  # noqa: E731
            if not await self._until(is_sent, max(patience, LATE_SECONDS * step.is_late)):
                raise _verdicts.nothing_sent(step, self.check.contract, view, await self._look())
        elif step.loads:
            await self._until(lambda: effects.requests > 0, _LEAST_SECONDS)
        await self._check_answers(view)
        if step.sends:
            self._form_url = None if self.check.due else self._form_url
        if step.downloads and await self._until(lambda: bool(effects.downloads), self._actor.timeout):
            self.download = effects.downloads[0]
        return True

    async def _open_records(self, move: Move, view: View) -> View:
        """Before it goes to an address, which would pass them by. Gives the page that it is then on."""
        if here := [one for one in self._unopened if _is_same(one, view.url)]:
            if view._not_found:
                raise Stop("elsewhere", f"the site has no page at {view.url}")
            self._unopened.remove(here[0])
        target = urljoin(view.url, move.step.value or "") if move.step.action == "goto" else None
        while target and self._unopened and not _is_same(self._unopened[0], target):
            step = WorkflowStep("goto", value=self._unopened.pop(0), changes_data=False)
            if not leaves_site(step, self._actor.start_url):
                await super()._act(Move(move.index, step, step), view, None)
                self._check_found(step)
                view = await self._look(self._glance_for(move))
        return view

    def _check_found(self, step: WorkflowStep) -> None:
        """A site may offer the same controls on the page of a record that is not there."""
        if step.action == "goto" and Traffic.of(self._actor.page).effects.not_found and not step.not_found:
            raise Stop("elsewhere", f"the site has no page at {step.value}")

    def _note_choice(self, move: Move, control: Control | None) -> None:
        is_select = move.step.action == "select"
        template = move.served.value if is_select else (move.served.target or Target()).name
        for name in templates.names(template) if control else ():
            text = (
                with_option(move, control, self.plan.reading).value if is_select else control and control.name
            )
            self.check.values[templates.spelled(templates.slot_of(name), templates.AS_CHOSEN)] = text or ""

    async def _until(self, is_so: Callable[[], bool], seconds: float) -> bool:
        """The time runs only while the page has no request in flight."""
        began = idle_since = time.monotonic()
        while not is_so():
            now = time.monotonic()
            self._stop_if_refused()
            timeout = self._actor.timeout
            if Traffic.of(self._actor.page).effects.is_loading(timeout) and now - began < STRETCH * timeout:
                idle_since = now
            if now - idle_since > seconds:
                return False
            await self._pause(_POLL_MILLISECONDS)
        return True

    async def _check_answers(self, before: View) -> None:
        traffic = Traffic.of(self._actor.page)
        for passed in [one for one in (*self.check.on_the_way, *self.check.passed) if not one.sent]:

            def is_answered(passed: Passed = passed) -> bool:
                passed.sent = passed.sent or traffic.claim(passed.request)
                return bool(passed.sent and passed.sent.is_over)

            is_the_tasks = passed in self.check.passed
            await self._until(is_answered, self._actor.timeout if is_the_tasks else 0)
            status = passed.sent and passed.sent.status
            if is_the_tasks and not status:
                raise Stop(
                    "error", f"{passed.write.method} {passed.write.address} was sent, and has no answer"
                )
            is_judged = is_the_tasks or (status and status >= 400 and passed.write.method != "GET")
            if is_judged and (fault := _verdicts.fault_in_answer(passed)):
                self._form_url = before.url
                await self._actor.settle()
                view = await self._look()
                raise _verdicts.other_answer(
                    passed, fault, self.check, before, view, self._hear(before, view)
                )

    def _hear(self, before: View, view: View) -> list[tuple[str, str]]:
        is_new_page = view._document != before._document
        news = (
            one
            for one in view._forms.said
            if one not in before._forms.said or (is_new_page and one[0] == "error")
        )
        self._said.update(dict.fromkeys(news))
        return list(self._said)

    async def _ending(self) -> str | None:
        """The answer, if the task has one. Stops unless all was sent and taken, and the end is seen."""
        contract, check = self.check.contract, self.check
        if not await self._until(lambda: not check.due, max(self._manner.patience, _LEAST_SECONDS)):
            write = check.foreseen([check.due[0][0]])[0]
            raise Stop("unexpected", f"{write.method} {write.address} was never made")
        await self._check_answers(self._before_write or self._view or await self._look())
        if contract.download and not (
            self.download
            and templates.fits(contract.download, self.download.suggested_filename, check.values)
        ):
            raise Stop("unexpected", f"no file such as {contract.download} was downloaded")
        if self._before_write:
            await self._wait(self._check_end)
        self._form_url = None
        return await self._answer() if contract.answers else None

    def _check_end(self, view: View, overdue: bool) -> None:
        assert self._before_write
        said = self._hear(self._before_write, view)
        if fault := _verdicts.fault_in_end(
            self.check.contract, self.check.values, self._before_write, view, said
        ):
            if (
                any(kind != "line" for kind, _ in said)
                or view._forms.asks_to_sign_in > self._before_write._forms.asks_to_sign_in
            ):
                raise _verdicts.rejection(None, fault, self._before_write, view, said)
            lines = " ".join(text for _, text in said)[:300]
            raise Stop(
                "unexpected",
                f"the server answered as when it was taught, but {fault}"
                + f'. It says "{lines}"' * bool(lines),
            )

    async def _answer(self) -> str | None:
        rules = self.check.contract.answers
        await self._actor.settle()
        while True:
            deadline = time.monotonic() + self._manner.patience
            while True:
                self._stop_if_refused()
                places = await self._actor.places(markups=[rule.markup for rule in rules])
                if (answer := _verdicts.read_answer(rules, places, self.check.values)) is not None:
                    return answer
                if self._turns or not await self._until_changed(deadline):
                    break
            if not (any(rule.row for rule in rules) and await self._seek()):
                raise Stop(
                    "unexpected",
                    "the page does not hold exactly one answer that stands with the goal's values",
                )

    async def _until_changed(self, deadline: float) -> bool:
        await self._until(lambda: False, 0.1)
        return time.monotonic() < deadline


def is_in_a_form(step: WorkflowStep) -> bool:
    return bool(step.sends or step.action in (*ENTRIES, "select", "upload") or step.checked is not None)


def _is_same(url: str, other: str) -> bool:
    return unquote_plus(url) == unquote_plus(other)
