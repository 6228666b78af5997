"""What a goal is, and how the application's tables tell whether it was done."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bench.replay.tables import Tables, beyond
from bench.replay.tasks import Inputs


@dataclass(frozen=True)
class Kind:
    name: str
    # Each in its own words, with the values that its SQL takes. A list is JSON there, and an absent one NULL.
    goals: Sequence[tuple[str, Inputs]]
    # Statements that make just the changes that are asked for.
    effect: Sequence[str] = ()
    # For a question, the query that gives its answer.
    answer: str | None = None


@dataclass(frozen=True)
class Goal:
    kind: Kind
    # Its place among its kind's goals, from 1.
    round: int
    text: str
    inputs: Inputs


def interleaved(kinds: Sequence[Kind]) -> list[Goal]:
    goals = [Goal(kind, place, *goal) for kind in kinds for place, goal in enumerate(kind.goals, 1)]
    return sorted(goals, key=lambda goal: goal.round)


class Check:
    """Of one goal, from the tables as they were when it was given."""

    def __init__(self, goal: Goal, before: Tables) -> None:
        self._before = before
        self.wanted = before.changed_by(goal.kind.effect, goal.inputs).changes_since(before)
        self.answer = goal.kind.answer and before.value(goal.kind.answer, goal.inputs)

    def missing(self, now: Tables) -> list[str]:
        return beyond(self.wanted, now.changes_since(self._before))

    def other_changes(self, now: Tables) -> list[str]:
        return beyond(now.changes_since(self._before), self.wanted)

    def is_done(self, now: Tables, answer: str) -> bool:
        """An answer may be a sentence."""
        if self.answer:
            return bool(re.search(rf"(?<!\w){re.escape(str(self.answer))}(?!\w)", answer, re.IGNORECASE))
        return bool(self.wanted) and not self.missing(now)
