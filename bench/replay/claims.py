"""python -m bench.replay.claims APP...: how often a claim that its writes bear out is true.

The teacher claims success for every run, also where it went wrong. The application's tables have the truth.
"""

import gzip
import json
import logging
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from awmd.core.model.runs import Run
from awmd.pipeline.judge import Judge, JudgeOptions
from awmd_client import Client
from awmd_client.playwright import Recorder
from bench.replay.application import application_named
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
    if len(third.inputs) > 1:
        yield "left out", third, third
    record = kind.names[0]
    yield "wrong record", fourth, replace(fourth, inputs={**fourth.inputs, record: first.inputs[record]})
    for others in kind.needless[:1]:
        inputs = {**first.inputs, **others}
        case = replace(first, goal=kind.goal(0, inputs), inputs=inputs)
        yield "done already", case, case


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


def measure(name: str) -> Counter[tuple[bool, bool]]:
    """The runs, by whether their claim was true and whether it counted as checked."""
    judge, counts = Judge(JudgeOptions(), lambda namespace: {}), Counter[tuple[bool, bool]]()
    with staged(application_named(name)) as stage:
        folder = stage.application.folder
        attempts = (one for kind in stage.application.kinds for one in _attempts(kind))
        # It has no Kafka, so each run stays in the spool.
        with (
            Daemon("serve", "api", store=folder / "empty.db") as daemon,
            Client(daemon.url, timeout=30, spool=folder / "spool") as client,
        ):
            for number, (sort, asked, done) in enumerate(attempts):
                is_true = _claimed(stage, client, number, sort, asked, done)
                document = json.loads(gzip.decompress(max((folder / "spool").glob("*.gz")).read_bytes()))
                assert document["goal"] == asked.goal
                verdict = judge.judge_run(Run.from_document(document), datetime.now(UTC)).verdict
                counts[is_true, verdict.basis == "writes"] += 1
                print(f"{is_true!s:5} {verdict.basis:6} {sort:12} {asked.goal}", flush=True)
    return counts


if __name__ == "__main__":
    logging.getLogger("awmd_client").setLevel(logging.ERROR)
    for application in sys.argv[1:]:
        found = measure(application)
        true, false = (
            f"{found[one, True]} of {found[one, True] + found[one, False]}" for one in (True, False)
        )
        print(f"{application}: {true} true claims counted as checked, and {false} false ones")
