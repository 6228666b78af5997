"""A baseline: Stagehand's own cache of actions, filled by a scripted model that is always right.

Stagehand runs a program of `act` calls, so it gets the plain script for every run, with that script's waits
and with typed values as variables. It is told each goal's kind and inputs. A goal is done if it needs no
model. A name in a target, such as a row's, is written into the instruction, or in the second arm is a
variable.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import Error, Locator, Page

from bench.replay.application import TOOLS
from bench.replay.hand import Hand
from bench.replay.scripts import is_done
from bench.replay.stage import Stage
from bench.replay.tasks import Case, Kind
from bench.replay.trial import Trial
from bench.replay.trials import Arm

_PACKAGE, _FOLDER = "@browserbasehq/stagehand@3.7.3", TOOLS / "stagehand"
_METHODS = {
    "check": "click",
    "uncheck": "click",
    "dblclick": "doubleClick",
    "select": "selectOptionFromDropdown",
}
_WAIT_MILLISECONDS = 10_000


class _Stop(Exception):
    """Holds a reason and a detail."""


class _Program:
    """Takes the recorder's place in a `Hand`, and gives each action to Stagehand."""

    def __init__(
        self, node: subprocess.Popen[str], page: Page, names: dict[str, str], has_model: bool
    ) -> None:
        self.done: list[str] = []
        self._node = node
        self._page = page
        self._names = names
        self._has_model = has_model
        self._devtools = page.context.new_cdp_session(page)

    def act(self, action: str, on: Locator | None = None, value: str | None = None) -> None:
        if on is None:  # A program does these by itself.
            self._page.goto(value) if value else self._page.once("dialog", lambda dialog: dialog.accept())
            return
        on.wait_for()
        instruction = f"{action} {repr(on).partition(' selector=')[2]}"
        for name, text in self._names.items():
            instruction = instruction.replace(text, f"%{name}%")
        variables = {name: text for name, text in self._names.items() if f"%{name}%" in instruction}
        variables |= {"value": value} if value else {}
        target = self._devtools.send("Target.getTargetInfo")["targetInfo"]["targetId"]
        reply, asked = self._say(target=target, instruction=instruction, variables=variables), False
        while reply.get("asks"):
            reply, asked = (
                self._say(action=self._choice(action, on, value) if self._has_model else None),
                True,
            )
        if not reply["success"]:
            needs_model = asked and not self._has_model
            raise _Stop("needs a model" if needs_model else "error", f"{instruction}: {reply['message']}")
        self.done.append(instruction)

    def _choice(self, action: str, on: Locator, value: str | None) -> dict[str, Any]:
        is_rich_text = on.evaluate("element => (window.chosen = element).isContentEditable")
        chosen = self._devtools.send("Runtime.evaluate", {"expression": "window.chosen"})["result"]
        node = self._devtools.send("DOM.describeNode", {"objectId": chosen["objectId"]})["node"]
        return {
            "elementId": f"0-{node['backendNodeId']}",
            "description": action,
            # Stagehand's `fill` clears first, at which an editor may drop an empty block.
            "method": "type" if action == "fill" and is_rich_text else _METHODS.get(action, action),
            "arguments": ["%value%"] if value else [],
        }

    def _say(self, **message: Any) -> dict[str, Any]:
        print(json.dumps(message), file=self._node.stdin, flush=True)
        return json.loads(self._node.stdout.readline())


@contextmanager
def stagehand(name: str, stage: Stage, kinds: Sequence[Kind], runs: int) -> Iterator[Arm]:
    def program(page: Page, case: Case, has_model: bool) -> _Program:
        return _Program(node, page, _by_name(case) if name == "stagehand-variables" else {}, has_model)

    def attempt(case: Case, page: Page, trial: Trial) -> None:
        cached = program(page, case, has_model=False)
        trial.steps_done = cached.done
        page.set_default_timeout(_WAIT_MILLISECONDS)
        try:
            case.kind.script(Hand(page, cached), **case.inputs)
            if case.kind.is_question:
                raise _Stop("needs a model", "`extract` has no local cache")
            trial.finished = True
        except _Stop as stop:
            trial.reason, trial.detail = stop.args
        except Error as error:
            trial.reason, trial.detail = "unexpected", error.message.splitlines()[0]

    with _node(stage, stage.application.folder / f"{name}-{runs}") as node:
        for case in (case for kind in kinds for case in kind.cases("taught")[:runs]):
            page = stage.visit()
            try:
                answer = case.kind.script(Hand(page, program(page, case, has_model=True)), **case.inputs)
                fault = None if is_done(case, stage.tables(), answer) else "its check failed"
            except (_Stop, Error) as error:
                fault = str(error)
            print(f"UNTAUGHT  {case.goal} | {fault}" if fault else f"taught    {case.goal}", flush=True)
        yield Arm(name, runs, lambda case: partial(attempt, case))


def _by_name(case: Case) -> dict[str, str]:
    lists = {name: [value] if isinstance(value, str) else value for name, value in case.inputs.items()}
    return {f"{name}{place}": item for name, items in lists.items() for place, item in enumerate(items)}


@contextmanager
def _node(stage: Stage, cache: Path) -> Iterator[subprocess.Popen[str]]:
    if not shutil.which("npm"):
        raise SystemExit("Node.js is missing: run .ci/install-tools node")
    if not (_FOLDER / "node_modules").is_dir():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit"]
        subprocess.run([*install, "--prefix", _FOLDER, _PACKAGE], check=True)
    with build_opener(ProxyHandler({})).open(
        f"http://127.0.0.1:{stage.devtools_port}/json/version"
    ) as answer:
        browser = json.load(answer)["webSocketDebuggerUrl"]
    command = ["node", Path(__file__).with_suffix(".mjs"), _FOLDER, browser, cache]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        try:
            yield node
        finally:
            node.kill()
