"""Secrets that a page shows in a table or a list of terms, where the label is a node of its own."""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from awmd.core.model.line_cache import LineCache
from awmd.core.model.pages import tidy
from awmd.core.shared.nodes import read_node
from awmd.core.shared.secret_labels import could_be_shown_secret
from awmd.core.text.secrets import kind_of_shown

_CELL = re.compile(
    r"\n\t*+[\t ]*+(?:- |\[\w{1,40}+\] )?+"
    r"('?(?:row|rowheader|columnheader|cell|gridcell|term|definition|table|LayoutTable(?:Row|Cell)?)\b.*+)"
)
_ROWS = ("row", "layouttablerow")
_MAX_LINE_CHARS = 1000
_MAX_LABEL_CHARS = 40
_MAX_LOOKS = 20


class _Cell(NamedTuple):
    role: str
    text: str
    # The kind of secret that it names.
    label: str | None


def _cell(line: str) -> _Cell:
    role, name, rest = read_node(line[:_MAX_LINE_CHARS])
    text = tidy(name or rest.partition(": ")[2].strip('"\r'))
    return _Cell(role, text, kind_of_shown(text) if len(text) <= _MAX_LABEL_CHARS else None)


_CELLS = LineCache(_cell)


def shows_password_cell(page: str) -> bool:
    """A quick look, for pages that go to no model. It knows the label in English and German only."""
    position = page.find("assw")
    for _ in range(_MAX_LOOKS):
        if position < 0:
            break
        start = page.rfind("\n", 0, position) + 1
        if _CELL.match(f"\n{page[start:position][:_MAX_LINE_CHARS]}"):
            return True
        position = page.find("assw", position + 1)
    return False


def secrets_in_cells(page: str) -> Iterator[tuple[str, str]]:
    """The value and kind of each cell that stands beside a secret's label, or below it."""
    above: list[str | None] = []
    beside, column = None, 0
    cells = list(map(_CELLS.__getitem__, _CELL.findall(f"\n{page}")))
    if not any(map(attrgetter("label"), cells)):
        return
    for role, text, label in cells:
        if role in ("table", "layouttable", *_ROWS):
            above, beside, column = above if role in _ROWS else [], None, 0
            continue
        kind = beside or (above[column] if column < len(above) else None)
        if role == "columnheader":
            above[column:] = [*[None] * (column - len(above)), label]
        elif kind and role != "term" and could_be_shown_secret(text, kind):
            yield text, kind
        beside, column = label if role not in ("columnheader", "definition") else None, column + 1
