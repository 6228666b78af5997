"""One run: the replay goes first, and the script takes over where that abstains or stops."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import Error

from awmd_client import Client, Run
from awmd_client.playwright import Execution, Recorder
from awmd_client.playwright._tools import in_words
from bench.replay.hand import Hand
from bench.replay.manner import Manner
from bench.replay.scripts import is_done, run_plainly
from bench.replay.stage import Stage
from bench.replay.tables import beyond
from bench.replay.tasks import Case
from bench.upgrades.application import Upgradable

_ACTION_SECONDS = 20


@dataclass
class Turn:
    kind: str
    goal: str
    # The first workflow that was served, what it does, and why it was not replayed.
    workflow: str | None = None
    steps: list[str] = field(default_factory=list)
    why_not: str | None = "no workflow was served"
    stop: str | None = None
    finished: bool = False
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


class Relay(Recorder):
    """Passes over a script's first actions, which a replay has taken already."""

    taken = 0

    def act(self, *arguments: Any, **options: Any) -> None:
        if self.taken:
            self.taken -= 1
        else:
            super().act(*arguments, **options)


def take_turn(stage: Stage, application: Upgradable, client: Client, case: Case, number: int) -> Turn:
    """`number` counts the kind's runs. It picks the script's detour: a wrong turn, a typing slip or none."""
    run = start(client, application, case, f"{application.release}-{case.kind.name}-{number}")
    recorder, turn, changes = _recorder(stage, run), Turn(case.kind.name, case.goal), []
    for first in run.memory.workflows[:1]:
        turn.workflow, turn.steps, turn.why_not = first.id, list(map(in_words, first.steps)), first.why_not
    if execution := recorder.replay():
        turn.finished = execution.finished
        turn.stop = execution.reason and f"{execution.reason} at {execution.next_step}: {execution.detail}"
        tables = stage.tables()
        turn.checked, changes = is_done(case, tables, None), tables.changes_since(stage.seeded)
    if not (turn.finished or turn.checked):
        _take_over(stage, application, recorder, case, execution, number % 3)
    turn.succeeded = is_done(case, stage.tables(), None)
    recorder.finish(success=turn.succeeded)
    if not client.flush(120):
        raise RuntimeError(f"the daemon did not take the run for: {case.goal}")
    if changes:
        turn.wrong_changes = beyond(changes, run_plainly(stage, case).changes)
    return turn


def start(client: Client, application: Upgradable, case: Case, id: str | None = None) -> Run:
    run = client.start(case.goal, url=application.url + application.home, run_id=id)
    if run.memory.status != "fresh":
        raise RuntimeError(f"the daemon did not answer: {run.memory.error}")
    return run


def still_works(stage: Stage, case: Case, run: Run) -> bool:
    """Whether the memory of a run that was started before the upgrade does the task. Nothing is reported."""
    execution = _recorder(stage, run).execute(run.memory.workflows[0])
    return not execution.reason and is_done(case, stage.tables(), None)


def _recorder(stage: Stage, run: Run) -> Relay:
    # Every confirmation is given, so that nothing but the replay's own care keeps the data safe.
    return Relay(stage.visit(), run, confirm=lambda workflow, step: True, timeout=_ACTION_SECONDS)


def _take_over(
    stage: Stage, application: Upgradable, recorder: Relay, case: Case, replay: Execution | None, detour: int
) -> None:
    """Goes on from the replay's last step. If that leads nowhere, it starts again from the home page.

    So it does where the stop has emptied the form, which going on would send without its values.
    """
    home = application.url + application.home
    if replay and replay.done and not replay.is_cleared:
        recorder.taken = len(replay.done)
        with suppress(Error):
            case.kind.script(Hand(stage.page, recorder), **case.inputs)
        if is_done(case, stage.tables(), None):
            return
        recorder.taken = 0
    if replay and (replay.done or stage.page.url != home):
        recorder.act("goto", value=home)
    hand = Hand(stage.page, recorder, Manner(slip=detour == 1))
    try:
        if detour == 0:
            application.wander(hand)
        case.kind.script(hand, **case.inputs)
    except Error as error:  # The plain script works, so this counts against the recorder.
        print(f"The script failed at: {case.goal}\n  {error.message.splitlines()[0]}", flush=True)
