"""An ARIA snapshot as the lines that a reader sees. The daemon reads it alike, by tests/vectors."""

import re
from functools import lru_cache
from typing import NamedTuple

# What these hold was typed, and so says nothing of what the site did with it.
FIELD_ROLES = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
# An empty one still takes its place in its row.
CELL_ROLES = frozenset({"cell", "gridcell"})

_ITEM = re.compile(r"^ *- ('?[A-Za-z].*)", re.MULTILINE)
_QUOTED_KEY = re.compile(r"'((?:[^']|'')*)'(.*)")
_NODE = re.compile(r'(\w+)(?: "((?:[^"\\]|\\.)*)"| (/.*/)(?=$|:| \[))?(?: \[[^\]]*\])*(?:: (.*))?')
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)")
_CONTROL_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "b": "\b"}


class Line(NamedTuple):
    role: str
    text: str


def lines_of(page: str) -> list[Line]:
    return [line for item in _ITEM.findall(page) for line in _lines_of_item(item)]


@lru_cache(maxsize=8192)
def _lines_of_item(item: str) -> tuple[Line, ...]:
    quoted = _QUOTED_KEY.match(item)
    node = _NODE.match(quoted[1].replace("''", "'") + quoted[2] if quoted else item)
    if not node:
        return ()
    role, name, text = node[1], node[3] or _unescape(node[2] or ""), node[4] or ""
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = _unescape(text[1:-1])
    # A row's name is only its cells again.
    texts = ("" if role == "row" else name, "" if role in FIELD_ROLES else text)
    lines = tuple(Line(role, " ".join(one.split())) for one in texts if one.strip())
    return lines or (Line(role, ""),) * (role in CELL_ROLES)


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROL_CHARACTERS.get(code, code)

    return _ESCAPE.sub(character, text)
