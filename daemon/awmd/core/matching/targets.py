"""Whether a target fits a control, by the executor's own rules. tests/vectors holds the two equal."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from awmd.core.shared import templates
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import plain, without_counts, words

# At either end of a name, it stands for any further words.
CUT = "…"
NO_ARGUMENTS: Mapping[str, str] = {}

_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
_NUMBER = re.compile(r"[\d ().+-]{7,}")
_KIND = re.compile(r"(?:^|; )(label|row|dialog|section|part|icon|position): ?")


def context_parts(context: str | None) -> list[tuple[str, str]]:
    """The kind and the text of each part. A context from another recorder is free text, and has no kind."""
    free, *pairs = _KIND.split(context or "")
    return [("", free)] * bool(free.strip()) + list(zip(pairs[::2], pairs[1::2], strict=True))


def fitting(
    template: str, names: Sequence[str], arguments: Mapping[str, str] = NO_ARGUMENTS, goal: str = ""
) -> list[int]:
    """The indexes of the names that fit best: equal ones, else longer ones if it is cut, else other counts.

    A slot with no argument is the agent's to fill, and so fits any words.
    """
    if hidden := REDACTED.fullmatch(template):
        # A field that is named by an example, such as you@example.com, which was redacted like any other.
        is_like = _EMAIL.fullmatch if hidden[1].startswith("email") else _NUMBER.fullmatch
        return [index for index, name in enumerate(names) if name == template or is_like(name)]
    if not arguments.keys() >= set(slots.names(template)):
        stretches = _around_open_slots(template, arguments)
        return [index for index, name in enumerate(names) if _holds(plain(name), stretches)]
    bound = slots.fill(template, arguments)
    wanted = plain(bound)
    if slots.names(template) or (templates.holds(goal, bound) and templates.fold(bound) != wanted):
        return _fitting_given(template, names, arguments, goal)
    if equal := [index for index, name in enumerate(names) if plain(name) == wanted]:
        return [index for index in equal if names[index] == bound] or equal
    if words(bound) and (template.startswith(CUT) or template.endswith(CUT)):
        stretches = [""] * template.startswith(CUT) + [wanted] + [""] * template.endswith(CUT)
        return [index for index, name in enumerate(names) if _holds(plain(name), stretches)]
    given = set(words(goal))
    alike = [
        index
        for index, name in enumerate(names)
        if without_counts(name) == without_counts(bound) and _differ_in_counts(bound, name, given)
    ]
    # "Issues 12" has become "Issues 14" rather than the "Issues" that stood beside it.
    return [index for index in alike if len(words(names[index])) == len(words(bound))] or alike


def fits(template: str, name: str, arguments: Mapping[str, str] = NO_ARGUMENTS, goal: str = "") -> bool:
    return bool(fitting(template, (name,), arguments, goal))


@lru_cache(maxsize=16_384)
def frame(template: str) -> str:
    """The same for names that differ only in spelling, counts and the names of their slots."""
    literals, names = slots.split(template)
    if not names:
        return without_counts(literals[0])
    return "{}".join(" ".join(word for word in words(text) if not word.isdecimal()) for text in literals)


def _fitting_given(template: str, names: Sequence[str], arguments: Mapping[str, str], goal: str) -> list[int]:
    """What the goal gives keeps its signs and punctuation: "age < 18" is not "age > 18"."""
    bound = slots.fill(template, arguments)
    wanted = templates.fold(bound), templates.fold(slots.fill(template.strip(CUT), arguments))
    equal = [index for index, name in enumerate(names) if templates.fold(name) in wanted]
    if equal or not slots.names(template):
        return [index for index in equal if names[index] == bound] or equal
    own_numbers = {word for word in words("".join(slots.split(template)[0])) if word.isdecimal()}
    any_count = bool(own_numbers) and own_numbers.isdisjoint(words(goal))
    return [
        at for at, name in enumerate(names) if templates.fits(template, name, arguments, any_count=any_count)
    ]


def _differ_in_counts(bound: str, name: str, given: set[str]) -> bool:
    ours, theirs = words(bound), words(name)
    kept = [word for word in ours if not word.isdecimal() or word in given]
    return kept == [word for word in theirs if not word.isdecimal() or word in kept]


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
