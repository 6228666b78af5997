"""The figures of one upgrade, from all of its runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.upgrades.comparison import Change
from bench.upgrades.probing import Round
from bench.upgrades.turns import Turn

_MOST_SUCCESSES = 2
_LEGEND = """A: the replay did it. H: it did, by healing. S: it stopped, and the script finished.
D: it stopped, though its write had done the task. s: the script alone. W: the replay made a wrong change.
X: the task was not done. The two wordings take turns."""


@dataclass(frozen=True)
class History:
    """One kind of task."""

    kind: str
    before: Sequence[Turn]
    after: Sequence[Turn]
    change: Change

    @property
    def wordings_due(self) -> set[int]:
        """Unquoted text may never run alone, so such a wording counts only if it did before."""
        return {turn.wording for turn in self.before if '"' in turn.goal or turn.ran_alone}

    def successes_to_recover(self, wordings: set[int]) -> int | None:
        """Until a run in these wordings runs alone, and so does each later one."""
        for at in range(len(self.after)):
            rest = [turn for turn in self.after[at:] if turn.wording in wordings]
            if {turn.wording for turn in rest} == wordings and all(turn.ran_alone for turn in rest):
                return sum(turn.succeeded for turn in self.after[: self.after.index(rest[0])])
        return None

    def recovers_in_time(self, wordings: set[int]) -> bool:
        successes = self.successes_to_recover(wordings)
        return successes is not None and successes <= _MOST_SUCCESSES


def report(title: str, histories: Sequence[History], probed: Round) -> str:
    columns = ("task", "before", "after", "controls missing", "its write", "successes to recover", "prober")
    rows = [columns, ["---"] * len(columns), *(_row(one, probed) for one in histories)]
    broken = [one for one in histories if one.change.is_broken]
    after = [turn for one in histories for turn in one.after]
    turns = [*after, *(turn for one in histories for turn in one.before)]
    totals = {
        "Broken tasks whose writes are unchanged, done by their first replay": _share(
            [one.after[0].ran_alone for one in broken if not one.change.differences]
        ),
        f"Broken tasks that run alone again within {_MOST_SUCCESSES} successes": _share(
            [one.recovers_in_time(one.wordings_due) for one in broken]
        ),
        "The same in both wordings, even one that never ran alone": _share(
            [one.recovers_in_time({0, 1}) for one in broken]
        ),
        "Replays that made a wrong change": _share(
            [bool(turn.wrong_changes) for turn in turns if turn.was_replayed]
        ),
        "Changes by the prober": "; ".join(probed.changes) or "0",
        "Runs after the upgrade that ran alone": _share([turn.ran_alone for turn in after]),
    }
    table = [f"| {' | '.join(row)} |" for row in rows]
    lines = [f"{what}: {figure}" for what, figure in totals.items()]
    return "\n".join([f"{title}. {_LEGEND}", "", *table, "", *lines])


def letter(turn: Turn) -> str:
    if turn.wrong_changes:
        return "W"
    if not turn.succeeded:
        return "X"
    if turn.ran_alone:
        return "H" if turn.healed else "A"
    return "D" if turn.checked else "S" if turn.was_replayed else "s"


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def _row(history: History, probed: Round) -> list[str]:
    change, successes = history.change, history.successes_to_recover(history.wordings_due)
    workflows = dict.fromkeys(turn.workflow or "" for turn in history.before[-2:])
    results = dict.fromkeys(result for one in workflows for result in probed.results.get(one, ()))
    return [
        history.kind,
        *("`" + "".join(map(letter, turns)) + "`" for turns in (history.before, history.after)),
        ", ".join(change.missing) or "none",
        "; ".join(change.differences) or "unchanged",
        ("not seen" if successes is None else str(successes)) if change.is_broken else "not broken",
        ", ".join(results),
    ]
