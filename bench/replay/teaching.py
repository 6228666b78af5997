"""The taught runs, kept as JSON Lines, and the memory that each arm learns from them."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from bench.replay.scripts import teach
from bench.replay.stage import Stage
from bench.replay.tasks import Kind
from tests.support.daemon import Daemon, awmd
from tests.support.runs import write_lines

RunFields = dict[str, Any]


def taught_runs(stage: Stage, kinds: Sequence[Kind], file: Path, reuse: bool) -> list[RunFields]:
    """Every run in the file, after teaching these kinds. `reuse` teaches only those that it lacks."""
    folder, runs = stage.application.folder, _read(file, stage.application.host)
    untaught = [kind for kind in kinds if not (reuse and any(run["task"] == kind.name for run in runs))]
    if not untaught:
        return runs
    with Daemon("serve", "api", store=folder / "empty.db") as daemon:
        for kind in untaught:
            lines = teach(stage, kind, daemon.url, folder / f"spool-{kind.name}")
            runs = [run for run in runs if run["task"] != kind.name]
            # Added afterwards, so that what the recorder wrote owes nothing to them.
            for line, case in zip(lines, kind.cases("taught"), strict=True):
                runs.append({**json.loads(line), "task": kind.name, "inputs": case.inputs})
            write_lines(file, runs)
    return runs


def first_runs(runs: Sequence[RunFields], count: int) -> list[RunFields]:
    """Of each kind."""
    return [run for _, own in groupby(runs, itemgetter("task")) for run in islice(own, count)]


def _read(file: Path, host: str) -> list[RunFields]:
    """The application has another port each time."""
    lines = file.read_bytes().splitlines() if file.exists() else []
    return [_moved(line.decode(), host) for line in lines]


def _moved(line: str, host: str) -> RunFields:
    old = json.loads(line)["site"]
    return json.loads(line.replace(old, host).replace(old.replace(":", "%3A"), host.replace(":", "%3A")))


def learn(runs: Sequence[RunFields], file: Path, settings: Mapping[str, Any], *, with_inputs: bool) -> None:
    withheld = () if with_inputs else ("task", "inputs")
    write_lines(file, [{name: value for name, value in run.items() if name not in withheld} for run in runs])
    done = awmd("learn", file, **settings)
    if done.returncode:
        raise SystemExit(f"awmd learn failed:\n{done.stderr[-2000:]}")
