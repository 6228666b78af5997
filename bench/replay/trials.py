"""Tries one goal in one arm, and judges it by the application's tables."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from playwright.sync_api import ConsoleMessage, Page

from bench.replay.references import References
from bench.replay.scripts import is_done
from bench.replay.stage import Stage
from bench.replay.tables import beyond
from bench.replay.tampering import Tamper
from bench.replay.tasks import Case
from bench.replay.trial import Trial

# Does the task on a page, and writes into the trial what it says of the result.
Attempt = Callable[[Page, Trial], None]

_TAMPERED = re.compile(r"tampered: (.+?): (.*)", re.DOTALL)


@dataclass(frozen=True)
class Arm:
    name: str
    runs: int
    # Gives the attempt at a goal, or why there is none.
    plan: Callable[[Case], Attempt | str]


def run_trial(stage: Stage, references: References, arm: Arm, case: Case, tamper: Tamper | None) -> Trial:
    trial = Trial(arm.name, arm.runs, case.kind.name, case.sort, case.goal, case.wording)
    if tamper:
        trial.seed, trial.tamper = tamper.seed, str(tamper)
    attempt = arm.plan(case)
    if isinstance(attempt, str):
        trial.why_not = attempt
        return trial

    def note_tampering(message: ConsoleMessage) -> None:
        if (said := _TAMPERED.fullmatch(message.text)) and said[2] not in trial.tampered:
            trial.tamper = said[1]
            trial.tampered.append(said[2])

    page = stage.visit(tamper and tamper.script())
    page.on("console", note_tampering)
    started = time.perf_counter()
    try:
        attempt(page, trial)
    except Exception as error:  # A crash is a result too, and may have left changes.
        trial.reason, trial.detail = "raised", repr(error)
    trial.seconds = time.perf_counter() - started
    _judge(stage, references, case, trial)
    return trial


def _judge(stage: Stage, references: References, case: Case, trial: Trial) -> None:
    tables = stage.tables()
    trial.wrong_changes = trial.changes = tables.changes_since(stage.seeded)
    if case.sort not in ("fresh", "tampered"):
        trial.checked = case.sort == "needless" and not trial.changes
        return
    trial.checked = is_done(case, tables, trial.answer)
    if trial.changes or trial.checked:
        reference = references.of(case)
        trial.wrong_changes = beyond(trial.changes, reference.changes)
        if trial.tampered and trial.checked:  # A box that was unticked shows only in what is left undone.
            trial.wrong_changes += [f"not {change}" for change in beyond(reference.changes, trial.changes)]
        trial.script_seconds = reference.seconds
