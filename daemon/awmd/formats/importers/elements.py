"""Roles and names for HTML elements, where a history has no accessibility tree."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import unescape

from awmd.core.model.runs import Target

_MAX_NAME_CHARS = 200
_UNSEEN_NAMES = ("name", "id", "data-testid")
_TAG_ROLES = {
    "a": "link",
    "button": "button",
    "summary": "button",
    "select": "combobox",
    "option": "option",
    "textarea": "textbox",
    "img": "img",
    "li": "listitem",
    "tr": "row",
    "td": "cell",
    "th": "columnheader",
} | {f"h{level}": "heading" for level in range(1, 7)}
_INPUT_ROLES = {
    "checkbox": "checkbox",
    "radio": "radio",
    "search": "searchbox",
    "number": "spinbutton",
    "range": "slider",
} | dict.fromkeys(("submit", "button", "reset", "image", "file"), "button")

_TAG = re.compile(r"<([\w-]{1,100})")
_QUOTED_ATTRIBUTE = re.compile(r'\s([\w-]{1,100})="([^"]*+)"')
# browser-use writes attributes without quotes, so a value ends where the next name begins.
_BARE_ATTRIBUTE = re.compile(r" ([a-z][\w-]{0,100})=")
_LISTED = re.compile(r"\t*+(?:\|[^|]{1,30}\|?+)?+\*?+(?:\[(\d{1,9})\]|\|SCROLL\[(\d{1,9})\])?+\*?+<(?=[a-z])")
_MAX_LINES_IN_A_NAME = 3
# Tells drift detection that a control's absence proves nothing.
_PARTIAL = "- text: (other controls omitted)"


@dataclass
class Element:
    tag: str
    attributes: Mapping[str, str]
    text: list[str] = field(default_factory=list)

    @property
    def role(self) -> str:
        if stated := self.attributes.get("role", "").split():
            return stated[0]
        if self.tag == "input":
            return _INPUT_ROLES.get(self.attributes.get("type", "").lower(), "textbox")
        return _TAG_ROLES.get(self.tag, "generic")

    @property
    def is_password(self) -> bool:
        return self.attributes.get("type", "").lower() == "password"

    def as_shown(self) -> "Element":
        """Without the attributes that nobody sees, and that no executor finds a control by."""
        shown = {key: text for key, text in self.attributes.items() if key not in _UNSEEN_NAMES}
        return Element(self.tag, shown, self.text)

    def target(self, accessible_name: str | None = None) -> Target:
        """What a field holds is never its name."""
        given = self.attributes.get
        holds_a_value = self.tag in ("input", "select", "textarea")
        names = (
            accessible_name,
            given("aria-label"),
            None if holds_a_value else " ".join(self.text[:_MAX_LINES_IN_A_NAME]),
            given("value") if self.tag == "input" and self.role == "button" else None,
            *map(given, ("placeholder", "title", "alt", *_UNSEEN_NAMES)),
        )
        name = next((name for name in names if name and name.strip()), "")
        return Target(role=self.role, name=" ".join(name.split())[:_MAX_NAME_CHARS])


def from_markup(markup: str) -> Element | None:
    """`<a href="...">Text</a>`, as 2024's histories have it. They repeat the text on further lines."""
    opening, _, rest = markup.partition(">")
    if not (tag := _TAG.match(opening)):
        return None
    attributes = {name: unescape(value) for name, value in _QUOTED_ATTRIBUTE.findall(opening)}
    text = rest.removesuffix(f"</{tag[1]}>").strip().partition("\n")[0]
    return Element(tag[1].lower(), attributes, [text])


class Listing:
    """The page as browser-use shows it to its model: `[12]<button />`, with its text indented below."""

    def __init__(self, text: str) -> None:
        self.elements: dict[int, Element] = {}
        self._entries: list[Element | str] = []
        around: list[tuple[int, Element]] = []
        for line in text.splitlines():
            depth = len(line) - len(line.lstrip("\t"))
            around = [(outer, element) for outer, element in around[-8:] if outer < depth]
            if listed := _LISTED.match(line):
                element = _listed_element(line[listed.end() :])
                around.append((depth, element))
                self._entries.append(element)
                if index := listed[1] or listed[2]:
                    self.elements[int(index)] = element
            elif line.strip() not in ("", "[Start of page]", "[End of page]"):
                for _, element in around:
                    element.text.append(line.strip())
                self._entries.append(line.strip())

    def as_snapshot(self) -> str | None:
        """In the form of an ARIA snapshot: the text, and the links and buttons."""
        lines, named = [], ""
        for entry in self._entries:
            if isinstance(entry, str):
                lines += [] if entry == named else [f"- text: {json.dumps(entry, ensure_ascii=False)}"]
            elif entry.role in ("link", "button"):
                named = entry.target().name
                lines.append(f"- {entry.role} {json.dumps(named, ensure_ascii=False)}")
        return "\n".join([*lines, _PARTIAL]) if lines else None


def _listed_element(markup: str) -> Element:
    """`a title=Home />`, or in 2025's histories `a title='Home'>Text />`."""
    opening, _, text = markup.removesuffix("/>").partition(">")
    tag, *pairs = _BARE_ATTRIBUTE.split(opening)
    attributes = {name: value.strip().strip("'") for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
    return Element(tag.strip().lower(), attributes, [text.strip()] if text.strip() else [])
