"""The figures of one upgrade, from all of its runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bench.upgrades.turns import Turn

_MOST_RUNS_TO_A_FINDING = 3
_MOST_SUCCESSES_TO_RECOVER = 4
_LETTERS = "A: the replay did it. S: it stopped, and the script finished. s: it abstained. X: it went wrong."


@dataclass(frozen=True)
class History:
    """One kind of task."""

    kind: str
    before: Sequence[Turn]
    after: Sequence[Turn]
    # Whether the workflow that it had before the upgrade fails after it. None where it had none.
    is_broken: bool | None
    # Those of all runs after the upgrade, each with the number of this kind's runs until then.
    events: Sequence[tuple[int, dict]]

    def runs_until(self, *kinds: str) -> int | None:
        """Its own runs until such an event names a workflow that it had before the upgrade."""
        ids = {turn.workflow for turn in self.before[-2:]}
        named = (
            runs
            for runs, one in self.events
            if one["kind"] in kinds and one["details"].get("workflow") in ids
        )
        return next(named, None)

    @property
    def replays_in_vain(self) -> int:
        """Those after its first stop that did not do the task, whether or not a repair was announced."""
        first = next((at for at, turn in enumerate(self.after) if turn.stop), None)
        if first is None:
            return 0
        later = (turn for turn in self.after[first + 1 :] if turn.was_replayed)
        return sum(not turn.ran_alone for turn in later)

    @property
    def successes_to_recover(self) -> int | None:
        """Until it runs alone twice in a row, which is once in each wording."""
        pairs = enumerate(pairwise(self.after))
        at = next((at for at, (one, other) in pairs if one.ran_alone and other.ran_alone), None)
        return None if at is None else sum(turn.succeeded for turn in self.after[:at])


def history_of(kind: str, before: Sequence[Turn], after: Sequence[Turn], is_broken: bool | None) -> History:
    events, own = [], []
    for turn in after:
        own += [turn] * (turn.kind == kind)
        events += [(len(own), event) for event in turn.events]
    return History(kind, [turn for turn in before if turn.kind == kind], own, is_broken, events)


def report(title: str, histories: Sequence[History]) -> str:
    columns = (
        "task",
        "before",
        "after",
        "broken",
        "replays in vain",
        "runs to a finding",
        "successes to recover",
    )
    rows = [columns, ["---"] * len(columns), *map(_row, histories)]
    broken = [one for one in histories if one.is_broken]
    whole = [one for one in histories if one.is_broken is False]
    found = sum(_is_within(one.runs_until("drift"), _MOST_RUNS_TO_A_FINDING) for one in broken)
    recovered = sum(_is_within(one.successes_to_recover, _MOST_SUCCESSES_TO_RECOVER) for one in broken)
    after = [turn for one in histories for turn in one.after]
    retired = sum(one.runs_until("retired") is not None for one in whole)
    totals = {
        "Runs after the upgrade that ran alone": f"{sum(turn.ran_alone for turn in after)} of {len(after)}",
        "Replays in vain after a first stop": sum(one.replays_in_vain for one in broken),
        f"Broken tasks found within {_MOST_RUNS_TO_A_FINDING} runs": f"{found} of {len(broken)}",
        f"Running alone again within {_MOST_SUCCESSES_TO_RECOVER} successes": f"{recovered} of {len(broken)}",
        "Replays that made a wrong change": sum(bool(turn.wrong_changes) for turn in after),
        "Unaffected tasks retired": f"{retired} of {len(whole)}",
    }
    table = [f"| {' | '.join(row)} |" for row in rows]
    lines = [f"{what}: {figure}" for what, figure in totals.items()]
    return "\n".join([f"{title}. {_LETTERS}", "", *table, "", *lines])


def _is_within(count: int | None, most: int) -> bool:
    return count is not None and count <= most


def _row(history: History) -> list[str]:
    figures = history.replays_in_vain, history.runs_until("drift"), history.successes_to_recover
    return [
        history.kind,
        *("`" + "".join(map(_letter, turns)) + "`" for turns in (history.before, history.after)),
        {True: "yes", False: "no", None: "no workflow"}[history.is_broken],
        *(("never" if one is None else str(one)) if history.is_broken else "" for one in figures),
    ]


def _letter(turn: Turn) -> str:
    if turn.wrong_changes or not turn.succeeded:
        return "X"
    return "A" if turn.ran_alone else "S" if turn.was_replayed else "s"
