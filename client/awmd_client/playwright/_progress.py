"""How far each workflow has come in a run, so that a retry repeats nothing that may have changed data."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from awmd_client._memory import Way
from awmd_client._run import Run
from awmd_client.playwright._actions import ENTRIES
from awmd_client.playwright._check import Check
from awmd_client.playwright._controls import View, find
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._plan import Move, Plan
from awmd_client.playwright._set_off import Effects


@dataclass
class Taken:
    """A step that was taken, or at least tried."""

    plan: Plan
    move: Move
    before: View
    effects: Effects
    # It is taken to change data whatever was seen, by its record or its words.
    is_feared: bool
    failed: bool = False
    # The page has shown all that it should lead to.
    is_borne_out: bool = False

    @property
    def may_have_changed_data(self) -> bool:
        return self.is_feared or self.effects.changes_data is not False

    def has_effect_in(self, view: View) -> bool:
        """The page has changed, or the step's own request was answered."""
        was_answered = self.effects.answered or (self.effects.fetched and not self.move.step.changes_data)
        was, now = ((one.url, one.page, one._document, one._forms.text) for one in (self.before, view))
        return was_answered or was != now

    def is_part_of(self, plan: Plan) -> bool:
        """With other values up to this step, it is another deed, as when a second product is added."""
        ours, theirs = (
            [
                (move.step.action, move.step.target, move.step.value)
                for move in one.moves
                if move.index <= self.move.index
            ]
            for one in (self.plan, plan)
        )
        return ours == theirs


@dataclass
class Progress:
    taken: list[Taken] = field(default_factory=list)
    # Where the last call stopped, and on which load of the page.
    stop: tuple[int, object] | None = None
    # With a contract: the check of the last call that sent something, its way, and the step at which it
    # ended.
    sent: tuple[Check, Way, int] | None = None

    def resume(self, plan: Plan, view: View, start: int | None) -> tuple[int, Taken | None]:
        """The step to go on from, and the one before it if its effect is still to be seen."""
        taken = [one for one in self.taken if one.is_part_of(plan)]
        change = max(
            (one for one in taken if one.may_have_changed_data), key=lambda one: one.move.index, default=None
        )
        floor = change.move.index + 1 if change else 0
        repeat = Stop(
            "declined", f"step {floor} may have changed data in this run already, and is not repeated"
        )
        if start is not None:
            if start < floor:
                raise repeat
            return start, change if change and not any(floor <= move.index for move in plan.moves) else None
        if self.stop and taken and taken[-1] is self.taken[-1] and self.stop[1] == view._document:
            latest = taken[-1]
            if not (latest.failed and latest is change):
                index = max(floor, _first_emptied(plan, view, floor, self.stop[0]))
                return index, latest if index > latest.move.index and not latest.failed else None
        if change is None:
            return 0, None
        is_last = change.move.index == plan.moves[-1].index
        if self.stop is None or not (change.move.served.leads_to or (is_last and plan.workflow.end)):
            raise repeat
        change.is_borne_out = False
        return floor, change


def _first_emptied(plan: Plan, view: View, floor: int, stop: int) -> int:
    """A form may have been cleared since the stop, and must not be sent without its values."""
    for move in plan.moves:
        if floor <= move.index < stop and move.step.action in ENTRIES and move.served.target:
            found = find(view.controls, move.served.target, plan.reading)
            if move.step.value and len(found) == 1 and not found[0].value:
                return move.index
    return stop


_by_run: "WeakKeyDictionary[Run, dict[str, Progress]]" = WeakKeyDictionary()


def progress_of(run: Run, workflow_id: str) -> Progress:
    return _by_run.setdefault(run, {}).setdefault(workflow_id, Progress())
