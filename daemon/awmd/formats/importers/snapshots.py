"""Finds the control that Playwright MCP's `ref` stands for."""

import re
from collections import Counter
from dataclasses import dataclass, field

from awmd.core.model.runs import Target

_LINE = re.compile(
    r"""(\s*+)- (?:<changed> )?+'?+([a-zA-Z]++)"""  # indent, role
    r"""(?: "((?:[^"\\]++|\\.)*+)")?+"""  # name
    r"""((?: \[[^\]]*+\])*+)'?+(?:: (.*))?"""  # attributes, text
)
_REF = re.compile(r"\[ref=(\w+)\]")
_ESCAPED = re.compile(r"\\(.)")
_JS_STRING = r"'((?:[^'\\\n]++|\\.)*+)'"
_LOCATOR = re.compile(
    rf"getBy(?:Role\('(\w++)'(?:, \{{ name: {_JS_STRING})?+"
    rf"|(?:Text|Label|Placeholder|Title|AltText)\({_JS_STRING})"
)
_GROUPS = {"row", "listitem", "article", "dialog", "alertdialog", "group", "form", "region"}
_HOLD_A_VALUE = {"textbox", "searchbox", "combobox", "spinbutton", "slider"}
_MAX_CONTEXT_PARTS = 8
_MAX_CONTEXT_CHARS = 120


@dataclass
class _Node:
    indent: int
    role: str
    name: str
    # The nearest row, dialog or the like: the node itself, if it is one.
    group: "_Node | None" = None
    words: list[str] = field(default_factory=list)


class Controls:
    """The controls of the page, from one whole snapshot and any partial ones after it."""

    def __init__(self) -> None:
        self._nodes: dict[str, _Node] = {}
        self._namesakes: Counter[tuple[str, str]] = Counter()

    def add(self, snapshot: str) -> None:
        around: list[_Node] = []
        for line in filter(None, map(_LINE.match, snapshot.splitlines())):
            while around and around[-1].indent >= len(line[1]):
                around.pop()
            node = _node(line, around[-1].group if around else None)
            around.append(node)
            if ref := _REF.search(line[4]):
                self._namesakes[node.role, node.name] += ref[1] not in self._nodes
                self._nodes[ref[1]] = node

    def target(self, ref: str) -> Target | None:
        if not (node := self._nodes.get(ref)):
            return None
        context = None
        if node.group and (not node.name or self._namesakes[node.role, node.name] > 1):
            context = (node.group.name or " ".join(dict.fromkeys(node.group.words)))[:_MAX_CONTEXT_CHARS]
        return Target(role=node.role, name=node.name, context=context or None)


def _node(line: re.Match[str], group: _Node | None) -> _Node:
    role = line[2]
    name = _ESCAPED.sub(r"\1", line[3] or "")
    text = "" if role in _HOLD_A_VALUE else (line[5] or "").strip('" ')
    if group and (name or text) and len(group.words) < _MAX_CONTEXT_PARTS:
        group.words.append(name or text)
    node = _Node(len(line[1]), role, name or text, group)
    if role in _GROUPS:
        node.group = node
    return node


def located(code: str) -> Target | None:
    """The target of a line such as `page.getByRole('row', { name: 'A' }).getByRole('link').click()`."""
    steps = [(role, _ESCAPED.sub(r"\1", name or text)) for role, name, text in _LOCATOR.findall(code)]
    if not steps:
        return None
    return Target(role=steps[-1][0], name=steps[-1][1], context=steps[-2][1] or None if steps[1:] else None)
