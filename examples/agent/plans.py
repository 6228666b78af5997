"""Served workflows, fitted to the goal at hand and followed step by step."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlsplit

from awmd_client import Memory, Target, Workflow, WorkflowStep
from awmd_client.playwright import Control, View
from examples.agent.goal import Goal, mentions, plain, words
from examples.agent.moves import PLAIN_FIT, Move, caption, commits, unasked_harm

# Stands for a slot that the goal gave no value for. The explorer then picks one.
_OPEN = "\x00"
# A mined workflow's description is its goal. A whole run's quotes it.
_QUOTED_GOAL = re.compile(r"For goals like “((?:[^“”]|“[^“”]*”)+)”")
_SLOT = re.compile(r'"?\{\w+\}"?')
_NUMBER = re.compile(r"\d+")
_SLOT_NAME = re.compile(r"\{(\w+)\}")
# Stands in an example goal for a slot with no argument. A goal reads it as a value.
_UNREAD = "@"
# The share of an example goal's words that a goal of the same task has.
_SAME_TASK = 0.85
_WITHOUT_A_TARGET = ("goto", "back", "press", "scroll", "wait")


@dataclass(eq=False)
class Plan:
    workflow: Workflow
    steps: list[WorkflowStep]
    # Whether the stored workflow, with its served arguments, is this very plan, and is yet to be called.
    callable: bool
    goal: Goal
    position: int = 0

    @property
    def text(self) -> str:
        """All that it types or points at."""
        targets = [step.target for step in self.steps if step.target]
        names = [f"{target.name} {target.context or ''}" for target in targets]
        values = [
            unquote(step.value or "") if step.action == "goto" else step.value or "" for step in self.steps
        ]
        return " ".join([*names, *values])

    def settles(self, goal: Goal) -> bool:
        """Whether it can be called as it stands: no slot is open, and no value of the goal is left over."""
        return _OPEN not in self.text and all(mentions(self.text, value.text) for value in goal.values)

    def passes(self, url: str) -> bool:
        """Whether it takes a step on this page, as far as is known."""
        starts_anywhere = self.position == 0 and self.steps[0].action == "goto"
        return starts_anywhere or not any(step.url for step in self.steps) or bool(self.steps_at(url))

    def steps_at(self, url: str) -> list[int]:
        """The indexes of those that were taught on this page."""
        paths = {index: urlsplit(step.url).path for index, step in enumerate(self.steps) if step.url}
        return [
            index
            for index, path in paths.items()
            if re.fullmatch(re.sub(r"\\\{.*?\\\}|\\\*", "[^/]*", re.escape(path)), urlsplit(url).path)
        ]

    def move(self, index: int, view: View, moves: list[Move]) -> Move | None:
        """An open slot does not stand for a control that a later step names."""
        step = self.steps[index]
        if step.target and _OPEN in step.target.name:
            later = {other.target.name for other in self.steps[index + 1 :] if other.target}
            moves = [move for move in moves if not move.control or move.control.name not in later]
            view = replace(view, controls=tuple(c for c in view.controls if c.name not in later))
        return _move_for(step, view, moves) or _move_for(self._recounted(step, view), view, moves)

    def _recounted(self, step: WorkflowStep, view: View) -> WorkflowStep:
        """A number beside a name, as in "Inbox (3)", may have changed, unless the goal gives it."""
        if not (target := step.target) or any(
            mentions(self.goal.text, one) for one in _NUMBER.findall(target.name)
        ):
            return step
        frame = _NUMBER.sub("", target.name)
        names = {c.name for c in view.controls if c.role == target.role and _NUMBER.sub("", c.name) == frame}
        return (
            replace(step, target=replace(target, name=names.pop()))
            if len(names) == 1 and plain(frame)
            else step
        )


def plans_for(goal: Goal, memory: Memory) -> list[Plan]:
    plans = []
    for workflow in memory.workflows:
        arguments = defaultdict(lambda: _OPEN, workflow.arguments)
        in_url = defaultdict(lambda: _OPEN, {name: quote(value, "/:") for name, value in arguments.items()})
        served = [step.bind(in_url if step.action == "goto" else arguments) for step in workflow.steps]
        # After one run a description has none of the goal's words, though the daemon reads values by them.
        is_read = bool(workflow.arguments) and not _is_asked(goal, _example_wording(workflow).wording)
        steps = (
            served
            if is_read
            else _by_analogy(served, _example_goal(workflow), goal, bool(workflow.parameters))
        )
        # A dialog's own "Cancel" or "Discard" is no reason to shun a workflow, but its ending is.
        ending = steps[-1].target if steps else None
        harms = ending and unasked_harm(goal, f"{ending.name} {ending.context or ''}")
        plan = Plan(workflow, steps, steps == served, goal)
        if steps and not harms and (is_read or _is_for(goal, plan)):
            plans.append(plan)
    return plans


def _is_for(goal: Goal, plan: Plan) -> bool:
    """What is served may be a neighbouring task's, such as adding what the goal wants deleted."""
    workflow, example = plan.workflow, _example_wording(plan.workflow)
    if _is_asked(goal, example.wording):
        return True
    # A whole run is named after its goal, values and all.
    values = words(" ".join(value.text for value in example.values if value.quoted))
    return plan.settles(goal) and _is_asked(goal, [one for one in words(workflow.name) if one not in values])


def _is_asked(goal: Goal, wording: Collection[str]) -> bool:
    return bool(wording) and len(set(words(goal.text)).intersection(wording)) >= _SAME_TASK * len(
        set(wording)
    )


def _example_wording(workflow: Workflow) -> Goal:
    return Goal(_SLOT.sub("", _wording(workflow)))


def _wording(workflow: Workflow) -> str:
    quoted = _QUOTED_GOAL.match(workflow.description)
    return quoted[1] if quoted else workflow.description


def _example_goal(workflow: Workflow) -> Goal:
    """The goal in its description. Its slots are filled, so that they count among its values."""
    return Goal(_SLOT_NAME.sub(lambda slot: workflow.arguments.get(slot[1], _UNREAD), _wording(workflow)))


def _by_analogy(steps: list[WorkflowStep], old: Goal, new: Goal, has_slots: bool) -> list[WorkflowStep]:
    """The values that a workflow kept from its example goal give way to this goal's."""
    is_cut_short = old.text.endswith("…")
    aligned = len(old.values) == len(new.values) or (is_cut_short and len(old.values) < len(new.values))
    swaps = {
        value.text: new.values[index].text if aligned else _OPEN
        for index, value in enumerate(old.values)
        if value.text != _UNREAD and not mentions(new.text, value.text)
    }
    if has_slots and not aligned:  # A control that the daemon made no slot of is likely the site's own.
        typed = " ".join(step.value or "" for step in steps)
        swaps = {value: swap for value, swap in swaps.items() if mentions(typed, value)}
    if not swaps:
        return steps
    pattern = re.compile(
        rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(swaps, key=len, reverse=True)))})(?!\w)"
    )

    def swap(text: str) -> str:
        return pattern.sub(lambda match: swaps[match[0]], text)

    def swapped(step: WorkflowStep) -> WorkflowStep:
        target = step.target
        target = target and Target(target.role, swap(target.name), target.context and swap(target.context))
        return replace(step, target=target, value=step.value and swap(step.value))

    return [swapped(step) for step in steps]


def _controls_for(target: Target, view: View) -> list[Control]:
    known = [part for part in (target.context or "").split("; ") if _OPEN not in part]
    if _OPEN not in target.name:
        return view.find(Target(target.role, target.name, "; ".join(known)))
    fixed = [piece for piece in target.name.split(_OPEN) if plain(piece)]
    return [c for c in view.controls if c.role == target.role and all(mentions(c.name, p) for p in fixed)]


def _move_for(step: WorkflowStep, view: View, moves: list[Move]) -> Move | None:
    """The step on this page. Where it leaves a choice of control or value, the best score settles it."""
    is_open = _OPEN in (step.value or "") or "[redacted:" in (step.value or "")
    if not step.target:
        return (
            Move(step.action, None, step.value) if step.action in _WITHOUT_A_TARGET and not is_open else None
        )
    controls = [c for c in _controls_for(step.target, view) if not c.covered and not c.disabled]
    fitting = [m for m in moves if m.action == step.action and any(m.control is c for c in controls)]
    best = max(fitting, key=lambda move: move.score, default=None)
    if is_open or not controls:
        return best
    control = best.control if best and best.control else controls[0]
    if step.action == "select" and plain(step.value or "") not in map(plain, control.options):
        return best
    return Move(step.action, control, step.value, best.score if best else 0)


class Guide:
    """Follows one plan at a time: the best one that can begin on the page."""

    def __init__(self, goal: Goal, memory: Memory) -> None:
        self._goal = goal
        self._waiting = plans_for(goal, memory)
        self._openers: list[Plan] | None = None
        self.plan: Plan | None = None

    def choose(self, view: View, moves: list[Move], used: set[str]) -> None:
        # One that was learned on other pages must fit the whole goal, or it is about something else.
        apt = [plan for plan in self._waiting if plan.passes(view.url) or plan.settles(self._goal)]
        startable = [plan for plan in apt if plan.move(0, view, moves)]
        if self._openers is None:
            self._openers = startable
        if self.plan and self.plan.position >= len(self.plan.steps):
            # Another way to begin is worth following only for a value that is still unused.
            unused = [value.text for value in self._goal.values if not mentions(" ".join(used), value.text)]
            rivals = [plan for plan in self._openers if not any(mentions(plan.text, one) for one in unused)]
            self._waiting = [plan for plan in self._waiting if plan not in rivals]
            self.plan = None
        if self.plan is None or self.plan.position == 0:
            left = [plan for plan in apt if plan in self._waiting]
            self.plan = min(left, key=lambda plan: plan not in startable, default=None)

    def next_move(self, view: View, moves: list[Move]) -> Move | None:
        """The plan's next step, if it can be taken and does not hand a form in too early."""
        self._skip_ahead(view, moves)
        move = self.plan and self.plan.move(self.plan.position, view, moves)
        if move and commits(move) and any(self._left_to_enter(other) for other in moves):
            return None
        return move or None

    def way_back(self, view: View, moves: list[Move]) -> tuple[int, Move] | None:
        """The first step from here on that this page allows, for a plan whose next step is not there."""
        plan = self.plan
        if not plan or not (plan.position or plan.passes(view.url)):
            return None
        for index in range(plan.position, len(plan.steps)):
            if plan.steps[index].target and (move := plan.move(index, view, moves)):
                if not commits(move):
                    return index, replace(move, score=max(move.score, 6) + 2)
                # Handing in is no way past something that was to be entered.
                skips_entry = any(step.value for step in plan.steps[plan.position : index])
                return None if skips_entry else (index, replace(move, score=move.score + 2))
        return None

    def take_up(self, workflow: Workflow) -> Plan | None:
        """Makes this workflow's plan the one that is followed, if it has one."""
        self.plan = next((plan for plan in self._waiting if plan.workflow is workflow), None)
        return self.plan

    def advance(self, position: int) -> None:
        if self.plan:
            self._waiting = [plan for plan in self._waiting if plan is not self.plan]
            self.plan.position = position

    def _skip_ahead(self, view: View, moves: list[Move]) -> None:
        """Clicks that only lead to the last step are needless once that, with the goal's values, is here."""
        plan = self.plan
        if not plan or not self._goal.values or plan.position >= len(plan.steps) - 1:
            return
        last = len(plan.steps) - 1
        only_leads = all(step.action == "click" for step in plan.steps[plan.position :])
        if (
            only_leads
            and replace(plan, steps=plan.steps[last:]).settles(self._goal)
            and plan.move(last, view, moves)
        ):
            self.advance(last)

    def _left_to_enter(self, move: Move) -> bool:
        if self.plan is None or move.control is None or move.action == "click" or move.score < PLAIN_FIT:
            return False
        return not mentions(self.plan.text, move.value or caption(move.control))
