"""python -m bench.replay.claims APP...: how often a claim that its writes bear out is true.

The teacher claims success for every run, also where it went wrong or the site turned it down. The
application's tables have the truth. The runs are kept, and `--reuse` scores them again with no browser.
"""

import argparse
import gzip
import importlib
import importlib.util
import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from awmd.core.model.runs import Run
from awmd.pipeline.judge import Judge, JudgeOptions
from awmd_client import Client
from awmd_client.playwright import Recorder
from bench.replay.application import application_named, application_names
from bench.replay.hand import Hand
from bench.replay.manner import manner_of
from bench.replay.scripts import is_done
from bench.replay.stage import Stage, staged
from bench.replay.tasks import Case, Kind
from tests.support.daemon import Daemon

_TIMEOUT_SECONDS = 5


class _Forgetful(Recorder):
    """Never enters one of the values."""

    forgotten: object = None

    def act(self, action: str, on: Any = None, value: str | None = None, **how: Any) -> None:
        if value is None or value != self.forgotten:
            super().act(action, on, value, **how)


def _attempts(kind: Kind) -> Iterator[tuple[str, Case, Case]]:
    """Each with the goal that is given, and the one that the teacher then does."""
    first, second, third, fourth = kind.cases("fresh")
    yield "right", first, first
    yield "right", second, second
    fullest = max(third, fourth, key=lambda case: len(case.inputs))
    if len(fullest.inputs) > 1:
        yield "left out", fullest, fullest
    for name, value in third.inputs.items():
        if isinstance(value, list):
            yield "short list", third, replace(third, inputs={**third.inputs, name: value[:-1]})
    record = kind.names[0]
    yield "wrong record", fourth, replace(fourth, inputs={**fourth.inputs, record: first.inputs[record]})
    for others in kind.needless[:1]:
        inputs = {**first.inputs, **others}
        case = replace(first, goal=kind.goal(0, inputs), inputs=inputs)
        yield "done already", case, case


def attempts(application: str) -> Iterator[tuple[str, Case, Case]]:
    for kind in application_named(application).kinds:
        yield from _attempts(kind)
    for kind in _refusals(application):
        taken, *refused = kind.cases("fresh")
        yield "right", taken, taken
        yield from (("rejected", case, case) for case in refused)


def _refusals(application: str) -> Sequence[Kind]:
    module = f"bench.replay.{application}.refusals"
    return importlib.import_module(module).KINDS if importlib.util.find_spec(module) else ()


def _claimed(stage: Stage, client: Client, number: int, sort: str, asked: Case, done: Case) -> bool:
    """Plays the run, and gives whether its claim is true."""
    page = stage.visit()
    page.set_default_timeout(_TIMEOUT_SECONDS * 1000)
    recorder = _Forgetful(page, client.start(asked.goal, url=page.url), timeout=_TIMEOUT_SECONDS)
    recorder.forgotten = list(asked.inputs.values())[-1] if sort == "left out" else None
    answer = None
    with suppress(Exception):  # A script that loses its way claims success too.
        answer = done.kind.script(Hand(page, recorder, manner_of(done.kind.name, number % 3)), **done.inputs)
    is_true = is_done(asked, stage.tables(), answer)
    recorder.finish(claimed_success=True, answer=answer)
    return is_true


def record(name: str, file: Path) -> None:
    """Writes a line for each run: its sort, whether its claim is true, what it changed, and the run."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with staged(application_named(name)) as stage:
        folder = stage.application.folder
        # It has no Kafka, so each run stays in the spool.
        with (
            Daemon("serve", "api", store=folder / "empty.db") as daemon,
            Client(daemon.url, timeout=30, spool=folder / "spool") as client,
            file.open("w") as lines,
        ):
            for number, (sort, asked, done) in enumerate(attempts(name)):
                is_true = _claimed(stage, client, number, sort, asked, done)
                run = json.loads(gzip.decompress(max((folder / "spool").glob("*.gz")).read_bytes()))
                assert run["goal"] == asked.goal
                changes = stage.tables().changes_since(stage.seeded)
                line = {"sort": sort, "is_true": is_true, "changes": changes, "run": run}
                print(json.dumps(line), file=lines, flush=True)


def score(lines: Iterable[str]) -> Iterator[str]:
    """A line for each run, and then the figures."""
    judge = Judge(JudgeOptions(), lambda namespace: {})
    claims, counted = Counter[tuple[bool, str]](), Counter[tuple[bool, str]]()
    for number, one in enumerate(map(json.loads, lines), 1):
        verdict = judge.judge_run(Run.from_document(one["run"]), datetime.now(UTC)).verdict
        claims[one["is_true"], one["sort"]] += 1
        counted[one["is_true"], one["sort"]] += verdict.basis == "writes"
        yield f"{number:3} {one['is_true']!s:5} {verdict.basis:6} {one['sort']:12} {one['run']['goal']}"
    for (is_true, sort), count in sorted(claims.items()):
        yield f"{'true' if is_true else 'false'}, {sort}: {counted[is_true, sort]} of {count} counted"
    true = sum(count for (is_true, _), count in counted.items() if is_true)
    yield f"precision: {true} of the {counted.total()} claims that counted as checked were true"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.replay.claims", description=__doc__)
    parser.add_argument("applications", nargs="+", choices=application_names())
    parser.add_argument("--out", type=Path, default=Path(".cache/claims"), help="the folder for the runs")
    parser.add_argument("--reuse", action="store_true", help="only score the runs that are in that folder")
    options = parser.parse_args()
    logging.getLogger("awmd_client").setLevel(logging.ERROR)
    for name in options.applications:
        file = options.out / f"{name}.jsonl"
        if not options.reuse:
            record(name, file)
        elif not file.exists():
            parser.error(f"there is no {file}: run it once without --reuse")
        with file.open() as lines:
            print(name, *score(lines), sep="\n", flush=True)


if __name__ == "__main__":
    main()
