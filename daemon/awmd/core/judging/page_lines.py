"""A page as short lines for a model to read: no markup, nothing said twice, and a table's row on one line."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from awmd.core.model.line_cache import LineCache
from awmd.core.model.pages import shorten, tidy
from awmd.core.shared.nodes import read_node
from awmd.core.text.words import words

_MAX_PAGE_CHARS = 2_000_000
_MAX_LINES = 20_000
# Lines are cut to their final length only after redaction, which must see a secret whole.
_MAX_RAW_CHARS = 1200
# A row with more parts than this is a page's layout.
_MAX_ROW_PARTS = 80
_SHORT_CHARS = 100
_NODE = re.compile(r"([\t ]*+)(- |\[\w{1,40}\] )?(.*+)")
_ID = re.compile(r"\t\[\w{1,40}+\] ")
_TREE_TEXT = re.compile(r"\w+ ['\"]")
_STATE = re.compile(
    r"""\bvalue=(?:'(?:[^'\\]|\\.)+'|"(?:[^"\\]|\\.)+"|[\w.-]+)"""
    r"|\b(?:checked|selected|pressed|disabled)(?:(?=\])|(?=='?[Tt]rue))"
)
_INLINE_TEXT = re.compile(r"(?: \[[^\]]*+\])*+: (.+)")
_CELLS = ("cell", "gridcell", "columnheader", "rowheader")
_TEXTS = ("statictext", "text", "paragraph", "generic", "listitem", "layouttablecell", *_CELLS)


class PageLine(NamedTuple):
    # `text` for what is only text, and `header` for the row that names a table's columns.
    role: str
    text: str
    # It is a field that holds a value, or a control that is ticked or chosen.
    is_set: bool = False


class _Node:
    """Hashed by identity, which is quick: `_node` gives the same one for the same text."""

    __slots__ = ("line", "name", "role", "state")

    def __init__(self, role: str, name: str, state: str) -> None:
        self.role, self.name, self.state = role, name, state
        if role in _TEXTS:
            self.line = PageLine("text", f"{name} {state}".strip())
        else:
            role = "title" if role == "rootwebarea" else role
            text = " ".join(filter(None, (role, name and f'"{name}"', state)))
            self.line = PageLine(role, text, state not in ("", "disabled"))


def readable_lines(page: str) -> list[PageLine]:
    """Nothing in them is redacted yet."""
    # Without their ids, far fewer lines are distinct.
    raw = _ID.sub("\t- ", page[:_MAX_PAGE_CHARS]).removeprefix("\ufeff").splitlines()[:_MAX_LINES]
    nodes = list(filter(None, map(_INDENTED.__getitem__, raw)))
    lines: list[PageLine] = []
    for line in _lines(nodes):
        # A sentence comes in pieces where a word in it is marked up, and so do a label and its value.
        if (
            lines
            and line.role == lines[-1].role == "text"
            and len(lines[-1].text + line.text) <= _SHORT_CHARS
        ):
            line = PageLine("text", f"{lines.pop().text} {line.text}")
        lines.append(line)
    return lines


def _indented(line: str) -> tuple[int, _Node] | None:
    found = _NODE.match(line)
    node = found and _node(bool(found[2]), found[3][: 4 * _MAX_RAW_CHARS])
    return (found.end(1), node) if found and node else None


_INDENTED = LineCache(_indented)


@lru_cache(maxsize=16_384)
def _node(is_marked: bool, text: str) -> _Node | None:
    """None where it says nothing, as a bare role, an address or an icon does. A table keeps its shape."""
    if not (is_marked or _TREE_TEXT.match(text)):
        return _Node("text", tidy(text), "") if words(text) else None
    role, name, rest = read_node(text)
    inline = _INLINE_TEXT.match(rest)
    states = _STATE.findall(rest[: inline.start(1)] if inline else rest)
    name = tidy(name) if words(name) else ""
    if inline and not name and role in _TEXTS:
        name = tidy(inline[1])
    elif inline:
        states.append(f": {inline[1]}")
    says_nothing = not (name or states) or role in ("", "labeltext")
    return (
        None if says_nothing and role not in ("row", *_CELLS) else _Node(role, name, tidy(" ".join(states)))
    )


def _lines(nodes: Sequence[tuple[int, _Node]]) -> Iterator[PageLine]:
    at, above = 0, ""
    while at < len(nodes):
        node, at = nodes[at][1], at + 1
        if node.role == "row" and (parts := _parts_of_row(nodes, at - 1)) and (row := _row(parts)):
            yield row
            at += len(parts)
        elif node.state or (node.name and node.name not in above):
            yield node.line
            above = "" if node.role in _TEXTS else f"{node.name} {node.state}"


def _parts_of_row(nodes: Sequence[tuple[int, _Node]], row: int) -> tuple[_Node, ...]:
    parts, own_depth = [], nodes[row][0]
    for depth, node in nodes[row + 1 : row + 2 + _MAX_ROW_PARTS]:
        if depth <= own_depth:
            break
        parts.append(node)
    return () if len(parts) > _MAX_ROW_PARTS else tuple(parts)


@lru_cache(maxsize=512)
def _row(parts: tuple[_Node, ...]) -> PageLine | None:
    """None where it holds a table of its own."""
    cells, roles = _cells(parts), {part.role for part in parts}
    if "row" in roles and len("".join(cells)) > 2 * _SHORT_CHARS:
        return None
    text = shorten(" | ".join(cells), _MAX_RAW_CHARS)
    return PageLine("header" if "columnheader" in roles else "row", f"row: {text}".rstrip(" |"))


def _cells(parts: Sequence[_Node]) -> list[str]:
    cells: list[str] = []
    for part in parts:
        if part.role in _CELLS or not cells:
            cells.append("")
        if part.role != "option" or (part.name and part.state):
            said = "" if part.name in cells[-1] else part.name
            if said or part.state:
                cells[-1] = " ".join(filter(None, (cells[-1], said, part.state)))
    return cells
