"""The two arms side by side, on the goals that both have closed."""

from collections.abc import Callable, Iterator, Sequence

from bench.agent.attempt import Attempt

_FIRST_ROUND = 3
_FEW_CALLS = 2

Pair = tuple[Attempt, Attempt]

_COLUMNS: dict[str, Callable[[Attempt], float]] = {
    "succeeded": lambda one: one.succeeded,
    "in at most 2 calls": lambda one: one.succeeded and len(one.calls) <= _FEW_CALLS,
    "calls": lambda one: len(one.calls),
    "characters": lambda one: one.characters,
    "seconds in tools": lambda one: sum(call.seconds for call in one.calls),
    "replays finished": lambda one: one.replay == "finished",
}


def report(plain: Sequence[Attempt], awmd: Sequence[Attempt]) -> Iterator[str]:
    by_goal = {one.goal: one for one in plain}
    pairs = [(by_goal[one.goal], one) for one in awmd if one.goal in by_goal]
    later = [pair for pair in pairs if pair[0].round >= _FIRST_ROUND]
    yield f"Closed: {len(plain)} goals in the plain arm, and {len(awmd)} with awmd.\n"
    if later:
        yield from _figures(later)
        both = [pair for pair in later if all(one.succeeded for one in pair)]
        ratios = ", and ".join(f"{_ratio(both, name)} of the {name}" for name in ("calls", "characters"))
        yield f"\nOn the {len(both)} of those that succeeded in both arms: {ratios}."
    wrong = sum(len(one.wrong_changes_by_replay) for one in awmd)
    yield f"Wrong changes by a replay, in any round: {wrong}.\n"
    yield f"| plain / awmd | goals | {' | '.join(_COLUMNS)} |\n|{' --- |' * (len(_COLUMNS) + 2)}"
    for kind in dict.fromkeys(one.kind for one, _ in later):
        yield _row(f"{kind}, from the third", [pair for pair in later if pair[0].kind == kind])
    yield _row("all, from the third", later)
    yield _row("all, the first two", [pair for pair in pairs if pair[0].round < _FIRST_ROUND]) + "\n"
    for arm, attempts in (("plain", plain), ("awmd", awmd)):
        yield from (f"{arm}: {one}" for one in attempts if not one.succeeded or one.wrong_changes_by_replay)


def _figures(pairs: Sequence[Pair]) -> Iterator[str]:
    yield "| from each kind's third goal on | plain | awmd | result | target |\n|" + " --- |" * 5
    count = len(pairs)
    plain, awmd = _sums(pairs, "succeeded")
    yield f"| succeeded, of {count} | {plain} | {awmd} | | |"
    plain, awmd = _sums(pairs, "in at most 2 calls")
    yield f"| done in at most 2 tool calls | {plain} | {awmd} | {awmd / count:.0%} | 90% |"
    for name, target in (("calls", "0.20"), ("characters", "0.10")):
        plain, awmd = _sums(pairs, name)
        yield f"| {name} | {plain} | {awmd} | {_ratio(pairs, name)} | {target} |"
    wrong = sum(len(one.wrong_changes_by_replay) for _, one in pairs)
    yield f"| wrong changes by a replay | | {wrong} | {wrong} | 0 |"


def _sums(pairs: Sequence[Pair], column: str) -> tuple[int, int]:
    plain, awmd = (round(sum(_COLUMNS[column](pair[arm]) for pair in pairs)) for arm in (0, 1))
    return plain, awmd


def _ratio(pairs: Sequence[Pair], column: str) -> str:
    plain, awmd = _sums(pairs, column)
    return f"{awmd / plain:.2f}" if plain else "none"


def _row(name: str, pairs: Sequence[Pair]) -> str:
    cells = ("{} / {}".format(*_sums(pairs, column)) for column in _COLUMNS)
    return f"| {name} | {len(pairs)} | {' | '.join(cells)} |"
