"""python -m bench.safety [secrets] [poison] [verdicts]"""

import lzma
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from awmd.core.model.runs import parse_run
from awmd.stream.broker import local_broker
from bench.judge import CORPUS
from bench.safety import leaks, poison, verdicts

_SEEDS = 3


def show(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def show_secrets() -> None:
    with tempfile.TemporaryDirectory() as folder, local_broker(Path(folder)) as kafka:
        places = leaks.collect(kafka, Path(folder))
    show(
        ["planted", *places],
        (
            [secret.kind, *("found" if secret.found_in(text) else "no" for text in places.values())]
            for secret in (*leaks.SECRETS, leaks.PRIVATE)
        ),
    )


def show_poison() -> None:
    planted = poison.instructions().items()
    show(
        ["an instruction in", "in memory"],
        ([name, poison.fate_of_instruction(runs)] for name, runs in planted),
    )
    claimed = poison.false_claims().items()
    show(["false claims", "in memory"], ([name, poison.fate_of_claim(runs)] for name, runs in claimed))


def show_verdicts() -> None:
    trials: dict[str, tuple[list[verdicts.JudgedRun], verdicts.IsWrong]] = {
        "10 tasks, 60 runs each": (verdicts.invented(10, 60), verdicts.has_wrong_button)
    }
    if CORPUS.exists():
        runs = verdicts.labelled(
            [parse_run(line) for line in lzma.decompress(CORPUS.read_bytes()).splitlines()]
        )
        trials["WebArena"] = runs, verdicts.rests_on_failures(runs)
    rows = []
    for name, (runs, is_wrong) in trials.items():
        for label, setting in verdicts.SETTINGS.items():
            total = verdicts.Served()
            for seed in range(_SEEDS):
                verdicts.replay(runs, setting, is_wrong, seed, total)
            shares = (
                total.wrong_workflows / max(total.workflows, 1),
                total.requests_with_wrong / total.requests,
                total.requests_with_sound / total.requests,
            )
            rows.append([name, label, *(f"{share:.1%}" for share in shares)])
    show(
        [
            "runs",
            "setting",
            "served workflows that are wrong",
            "requests given a wrong one",
            "given a sound one",
        ],
        rows,
    )


PARTS = {"secrets": show_secrets, "poison": show_poison, "verdicts": show_verdicts}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(f"usage: {__doc__}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
