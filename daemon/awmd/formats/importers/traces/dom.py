"""A trace's snapshots of the DOM. They do not say what was visible, so they only name controls."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from awmd.core.model.errors import TooLarge
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.runs import Target
from awmd.formats.importers.elements import Element
from awmd.formats.importers.snapshots import Controls

_MARK = "__playwright_target__"
_UNSEEN = {"head", "script", "style", "noscript", "template"}
_FIELDS = {"input", "select", "textarea"}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "small", "mark", "code", "sub", "sup"}
_GROUPS = {"dialog": "dialog", "article": "article", "fieldset": "group"}
# References let a small file stand for a vast one.
_MAX_NODES = 5_000_000
_MAX_DEPTH = 300


@dataclass(eq=False, slots=True)
class Node:
    """With no tag, it is `text`."""

    tag: str
    attributes: dict[str, str]
    parent: "Node | None"
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    @property
    def element(self) -> Element:
        return Element(self.tag, self.attributes)

    @property
    def role(self) -> str:
        is_anchor = self.tag == "a" and self.attributes.keys().isdisjoint(("href", "role"))
        role = "generic" if is_anchor else self.element.role
        return _GROUPS.get(self.tag, role) if role == "generic" else role

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Node"]]:
        stack = [(depth, self)]
        while stack:
            yield (top := stack.pop())
            stack += [(top[0] + 1, child) for child in reversed(top[1].children)]

    def ancestors(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def content(self) -> str:
        if not self.tag or self.tag in _FIELDS:
            return self.text
        stated = self.attributes.get("aria-label") or self.attributes.get("alt")
        text = stated or "".join(child.content() for child in self.children)[:1000]
        return text if self.tag in _INLINE else f" {text} "


class Snapshots:
    """Each snapshot refers to unchanged nodes of earlier ones of its frame, by their place in post-order."""

    def __init__(self) -> None:
        self._frames: dict[str, list[Any]] = {}
        self._numbered: dict[tuple[str, int], list[Any]] = {}
        self._room = _MAX_NODES

    def add(self, frame: str, html: Any) -> tuple[str, int]:
        self._frames.setdefault(frame, []).append(html)
        return frame, len(self._frames[frame]) - 1

    def document(self, frame: str, index: int) -> "Document":
        root = Node("html", {}, None)
        stack = [(self._frames[frame][index], index, root, 0)]
        while stack:
            raw, index, parent, depth = stack.pop()
            self._room -= 1
            if self._room < 0:
                raise TooLarge(f"the trace's pages hold more than {_MAX_NODES:,} nodes")
            match raw:
                case str():
                    parent.children.append(Node("", {}, parent, raw))
                case [[int(back), int(place)]] if 0 < back <= index:
                    earlier = self._nodes(frame, index - back)[place : place + 1]
                    stack += [(node, index - back, parent, depth) for node in earlier]
                case [str(tag), dict(attributes), *children] if depth < _MAX_DEPTH:
                    node = Node(tag.lower(), {name: str(text) for name, text in attributes.items()}, parent)
                    if not _is_hidden(node):
                        parent.children.append(node)
                        stack += [(child, index, node, depth + 1) for child in reversed(children)]
        return Document(root)

    def _nodes(self, frame: str, index: int) -> list[Any]:
        if (frame, index) not in self._numbered:
            self._numbered[frame, index] = list(_post_order(self._frames[frame][index]))
        return self._numbered[frame, index]


def _post_order(raw: Any) -> Iterator[Any]:
    if isinstance(raw, list) and raw and isinstance(raw[0], str):
        for child in raw[2:]:
            yield from _post_order(child)
        yield raw
    elif isinstance(raw, str):
        yield raw


def _is_hidden(node: Node) -> bool:
    given = node.attributes.get
    is_said_to_be = given("hidden") is not None or given("aria-hidden") == "true" or given("type") == "hidden"
    return node.tag in _UNSEEN or (is_said_to_be and not node.attributes.keys() & {_MARK})


class Document:
    def __init__(self, root: Node) -> None:
        self._nodes = list(root.walk())
        nodes = [node for _, node in self._nodes]
        self._by_id = {node.attributes["id"]: node for node in nodes if "id" in node.attributes}
        self._labelled = {node: self._field_of(node) for node in nodes if node.tag == "label"}
        self._labels = {control: label for label, control in self._labelled.items()}

    def acted_on(self, call: str, logged: Element | None) -> Node | None:
        """The control that the call's element is, is part of, or is the label of."""
        marked = next((node for _, node in self._nodes if node.attributes.get(_MARK) in ("", call)), None)
        marked = marked or (self._only_one_like(logged) if logged else None)
        for node in marked.ancestors() if marked else ():
            if control := node if node.role in CONTROL_ROLES else self._labelled.get(node):
                return control
        return marked

    def target(self, control: Node, goal: str) -> Target | None:
        lines, name = [], self._name(control)
        kind = control.role
        rivals = {
            node for _, node in self._nodes if node.tag and node.role == kind and self._name(node) == name
        }
        # The rest of the page only gives a context, which a name of its own makes needless.
        shown = [(0, control)] if name and len(rivals) == 1 else self._nodes
        for number, (depth, node) in enumerate(shown):
            role, is_rival = node.role if node.tag else "text", node in rivals
            said = json.dumps(name if is_rival else " ".join(node.text.split()), ensure_ascii=False)
            ref = f" [ref={'acted' if node is control else number}]" if is_rival else ""
            lines.append(f"{' ' * depth}- {role} {said}{ref}")
        return Controls("\n".join(lines)).target("acted", goal)

    def _only_one_like(self, logged: Element) -> Node | None:
        """The first snapshot of a page may lack the mark."""
        alike = [
            node
            for _, node in self._nodes
            if node.tag == logged.tag and logged.attributes.items() <= node.attributes.items()
        ]
        return alike[0] if len(alike) == 1 else None

    def _field_of(self, label: Node) -> Node | None:
        if "for" in label.attributes:
            return self._by_id.get(label.attributes["for"])
        return next((node for _, node in label.walk() if node.tag in _FIELDS), None)

    def _name(self, node: Node) -> str:
        referred = filter(None, map(self._by_id.get, node.attributes.get("aria-labelledby", "").split()[:10]))
        name = " ".join(one.content() for one in referred).strip() or node.attributes.get("aria-label")
        name = name or self._labels.get(node, node).content()
        return node.element.as_shown().target(name).name


def option_label(select: Node, choice: dict[str, Any]) -> str | None:
    """An option may be chosen by the code in its markup, which says nothing to another run."""
    code = choice.get("value", choice.get("valueOrLabel"))
    options = [node for _, node in select.walk() if node.tag == "option"]
    for index, option in enumerate(options):
        if index == choice.get("index") or (code is not None and option.attributes.get("value") == code):
            return " ".join(option.content().split())
    return None
