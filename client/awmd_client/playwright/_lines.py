"""An ARIA snapshot as the lines that a reader sees."""

import re
from functools import lru_cache
from typing import NamedTuple

from awmd_client._shared.nodes import inline_text, read_node

# What these hold was typed, and so says nothing of what the site did with it.
FIELD_ROLES = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
# An empty one still takes its place in its row.
CELL_ROLES = frozenset({"cell", "gridcell"})

_ITEM = re.compile(r"^ *- ('?[A-Za-z].*)", re.MULTILINE)


class Line(NamedTuple):
    role: str
    text: str


def lines_of(page: str) -> list[Line]:
    return [line for item in _ITEM.findall(page) for line in _lines_of_item(item)]


@lru_cache(maxsize=8192)
def _lines_of_item(item: str) -> tuple[Line, ...]:
    role, name, rest = read_node(item)
    text = inline_text(rest)
    # A row's name is only its cells again.
    texts = ("" if role == "row" else name, "" if role in FIELD_ROLES else text)
    lines = tuple(Line(role, " ".join(one.split())) for one in texts if one.strip())
    return lines or (Line(role, ""),) * (role in CELL_ROLES)
