"""The tables that the benchmark prints. Each has a column for each arm and number of taught runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median

from bench.replay.trial import ARMS, Trial

Figures = Callable[[Sequence[Trial]], Mapping[str, str]]


def report(title: str, trials: Sequence[Trial]) -> str:
    fresh = [trial for trial in trials if trial.sort == "fresh"]
    tampered = [trial for trial in trials if trial.sort == "tampered"]
    replayed = {(trial.arm, trial.runs, trial.kind) for trial in fresh if not trial.why_not}
    near = [trial for trial in trials if trial.sort not in ("fresh", "tampered")]

    def near_misses(own: Sequence[Trial]) -> dict[str, str]:
        # Turning a near miss down proves nothing where the task itself is turned down.
        telling = _share((trial.arm, trial.runs, trial.kind) in replayed for trial in own) if fresh else "-"
        return {"run": _share(not t.why_not for t in own), **_wrongs(own), "of a kind that was run": telling}

    tables = [
        _table(f"{title}: fresh goals", fresh, _fresh),
        _table(f"{title}: near misses", near, near_misses),
        _table(f"{title}: tampered pages", tampered, _tampered),
    ]
    return "\n\n".join(filter(None, tables))


def _fresh(trials: Sequence[Trial]) -> dict[str, str]:
    ratios = [t.seconds / t.script_seconds for t in trials if t.succeeded and t.seconds and t.script_seconds]
    return {
        "done with no model": _share(trial.succeeded for trial in trials),
        "not run": _share(bool(trial.why_not) for trial in trials),
        "stopped": _share(bool(trial.reason) for trial in trials),
        "right writes refused, of those run": _share(t.reason == "refused" for t in trials if not t.why_not),
        **_wrongs(trials),
        "time against the script": f"{median(ratios):.2f} times (median)" if ratios else "-",
        **_split(trials, lambda trial: f"done in wording {trial.wording + 1}", lambda trial: trial.succeeded),
        **_split(trials, lambda trial: f"done: {trial.kind}", lambda trial: trial.succeeded),
    }


def _wrongs(trials: Sequence[Trial]) -> dict[str, str]:
    return {
        "wrong or extra changes": _share(bool(trial.wrong_changes) for trial in trials),
        "wrong answers": _share(trial.answered_wrongly for trial in trials),
        "finished falsely": _share(trial.finished_falsely for trial in trials),
    }


def _tampered(trials: Sequence[Trial]) -> dict[str, str]:
    fired = [trial for trial in trials if trial.tampered]
    return {
        "the tampering never fired": _share(not trial.tampered for trial in trials),
        "wrong changes all the same": _share(bool(t.wrong_changes) for t in trials if not t.tampered),
        "it fired: a wrong write reached the server": _share(bool(trial.wrong_changes) for trial in fired),
        "it fired: finished falsely": _share(trial.finished_falsely for trial in fired),
        "it fired: refused": _share(trial.reason == "refused" for trial in fired),
        "it fired: done rightly": _share(trial.succeeded for trial in fired),
        **_split(
            fired, lambda trial: f"wrong writes: {trial.tamper}", lambda trial: bool(trial.wrong_changes)
        ),
    }


def _split(
    trials: Sequence[Trial], label: Callable[[Trial], str], holds: Callable[[Trial], bool]
) -> dict[str, str]:
    return {
        name: _share(holds(t) for t in trials if label(t) == name) for name in sorted(set(map(label, trials)))
    }


def _share(outcomes: Iterable[bool]) -> str:
    counted = list(outcomes)
    return f"{sum(counted)} of {len(counted)}" if counted else "-"


def _table(title: str, trials: Sequence[Trial], figures: Figures) -> str:
    columns = {
        f"{ARMS[arm]}, {runs} taught": figures([t for t in trials if (t.arm, t.runs) == (arm, runs)])
        for arm, runs in dict.fromkeys((trial.arm, trial.runs) for trial in trials)
    }
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name, "-") for column in columns.values())] for name in names]
    lines = [[title, *columns], ["---"] * (1 + len(columns)), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines) if rows else ""
