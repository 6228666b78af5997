"""Whether a target fits a control, by the executor's own rules."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from awmd.core.shared.names import Reading
from awmd.core.shared.names import context_parts as context_parts
from awmd.core.shared.templates import CUT as CUT
from awmd.core.text import slots
from awmd.core.text.words import plain, without_counts, words

NO_ARGUMENTS: Mapping[str, str] = {}


def fitting(
    template: str, names: Sequence[str], arguments: Mapping[str, str] = NO_ARGUMENTS, goal: str = ""
) -> list[int]:
    """The indexes of the names that fit best: equal ones, else longer ones if it is cut, else other counts.

    A slot with no argument is the agent's to fill, and so fits any words.
    """
    if not arguments.keys() >= set(slots.names(template)):
        stretches = _around_open_slots(template, arguments)
        return [index for index, name in enumerate(names) if _holds(plain(name), stretches)]
    return Reading(arguments, goal).fitting(template, names)


def fits(template: str, name: str, arguments: Mapping[str, str] = NO_ARGUMENTS, goal: str = "") -> bool:
    return bool(fitting(template, (name,), arguments, goal))


@lru_cache(maxsize=16_384)
def frame(template: str) -> str:
    """The same for names that differ only in spelling, counts and the names of their slots."""
    literals, names = slots.split(template)
    if not names:
        return without_counts(literals[0])
    return "{}".join(" ".join(word for word in words(text) if not word.isdecimal()) for text in literals)


def _around_open_slots(template: str, arguments: Mapping[str, str]) -> list[str]:
    literals, names = slots.split(template)
    stretches = [literals[0]]
    for name, literal in zip(names, literals[1:], strict=True):
        if name in arguments:
            stretches[-1] += arguments[name] + literal
        else:
            stretches.append(literal)
    edges = [""] * template.startswith(CUT), [""] * template.endswith(CUT)
    return [*edges[0], *(" ".join(words(stretch)) for stretch in stretches), *edges[1]]


def _holds(name: str, stretches: Sequence[str]) -> bool:
    """Whether the name is these stretches of whole words, with any words between them."""
    first, *middle, last = (f" {stretch} " if stretch else " " for stretch in stretches)
    name, position = f" {name} ", len(first) - 1
    if not name.startswith(first):
        return False
    for stretch in middle:
        position = name.find(stretch, position)
        if position < 0:
            return False
        position += len(stretch) - 1
    return name.endswith(last) and position <= len(name) - len(last)
