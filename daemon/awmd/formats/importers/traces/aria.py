"""A trace's ARIA snapshots, which it keeps as JSON, in the form of a page."""

import json
from collections.abc import Iterator
from typing import Any

_STATES = ("checked", "disabled", "expanded", "selected")


def as_page(nodes: Any) -> str | None:
    return "\n".join(_lines(nodes, "")) or None


def _lines(nodes: Any, indent: str) -> Iterator[str]:
    for node in nodes if isinstance(nodes, list) else ():
        fields = node if isinstance(node, dict) else {"text": node}
        name, text = (fields.get(key) for key in ("name", "text"))
        line = f"{indent}- {fields.get('role', 'text')}" + (f" {_quoted(name)}" if name else "")
        line += "".join(f" [{state}]" for state in _STATES if fields.get(state) is True)
        yield line + (f": {_quoted(text)}" if text else ":" if fields.get("children") else "")
        yield from _lines(fields.get("children"), f"{indent}  ")


def _quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)
