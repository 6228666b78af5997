"""Whether two successes are of one task: by the caller's name for it, their wording, or their writes."""

from collections.abc import Iterator
from functools import cached_property

from awmd.core.matching.wordings import fixed_words
from awmd.core.shared import templates
from awmd.core.shared.contracts import items_of
from awmd.core.tasks.endings import answer_rules
from awmd.core.tasks.examples import Example
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.stretches import Stretches
from awmd.core.tasks.wordings import share_a_wording, wordings_of
from awmd.core.tasks.writes import Instance, is_alike
from awmd.core.text.digests import mark


class Identity:
    def __init__(self, example: Example) -> None:
        self.example = example
        self._wording = wordings_of([example])[0]
        self._lesson = self._wording.lessons[0]

    @cached_property
    def keys(self) -> list[str]:
        """A task is looked for among those that share one of these."""
        words = self._words
        found: list[object] = [("task", self.example.task)] if self.example.task else []
        found += [("words", *pair) for pair in (words[:2], words[-2:], words[:1])]
        if write := self._write:
            found += [
                ("write", write.write.method, len(write.write.path), name) for name in self._changed or [""]
            ]
        found += [("answer", *place) for place in sorted(self._places)]
        return [mark(one) for one in found]

    def has_wording_of(self, other: "Identity") -> bool:
        """A word in which two goals differ is no value if it made them send another kind of write."""
        if fixed_words(self._wording.text) == fixed_words(other._wording.text):
            return True
        if self._write and other._write and not is_alike(self._write, other._write):
            return False
        return share_a_wording(self._stretches, other._stretches)

    def has_write_of(self, other: "Identity") -> bool:
        """The same fields were changed, by the same button. A goal that says more may have changed more.

        Questions have the place of their answer instead.
        """
        if self._places or other._places:
            return self._places == other._places and len(self._lesson.slots) == len(other._lesson.slots)
        if not (self._write and other._write and is_alike(self._write, other._write)):
            return False
        commands = {one._command for one in (self, other)} - {None}
        shorter, longer = sorted((self, other), key=lambda one: len(one._changed))
        rest = iter(longer._words)
        says_more = (
            shorter._changed
            and shorter._changed < longer._changed
            and all(word in rest for word in shorter._words)
        )
        return len(commands) < 2 and (self._changed == other._changed or bool(says_more))

    @cached_property
    def _stretches(self) -> Stretches:
        return Stretches(self.example)

    @cached_property
    def _words(self) -> list[str]:
        return [word for part in fixed_words(self._wording.text) for word in part if word.isalnum()]

    @cached_property
    def _write(self) -> Instance | None:
        """The last that has a value of the goal, or else the last. A POST beside it may only be a query."""
        lesson = self._lesson
        made = [
            Instance(lesson, at, write) for at, step in enumerate(lesson.steps) for write in step.own_writes
        ]
        made = [
            one
            for one in made
            if one.write.method != "GET" or (one.write.location and not lesson.example.places)
        ]
        return max(
            reversed(made),
            key=lambda one: (
                one.write.method != "GET",
                bool(one.carried),
                one.step,
                one.write.method != "POST",
            ),
            default=None,
        )

    @cached_property
    def _places(self) -> set[tuple[str, str]]:
        rules = answer_rules([self._lesson])[0] if not self._write else ()
        return {
            (rule.markup, rule.label or str(rule.position))
            for rule in rules
            if not templates.names(rule.label)
        }

    @cached_property
    def _command(self) -> str | None:
        step = self._write and self._lesson.steps[self._write.step]
        return (
            self._lesson.name_for(step.name) if step and step.action == "click" and step.is_command else None
        )

    @cached_property
    def _changed(self) -> set[str]:
        return set(self._changes())

    def _changes(self) -> Iterator[str]:
        """What it entered, by the write's names for that, and the boxes that it ticked."""
        lesson, last = self._lesson, self._write.step if self._write else -1
        entries = [
            one for one in lesson.steps[: last + 1] if one.is_entry and one.url == lesson.steps[last].url
        ]
        texts = (one.value for one in entries if one.value and not one.evidence.loads)
        entered = Lesson(self.example, {f"v{at}": text for at, text in enumerate(texts)})
        for field in self._write.write.data if self._write else ():
            is_as_it_was = {"loaded", "record"}.intersection(field.seen)
            is_entered = any(step.evidence.field == field.name.removeprefix("?") for step in entries)
            if field.kind != "tick" and (is_entered or (entered.slots_in(field) and not is_as_it_was)):
                yield field.name
        items = [str(one[slot]) for slot in lesson.slots for one in items_of(lesson.slots, slot)]
        for step in (one for one in entries if one.checked is not None):
            said = (step.name, *(text for _, text in step.evidence.row))
            is_the_goals = templates.holds(self.example.goal, step.name) or any(
                templates.holds(text, item) for text in said for item in items
            )
            yield "a box of the goal's" if is_the_goals else f"the box {step.name}"
