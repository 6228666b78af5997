"""A page as the lines that a reader sees, in order. Expected ends and answers are found among them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from awmd.core.model.nodes import inline_text, read_node
from awmd.core.model.pages import tidy
from awmd.core.model.tool_snapshots import spelled_out

# What these hold was typed, and so says nothing of what the site did with it.
FIELD_ROLES = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
TOGGLE_ROLES = frozenset({"checkbox", "switch", "menuitemcheckbox"})
BOX_ROLES = TOGGLE_ROLES | {"radio"}
# An empty one still takes its place in its row.
CELL_ROLES = frozenset({"cell", "gridcell"})
_MAX_LINES = 5000

_NODE = re.compile(r"\n[\t ]*+(?:- |\[\w{1,40}+\] |)('?+[A-Za-z].{0,4000}+)")
# It begins with the letter that both roles end in, because a literal lets the engine skip ahead.
_HEADING = re.compile(r"g (?:(?<=(heading) )|(?<=(dialog) ))['\"].{0,400}")


class Line(NamedTuple):
    role: str
    text: str


def lines_of(page: str) -> list[Line]:
    nodes = _NODE.findall("\n" + spelled_out(page).removeprefix("\ufeff"))
    return list(chain.from_iterable(map(_lines_of_node, nodes[:_MAX_LINES])))


def headings_of(page: str) -> Iterator[str]:
    """With the titles of dialogs. Far quicker than reading every line."""
    for found in islice(_HEADING.finditer(page), _MAX_LINES):
        start = found.start(found.lastindex or 0)
        before = page[max(0, start - 8) : start].removesuffix("alert")
        if before.endswith(("- ", "] ", "- '")):
            node = "'" * before.endswith("'") + page[start : found.end()]
            yield from (line.text for line in _lines_of_node(node)[:1])


@lru_cache(maxsize=16_384)
def _lines_of_node(node: str) -> tuple[Line, ...]:
    role, name, rest = read_node(node.rstrip("\r"))
    role = "text" if role == "statictext" else role
    text = "" if role in FIELD_ROLES else inline_text(rest)
    # A row's name is only its cells again.
    texts = [one for one in (tidy(name) if role != "row" else "", tidy(text)) if one]
    return tuple(Line(role, one) for one in texts or [""] * (role in CELL_ROLES))
