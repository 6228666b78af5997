"""The snapshots that MCP servers write for a model, as the ARIA snapshot that an executor would see."""

import json
import re
from dataclasses import dataclass, field

from awmd.core.shared.nodes import inline_text, read_node

# Playwright leaves out a name that the lines below spell. A row's is never read, so it is not put back.
_NAMED_BY_CONTENT = (
    "link|button|heading|cell|gridcell|option|tab|treeitem|checkbox|radio|switch|menuitem(?:checkbox|radio)?"
)
_NAMELESS = re.compile(rf"^( *+- )({_NAMED_BY_CONTENT})((?: \[[^\]\n]*+\])++:\r?)$", re.MULTILINE)
_ITEM = re.compile(r"( *+)- (?!/)(.*?)\r?$")
_SHOW_THEIR_VALUE = ("textbox", "searchbox", "spinbutton", "slider")
# Playwright writes no longer name.
_LONGEST_NAME = 900
_MAX_LINES = 50_000

_DEVTOOLS_START = re.compile(r"^\ufeff?uid=\w+ RootWebArea\b", re.MULTILINE)
_DEVTOOLS_NODE = re.compile(r"^\ufeff?( *+)uid=(\w+)(?: ([A-Za-z]+))?", re.MULTILINE)
# Chrome DevTools MCP escapes nothing, so a name ends at the first quote after which only attributes stand.
_ATTRIBUTES = r'(?: [a-z][A-Za-z]*+(?:="[^"]*+")?+){0,40}+'
_DEVTOOLS_NAME = re.compile(rf' "(.*?)"(?={_ATTRIBUTES}(?: value=".*| \[selected in .*)?$)', re.DOTALL)
_DEVTOOLS_VALUE = re.compile(r' value="(.*?)"(?= value[a-z]+=|$| \[selected in )', re.DOTALL)
_QUOTED = re.compile(r'"[^"]*+"')
_STATES = ("checked", "disabled", "expanded", "selected")
_DEVTOOLS_ROLES = {"StaticText": "text", "image": "img"}
_MAX_NODE_CHARS = 5000


def spelled_out(page: str) -> str:
    """Any other page is given back as it is."""
    start = page[:2000]
    if "uid=" in start and _DEVTOOLS_START.search(start):
        return _from_devtools(page)
    return _with_names(page) if "[ref=" in start and _NAMELESS.search(page) else page


@dataclass
class _Node:
    line: int
    indent: int
    # What it gives to the name of a node around it. With nothing of its own, that is its children's.
    own: str
    children: list[str] = field(default_factory=list)


def _with_names(page: str) -> str:
    lines, around = page.split("\n", _MAX_LINES), list[_Node]()

    def close(indent: int) -> None:
        while around and around[-1].indent >= indent:
            node = around.pop()
            said = node.own or " ".join(filter(None, node.children))[: _LONGEST_NAME + 1]
            if 0 < len(said) <= _LONGEST_NAME and (nameless := _NAMELESS.fullmatch(lines[node.line])):
                lines[node.line] = f"{nameless[1]}{nameless[2]} {_quoted(said)}{nameless[3]}"
            if around:
                around[-1].children.append(said)

    for number, line in enumerate(lines[:_MAX_LINES]):
        if item := _ITEM.match(line[:_MAX_NODE_CHARS]):
            close(len(item[1]))
            role, name, rest = read_node(item[2])
            own = inline_text(rest) if role in _SHOW_THEIR_VALUE else name or inline_text(rest)
            around.append(_Node(number, len(item[1]), own))
    close(0)
    return "\n".join(lines)


def _from_devtools(page: str) -> str:
    """A `uid` becomes a `ref`."""
    parts = _DEVTOOLS_NODE.split(page.replace("\r\n", "\n"))[1:]
    lines = []
    for indent, uid, role, rest in zip(*(parts[start::4] for start in range(4)), strict=True):
        rest, role = rest.rstrip()[:_MAX_NODE_CHARS], _DEVTOOLS_ROLES.get(role or "StaticText", role).lower()
        named = _DEVTOOLS_NAME.match(rest)
        name, rest = (" ".join(named[1].split()), rest[named.end() :]) if named else ("", rest)
        value = _DEVTOOLS_VALUE.search(rest) if role != "button" else None
        flags = _QUOTED.sub("", rest.partition(' value="')[0]).split()
        marks = "".join(f" [{state}]" for state in _STATES if state in flags) + f" [ref={uid}]"
        if role == "text":
            lines += [f"{indent}- text{marks}: {_quoted(name)}"] * bool(name)
        elif role != "rootwebarea":
            text = f": {_quoted(value[1])}" if value else ""
            lines.append(f"{indent}- {role}{f' {_quoted(name)}' * bool(name)}{marks}{text}")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
