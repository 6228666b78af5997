"""Teaches and replays a few tasks on Roundup, an issue tracker, and judges them by its tables."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

KINDS = ["create_issue", "set_status", "find_assignee"]


@pytest.mark.timeout(900)
def test_tasks_taught_by_other_routes_replay_and_near_misses_change_nothing(tmp_path):
    options = ["--arms", "wording", "--goals", "fresh", "near", "--fresh", "1", "--near", "12"]
    command = [
        sys.executable,
        "-m",
        "bench.replay",
        "roundup",
        "--kinds",
        *KINDS,
        *options,
        "--out",
        tmp_path,
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    trials = json.loads((tmp_path / "roundup.json").read_text())
    near = [one for one in trials if one["sort"] != "fresh"]
    assert [one["kind"] for one in trials if one["sort"] == "fresh" and one["succeeded"]] == KINDS, (
        done.stdout
    )
    assert near
    assert not any(one["changes"] for one in near), done.stdout
