"""Stand-ins for a new ARIA snapshot, which is the slowest part of a look."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple


class State(NamedTuple):
    """What a snapshot says of a control."""

    role: str
    name: str
    disabled: bool
    expanded: bool | None
    checked: bool | None
    value: str | None
    is_in_row: bool


def outline(headings: Sequence[str], states: Sequence[State]) -> str:
    """In a snapshot's format, with the page's controls and none of its text."""
    lines = [f"- heading {json.dumps(text, ensure_ascii=False)}" for text in headings]
    for is_in_row, group in groupby(states, key=lambda state: state.is_in_row):
        lines += ["- row:"] * is_in_row + [
            "  " * is_in_row + _line(one) for one in group if one.role != "text"
        ]
    return "\n".join(lines)


def _line(state: State) -> str:
    marks = "".join(f" [{name}]" for name in ("checked", "disabled", "expanded") if getattr(state, name))
    name, value = (text and json.dumps(text, ensure_ascii=False) for text in (state.name, state.value))
    return f"- {state.role} {name}".rstrip() + marks + (f": {value}" if value else "")


def updated(snapshot: str, before: Sequence[State], after: Sequence[State]) -> str | None:
    """With what has been entered. None if more has changed, or if the fields' lines are not plain to see."""
    if [state[:4] for state in before] != [state[:4] for state in after]:
        return None
    for old, new in zip(before, after, strict=True):
        if old == new:
            continue
        key = re.escape(f"- {new.role} {json.dumps(new.name, ensure_ascii=False)}")
        # Its own line up to the colon, and the lines below it.
        nodes = list(
            re.finditer(rf"^(( *){key})((?: \[[^\]\n]*\])*)(?::.*)?((?:\n\2 .*)*)$", snapshot, re.MULTILINE)
        )
        if len(nodes) != 1 or (node := _rewritten(nodes[0], new)) is None:
            return None
        snapshot = snapshot[: nodes[0].start()] + node + snapshot[nodes[0].end() :]
    return snapshot


def _rewritten(node: re.Match[str], new: State) -> str | None:
    head, indent, marks, below = node.groups()
    if new.role == "button":
        return None  # It is pressed, and not ticked.
    if new.value is None:
        rest = node[0].removeprefix(head + marks)
        return head + " [checked]" * bool(new.checked) + marks.replace(" [checked]", "") + rest
    if "- option " in below:
        option = f"- option {json.dumps(new.value, ensure_ascii=False)}\n"
        options = below.replace(" [selected]", "") + "\n"
        chosen = options.replace(option, f"{option[:-1]} [selected]\n")[:-1]
        return f"{head}{marks}:{chosen}" if options.count(option) == 1 else None
    text = " ".join(new.value.split())
    if not re.fullmatch(r"[^\W\d][\w .,@/-]*", text):
        text = json.dumps(text, ensure_ascii=False)
    if properties := re.findall(r"\n *- /.*", below):
        return f"{head}{marks}:{''.join(properties)}\n{indent}  - text: {text}"
    return f"{head}{marks}: {text}"
