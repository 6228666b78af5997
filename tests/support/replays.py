"""Runs of a task with recorded writes, so that it can earn replay, and replays of it."""

from datetime import UTC, datetime, timedelta

from tests.support.writes import cancel_order

_LONG_AGO = datetime(2026, 1, 1, tzinfo=UTC)


def taught(number, tokens=None, seconds=None, **fields):
    run = cancel_order(number, **fields)
    if tokens is not None:
        run["usage"] = {"input_tokens": tokens - 1, "output_tokens": 1}
    if seconds is not None:
        start = _LONG_AGO + timedelta(hours=number)
        run |= {"started_at": str(start), "finished_at": str(start + timedelta(seconds=seconds))}
    return run


def replayed(number, workflow, stops=(), arm="stable", **fields):
    """`stops` are their reasons."""
    memory = {"arm": arm, "workflows": [workflow], "replayed": workflow, "finished": [workflow] * (not stops)}
    memory["stops"] = [{"workflow": workflow, "step": 3, "reason": reason} for reason in stops]
    run = taught(number, memory=memory, **fields)
    return run | {"steps": [step | {"workflow": workflow} for step in run["steps"]]}
