"""Text with slots. A slot is `{name}`, and literal braces are doubled."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"\{\{|\}\}|\{([\w-]+)\}")


def escape(literal: str) -> str:
    return literal.replace("{", "{{").replace("}", "}}")


def split(template: str) -> tuple[list[str], list[str]]:
    """The literal stretches, unescaped, and the slots between them: one literal more than slots."""
    literals, names, position = [""], [], 0
    for token in _TOKEN.finditer(template):
        literals[-1] += template[position : token.start()]
        position = token.end()
        if token[1]:
            names.append(token[1])
            literals.append("")
        else:
            literals[-1] += token[0][0]
    literals[-1] += template[position:]
    return literals, names


def names(template: str | None) -> list[str]:
    return [name for name in _TOKEN.findall(template or "") if name]


def fill(template: str, arguments: Mapping[str, str]) -> str:
    """Plain text. A slot with no argument stays as it is."""
    return _TOKEN.sub(lambda token: arguments.get(token[1], token[0]) if token[1] else token[0][0], template)


def fits(template: str, text: str) -> bool:
    """Whether some arguments make `text` of `template`, letter case aside. Takes linear time."""
    literals, slots = split(template.casefold())
    text = text.casefold()
    if not slots:
        return text == literals[0]
    first, *middle, last = literals
    if not text.startswith(first):
        return False
    position = len(first)
    for literal in middle:
        position = text.find(literal, position)
        if position < 0:
            return False
        position += len(literal)
    return text.endswith(last) and position <= len(text) - len(last)
