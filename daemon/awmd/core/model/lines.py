"""A page as the lines that a reader sees, in order. Expected ends and answers are found among them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from awmd.core.model.pages import read_node, tidy, unescape

# What these hold was typed, and so says nothing of what the site did with it.
FIELD_ROLES = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
# An empty one still takes its place in its row.
CELL_ROLES = frozenset({"cell", "gridcell"})
_MAX_LINES = 5000

_NODE = re.compile(r"^[\t ]*+(?:- |\[\w{1,40}\] )?('?[A-Za-z].{0,4000})", re.MULTILINE)
_HEADING = re.compile(r"(?:heading|dialog) ['\"].{0,400}")
_INLINE_TEXT = re.compile(r"(?: \[[^\]]*+\])*+: (.*)")


class Line(NamedTuple):
    role: str
    text: str


def lines_of(page: str) -> list[Line]:
    nodes = _NODE.findall(page.removeprefix("\ufeff"))
    return list(chain.from_iterable(map(_lines_of_node, nodes[:_MAX_LINES])))


def headings_of(page: str) -> Iterator[str]:
    """With the titles of dialogs. Far quicker than reading every line."""
    for found in islice(_HEADING.finditer(page), _MAX_LINES):
        before = page[max(0, found.start() - 8) : found.start()].removesuffix("alert")
        if before.endswith(("- ", "] ", "- '")):
            yield from (line.text for line in _lines_of_node("'" * before.endswith("'") + found[0])[:1])


@lru_cache(maxsize=16_384)
def _lines_of_node(node: str) -> tuple[Line, ...]:
    role, name, rest = read_node(node.rstrip("\r"))
    role = "text" if role == "statictext" else role
    inline = None if role in FIELD_ROLES else _INLINE_TEXT.match(rest)
    text = inline[1] if inline else ""
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = unescape(text[1:-1])
    # A row's name is only its cells again.
    texts = [one for one in (tidy(name) if role != "row" else "", tidy(text)) if one]
    return tuple(Line(role, one) for one in texts or [""] * (role in CELL_ROLES))
