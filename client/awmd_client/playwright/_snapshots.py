"""Writes what has been entered into an earlier ARIA snapshot, which is far quicker than taking a new one."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple


class State(NamedTuple):
    """What a snapshot says of a control."""

    role: str
    name: str
    disabled: bool
    expanded: bool | None
    checked: bool | None
    value: str | None


def updated(snapshot: str, before: Sequence[State], after: Sequence[State]) -> str | None:
    """None if more than values and ticks has changed, or if their lines are not plain to see."""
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
