"""An example with its values, and the texts with slots that account for what it entered and sent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from awmd.core.matching.needed import TYPING
from awmd.core.matching.wordings import wording_of
from awmd.core.shared import templates
from awmd.core.shared.contracts import is_named, items_of
from awmd.core.shared.evidence import Field, Write
from awmd.core.shared.spellings import Value, characters, is_part, spellings_of
from awmd.core.shared.templates import AS_CHOSEN, escape, fold, holds, slot_of, spelled
from awmd.core.tasks.examples import CHOOSING, Example, TakenStep


@dataclass(eq=False)
class Lesson:
    example: Example
    # By slot: the goal's, and any that the agent read off the page or chose itself.
    slots: dict[str, Value]
    # For each step that types or picks a value which the goal does not give, by its index, the slot for it.
    own_slots: dict[int, str] = field(default_factory=dict)

    @property
    def steps(self) -> Sequence[TakenStep]:
        return self.example.steps

    @cached_property
    def start(self) -> dict[str, str]:
        return templates.start_values(self.example.start_url)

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

    def with_item(self, slot: str, item: str) -> "Lesson":
        return Lesson(self.example, {**self.slots, slot: item}, self.own_slots)

    def templates_for(self, text: str) -> list[str]:
        """Each way to write it with slots. Some may fit by chance, and other lessons will tell."""
        whole = [f"{{{name}}}" for name, one in self.spellings.items() if one == text]
        present = {name: one for name, one in self.spellings.items() if one in text and one != text}
        ranked = sorted(present, key=lambda name: (_is_part(name), -len(present[name])))
        orders = [ranked, *([name, *ranked] for name in ranked[1:])]
        orders += [[name for name in ranked if slot_of(name) != slot] for slot in self.slots]
        pieces = (_with_slots(text, [(name, present[name]) for name in order]) for order in orders if order)
        return [one for one in dict.fromkeys([*whole, *pieces]) if templates.names(one)]

    def template_for(self, text: str) -> str:
        """The likeliest. A part of a value counts only where it is all of the text."""
        likely = (
            one
            for one in self.templates_for(text)
            if is_one_slot(one) or not any(map(_is_part, templates.names(one)))
        )
        return next(likely, escape(text))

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
        for slot in self.slots:
            for item in (str(values[slot]) for values in items_of(self.slots, slot)):
                is_item = not isinstance(self.slots[slot], str) and one.value in spellings_of(item).values()
                if is_item or (
                    may_be_an_id(one) and any(is_named(place, name, item) for place, name in one.names)
                ):
                    found.add(slot)
        return found

    def carried_by(self, write: Write) -> set[str]:
        if write not in self._carried:
            self._carried[write] = {slot for one in write.fields for slot in self.slots_in(one)}
        return self._carried[write]

    @cached_property
    def _carried(self) -> dict[Write, set[str]]:
        return {}

    def chooses(self, slot: str) -> bool:
        """Whether a step chose a control, a row or an option by this value."""
        value = self.slots.get(slot)
        return isinstance(value, str) and any(
            holds(text, value) for step in self.steps for text in _choices(step)
        )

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
        return _with_slots(text, [(slot, one) for slot, one in values if holds(text, one)], re.IGNORECASE)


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


def _with_slots(text: str, values: Sequence[tuple[str, str]], flags: int = 0) -> str:
    """Where two overlap, the earlier one stands."""
    taken: dict[tuple[int, int], str] = {}
    for name, value in values:
        pattern = (
            r"(?<![A-Za-z0-9])" * value[0].isalnum()
            + re.escape(value)
            + r"(?![A-Za-z0-9])" * value[-1].isalnum()
        )
        for found in re.finditer(pattern, text, flags):
            if not any(start < found.end() and found.start() < end for start, end in taken):
                taken[found.span()] = name
    return wording_of(text, taken)
