"""Processor time, which other work on the machine adds little to."""

import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tests.support.daemon import environment


class Figure(NamedTuple):
    what: str
    seconds: float
    baseline: str
    baseline_seconds: float


def of_call(call: Callable[[], object], repeats: int = 5) -> float:
    """The median, of all this process's threads."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return statistics.median(times)


def of_command(command: Sequence[object], repeats: int = 3, **settings: object) -> float:
    """The median. Python may keep its bytecode, as an installed package has it."""
    variables, times = environment(PYTHONDONTWRITEBYTECODE="", **settings), []
    for _ in range(repeats):
        started = _of_children()
        subprocess.run([*map(str, command)], env=variables, check=True, capture_output=True)
        times.append(_of_children() - started)
    return statistics.median(times)


def _of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
