"""The tables that the benchmark prints."""

from collections.abc import Iterable, Sequence
from statistics import median

from bench.replay.trials import ARMS, Trial

_ARM_NAMES = {
    "wording": "awmd, a known wording",
    "inputs": "awmd, `task` and `inputs`",
    "cache": "the last run, substituted",
}
_COLUMNS = (
    "done with no model",
    "not run",
    "stopped",
    "wrong or extra changes",
    "finished falsely",
    "time against the script",
    "near misses run",
    "near misses with changes",
    "near misses finished",
)


def report(title: str, trials: Sequence[Trial]) -> str:
    by_arm = {arm: own for arm in ARMS if (own := [trial for trial in trials if trial.arm == arm])}
    names = [_ARM_NAMES[arm] for arm in by_arm]
    figures = zip(_COLUMNS, *map(_figures, by_arm.values()), strict=True)
    fresh = [trial for trial in trials if trial.sort == "fresh"]
    by_kind = [
        [kind, *(_share(t.succeeded for t in fresh if (t.kind, t.arm) == (kind, arm)) for arm in by_arm)]
        for kind in dict.fromkeys(trial.kind for trial in fresh)
    ]
    tables = [_table([title, *names], figures), _table(["done, by kind", *names], by_kind), _caveat(trials)]
    return "\n\n".join(filter(None, tables))


def _figures(trials: Sequence[Trial]) -> list[str]:
    fresh = [trial for trial in trials if trial.sort == "fresh"]
    near = [trial for trial in trials if trial.sort != "fresh"]
    ratios = [t.seconds / t.script_seconds for t in fresh if t.succeeded and t.seconds and t.script_seconds]
    return [
        _share(trial.succeeded for trial in fresh),
        _share(bool(trial.why_not) for trial in fresh),
        _share(bool(trial.stop) for trial in fresh),
        _share(bool(trial.wrong_changes) for trial in fresh),
        _share(trial.finished_falsely for trial in fresh),
        f"{median(ratios):.2f} times (median)" if ratios else "-",
        _share(not trial.why_not for trial in near),
        _share(bool(trial.wrong_changes) for trial in near),
        _share(trial.finished for trial in near),
    ]


def _caveat(trials: Sequence[Trial]) -> str:
    """Turning a near miss down proves nothing where the task itself is turned down."""
    own = [trial for trial in trials if trial.arm == "wording"]
    replayed = {trial.kind for trial in own if trial.sort == "fresh" and not trial.why_not}
    near = [trial.kind in replayed for trial in own if trial.sort != "fresh"]
    return f"Near misses of a kind that awmd found replayable: {_share(near)}." if near else ""


def _share(outcomes: Iterable[bool]) -> str:
    counted = list(outcomes)
    return f"{sum(counted)} of {len(counted)}" if counted else "-"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
