"""The control that a ref stands for, in a snapshot of either server."""

import re
from dataclasses import dataclass
from itertools import takewhile

from awmd_client._shared.names import mentions
from awmd_client.playwright._lines import FIELD_ROLES, lines_of

_OF_PLAYWRIGHT = re.compile(r"( *)- (?!/)(?:<changed> )?(.*)")
_REF = re.compile(r" \[ref=(\w+)\]")
# Nothing in a name is escaped, so it ends at the first quote that an attribute or nothing follows.
_OF_DEVTOOLS = re.compile(r'( *)uid=(\w+)(?: ([A-Za-z]+))?(?: "(.*?)"(?= [a-z]+(?:=| |$)|$))?')
_ROLE = re.compile(r"'?(\w*)")
_LONGEST_ROW = 8
_LONGEST_LINE = 2000


@dataclass(eq=False)
class Node:
    place: int
    indent: int
    role: str
    name: str
    has_options: bool = False


class Refs:
    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._by_ref: dict[str, Node] = {}

    def add(self, snapshot: str) -> None:
        for line in (line[:_LONGEST_LINE] for line in snapshot.splitlines()):
            if found := _OF_DEVTOOLS.match(line):
                self._add(found[2], len(found[1]), found[3] or "text", " ".join((found[4] or "").split()))
            elif found := _OF_PLAYWRIGHT.match(line):
                said, ref = lines_of(f"- {found[2]}"), _REF.search(line)
                role = _ROLE.findall(found[2])[0]
                self._add(ref and ref[1], len(found[1]), role, said[0].text if said else "")

    def get(self, ref: str | None) -> Node | None:
        node = self._by_ref.get(ref or "")
        if node and not node.name and node.role not in FIELD_ROLES:
            node.name = self._spelled_below(node)
        return node

    def title(self, ref: str | None) -> str | None:
        """Of a place to drop on: its name, or else its first text."""
        if not (node := self._by_ref.get(ref or "")):
            return None
        below = takewhile(lambda inner: inner.indent > node.indent, self._nodes[node.place + 1 :])
        return next((one.name for one in (node, *below) if one.name), None)

    def row(self, node: Node, goal: str) -> str | None:
        """For one of several namesakes: the text that the goal mentions, of those just before it."""

        def is_namesake(other: Node) -> bool:
            return other is not node and (other.role, other.name) == (node.role, node.name)

        if any(map(is_namesake, self._nodes)):
            for other in reversed(self._nodes[max(0, node.place - _LONGEST_ROW) : node.place]):
                if is_namesake(other):
                    break
                if other.name and mentions(goal, other.name):
                    return f"row: {other.name}"
        return None

    def _add(self, ref: str | None, indent: int, role: str, name: str) -> None:
        if role == "option" and self._nodes and self._nodes[-1].indent < indent:
            self._nodes[-1].has_options = True
        self._nodes.append(Node(len(self._nodes), indent, role, name))
        if ref:
            self._by_ref[ref] = self._nodes[-1]

    def _spelled_below(self, node: Node) -> str:
        """Playwright leaves out a name that the lines below spell."""
        names, named_at = [], None
        for inner in self._nodes[node.place + 1 :]:
            if inner.indent <= node.indent:
                break
            if named_at is None or inner.indent <= named_at:
                names.append(inner.name)
                named_at = inner.indent if inner.name else None
        return " ".join(filter(None, names))
