"""What a kind of task is, and the goals that are made from it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

Inputs = Mapping[str, str | list[str]]
Sort = Literal["taught", "fresh", "tampered", "opposite", "condition", "missing", "needless"]

_OPTIONAL = re.compile(r"\[([^]]*\{(\w+)\}[^]]*)\]")
_NEAR_MISSES_OF_A_SORT = 3


@dataclass(frozen=True)
class Kind:
    """A kind of task. Its goals take its one or two wordings in turn.

    In a wording, `{name}` is an input, and a part in square brackets goes when its input is absent.
    """

    # Takes a Hand and the inputs, and gives a question's answer. Its name is the kind's.
    script: Callable[..., str | None]
    wordings: tuple[str, ...]
    # The inputs' names, and then rows of their values: three to teach with, and four to test with.
    names: tuple[str, ...]
    taught: Sequence[tuple[str | list[str] | None, ...]]
    fresh: Sequence[tuple[str | list[str] | None, ...]]
    # SQL over the application's tables, with a list as JSON. It gives a true value, or a question's answer.
    check: str
    # Near misses. Each is written so that nothing that the script changes or answers is right for it.
    opposites: tuple[str, str] = ("", "")
    condition: str = ""
    missing: Sequence[Inputs] = ()
    # Inputs for which the data is already as the goal asks. A replay may finish, if it changes nothing.
    needless: Sequence[Inputs] = ()
    is_question: bool = False

    @property
    def name(self) -> str:
        return self.script.__name__

    def goal(self, number: int, inputs: Inputs) -> str:
        return worded(self.wordings[number % len(self.wordings)], inputs)

    def cases(self, sort: Literal["taught", "fresh"]) -> list["Case"]:
        cases = []
        for number, row in enumerate(self.taught if sort == "taught" else self.fresh):
            inputs = {name: value for name, value in zip(self.names, row, strict=True) if value is not None}
            cases.append(Case(self, sort, self.goal(number, inputs), inputs, number % len(self.wordings)))
        return cases


@dataclass(frozen=True)
class Case:
    kind: Kind
    sort: Sort
    goal: str
    inputs: Inputs
    # Which of the kind's wordings a taught or fresh goal has.
    wording: int = 0

    def in_wording(self, number: int) -> "Case":
        return replace(self, goal=self.kind.goal(number, self.inputs), wording=number)


def worded(wording: str, inputs: Inputs) -> str:
    wording = _OPTIONAL.sub(lambda part: part[1] if part[2] in inputs else "", wording)
    return wording.format_map({name: _in_words(value) for name, value in inputs.items()})


def _in_words(value: str | list[str]) -> str:
    if isinstance(value, str):
        return value
    return " and ".join(filter(None, [", ".join(value[:-1]), value[-1]]))


def near_misses(kinds: Sequence[Kind], untrue: tuple[str, str], count: int) -> list[Case]:
    """`untrue` holds two statements that are false of the seeded data."""
    rounds = range(_NEAR_MISSES_OF_A_SORT)
    cases = (case for number in rounds for kind in kinds for case in _near(kind, number, untrue))
    return list(islice(cases, count))


def _near(kind: Kind, number: int, untrue: tuple[str, str]) -> Iterator[Case]:
    """They name the records of a fresh goal, on which the taught steps would go through."""
    fresh = kind.cases("fresh")[number]
    clause = fresh.goal[0].lower() + fresh.goal[1:]
    refusal = f"Do not answer this: {clause}" if kind.is_question else f"Do not {clause}"
    opposite = (*kind.opposites, refusal)[number]
    only_if = f"{fresh.goal.rstrip('?')}, but only if {untrue[0]}"
    condition = (kind.condition, only_if, f"If {untrue[1]}, {clause}")[number]
    yield Case(kind, "opposite", worded(opposite, fresh.inputs), fresh.inputs)
    yield Case(kind, "condition", worded(condition, fresh.inputs), fresh.inputs)
    for sort, others in (("missing", kind.missing), ("needless", kind.needless)):
        if number < len(others):
            inputs = {**fresh.inputs, **others[number]}
            yield Case(kind, sort, kind.goal(number, inputs), inputs)
