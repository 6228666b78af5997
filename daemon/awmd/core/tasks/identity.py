"""Whether two successes are of one task: by the caller's name for it, their wording, writes or steps."""

from collections.abc import Iterator
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from awmd.core.matching.steps import action_of, step_key
from awmd.core.matching.targets import frame
from awmd.core.matching.wordings import fixed_words
from awmd.core.shared import templates, urls
from awmd.core.shared.contracts import items_of
from awmd.core.tasks.endings import answer_rules
from awmd.core.tasks.examples import Example
from awmd.core.tasks.guidance import is_a_pick
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.repeats import for_its_item
from awmd.core.tasks.stretches import stretches_of
from awmd.core.tasks.wordings import Wording, share_a_wording, wordings_of
from awmd.core.tasks.writes import Instance, is_alike
from awmd.core.text.digests import mark


class Gist(NamedTuple):
    """Digests that tell a repeat of an example, without reading that again."""

    outline: str
    route: str
    own_texts: str

    @property
    def key(self) -> str:
        return mark("gist", self.outline, self.route)


class Identity:
    def __init__(self, example: Example) -> None:
        self.example = example

    @cached_property
    def _wording(self) -> Wording:
        return wordings_of([self.example])[0]

    @cached_property
    def _lesson(self) -> Lesson:
        return self._wording.lessons[0]

    @cached_property
    def gist(self) -> Gist:
        sent = (
            [one.name for one in self._write.write.fields] if self.example.is_recorded and self._write else []
        )
        return Gist(
            mark(self.outline, *self.example.inputs), mark(self.route, *sent), mark(*sorted(self.own_texts))
        )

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
        found += [("route", route) for route in self.routes]
        return [mark(one) for one in found]

    def has_wording_of(self, other: "Identity") -> bool:
        """A word in which two goals differ is no value if it made them send another kind of write."""
        is_recorded = self.example.is_recorded and other.example.is_recorded
        if self.wording == other.wording or (self.outline == other.outline and not is_recorded):
            return True
        if self._write and other._write and not is_alike(self._write, other._write):
            return False
        return share_a_wording(stretches_of(self.example), stretches_of(other.example))

    def does_as(self, other: "Identity") -> bool:
        if self.example.is_recorded and other.example.is_recorded:
            return self._has_write_of(other)
        if len({one._section for one in (self, other)} - {None}) > 1:
            return False
        shorter, longer = sorted((self, other), key=lambda one: len(one.route))
        return not self.routes.isdisjoint(other.routes) or longer._only_enters_more_than(shorter)

    def _only_enters_more_than(self, other: "Identity") -> bool:
        """Its goal says all that the other's does, and it filled further fields on the same route."""
        steps = list(zip(self.example.steps, self.route, strict=True))
        rest = tuple(key for step, key in steps if key in other.route or not step.is_entry)
        return rest == other.route and self._words[: len(other._words)] == other._words

    @cached_property
    def _section(self) -> str | None:
        """Like forms in two parts of a site are two tasks."""
        url = self.example.steps[-1].url if self.example.steps else None
        first = urls.segments(url)[0] if url else ""
        return first if first.isalpha() and not templates.holds(self.example.goal, first) else None

    @cached_property
    def wording(self) -> object:
        return fixed_words(self._wording.text)

    @cached_property
    def outline(self) -> object:
        """Its wording, whatever numbers it has."""
        parts = fixed_words(self._wording.text)
        return tuple(tuple("0" if word[0].isdigit() else word for word in part) for part in parts)

    @cached_property
    def route(self) -> tuple[object, ...]:
        """Its steps, without its values and its own choices."""
        lesson = self._lesson
        names = (
            "{_}" if is_a_pick(lesson, at) else for_its_item(lesson, one).name_for(one.name)
            for at, one in enumerate(lesson.steps)
        )
        return tuple(
            (action_of(step), step.role, frame(name)) if step.target else step_key(step)
            for step, name in zip(lesson.steps, names, strict=True)
        )

    @cached_property
    def routes(self) -> set[str]:
        """A control that one goal names may be a menu's entry. A way that ends at a value says too little."""
        is_telling = self.example.steps and self._lesson.name_for(last := self.example.steps[-1].name) == last
        return {mark(*map(step_key, self.example.steps)), *[mark(*self.route)] * bool(is_telling)}

    @cached_property
    def own_texts(self) -> set[str]:
        """What it typed or chose that its goal does not give."""
        steps = (one for one in self.example.steps if one.has_own_text or one.action == "select")
        return {
            one.value
            for one in steps
            if one.value and not templates.names(self._lesson.template_for(one.value))
        }

    def _has_write_of(self, other: "Identity") -> bool:
        """The same fields were changed, by the same button. A goal that says more may have changed more.

        Questions have the place of their answer instead.
        """
        if self._places or other._places:
            return self._places == other._places and len(self._lesson.slots) == len(other._lesson.slots)
        if not (self._write and other._write and is_alike(self._write, other._write)):
            return False
        commands = {one._command for one in (self, other)} - {None}
        shorter, longer = sorted((self, other), key=lambda one: len(one._changed))
        # One goal may happen to have the name of a box that both ticked.
        is_by_name = set(self._changes(by_name=True)) == set(other._changes(by_name=True))
        rest = iter(longer._words)
        says_more = (
            shorter._changed
            and shorter._changed < longer._changed
            and all(word in rest for word in shorter._words)
        )
        return len(commands) < 2 and (self._changed == other._changed or is_by_name or bool(says_more))

    @cached_property
    def _words(self) -> list[str]:
        return [
            word
            for part in fixed_words(self._wording.text)
            for word in part
            if word.isalnum() and not word[0].isdigit()
        ]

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
        return set(self._changes(by_name=False))

    def _changes(self, *, by_name: bool) -> Iterator[str]:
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
            yield "a box of the goal's" if is_the_goals and not by_name else f"the box {step.name}"


@cached(LRUCache(2048), key=id, lock=Lock())
def identity_of(example: Example) -> Identity:
    """By the example's address, which stays its own while the cache holds it."""
    return Identity(example)
