"""Secrets that stand below their label, in a table that is written as Markdown or with tabs or commas."""

import re
from collections.abc import Iterator

from .secret_kinds import Span, kind_of_shown
from .secret_labels import could_be_shown_secret

_MAX_LABEL_CHARS = 40
# Texts are joined with a null after a line break, so most line breaks begin no row.
_TWO_LINES = re.compile(r"\n(?!\x00)")
_RULE = re.compile(r"[ |:]*--[ |:\r-]*")


def in_columns(folded: str) -> tuple[list[Span], str]:
    """Also gives the text with heads blanked, since what follows a label there is not its value."""
    if not _TWO_LINES.search(folded):
        return [], folded
    lines, position = folded.split("\n"), 0
    spans: list[Span] = []
    separator, kinds = "|", list[str | None]()
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], "\x00"], strict=True)):
        if not below.startswith("\x00") and (head := _head(line, below)):
            separator, kinds = head
            lines[number] = " " * len(line)
        elif separator in line and not line.startswith("\x00"):
            spans += _in_row(line.split(separator), kinds, position)
        else:
            kinds = []
        position += len(line) + 1
    return spans, "\n".join(lines)


def _head(line: str, below: str) -> tuple[str, list[str | None]] | None:
    """The separator and each column's kind of secret, if the line heads a table."""
    if "|" in line and _RULE.fullmatch(below):
        return "|", _kinds(line.split("|"))
    for separator in "\t,":
        cells = line.split(separator)
        if len(cells) == below.count(separator) + 1 > 1 and ", " not in line and all(map(_label, cells)):
            kinds = _kinds(cells)
            # A label in the first cell has its value beside it.
            return (separator, kinds) if any(kinds) and not kinds[0] else None
    return None


def _kinds(cells: list[str]) -> list[str | None]:
    return [kind_of_shown(_label(cell)) for cell in cells]


def _label(cell: str) -> str:
    """Empty unless the cell is a few plain words."""
    name = cell.strip(' \r\x00*"')
    return name if len(name) <= _MAX_LABEL_CHARS and name.replace(" ", "").replace("_", "").isalpha() else ""


def _in_row(cells: list[str], kinds: list[str | None], position: int) -> Iterator[Span]:
    for kind, cell in zip(kinds, cells, strict=False):
        value = cell.strip(' \r`"')
        if kind and could_be_shown_secret(value, kind):
            yield Span(position + cell.find(value), position + cell.find(value) + len(value), kind)
        position += len(cell) + 1
