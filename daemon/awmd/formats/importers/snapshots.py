"""Finds the control that a tool's `ref` stands for."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from awmd.core.model.line_cache import LineCache
from awmd.core.model.pages import FIELD_ROLES
from awmd.core.model.runs import Target
from awmd.core.model.tool_snapshots import spelled_out
from awmd.core.shared.nodes import inline_text, read_node
from awmd.core.text.words import places_of

_ITEM = re.compile(r"( *+)- (?:<changed> )?+(?!/)(.{1,5000})")
_REF = re.compile(r"(?: \[[^\]]*+\])*? \[ref=(\w+)\]")
_ESCAPED = re.compile(r"\\(.)")
_JS_STRING = r"'((?:[^'\\\n]++|\\.)*+)'"
_LOCATOR = re.compile(
    rf"getBy(?:Role\('(\w++)'(?:, ?\{{ ?name: ?{_JS_STRING})?+"
    rf"|(?:Text|Label|Placeholder|Title|AltText)\({_JS_STRING})"
)
_RECORDS = {"row", "listitem", "article"}
_GROUPS = {*_RECORDS, "dialog", "alertdialog", "group", "form", "region"}
_MAX_CONTEXT_PARTS = 8
_MAX_CONTEXT_CHARS = 120


@dataclass(eq=False, slots=True)
class _Node:
    indent: int
    role: str
    name: str
    # The nearest row, dialog or the like: the node itself, if it is one.
    group: "_Node | None" = None
    words: list[str] = field(default_factory=list)
    # The nodes just before it, nearest first.
    recent: "list[_Node]" = field(default_factory=list, repr=False)
    has_options: bool = False
    # Its name, or else the first text within it.
    title: str = ""

    @property
    def record(self) -> list[str]:
        """The texts of its row. Chrome DevTools MCP shows no rows, and only their order is left."""
        if self.group and self.group.role in _RECORDS:
            return self.group.words
        since_namesake = takewhile(lambda one: (one.role, one.name) != (self.role, self.name), self.recent)
        return [one.name for one in since_namesake if one.name]


def _read_line(line: str) -> tuple[int, str, str, str | None] | None:
    """A node's indent, role, text and ref."""
    if not (item := _ITEM.match(line)):
        return None
    role, name, rest = read_node(item[2])
    ref = _REF.match(rest)
    return len(item[1]), role, name or ("" if role in FIELD_ROLES else inline_text(rest)), ref and ref[1]


_LINES = LineCache(_read_line)


class Controls:
    """The controls of the page, from one whole snapshot and any partial ones after it."""

    def __init__(self, snapshot: str = "") -> None:
        self._nodes: dict[str, _Node] = {}
        self._namesakes: dict[tuple[str, str], dict[str, _Node]] = {}
        self.add(snapshot)

    def add(self, snapshot: str) -> None:
        around: list[_Node] = []
        recent: list[_Node] = []
        lines = map(_LINES.__getitem__, spelled_out(snapshot).splitlines())
        for indent, role, text, ref in filter(None, lines):
            while around and around[-1].indent >= indent:
                around.pop()
            node = _Node(indent, role, text, around[-1].group if around else None, recent=recent)
            _place(node)
            if role == "option" and around:
                around[-1].has_options = True
            around.append(node)
            for outer in takewhile(lambda one: not one.title, reversed(around)) if text else ():
                outer.title = text
            recent = [node, *recent[: _MAX_CONTEXT_PARTS - 1]]
            if ref:
                self._nodes[ref] = self._namesakes.setdefault((role, text), {})[ref] = node

    def has_options(self, ref: str) -> bool:
        return ref in self._nodes and self._nodes[ref].has_options

    def title(self, ref: object) -> str | None:
        """What a place to drop on is called."""
        node = self._nodes.get(str(ref))
        return node.title or None if node else None

    def target(self, ref: str, goal: str = "") -> Target | None:
        """A row goes by the text that the goal mentions, as it does for the recorder."""
        if not (node := self._nodes.get(ref)):
            return None
        rivals = [other for other in self._namesakes[node.role, node.name].values() if other is not node]
        context = None
        if rivals or not node.name:
            shared = {text for rival in rivals for text in rival.record}
            own = [text for text in node.record if text not in shared and places_of(text, goal)]
            if own and rivals:
                context = f"row: {max(own, key=len)}"
            elif node.group:
                context = (node.group.name or " ".join(node.group.words))[:_MAX_CONTEXT_CHARS]
        return Target(role=node.role, name=node.name, context=context or None)


def _place(node: _Node) -> None:
    group = node.group
    if group and node.name and node.name not in group.words and len(group.words) < _MAX_CONTEXT_PARTS:
        group.words.append(node.name)
    if node.role in _GROUPS:
        node.group = node


def located(code: str) -> Target | None:
    """The target of a line such as `page.getByRole('row', { name: 'A' }).getByRole('link').click()`."""
    steps = [(role, _ESCAPED.sub(r"\1", name or text)) for role, name, text in _LOCATOR.findall(code)]
    if not steps:
        return None
    return Target(role=steps[-1][0], name=steps[-1][1], context=steps[-2][1] or None if steps[1:] else None)
