"""Runs a workflow: each of its ways in turn, with every write held until it fits the contract."""

from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from awmd_client._memory import Way, Workflow
from awmd_client._shared.contracts import Contract
from awmd_client._shared.templates import start_values
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._check import Check
from awmd_client.playwright._checked_walk import CheckedWalk
from awmd_client.playwright._controls import View
from awmd_client.playwright._execution import Execution, Stop
from awmd_client.playwright._hold import Hold, holding
from awmd_client.playwright._plan import plan_of, values_of
from awmd_client.playwright._progress import progress_of
from awmd_client.playwright._traffic import Traffic
from awmd_client.playwright._walk import Manner, Walk

# Another way would end the same.
_FINAL = ("declined", "arguments", "rejected", "signed_out", "rehearsed")


class Executor:
    """Serves for one call."""

    def __init__(self, actor: Actor, workflow: Workflow, manner: Manner) -> None:
        self._actor, self._workflow, self._manner = actor, workflow, manner
        self._progress = progress_of(actor.run, workflow.id)
        self._walks: list[Walk] = []
        self._check: Check | None = None
        self._was_cleared = False

    async def execute(self, arguments: Mapping[str, object] | str | None, start: int | None) -> Execution:
        run, workflow = self._actor.run, self._workflow
        if start is not None and not 0 <= start <= len(workflow.steps):
            raise ValueError(f"start must be from 0 to {len(workflow.steps)}")
        contract = workflow.contract
        is_checked = contract and (contract.writes or contract.answers or contract.download)
        try:
            async with AsyncExitStack() as stack:
                attempt = self._checked if is_checked else self._unchecked
                finished, answer = await attempt(stack, arguments, start)
        except Stop as stop:
            if stop.reason == "rehearsed":
                return await self._result()
            run.stopped(workflow.id, self._next_step, stop.reason)
            return replace(await self._result(), reason=stop.reason, detail=run._passwords.hide(stop.detail))
        finally:
            if any(walk.done for walk in self._walks):
                run.followed(workflow.id)
        if finished:
            run.reached_end(workflow.id)
        return replace(await self._result(), finished=finished and not self._manner.rehearses, answer=answer)

    async def _unchecked(
        self, stack: AsyncExitStack, arguments: Mapping[str, object] | str | None, start: int | None
    ) -> tuple[bool, str | None]:
        """Its runs recorded no requests, so nothing says which step writes. With no hook, none may."""
        actor, workflow = self._actor, self._workflow
        if not self._manner.confirm:
            self._check = Check(Contract(), {}, Traffic.of(actor.page))
            self._check.is_armed = True
            with suppress(Stop):
                await stack.enter_async_context(holding(actor.page, self._check.admits))
        plan = plan_of(workflow, Way(workflow.steps, workflow.start_url), arguments, actor.run, actor.goal)
        self._walks.append(walk := Walk(actor, plan, self._manner, self._check))
        return await walk.run(start)

    async def _checked(
        self, stack: AsyncExitStack, arguments: Mapping[str, object] | str | None, start: int | None
    ) -> tuple[bool, str | None]:
        actor, workflow = self._actor, self._workflow
        check, ways, start = self._take_up(arguments, start)
        walks = self._possible(check, ways, arguments, start)
        hold = await stack.enter_async_context(holding(actor.page, check.admits))
        if self._manner.is_alone and not self._manner.rehearses:
            actor.run.replayed(workflow.id)
        stops: list[Stop] = []
        try:
            return await self._first_that_works(walks, hold, start, stops)
        except Stop as last:
            self._was_cleared = last.reason != "signed_out" and await walks[len(stops) - 1].clear()
            refusals = (stop for stop in stops if stop.reason == "refused")
            raise last if last.reason in _FINAL or check.passed else next(refusals, stops[0]) from None

    async def _first_that_works(
        self, walks: list[CheckedWalk], hold: Hold, start: int | None, stops: list[Stop]
    ) -> tuple[bool, str | None]:
        actor, first_tab = self._actor, self._actor.page
        for walk in walks:
            self._walks.append(walk)
            try:
                if stops:
                    await actor.tabs.return_to(first_tab)
                return await walk.run_held(hold, start, is_retry=any(one.has_acted for one in walks))
            except Stop as stop:
                stops.append(stop)
                if stop.reason in _FINAL or walk.check.passed or walk.check.has_sent_more:
                    break
            finally:
                if walk.check.passed:
                    self._progress.sent = walk.check, walk.plan.way, walk.next_step
        raise stops[-1]

    def _take_up(
        self, arguments: Mapping[str, object] | str | None, start: int | None
    ) -> tuple[Check, list[Way], int | None]:
        """After a call with these values that sent something, only its rest is left to do."""
        actor, workflow = self._actor, self._workflow
        assert workflow.contract
        values = values_of(workflow, arguments) | start_values(actor.start_url)
        ways = [Way(workflow.steps, workflow.start_url, workflow.start_parts), *workflow.other_ways]
        self._check = Check(workflow.contract, values, Traffic.of(actor.page))
        if self._progress.sent and values.items() <= self._progress.sent[0].values.items():
            check, way, stopped_at = self._progress.sent
            start = stopped_at if start is None else start
            sent = [one.rule for one in check.passed]
            last = max(
                at
                for at, step in enumerate(way.steps)
                if (at <= stopped_at and any(workflow.contract.writes[index] in sent for index in step.sends))
                or not at
            )
            if start <= last or stopped_at == len(way.steps):
                raise Stop(
                    "declined", f"step {last + 1} has changed data in this run already, and is not repeated"
                )
            self._check, ways = check, [way]
        self._check.is_rehearsal = self._manner.rehearses
        return self._check, ways if start is None else ways[:1], start

    def _possible(
        self, check: Check, ways: list[Way], arguments: Mapping[str, object] | str | None, start: int | None
    ) -> list[CheckedWalk]:
        """A way that is bound to stop takes no step, and so leaves no task half done."""
        actor, walks, stops = self._actor, [], []
        agreed: set[str] = set()
        for way in ways:
            try:
                plan = plan_of(
                    self._workflow, way, arguments, actor.run, actor.goal, start_values(actor.start_url)
                )
                walk = CheckedWalk(actor, plan, self._manner, check, agreed)
                walk.vet(start or 0)
                walks.append(walk)
            except Stop as stop:
                stops.append(stop)
        if not walks:
            raise stops[0]
        return walks

    @property
    def _next_step(self) -> int:
        """Of `steps`. Where that way was not taken, none of its steps was done."""
        own = [walk for walk in self._walks if walk.plan.way.steps is self._workflow.steps]
        return own[0].next_step if own else 0

    async def _result(self) -> Execution:
        hide, check = self._actor.run._passwords.hide, self._check
        walk = self._walks[-1] if self._walks else None
        steps = tuple(
            replace(step, value=step.value and hide(step.value)) for step in (walk.done if walk else ())
        )
        view = self._actor.view
        with suppress(Exception):
            view = view or await self._actor.look()
        return Execution(
            steps,
            view or View(self._actor.page.url, ""),
            next_step=self._next_step,
            sent=tuple(
                self._actor.without_passwords(one.sent.write if one.sent else one.write)
                for one in (check.passed if check else ())
            ),
            held=check.held and self._actor.without_passwords(check.held) if check else None,
            download=walk.download if isinstance(walk, CheckedWalk) else None,
            is_cleared=self._was_cleared,
        )
