"""A workflow with its arguments, checked as far as it can be before any step is taken."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from urllib.parse import quote, urljoin, urlsplit

from awmd_client._memory import Target, Way, Workflow, WorkflowStep
from awmd_client._passwords import MARKER
from awmd_client._run import Run
from awmd_client._shared.names import Reading
from awmd_client._shared.spellings import Value, as_list
from awmd_client._shared.templates import SPELLED, fill, names, slot_of, value_of
from awmd_client._shared.urls import beyond, parse, path_fits
from awmd_client.playwright._dialogs import ANSWERS
from awmd_client.playwright._execution import Stop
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
    way: Way
    moves: tuple[Move, ...]
    reading: Reading
    # For a page's lines, in which passwords are hidden.
    hidden_reading: Reading
    # The arguments as they stand in an address.
    in_url: Mapping[str, str]
    # The values that the call gave, which the goal may not hold.
    stated: tuple[str, ...]

    def is_at(self, template: str, url: str) -> bool:
        return path_fits(template, url, self.reading)

    def with_target(self, move: Move, target: Target | None) -> Move:
        served = replace(move.served, target=target)
        bound = replace(served, value=None).bind(self.reading.arguments)
        return replace(move, served=served, step=replace(move.step, target=bound.target))

    def address_from(self, url: str, page: str | None, template: str) -> str | None:
        """On a record's own page, such as /orders/*, the address /orders/*/cancel is for that record."""
        rest = beyond(page, template) if page and "*" in page and self.is_at(page, url) else None
        if "*" in (rest or template) or not (filled := fill(rest or template, self.in_url)):
            return None
        return urljoin(url, parse(url).page.rstrip("/") + filled if rest else filled)


def values_of(workflow: Workflow, given: Mapping[str, str]) -> dict[str, Value]:
    """By slot. The items of a list come as the arguments `name`, `name_2` and so on."""
    arguments = _arguments(workflow, given)
    values = dict[str, Value](arguments)
    for slot in workflow.contract.lists if workflow.contract else ():
        names = list(
            takewhile(arguments.__contains__, (f"{slot}_{at}" if at > 1 else slot for at in count(1)))
        )
        values[slot] = tuple(str(values.pop(name)) for name in names)
    return values


def _arguments(workflow: Workflow, given: Mapping[str, str]) -> dict[str, str]:
    """Without other spellings, which follow from these."""
    both = {**workflow.arguments, **given}
    return {name: value for name, value in both.items() if slot_of(name) == name or not workflow.contract}


def plan_of(
    workflow: Workflow,
    way: Way,
    given: Mapping[str, str],
    run: Run,
    goal: str,
    start: Mapping[str, str],
) -> Plan:
    """Binds every step at once, so that a missing argument stops the workflow before it has begun."""
    arguments = _arguments(workflow, given) | dict(start)
    texts = (
        text for step in way.steps for text in (step.value, step.url, *vars(step.target or Target()).values())
    )
    for name in {name for text in (*texts, way.start_url) for name in names(text) if slot_of(name) != name}:
        spelled = value_of(name, arguments) or value_of(name, values_of(workflow, given))
        arguments |= {name: spelled} if spelled else {}
    in_url = {name: quote(value, safe="/:" if "://" in value else "") for name, value in arguments.items()}
    moves, answers = [], []
    for index, served in enumerate(way.steps):
        if served.needs and not arguments.get(served.needs):
            continue
        try:
            # A value that the page shows is read when its step comes.
            unread = replace(served, value=None) if served.shown_at else served
            step = unread.bind(in_url if served.action in _TO_AN_ADDRESS else arguments)
        except KeyError as error:
            slot, _, spelling = error.args[0].partition(SPELLED)
            fault = (
                f"cannot be written as the site takes it ({spelling})"
                if slot in arguments
                else "has no value"
            )
            raise Stop("arguments", f"{slot} {fault}") from None
        if MARKER.search(step.value or "") and step.action not in ("accept_dialog", "dismiss_dialog"):
            raise Stop("arguments", "a step's value was redacted, and nothing supplies it")
        if step.action in ANSWERS:
            answers.append(served)
            continue
        is_unasked = step.action == "upload" and not _is_asked_for(step.value or "", run)
        if is_unasked and step.value not in given.values():
            raise Stop("arguments", f'neither the goal nor the inputs name the file "{step.value}"')
        if step.action == "upload" and not Path(step.value or "").is_file():
            raise Stop("arguments", f'there is no file "{step.value}"')
        moves.append(Move(index, served, step, tuple(answers), is_unasked))
        answers = []
    hidden = {name: run._passwords.hide(value) for name, value in arguments.items()}
    return Plan(
        workflow,
        way,
        tuple(moves),
        Reading(arguments, goal),
        Reading(hidden, goal),
        in_url,
        tuple(given.values()),
    )


def _is_asked_for(path: str, run: Run) -> bool:
    """The whole path is an input, or stands by itself in the goal. Served text alone never names a file."""
    if any(path in as_list(value) for value in run.inputs.values()):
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
