"""Runs the scripts: plainly, for a goal's right changes and its time, or through the recorder, to teach."""

import gzip
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Error

from awmd_client import Client
from awmd_client.playwright import Recorder
from bench.replay.hand import Hand
from bench.replay.manner import PLAIN, Manner, manner_of
from bench.replay.stage import Stage
from bench.replay.tables import Tables
from bench.replay.tasks import Case, Kind


@dataclass(frozen=True)
class Reference:
    """What the plain script did for a goal."""

    # None if that was in an earlier run of the benchmark.
    seconds: float | None
    changes: list[str]


def is_done(case: Case, tables: Tables, answer: str | None) -> bool:
    found = tables.check(case)
    if not case.kind.is_question:
        return bool(found)
    return bool(found and answer) and str(answer).casefold().split() == str(found).casefold().split()


def run_plainly(stage: Stage, case: Case, manner: Manner = PLAIN) -> Reference:
    """Raises where the script or its check is at fault, since no figure would then mean anything."""
    if is_done(case, stage.seeded, None):
        raise RuntimeError(f"the seeded data already passes the check of: {case.goal}")
    stage.visit()
    started = time.perf_counter()
    answer = play(stage, case, None, manner)
    seconds = time.perf_counter() - started
    tables = stage.tables()
    changes = tables.changes_since(stage.seeded)
    if not is_done(case, tables, answer) or bool(changes) == case.kind.is_question:
        raise RuntimeError(f"the plain script failed at: {case.goal}\nanswer: {answer}\nchanges: {changes}")
    return Reference(seconds, changes)


def play(stage: Stage, case: Case, recorder: Recorder | None, manner: Manner) -> str | None:
    hand = Hand(stage.page, recorder, manner)
    if manner.detour:
        stage.application.take_detour(hand, manner.detour)
    return case.kind.script(hand, **case.inputs)


def check_scripts(stage: Stage, kinds: Sequence[Kind]) -> bool:
    """With no part of awmd. Whether every script does its goals, with the same changes in any manner."""
    sound = True
    for kind in kinds:
        try:
            last = _check_kind(stage, kind)
            print(f"{kind.name}: {last.seconds:.1f} s", *last.changes, sep="\n  ", flush=True)
        except (Error, RuntimeError):
            print(f"{kind.name} FAILED at {stage.page.url}\n{traceback.format_exc()}", flush=True)
            sound = False
    return sound


def _check_kind(stage: Stage, kind: Kind) -> Reference:
    for number, case in enumerate(kind.cases("taught")):
        manner = manner_of(kind.name, number)
        varied, plain = run_plainly(stage, case, manner), run_plainly(stage, case)
        if unsteady := set(varied.changes) ^ set(plain.changes):
            raise RuntimeError(f"{kind.name} ({manner}) and its plain script differ in: {unsteady}")
    return [run_plainly(stage, case) for case in kind.cases("fresh")][-1]


def teach(stage: Stage, kind: Kind, daemon_url: str, spool: Path) -> list[str]:
    """Gives the runs as the client would send them. The daemon has no Kafka, so they stay in the spool."""
    with Client(daemon_url, timeout=30, spool=spool) as client:
        for number, case in enumerate(kind.cases("taught")):
            page, manner = stage.visit(), manner_of(kind.name, number)
            run = client.start(case.goal, url=page.url, run_id=f"{kind.name}-{number}")
            recorder = Recorder(page, run, timeout=30)
            try:
                answer = play(stage, case, recorder, manner)
            except Exception as error:  # The plain script works, so this counts against the recorder.
                print(f"UNTAUGHT  {kind.name}: {case.goal} ({manner}) | {error}", flush=True)
                recorder.finish(success=False, error=str(error))
            else:
                success = is_done(case, stage.tables(), answer)
                print(
                    f"{'taught' if success else 'UNTAUGHT':9} {kind.name}: {case.goal} ({manner})", flush=True
                )
                recorder.finish(success=success, answer=answer)
    return [gzip.decompress(file.read_bytes()).decode() for file in sorted(spool.glob("*.gz"))]
