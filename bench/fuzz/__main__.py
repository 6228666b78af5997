"""A long coverage-guided run on each store, and one on requests. It fails if an input raised, or hung."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.fuzz.choices import Choices
from bench.fuzz.story import Story
from tests.support.app import running_app
from tests.support.postgres import running_postgres

RESULTS = Path(__file__).parents[1] / "results" / "fuzz"
_SEEDS = 16


def replay(path: Path) -> float:
    """Without the fuzzer's instruments, on SQLite. Gives the seconds of its slowest run or request."""
    with tempfile.TemporaryDirectory() as folder, running_app(Path(folder, "store.db")) as app:
        # The first story pays for imports and compiled patterns.
        Story(app, Choices(b""), "warm-up").play()
        story = Story(app, Choices(path.read_bytes()), "replay")
        story.play()
    return story.slowest_seconds


def fuzz(name: str, location: str, seconds: int) -> bool:
    """Prints a row, and gives whether all went well."""
    folder = RESULTS / name
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "corpus").mkdir(parents=True)
    for seed in range(_SEEDS):
        (folder / "corpus" / f"seed-{seed}").write_bytes(random.Random(seed).randbytes(1024))
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "bench.fuzz.worker", location, str(folder), str(seconds)]
        status = subprocess.run(command, stdout=log, stderr=log).returncode
    if status:
        print(f"{name}: the fuzzer stopped early: see {folder / 'log'}")
        return False
    tally = json.loads((folder / "tally.json").read_text())
    counts = " | ".join(f"{tally[count]:,}" for count in ("inputs", "runs", "workflows_served"))
    has_failed = (folder / "slowest").read_bytes() in [
        Path(one).read_bytes() for one in tally["failures"].values()
    ]
    alone = "it fails" if has_failed else f"{replay(folder / 'slowest') * 1000:,.0f}"
    print(
        f"| {name} | {counts} | {len(tally['failures'])} | {tally['slowest_seconds'] * 1000:,.0f} | {alone} |"
    )
    for failure, path in tally["failures"].items():
        print(f"{failure}: python -m bench.fuzz --replay {path}", file=sys.stderr)
    return not tally["failures"]


def fuzz_requests(seconds: int) -> bool:
    (folder := RESULTS / "requests").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "bench.fuzz.request_worker", str(folder), str(seconds)]
    ended = subprocess.run(command, capture_output=True, text=True, errors="replace")
    (folder / "log").write_text(ended.stdout + ended.stderr)
    print("\nrequests:", f"see {folder / 'log'}" if ended.returncode else ended.stderr.splitlines()[-1])
    return not ended.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=900, help="for each store, and for requests")
    parser.add_argument("--replay", type=Path, help="play one saved input, and show its traceback")
    arguments = parser.parse_args()
    if arguments.replay:
        print(f"It passes. Its slowest run or request took {replay(arguments.replay) * 1000:,.0f} ms of CPU.")
        return
    print("| store | inputs | runs | workflows served | failures | slowest, CPU ms | without instruments |")
    print("| --- " * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder, running_postgres() as postgres:
        stores = {"sqlite": str(Path(folder, "store.db")), "postgresql": postgres.new_database()}
        passed = [fuzz(name, location, arguments.seconds) for name, location in stores.items()]
    sys.exit(not all([*passed, fuzz_requests(arguments.seconds)]))


if __name__ == "__main__":
    main()
