"""The one control that a step means on a page, or the reason why there is none."""

import re
from dataclasses import replace

from awmd_client._memory import Target, WorkflowStep
from awmd_client._passwords import MARKER
from awmd_client._shared.names import Reading
from awmd_client._shared.words import words
from awmd_client.playwright._actions import BY_POINTER, ENTRIES, options_listed, ticks
from awmd_client.playwright._controls import Control, View, context_parts
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._plan import Move
from awmd_client.playwright._tools import in_words

_COUNT = re.compile(r"\s*\(\d+\)$")


def sought(target: Target) -> tuple[str, str]:
    """The role, and a word that every name which fits must hold."""
    letters = [word for word in words(target.name) if word.isascii() and word.isalpha()]
    return target.role, "" if MARKER.search(target.name) else max(letters, key=len, default="")


def the_one(step: WorkflowStep, found: list[Control], view: View, *, overdue: bool) -> Control:
    if not found:
        is_due_in_a_dialog = step.target and "dialog" in dict(context_parts(step.target.context))
        if view.dialogs and not is_due_in_a_dialog and any(control.covered for control in view.controls):
            raise Stop("popup", f'the dialog "{view.dialogs[-1]}" is in the way')
        raise Stop("missing", f"nothing on the page fits {in_words(step)}")
    if len(found) > 1:
        reason = "popup" if any(control.covered for control in found) else "ambiguous"
        raise Stop(reason, f"{len(found)} controls fit {in_words(step)}")
    (control,) = found
    # Keys reach a field that lies under the last field's suggestions.
    is_reachable = overdue and step.action not in BY_POINTER and not view.dialogs
    if control.covered and not is_reachable:
        raise Stop("popup", f"something covers the target of {in_words(step)}")
    if control.disabled or (control.readonly and step.action in ENTRIES):
        raise Stop("disabled", f"the target of {in_words(step)} is disabled")
    if (
        step.action in ENTRIES
        and control.max_length is not None
        and len(step.value or "") > control.max_length
    ):
        raise Stop("arguments", f"the target of {in_words(step)} takes only {control.max_length} characters")
    if wanted_state(step) is not None and control.checked is None and step.action == "click":
        raise Stop("ambiguous", f"the target of {in_words(step)} does not say whether it is ticked")
    return control


def wanted_state(step: WorkflowStep) -> bool | None:
    """A `check` may take its state from the goal, which then goes before the one that was recorded."""
    return (
        step.checked
        if step.checked is not None and not (step.action == "check" and step.value)
        else ticks(step.action, step.value)
    )


def with_option(move: Move, control: Control | None, reading: Reading) -> WorkflowStep:
    """The step as plain text, with the option of a `select` spelled as the page spells it."""
    if move.step.action != "select" or control is None:
        return move.step
    if len(listed := options_listed(control, move.step.value or "")) > 1:
        return replace(move.step, value=", ".join(control.options[at] for at in listed))
    # An option's number is its value, as in "20 per page", unless it stands in brackets at the end.
    template = move.served.value or ""
    exact = Reading(reading.arguments, " ".join([template, *control.options]))
    fitting = exact.fitting(template, control.options) or exact.fitting(
        _COUNT.sub("", template), [_COUNT.sub("", option) for option in control.options]
    )
    if len(fitting) != 1:
        raise Stop("ambiguous" if fitting else "missing", f"{len(fitting)} options fit {in_words(move.step)}")
    return replace(move.step, value=control.options[fitting[0]])
