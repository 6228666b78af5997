"""A workflow with its arguments, checked as far as it can be before any step is taken."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

from awmd_client._memory import Workflow, WorkflowStep
from awmd_client._passwords import MARKER
from awmd_client._run import Run
from awmd_client.playwright._dialogs import ANSWERS
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._names import Reading
from awmd_client.playwright._tools import in_words

_TO_AN_ADDRESS = ("goto", "open_tab")


@dataclass(frozen=True)
class Move:
    """A step that this goal calls for."""

    index: int
    served: WorkflowStep
    # As plain text.
    step: WorkflowStep
    # The steps just before it, which answer the dialogs that it opens.
    answers: tuple[WorkflowStep, ...] = ()
    # It sends a file that the goal and the inputs do not name, but the call does.
    sends_unasked_file: bool = False


@dataclass(frozen=True)
class Plan:
    workflow: Workflow
    moves: tuple[Move, ...]
    reading: Reading
    # For a page's lines, in which passwords are hidden.
    hidden_reading: Reading


def plan_of(workflow: Workflow, given: Mapping[str, object] | str | None, run: Run, goal: str) -> Plan:
    """Binds every step at once, so that a missing argument stops the workflow before it has begun."""
    stated = _stated(given)
    arguments = {**workflow.arguments, **stated}
    in_url = {name: quote(value, safe="/:" if "://" in value else "") for name, value in arguments.items()}
    moves, answers = [], []
    for index, served in enumerate(workflow.steps):
        if served.needs and not arguments.get(served.needs):
            continue
        try:
            step = served.bind(in_url if served.action in _TO_AN_ADDRESS else arguments)
        except KeyError as error:
            raise Stop("arguments", f"{error.args[0]} has no value") from None
        if MARKER.search(step.value or "") and step.action not in ("accept_dialog", "dismiss_dialog"):
            raise Stop("arguments", "a step's value was redacted, and nothing supplies it")
        if step.action in ANSWERS:
            answers.append(served)
            continue
        is_unasked = step.action == "upload" and not _is_asked_for(step.value or "", run)
        if is_unasked and step.value not in stated.values():
            raise Stop("arguments", f'neither the goal nor the inputs name the file "{step.value}"')
        if step.action == "upload" and not Path(step.value or "").is_file():
            raise Stop("arguments", f'there is no file "{step.value}"')
        moves.append(Move(index, served, step, tuple(answers), is_unasked))
        answers = []
    hidden = {name: run._passwords.hide(value) for name, value in arguments.items()}
    return Plan(workflow, tuple(moves), Reading(arguments, goal), Reading(hidden, goal))


def _stated(given: Mapping[str, object] | str | None) -> dict[str, str]:
    try:
        given = json.loads(given or "{}") if isinstance(given, str) else given or {}
        # A model that saw a password only as its marker passes the marker back.
        return {k: str(v) for k, v in given.items() if v is not None and not MARKER.search(str(v))}
    except (ValueError, AttributeError):
        raise Stop("arguments", "the arguments are not a JSON object") from None


def _is_asked_for(path: str, run: Run) -> bool:
    """The whole path is an input, or stands by itself in the goal. Served text alone never names a file."""
    if any(path == value if isinstance(value, str) else path in value for value in run.inputs.values()):
        return True
    quotes = "\"'`“”‘’«»"
    return bool(
        path and re.search(rf"(?<![^\s({quotes}]){re.escape(path)}[.,;:)]?(?![^\s{quotes}])", run.goal)
    )


def leaves_site(step: WorkflowStep, here: str) -> bool:
    if step.action not in _TO_AN_ADDRESS:
        return False
    try:
        destination = urlsplit(urljoin(here, step.value or ""))
    except ValueError:
        destination = urlsplit("")
    # Browsers read a backslash as a slash.
    if destination.scheme not in ("http", "https") or "\\" in (step.value or ""):
        raise Stop("unsupported", f"{in_words(step)} is no web address")
    return destination[:2] != urlsplit(here)[:2]
