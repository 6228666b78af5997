"""The taught runs, kept as JSON Lines, and the memory that each arm learns from them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.replay.scripts import teach
from bench.replay.stage import Stage
from bench.replay.tasks import Kind
from tests.support.daemon import awmd
from tests.support.runs import write_lines

RunFields = dict[str, Any]


def taught_runs(
    stage: Stage, kinds: Sequence[Kind], daemon_url: str, file: Path, reuse: bool
) -> list[RunFields]:
    """Every run in the file, after teaching these kinds. `reuse` teaches only those that it lacks."""
    runs = _read(file, stage.application.host)
    for kind in kinds:
        if reuse and any(run["task"] == kind.name for run in runs):
            continue
        lines = teach(stage, kind, daemon_url, stage.application.folder / f"spool-{kind.name}")
        runs = [run for run in runs if run["task"] != kind.name]
        # Added afterwards, so that what the recorder wrote owes nothing to them.
        for line, case in zip(lines, kind.cases("taught"), strict=True):
            runs.append({**json.loads(line), "task": kind.name, "inputs": case.inputs})
        write_lines(file, runs)
    write_lines(file, runs)
    return runs


def _read(file: Path, host: str) -> list[RunFields]:
    """The application has another port each time."""
    lines = file.read_bytes().splitlines() if file.exists() else []
    return [_moved(line.decode(), host) for line in lines]


def _moved(line: str, host: str) -> RunFields:
    old = json.loads(line)["site"]
    return json.loads(line.replace(old, host).replace(old.replace(":", "%3A"), host.replace(":", "%3A")))


def learn(runs: Sequence[RunFields], arm: str, file: Path, store: Path) -> None:
    """Into the namespace that is named for the arm. Only the arm `inputs` is told the tasks and inputs."""
    withheld = () if arm == "inputs" else ("task", "inputs")
    told = [{name: value for name, value in run.items() if name not in withheld} for run in runs]
    write_lines(file, [{**run, "namespace": arm} for run in told])
    done = awmd("learn", file, "--namespace", arm, store=store)
    if done.returncode:
        raise SystemExit(f"awmd learn failed:\n{done.stderr[-2000:]}")
