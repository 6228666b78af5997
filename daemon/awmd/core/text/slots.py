"""Text with slots. A slot is `{name}`, and literal braces are doubled."""

import re
from collections.abc import Mapping
from functools import lru_cache

from awmd.core.shared.templates import SLOT as _TOKEN
from awmd.core.shared.templates import SPELLED
from awmd.core.shared.templates import escape as escape
from awmd.core.shared.templates import names as names


@lru_cache(maxsize=16_384)
def split(template: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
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
    return tuple(literals), tuple(names)


def fill(template: str, arguments: Mapping[str, str]) -> str:
    """Plain text. A slot with no argument stays as it is."""
    return _TOKEN.sub(lambda token: arguments.get(token[1], token[0]) if token[1] else token[0][0], template)


def replace(template: str, templates: Mapping[str, str]) -> str:
    """Text with slots still, with these in the places of some."""
    return _TOKEN.sub(lambda token: templates.get(token[1], token[0]), template)


def rename(template: str, names: Mapping[str, str]) -> str:
    """A slot keeps its spelling, as in `{title--slug}`."""
    return _TOKEN.sub(lambda token: _renamed(token[1], names) if token[1] else token[0], template)


def _renamed(name: str, names: Mapping[str, str]) -> str:
    slot, mark, spelling = name.partition(SPELLED)
    return f"{{{names.get(name) or names.get(slot, slot) + mark + spelling}}}"


def name_from(text: str) -> str:
    """The slot for a name that a caller chose."""
    return re.sub(r"[^\w-]+|--+", "_", text)
