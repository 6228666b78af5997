"""`awmd learn` on one site that gets Mind2Web's runs over and over, with a new number in each goal."""

import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from bench.speed.rig import Figures, Rig
from tests.support.corpus import CORPUS

_FEW, _MANY = 2000, 20_000


def cost_by_count(rig: Rig) -> Figures:
    """Each count begins with an empty store, and includes the command's start."""
    few, many = (_seconds(count) / count for count in (_FEW, _MANY))
    return {
        f"runs a second, of {_FEW:,}": 1 / few,
        f"runs a second, of {_MANY:,}": 1 / many,
        "ratio": many / few,
    }


def _seconds(count: int) -> float:
    with lzma.open(CORPUS / "mind2web.jsonl.xz") as lines:
        runs = list(map(json.loads, lines))
    numbered = (
        run | {"id": str(number), "site": "one", "goal": f"{run['goal']} {100_000 + number}"}
        for number, run in zip(range(count), cycle(runs))
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "runs.jsonl"
        file.write_text("\n".join(map(json.dumps, numbered)))
        environment = os.environ | {"AWMD_STORE": f"{folder}/store.db"}
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "awmd", "learn", file], env=environment, check=True, capture_output=True
        )
        return time.perf_counter() - started
