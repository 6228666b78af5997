"""Runs a workflow: each of its ways in turn, with every write held until it fits the contract."""

from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from awmd_client._memory import Target, Way, Workflow
from awmd_client._shared.contracts import Contract
from awmd_client._shared.spellings import Value
from awmd_client._shared.urls import start_values
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._check import Check
from awmd_client.playwright._controls import View
from awmd_client.playwright._execution import Execution, Stop
from awmd_client.playwright._healing_walk import HealingWalk
from awmd_client.playwright._hold import Hold, holding
from awmd_client.playwright._plan import Move, Plan, plan_of, values_of
from awmd_client.playwright._progress import progress_of
from awmd_client.playwright._requests import Request
from awmd_client.playwright._start import start_parts_of
from awmd_client.playwright._traffic import Traffic
from awmd_client.playwright._trial import Trial
from awmd_client.playwright._walk import Manner, Walk

# Another way would end the same.
_FINAL = ("declined", "arguments", "rejected", "signed_out", "rehearsed")
_LONGEST_FIELD = 200


class Executor:
    """Serves for one call."""

    def __init__(
        self, actor: Actor, workflow: Workflow, manner: Manner, arguments: Mapping[str, str]
    ) -> None:
        self._actor, self._workflow, self._manner, self._arguments = actor, workflow, manner, arguments
        self._progress = progress_of(actor.run, workflow.id)
        self._walks: list[Walk] = []
        self._stops: dict[Stop, Walk] = {}
        # By contract, and the one that decides on writes at present.
        self._checks: dict[Contract, Check] = {}
        self._check: Check | None = None
        self._agreed: set[str] = set()
        self._was_cleared = False
        self._first_tab = actor.page

    @property
    def walk(self) -> Walk | None:
        """The way that is being tried, or was tried last."""
        return self._walks[-1] if self._walks else None

    async def execute(self, start: int | None) -> Execution:
        run, workflow = self._actor.run, self._workflow
        if start is not None and not 0 <= start <= len(workflow.steps):
            raise ValueError(f"start must be from 0 to {len(workflow.steps)}")
        contract = workflow.contract
        is_checked = contract and (contract.writes or contract.answers or contract.download)
        try:
            async with AsyncExitStack() as stack:
                attempt = self._checked if is_checked else self._unchecked
                finished, answer = await attempt(stack, start)
        except Stop as stop:
            if stop.reason == "rehearsed":
                return await self._result()
            self._report(stop)
            return replace(await self._result(), reason=stop.reason, detail=run._passwords.hide(stop.detail))
        finally:
            if any(walk.done for walk in self._walks):
                run.followed(workflow.id)
        self._report(None)
        if finished:
            run.reached_end(workflow.id)
        return replace(await self._result(), finished=finished and not self._manner.rehearses, answer=answer)

    def _plan(self, way: Way) -> Plan:
        actor = self._actor
        start = start_values(actor.start_url)
        return plan_of(self._workflow, way, self._arguments, actor.run, actor.goal, start)

    async def _unchecked(self, stack: AsyncExitStack, start: int | None) -> tuple[bool, str | None]:
        """Its runs recorded no requests, so nothing says which step writes. With no hook, none may."""
        actor = self._actor
        if not self._manner.confirm:
            self._check = Check(Contract(), {}, Traffic.of(actor.page))
            self._check.is_armed = True
            with suppress(Stop):
                await stack.enter_async_context(holding(actor.page, self._check.admits))
        self._walks.append(walk := Walk(actor, self._plan(self._workflow.ways[0]), self._manner, self._check))
        return await walk.run(start)

    async def _checked(self, stack: AsyncExitStack, start: int | None) -> tuple[bool, str | None]:
        actor = self._actor
        await actor.wait_for_start(start_parts_of(self._workflow), self._manner.patience)
        ways, start = self._take_up(start)
        walks = self._possible(ways, start)
        self._check = walks[0].check
        hold = await stack.enter_async_context(holding(actor.page, self._admits))
        if self._manner.is_alone and not self._manner.rehearses:
            actor.run.replayed(self._workflow.id)
        try:
            return await self._first_that_works(walks, hold, start)
        except Stop as last:
            walk = self._stops[last]
            assert isinstance(walk, HealingWalk)
            self._was_cleared |= last.reason != "signed_out" and await walk.clear()
            is_final = last.reason in _FINAL or walk.check.passed
            # A way that healed has come furthest.
            healed = {
                stop for stop, one in self._stops.items() if isinstance(one, HealingWalk) and one.stand_ins
            }
            telling = min(
                self._stops,
                key=lambda stop: (stop.reason != "refused", stop.reason == "missing" or stop not in healed),
            )
            raise last if is_final else telling from None

    async def _admits(self, request: Request) -> bool:
        assert self._check
        return await self._check.admits(request)

    async def _first_that_works(
        self, walks: list[HealingWalk], hold: Hold, start: int | None
    ) -> tuple[bool, str | None]:
        """Each way as it was taught. The last may heal, and so may then those that missed a control."""
        tries: list[tuple[HealingWalk, object]] = [(walk, None) for walk in walks]
        # The controls for which healing has found nothing.
        hopeless: list[object] = []
        for walk, missed in (one for one in tries if one[1] not in hopeless):
            heals = walk.heals = bool(missed) or walk is walks[-1]
            try:
                return await self._attempt(walk, hold, start)
            except Stop as stop:
                self._stops[stop] = walk
                if stop.reason in _FINAL or walk.check.passed or walk.check.has_sent_more:
                    raise
                step = walk.stopped_at
                if stop.reason == "missing" and heals:
                    hopeless.append(step)
                elif stop.reason == "missing" and step:
                    again = HealingWalk(self._actor, walk.plan, self._manner, walk.check, self._agreed)
                    tries.append((again, step))
        stuck = next((walk for walk, _ in tries if walk.guesses), None)
        # The prober's own route would send what the hold keeps back, so a rehearsal tries no button.
        if stuck and start is None and not self._manner.rehearses:
            # Each trial takes its way from the start, and that way is the one that the fleet learns.
            best = next(one for one in (*walks, stuck) if one.stopped_at == stuck.stopped_at)
            if guess := await self._only_button_that_fits(best, stuck.guesses, hold):
                walk = HealingWalk(self._actor, best.plan, self._manner, best.check, self._agreed, guess)
                try:
                    return await self._attempt(walk, hold, None)
                except Stop as stop:
                    self._stops[stop] = walk
        raise list(self._stops)[-1]

    async def _only_button_that_fits(
        self, walk: HealingWalk, targets: list[Target], hold: Hold
    ) -> Move | None:
        """Of two that fit, one may do more. A trial's stop says nothing of the site, and is not reported."""
        # By name, since a page may show one button twice.
        fitting: dict[object, Move] = {}
        for target in targets:
            guess = walk.with_target(target)
            trial = Trial(self._actor, walk.plan, self._manner, walk.check, guess)
            with suppress(Stop):
                await self._attempt(trial, hold, None)
            self._walks.pop()
            self._check, self._was_cleared = walk.check, True
            if trial.fits:
                fitting.setdefault(target.name or target, guess)
            if not trial.tried_at or len(fitting) > 1:
                return None
        return next(iter(fitting.values()), None)

    async def _attempt(self, walk: HealingWalk, hold: Hold, start: int | None) -> tuple[bool, str | None]:
        is_retry = any(isinstance(one, HealingWalk) and one.has_acted for one in self._walks)
        self._walks.append(walk)
        self._check = walk.check
        try:
            if self._stops:
                await self._actor.tabs.return_to(self._first_tab)
            return await walk.run_held(hold, start, is_retry=is_retry or bool(walk.stand_ins))
        finally:
            if walk.check.passed:
                self._progress.sent = walk.check, walk.plan.way, walk.next_step

    @property
    def _values(self) -> dict[str, Value]:
        return values_of(self._workflow, self._arguments) | start_values(self._actor.start_url)

    def _take_up(self, start: int | None) -> tuple[list[Way], int | None]:
        """After a call with these values that sent something, only its rest is left to do."""
        ways = self._workflow.ways
        if self._progress.sent and self._values.items() <= self._progress.sent[0].values.items():
            check, way, stopped_at = self._progress.sent
            start = stopped_at if start is None else start
            sent = [one.rule for one in check.passed]
            last = max(
                at
                for at, step in enumerate(way.steps)
                if (at <= stopped_at and any(check.contract.writes[index] in sent for index in step.sends))
                or not at
            )
            if start <= last or stopped_at == len(way.steps):
                raise Stop(
                    "declined", f"step {last + 1} has changed data in this run already, and is not repeated"
                )
            self._checks[check.contract], ways = check, [way]
        return ways if start is None else ways[:1], start

    def _possible(self, ways: list[Way], start: int | None) -> list[HealingWalk]:
        """A way that is bound to stop takes no step, and so leaves no task half done."""
        walks, stops = [], []
        for way in ways:
            contract = way.contract or self._workflow.contract
            assert contract
            check = self._checks.setdefault(
                contract, Check(contract, self._values, Traffic.of(self._actor.page))
            )
            check.is_rehearsal = self._manner.rehearses
            try:
                walk = HealingWalk(self._actor, self._plan(way), self._manner, check, self._agreed)
                walk.vet(start or 0)
                walks.append(walk)
            except Stop as stop:
                stops.append(stop)
        if not walks:
            raise stops[0]
        return walks

    def _report(self, final: Stop | None) -> None:
        """Tells the run of the stop that ended the call, if one did, and of each way that did not work."""
        run, id = self._actor.run, self._workflow.id

        def told(stop: Stop, walk: Walk | None, step: int) -> dict[str, object]:
            way, field = walk and walk.plan.way.id, stop.field and stop.field[:_LONGEST_FIELD]
            named = {name: text for name, text in (("way", way), ("field", field)) if text}
            return {"workflow": id, "step": step, "reason": stop.reason, **named}

        if final:
            walk = self._stops.get(final)
            is_known = walk and walk.plan.way.id
            run._stops.append(told(final, walk, walk.next_step if walk and is_known else self._next_step))
        misses = {
            walk.plan.way.id: told(stop, walk, walk.next_step) for stop, walk in reversed(self._stops.items())
        }
        last = self.walk
        if isinstance(last, HealingWalk) and last.stand_ins and not final:
            misses.setdefault(last.plan.way.id, told(Stop("missing", ""), last, min(last.stand_ins)))
            run._healed.append(id)
        run._misses += [one for way, one in misses.items() if way and one not in run._stops]

    @property
    def _next_step(self) -> int:
        """Of `steps`. Where that way was not taken, none of its steps was done."""
        own = [walk for walk in self._walks if walk.plan.way.steps is self._workflow.steps]
        return own[0].next_step if own else 0

    async def _result(self) -> Execution:
        hide, check = self._actor.run._passwords.hide, self._check
        walk = self.walk
        steps = tuple(
            replace(step, value=step.value and hide(step.value)) for step in (walk.done if walk else ())
        )
        view = self._actor.view
        with suppress(Exception):
            view = view or await self._actor.look()
        execution = Execution(
            steps,
            view or View(self._actor.page.url, ""),
            next_step=self._next_step,
            sent=tuple(
                self._actor.without_passwords(one.sent.write if one.sent else one.write)
                for one in (check.passed if check else ())
            ),
            held=check.held and self._actor.without_passwords(check.held) if check else None,
            is_cleared=self._was_cleared,
        )
        if not isinstance(walk, HealingWalk):
            return execution
        return replace(execution, download=walk.download, message=hide(walk.message), healed=walk.healed)
