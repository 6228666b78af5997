"""One run: the replay goes first, and the script takes over where that abstains or stops."""

from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import Error

from awmd_client.playwright import Execution, Recorder
from awmd_client.playwright._tools import in_words
from bench.replay.manner import manner_of
from bench.replay.references import References
from bench.replay.scripts import is_done, play
from bench.replay.stage import Stage
from bench.replay.tables import beyond
from bench.replay.tasks import Case
from bench.upgrades.learning import Learning

_ACTION_SECONDS = 20


@dataclass
class Turn:
    kind: str
    goal: str
    wording: int = 0
    # The first workflow that was served, its ways, and why it was not replayed.
    workflow: str | None = None
    ways: list[list[str]] = field(default_factory=list)
    why_not: str | None = "no workflow was served"
    stop: str | None = None
    finished: bool = False
    healed: bool = False
    # Whether the data passed the check after the replay, and in the end.
    checked: bool = False
    succeeded: bool = False
    # What the replay changed that the plain script does not.
    wrong_changes: list[str] = field(default_factory=list)
    # The daemon's events about the site that this run led to.
    events: list[dict[str, Any]] = field(default_factory=list)

    @property
    def was_replayed(self) -> bool:
        return self.why_not is None

    @property
    def ran_alone(self) -> bool:
        return self.finished and self.checked and not self.wrong_changes


def take_turn(
    stage: Stage, learning: Learning, references: References, case: Case, number: int, *, is_taught: bool
) -> Turn:
    """`number` counts the kind's runs on this release, and picks the script's manner."""
    run = learning.start(case, f"{'old' if case.sort == 'taught' else 'new'}-{case.kind.name}-{number}")
    # Every confirmation is given, so that nothing but the replay's own care keeps the data safe.
    recorder = Recorder(stage.visit(), run, confirm=lambda *_: True, timeout=_ACTION_SECONDS)
    turn, changes = Turn(case.kind.name, case.goal, case.wording), []
    for first in run.memory.workflows[:1]:
        turn.workflow, turn.why_not = first.id, "it is taught" if is_taught else first.why_not
        turn.ways = [list(map(in_words, way.steps)) for way in first.ways]
    if execution := None if is_taught else recorder.replay():
        turn.finished, turn.healed = execution.finished, bool(execution.healed)
        turn.stop = execution.reason and f"{execution.reason} at {execution.next_step}: {execution.detail}"
        tables = stage.tables()
        turn.checked, changes = is_done(case, tables, None), tables.changes_since(stage.seeded)
    if not (turn.finished or turn.checked):
        _take_over(stage, recorder, case, number, execution)
    turn.succeeded = is_done(case, stage.tables(), None)
    recorder.finish(success=turn.succeeded)
    turn.events = learning.catch_up()
    if changes:
        turn.wrong_changes = beyond(changes, references.of(case).changes)
    return turn


def _take_over(stage: Stage, recorder: Recorder, case: Case, number: int, replay: Execution | None) -> None:
    """From the home page, since the script's route need not be the replay's."""
    try:
        if replay:
            # The scripts expect what a first visit shows.
            stage.page.evaluate("localStorage.clear()")
            recorder.act("goto", value=stage.application.url + stage.application.home)
        play(stage, case, recorder, manner_of(case.kind.name, number))
    except Error as error:  # The plain script works, so this counts against the recorder.
        print(f"The script failed at: {case.goal}\n  {error.message[:600]}", flush=True)
