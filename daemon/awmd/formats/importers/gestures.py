"""Steps that tools tell otherwise than the executor takes them: dialogs, uploads, tabs and scripts."""

import json
import re
from collections.abc import Sequence
from typing import Any

Fields = dict[str, Any]

_ANSWERS = ("accept_dialog", "dismiss_dialog", "answer_dialog")
_ACTING_SCRIPT = re.compile(
    r"\.(?:(?:dbl)?click|(?:request)?[sS]ubmit|dispatchEvent|fill|press\w*|type|(?:un)?check|select[O(]\w*|goto"
    r"|remove\w*|set[A-Z]\w*|append\w*|insert\w*|execCommand|assign|reload|trigger|open)\("
    r"|(?:\.\w+|\]|\blocation) ?\+?=(?![=>])|\b(?:fetch|XMLHttpRequest|location\.replace)\b"
)


def script_acts(code: object) -> bool:
    """Most scripts only read the page. Code that is not shown may do anything."""
    return not isinstance(code, str) or bool(_ACTING_SCRIPT.search(code))


def answer(accepts: bool, message: str | None, text: object = None) -> Fields:
    if accepts and isinstance(text, str):
        return {"action": "answer_dialog", "value": text}
    return {"action": "accept_dialog" if accepts else "dismiss_dialog", "value": message}


def upload(paths: object) -> Fields:
    return {"action": "upload", "value": paths if isinstance(paths, str | list) else None}


def modifiers(keys: object) -> str | None:
    """A click's value, such as "Control+Shift"."""
    return "+".join(sorted(map(str, keys))) or None if isinstance(keys, list) else None


def page_tool_call(name: object, arguments: object) -> Fields:
    """Of a tool that the page itself offers, by WebMCP."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return {"action": "webmcp", "target": {"name": str(name)}, "value": text}


def switch_to(index: int) -> Fields:
    """`index` is from 0."""
    number = index + 1
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return {"action": "switch_tab", "value": f"{number}{suffix}"}


def in_order(steps: Sequence[Fields]) -> list[Fields]:
    """A dialog's answer goes before the action that opened it, and an upload takes its click's place."""
    ordered: list[Fields] = []
    for step in steps:
        last = ordered[-1] if ordered else {}
        if step["action"] in _ANSWERS and last:
            ordered.insert(-1, step | {"url": last.get("url"), "page": last.get("page")})
            if step["action"] != "dismiss_dialog":
                last.pop("error", None)  # Some servers time the click out while its dialog is open.
        elif step["action"] == "upload" and not step.get("target") and last.get("action") == "click":
            last.update(action="upload", value=step["value"], error=step.get("error"))
        else:
            ordered.append(dict(step))
    return ordered
