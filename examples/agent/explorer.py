"""Decides without a model: follows a served workflow where one applies, and otherwise draws a move."""

import math
import random
import re
from contextlib import suppress

from playwright.async_api import Error as BrowserError

from awmd_client import Run, Workflow, WorkflowStep
from awmd_client.playwright import AsyncRecorder, Control, Execution, View
from examples.agent.goal import Goal, words
from examples.agent.moves import Move, Scorer, Trail, commits
from examples.agent.plans import Guide, Plan

_NOTICE = re.compile(r"^\s*- '?(?:alert|status|listitem|paragraph|text)\b.*", re.MULTILINE)
_GOOD_NEWS = frozenset(words("saved successfully success thank done complete sent"))
_BAD_NEWS = frozenset(words("error invalid failed not cannot required wrong sure"))
_PAST_TENSE = re.compile(r"\b\w{3,}ed\b")


class Explorer:
    answer: str | None = None

    def __init__(self, recorder: AsyncRecorder, run: Run, *, seed: object, as_tools: bool) -> None:
        self._recorder = recorder
        self._random = random.Random(str(seed))
        self._as_tools = as_tools
        self._goal = Goal(run.goal)
        self._guide = Guide(self._goal, run.memory)
        self._trail = Trail()

    async def decide(self, view: View, steps_left: int) -> int | None:
        """Makes one decision. Returns how many actions it took, or None if there is nothing to do."""
        moves = Scorer(self._goal, view, self._trail).moves()
        guide = self._guide
        guide.choose(view, moves, self._trail.used)
        move = guide.next_move(view, moves)
        if move and (plan := guide.plan):
            if self._as_tools and self._can_call(plan, steps_left):
                return await self._call(plan, view)
            guide.advance(plan.position + 1)
        elif not (move := self._draw(view, moves)):
            return None
        self._trail.note(view, move)
        with suppress(BrowserError):  # It is recorded, and the next look shows what came of it.
            await self._recorder.act(move.action, move.control, move.value)
        return 1

    def take_over(self, workflow: Workflow, execution: Execution, view: View) -> None:
        """After a replay that began at `view`, and did not finish."""
        if plan := self._guide.take_up(workflow):
            self._go_on_from(plan, execution, view)

    def sees_success(self, view: View) -> bool:
        """Whether handing something in has brought up a notice that it worked."""
        if not self._trail.last or self._trail.last[1].action not in ("click", "press"):
            return False
        old = set(_NOTICE.findall(self._trail.last[0].page))
        news = [line for line in _NOTICE.findall(view.page) if line not in old]
        return (
            commits(self._trail.last[1])
            and self._trail.has_used(self._goal)
            and any(map(self._is_good_news, news))
        )

    def claims_success(self, view: View, *, ended: bool) -> bool:
        """Its own word, from what it did and saw. It is often wrong, as agents are."""
        return self.sees_success(view) or (ended and self._trail.has_used(self._goal))

    def _is_good_news(self, line: str) -> bool:
        done = self._goal.words.intersection(words(" ".join(_PAST_TENSE.findall(line))))
        return bool(done or _GOOD_NEWS.intersection(words(line))) and _BAD_NEWS.isdisjoint(words(line))

    def _can_call(self, plan: Plan, steps_left: int) -> bool:
        untried = plan.position == 0 and plan.callable
        return untried and len(plan.steps) <= steps_left and plan.settles(self._goal)

    async def _call(self, plan: Plan, view: View) -> int:
        execution = await self._recorder.execute(plan.workflow)
        self._go_on_from(plan, execution, view)
        return len(execution.done)

    def _go_on_from(self, plan: Plan, execution: Execution, view: View) -> None:
        plan.callable = False
        position = execution.next_step
        # Another way may have led to another page, and a stop may have emptied the form.
        is_out_of_step = execution.is_cleared or len(execution.done) != position
        if execution.finished:
            position = len(plan.steps)
        elif is_out_of_step and not execution.sent:
            position = next(iter(plan.steps_at(execution.view.url)), position)
        for step in plan.steps[:position]:
            self._trail.note(view, _as_move(step, is_last=step is plan.steps[-1]))
        self._guide.advance(position)

    def _draw(self, view: View, moves: list[Move]) -> Move | None:
        way_back = self._guide.way_back(view, moves)
        options = [*moves, way_back[1]] if way_back else moves
        if not options:
            return None
        move = self._random.choices(options, [math.exp(option.score) for option in options])[0]
        if way_back and (move.action, move.control) == (way_back[1].action, way_back[1].control):
            self._guide.advance(way_back[0] + 1)
        return move


def _as_move(step: WorkflowStep, *, is_last: bool) -> Move:
    """A step that the executor took, as the trail keeps it. A workflow's last button hands something in."""
    control = None
    if target := step.target:
        kind = "submit" if is_last and target.role == "button" else ""
        control = Control(target.role, target.name, row=(target.context or "",), kind=kind, submits="")
    return Move(step.action, control, step.value)
