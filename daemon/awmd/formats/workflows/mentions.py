"""Reads the names of controls from reasoning such as `I will click on the "Forums" link`."""

import re
from collections.abc import Sequence

from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.text import slots

_NAME = r'"([^"\n]{1,60})"'
_NAMES = r'(?:"[^"\n]{1,60}",? (?:and )?){1,10}'
_CLICKED = re.compile(rf"click(?:ing)?(?: on)? the {_NAME} (link|button|tab|checkbox|option)\b")
_LABELLED = re.compile(rf"\b(link|button) labell?ed {_NAME}")
_HOVERED = re.compile(rf"hover(?:ing)? over the {_NAME} (link|button|menu item)\b")
_FILLED = re.compile(rf"the ({_NAMES})(?:filter )?(?:fields?|textbox)\b")
_CHOSEN = re.compile(rf"the {_NAME} dropdown\b")


def mentioned_targets(reasoning: str, steps: Sequence[WorkflowStep]) -> list[Target | None]:
    """For each step. A wrong name is worse than none, so a verb's steps and mentions must be as many."""
    fields = [name for names in _FILLED.findall(reasoning) for name in re.findall(_NAME, names)]
    mentions = {
        "click": [(role, name) for name, role in _CLICKED.findall(reasoning)] + _LABELLED.findall(reasoning),
        "hover": [(role.replace(" ", ""), name) for name, role in _HOVERED.findall(reasoning)],
        "fill": [("textbox", name) for name in fields],
        "select": [("combobox", name) for name in _CHOSEN.findall(reasoning)],
    }
    targets: list[Target | None] = [None] * len(steps)
    for verb, found in mentions.items():
        controls = dict.fromkeys((role, name.rstrip(",.")) for role, name in found)
        positions = [position for position, step in enumerate(steps) if step.action == verb]
        if len(controls) == len(positions):
            for position, (role, name) in zip(positions, controls, strict=True):
                targets[position] = Target(role=role, name=slots.escape(name))
    return targets
