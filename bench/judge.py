"""The judge on the public WebArena runs: what it gets right, and what it costs in CPU time.

    python -m bench.judge [--half development|held-out] [--sample N]

With AWMD_MODEL set, that model is measured too. Work on the prompt and the transcript looks only at the
development half. The figure to report is that of `--half held-out --sample 150`.
"""

import argparse
import hashlib
import json
import lzma
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from awmd.cli.commands import evaluate_judge
from awmd.core.model import pages, walls
from awmd.core.model.runs import parse_run
from awmd.core.text import redaction, secrets
from awmd.pipeline.judge import Judge, JudgeOptions

CORPUS = Path(__file__).parents[2] / "shared" / "corpus" / "webarena.jsonl.xz"
HALVES = ("development", "held-out")


def half_of(template: str) -> str:
    """By the task's template, so that no task has runs in both."""
    return HALVES[hashlib.sha256(f"judge/{template}".encode()).digest()[0] % 2]


def in_half(messages: Sequence[bytes], half: str) -> list[bytes]:
    tasks = json.loads(CORPUS.with_name("webarena-templates.json").read_text())
    return [one for one in messages if half_of(tasks[json.loads(one)["id"]]["template"]) == half]


def cpu_seconds(work: Callable[[bytes], object], message: bytes) -> float:
    started = time.process_time()
    work(message)
    return time.process_time() - started


def show_speed(messages: Sequence[bytes]) -> None:
    """Pages are never cached. Single lines are, such as a menu's links: `cold` drops them for each run."""
    judge, now = Judge(JudgeOptions(), lambda _: {}), datetime.now(UTC)

    def forwarded(message: bytes) -> bytes:
        return json.dumps(json.loads(message)).encode()

    def judged(message: bytes) -> str:
        return judge.judge(message, now).model_dump_json()

    def judged_cold(message: bytes) -> str:
        for cached in (pages._control, walls._wall_named_by, secrets.kind_of_field, redaction._harmless_for):
            cached.cache_clear()
        return judged(message)

    def redacted(message: bytes) -> bytes:
        return judge.redaction.of_run(parse_run(message))

    passes = {"cold": judged_cold, "first pass": judged, "second pass": judged, "in the API": redacted}
    print(f"CPU time for a run, over {len(messages)} runs of {sum(map(len, messages)) / 1e6:.0f} MB")
    for name, work in passes.items():
        # Taken in turns, so that a machine's changing load falls on both alike.
        pairs = [(cpu_seconds(work, message), cpu_seconds(forwarded, message)) for message in messages]
        own, baseline = (1000 * sum(column) / len(messages) for column in zip(*pairs, strict=True))
        print(f"  {name:12} {own:.2f} ms, json.loads and dumps {baseline:.2f} ms: {own / baseline:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPUS, help="labelled runs, as .jsonl.xz")
    parser.add_argument("--sample", type=int, help="judge only this many runs")
    parser.add_argument("--half", choices=HALVES, help="judge only this half, and leave speed out")
    arguments = parser.parse_args()
    if not arguments.corpus.exists():
        sys.exit(f"there is no {arguments.corpus}: pass --corpus")
    messages = lzma.decompress(arguments.corpus.read_bytes()).splitlines()
    if not arguments.half:
        show_speed(messages)
    with tempfile.TemporaryDirectory() as folder:
        runs = Path(folder) / "runs.jsonl"
        runs.write_bytes(b"\n".join(in_half(messages, arguments.half) if arguments.half else messages))
        evaluate_judge.judge([str(runs)], sample=arguments.sample)


if __name__ == "__main__":
    main()
