"""A checked way that takes a stand-in where a control is missing, and notes what it took."""

from dataclasses import replace

from awmd_client._memory import Target, Way, WorkflowStep
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._check import Check
from awmd_client.playwright._checked_walk import CheckedWalk, is_in_a_form
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._healing import Healer
from awmd_client.playwright._plan import Move, Plan
from awmd_client.playwright._walk import Manner


class HealingWalk(CheckedWalk):
    def __init__(
        self,
        actor: Actor,
        plan: Plan,
        manner: Manner,
        check: Check,
        agreed: set[str],
        guess: Move | None = None,
    ) -> None:
        """`guess` takes the place of the step that has its index."""
        if guess:
            plan = replace(
                plan, moves=tuple(guess if one.index == guess.index else one for one in plan.moves)
            )
        super().__init__(actor, plan, manner, check, agreed)
        # Not while a way that is still to be tried may work as it was taught.
        self.heals = True
        # By the index of each step that was not taken as it was served, what was taken instead.
        self.stand_ins: dict[int, WorkflowStep | None] = {guess.index: guess.served} if guess else {}
        # For the step at which it stopped, what is worth a `Trial`.
        self.guesses: list[Target] = []
        # The default button of the form in which the last entry was made.
        self._submits: str | None = None
        # The step for which the page has been searched to the end of its patience.
        self._sought: tuple[int, int] | None = None

    @property
    def healed(self) -> Way | None:
        steps = (self.stand_ins.get(at, step) for at, step in enumerate(self.plan.way.steps))
        return replace(self.plan.way, steps=tuple(filter(None, steps)), id="") if self.stand_ins else None

    @property
    def stopped_at(self) -> object:
        """The same for every way that has the step."""
        return [(one.target, one.url) for one in self.plan.way.steps[self.next_step :][:1]]

    def with_target(self, target: Target) -> Move:
        """The step at which it stopped, on another control."""
        return self.plan.with_target(
            next(one for one in self.plan.moves if one.index == self.next_step), target
        )

    def _choose(
        self, move: Move, later: list[Move], view: View, overdue: bool
    ) -> tuple[Move, View, Control | None] | None:
        if self.stand_ins.get(move.index, move) is None:
            return None
        served, round = move, None
        if healer := self._healer(move, view, overdue=overdue):
            stand_in = healer.with_stand_in(move)
            round = None if stand_in else healer.way_round(move, later)
            if round:
                self.stand_ins |= dict.fromkeys(range(move.index, round[1]))
                if not round[0]:
                    return None
            if not (stand_in or round or self.guesses):
                self.guesses = healer.guesses(move, later)
            move = stand_in or (round and round[0]) or move
        chosen = super()._choose(move, later, view, overdue)
        if move is not served:
            self.stand_ins[move.index] = move.served
        return chosen

    def _healer(self, move: Move, view: View, *, overdue: bool) -> Healer | None:
        """Once a write has gone, no other way can take over, so this one heals."""
        may_heal = (self.heals or self.check.passed) and overdue and not move.step.optional
        if not (may_heal and move.step.target) or self._find(move, view):
            return None
        # The look after the first one that is overdue also lists what shows no sign of being a control.
        sought, self._sought = self._sought, (move.index, self._turns)
        if sought != self._sought and not self._turns:
            return None
        return Healer(self.plan, self.check.contract, view, self._submits, bool(self._form_url))

    async def _act(self, move: Move, view: View, control: Control | None) -> bool:
        if control and is_in_a_form(move.step):
            self._submits = control.submits or self._submits
        return await super()._act(move, view, control)
