"""An example with its values, and the texts with slots that account for what it entered and sent."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar, TypeVarTuple

from awmd.core.matching.needed import TYPING
from awmd.core.matching.wordings import wording_of
from awmd.core.shared import templates, urls
from awmd.core.shared.contracts import is_named, items_of
from awmd.core.shared.evidence import Field, Write
from awmd.core.shared.spellings import Value, characters, is_part, is_reordering, spellings_of
from awmd.core.shared.templates import AS_CHOSEN, escape, fold, holds, slot_of, spelled
from awmd.core.tasks.examples import CHOOSING, Example, TakenStep

Asked = TypeVarTuple("Asked")
Found = TypeVar("Found")

_ASCII = frozenset(string.ascii_letters + string.digits)
# As in 2027-05-14T18:00.
_TIME_OF_DAY = re.compile(r"[Tt]\d\d:\d\d")


def remembered(function: Callable[["Lesson", *Asked], Found]) -> Callable[["Lesson", *Asked], Found]:
    """For what follows from a lesson's example and slots alone. Whoever is given it must not change it.

    A lesson is asked the same things for every other lesson of its task.
    """

    @wraps(function)
    def remembering(lesson: "Lesson", *asked: *Asked) -> Found:
        found: Found | None = lesson.memo.get((function, asked))
        if found is None:
            found = lesson.memo[function, asked] = function(lesson, *asked)
        return found

    return remembering


@dataclass(eq=False)
class Lesson:
    example: Example
    # By slot: the goal's, and any that the agent read off the page or chose itself.
    slots: dict[str, Value]
    # For each step that types or picks a value which the goal does not give, by its index, the slot for it.
    own_slots: dict[int, str] = field(default_factory=dict)
    # What has been worked out for these slots. A copy shares it until it gains one.
    memo: dict[object, Any] = field(default_factory=dict)

    @property
    def steps(self) -> Sequence[TakenStep]:
        return self.example.steps

    @cached_property
    def has_a_list(self) -> bool:
        return not all(isinstance(value, str) for value in self.slots.values())

    @cached_property
    def start(self) -> dict[str, str]:
        return urls.start_values(self.example.start_url)

    @cached_property
    def values(self) -> dict[str, Value]:
        """All that an executor would know at its end."""
        chosen = {
            spelled(slot, AS_CHOSEN): name
            for step in self.steps
            for name in [step.value if step.action == "select" else step.name]
            for slot, value in self.slots.items()
            if name and isinstance(value, str) and holds(name, value)
        }
        return {**self.slots, **chosen, **self.start}

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each text that stands for a value, by the name for it in a template. The plainest come first."""
        found = {
            spelled(slot, name): text
            for slot, value in self.slots.items()
            for name, text in spellings_of(value).items()
        }
        found |= {
            name: str(text) for name, text in self.values.items() if name.endswith(spelled("", AS_CHOSEN))
        }
        typed = [step.value for step in self.steps if step.action in TYPING and step.value]
        for slot, value in self.slots.items():
            position = 0
            for text in typed if isinstance(value, str) and value not in typed else ():
                if str(value).startswith(text, position):
                    found[
                        spelled(slot, characters(str(value), position, position := position + len(text)))
                    ] = text
        return found

    def add_own_slot(self, index: int, name: str, text: str) -> None:
        """For a value that this step typed or picked, and that the goal does not give."""
        self.slots[name], self.own_slots[index] = text, name
        self.memo = {}
        for stale in ("values", "spellings"):
            vars(self).pop(stale, None)

    @remembered
    def with_item(self, slot: str, item: str) -> "Lesson":
        return Lesson(self.example, {**self.slots, slot: item}, dict(self.own_slots))

    @remembered
    def templates_for(self, text: str) -> Sequence[str]:
        """Each way to write it with slots. Some may fit by chance, and other lessons will tell."""
        present = tuple(pair for pair in self.spellings.items() if pair[1] in text)
        return _templates(text, present) if present else ()

    @remembered
    def template_for(self, text: str) -> str:
        """The likeliest. A part of a value counts only where it is all of the text."""
        likely = (
            one
            for one in self.templates_for(text)
            if is_one_slot(one) or not any(map(_is_part, templates.names(one)))
        )
        return next(likely, escape(text))

    @remembered
    def slots_in(self, one: Field) -> set[str]:
        """Those that it carries, as text or as an id."""
        value = one.value or ""
        # The 4 of a date is not issue 4.
        names = (
            name
            for name in templates.names(self.template_for(value))
            if len(self.spellings[name]) > 2 or holds(value, self.spellings[name])
        )
        found = set(map(slot_of, names))
        for slot, given in self.slots.items():
            if not isinstance(given, str) and any(
                is_reordering(value, given, name) for name in spellings_of(given)
            ):
                found.add(slot)
            for item in (str(values[slot]) for values in items_of(self.slots, slot)):
                is_item = not isinstance(self.slots[slot], str) and one.value in spellings_of(item).values()
                if is_item or (
                    may_be_an_id(one) and any(is_named(place, name, item) for place, name in one.names)
                ):
                    found.add(slot)
        return found

    @remembered
    def carried_by(self, write: Write) -> set[str]:
        return {slot for one in write.fields for slot in self.slots_in(one)}

    def chooses(self, slot: str) -> bool:
        """Whether a step chose a control, a row or an option by this value."""
        value = self.slots.get(slot)
        return isinstance(value, str) and any(
            holds(text, value) for step in self.steps for text in _choices(step)
        )

    @remembered
    def names_of(self, role: str) -> list[str]:
        """Those of the controls of this role that it used."""
        return [self.name_for(step.name) for step in self.steps if step.role == role]

    @remembered
    def name_for(self, text: str) -> str:
        """A text of the page with slots. Unlike what is sent, it may have a value in any letter case."""
        if whole := next((name for name, one in self.spellings.items() if one == text), None):
            plain = next(
                (
                    slot
                    for slot, one in self.slots.items()
                    if isinstance(one, str) and fold(one) == fold(text)
                ),
                None,
            )
            if plain or not whole.endswith(AS_CHOSEN):
                return f"{{{plain or whole}}}"
        values = sorted(
            ((slot, one) for slot, one in self.slots.items() if isinstance(one, str)),
            key=lambda pair: -len(pair[1]),
        )
        return _with_slots(text, [(slot, one) for slot, one in values if holds(text, one)], any_case=True)


def may_be_an_id(one: Field) -> bool:
    """A link has the site's own words beside its record's id. An option's or a box's value is always one."""
    return one.kind in ("entry", "tick") or any(map(str.isdigit, one.value or ""))


def is_one_slot(template: str) -> bool:
    return [template] == [f"{{{name}}}" for name in templates.names(template)]


def _is_part(name: str) -> bool:
    return is_part(name.partition(templates.SPELLED)[2])


def _choices(step: TakenStep) -> Iterator[str]:
    yield from (step.name, step.value or "") if step.action in CHOOSING else (step.name,)
    yield from (text for _, text in step.evidence.row)


@lru_cache(maxsize=16_384)
def _templates(text: str, present: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    whole = [f"{{{name}}}" for name, one in present if one == text]
    ranked = sorted(
        (pair for pair in present if pair[1] != text), key=lambda pair: (_is_part(pair[0]), -len(pair[1]))
    )
    orders = [ranked, *([pair, *ranked] for pair in ranked[1:])]
    slots = dict.fromkeys(slot_of(name) for name, _ in ranked)
    orders += [[pair for pair in ranked if slot_of(pair[0]) != slot] for slot in slots]
    pieces = (_with_slots(text, order) for order in orders if order)
    return tuple(one for one in dict.fromkeys([*whole, *pieces]) if templates.names(one))


@lru_cache(maxsize=16_384)
def _spans(value: str, text: str, any_case: bool) -> list[tuple[int, int]]:
    """Where it stands, and not within a longer word.

    Unlike `templates.places` it finds the 7 of "user_7" and "7.json", since sites build texts from values.
    """
    value, text = (_lower(value), _lower(text)) if any_case else (value, text)
    found, start = [], text.find(value)
    while start >= 0:
        end = start + len(value)
        is_inside = (value[0].isalnum() and text[start - 1 : start] in _ASCII) or (
            value[-1].isalnum() and text[end : end + 1] in _ASCII and not _TIME_OF_DAY.match(text, end)
        )
        found += [] if is_inside else [(start, end)]
        start = text.find(value, start + 1 if is_inside else end)
    return found


def _lower(text: str) -> str:
    """Each character keeps its place."""
    return "".join(one.lower()[0] for one in text)


def _with_slots(text: str, values: Sequence[tuple[str, str]], *, any_case: bool = False) -> str:
    """Where two overlap, the earlier one stands."""
    taken: dict[tuple[int, int], str] = {}
    for name, value in values:
        for span in _spans(value, text, any_case):
            if not any(start < span[1] and span[0] < end for start, end in taken):
                taken[span] = name
    return wording_of(text, taken)
