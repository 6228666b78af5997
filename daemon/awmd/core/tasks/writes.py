"""Which of the writes of a task's runs are the task's own, and which only passed on the way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import or_
from typing import NamedTuple

from awmd.core.shared.evidence import Field, Write
from awmd.core.shared.templates import holds
from awmd.core.tasks.lessons import Lesson


class Instance(NamedTuple):
    lesson: Lesson
    # The index of the step that set it off.
    step: int
    write: Write

    @property
    def carried(self) -> set[str]:
        return self.lesson.carried_by(self.write)


@dataclass(eq=False)
class Kind:
    """Writes that are alike, from several runs."""

    instances: list[Instance] = field(default_factory=list)
    # The list for each of whose items one is sent.
    each: str = ""

    @property
    def method(self) -> str:
        return self.instances[0].write.method

    def of(self, lesson: Lesson) -> list[Instance]:
        return [one for one in self.instances if one.lesson.example is lesson.example]


@dataclass
class Writes:
    # Every run made these, in this order.
    main: list[Kind]
    # What an action set off on the way, and what the page made by itself.
    passing: list[Kind]
    pages_own: list[Kind]

    def carries(self) -> set[str]:
        return {slot for kind in self.main for one in kind.instances for slot in one.carried}

    def may_do_without(self, kind: Kind) -> bool:
        """Whether the others still carry every value."""
        rest = Writes([one for one in self.main if one is not kind], [], [])
        return bool(rest.main) and rest.carries() == self.carries()

    def sent_by(self, lesson: Lesson, step: int) -> tuple[int, ...]:
        return tuple(
            at for at, kind in enumerate(self.main) if any(one.step == step for one in kind.of(lesson))
        )

    def has_extras(self, lesson: Lesson) -> bool:
        """Whether it changed, or may have changed, more than every run did."""
        extras = (one for kind in self.passing for one in kind.of(lesson) if one.write.method != "GET")
        return any(
            not lesson.steps[one.step].is_entry and not self.sent_by(lesson, one.step) for one in extras
        )


def writes_in(lesson: Lesson) -> list[Instance]:
    return [
        Instance(lesson, at, write) for at, step in enumerate(lesson.steps) for write in step.evidence.writes
    ]


def writes_of(lessons: Sequence[Lesson], kin: Sequence[Lesson], *, only_reads: bool) -> Writes:
    """With `only_reads`, the task ends in an answer or a download, and may well have no write."""
    writes, reads = Writes([], [], []), set[Kind]()
    # A log that a page sends by its own clock may fall on a click in one run, and between two in another.
    unprompted = [
        one for lesson in (*lessons, *kin) for one in writes_in(lesson) if one.write.cause == "page"
    ]
    for kind in _kinds(lessons):
        is_read = any(is_alike(kind.instances[0], one) for one in unprompted)
        main = _in_every_run(kind, lessons, only_reads=only_reads)
        writes.main += main
        reads.update(main if is_read else ())
        rest = [one for one in kind.instances if all(one not in other.instances for other in main)]
        is_pages_own = is_read or all(one.write.cause for one in rest)
        (writes.pages_own if is_pages_own else writes.passing).extend([Kind(rest)] * bool(rest))
    writes.main.sort(key=lambda kind: kind.of(lessons[0])[0].step)
    for kind in list(writes.main):
        is_on_the_way = _is_on_the_way(kind, writes)
        # A form that is sent by GET and leads nowhere else has only shown a page.
        is_a_search = (
            kind.method == "GET" and is_on_the_way and not any(one.write.location for one in kind.instances)
        )
        is_spare = (kind in reads or is_on_the_way) and (only_reads or writes.may_do_without(kind))
        if is_a_search or is_spare or (only_reads and kind.method == "GET"):
            writes.main.remove(kind)
            (writes.pages_own if kind in reads else writes.passing).append(kind)
    return writes


def left_out(writes: Writes, lessons: Sequence[Lesson]) -> Write | None:
    """A run's decisive write that the others did not make. Then the runs did different things."""
    for lesson in lessons:
        made = [one for kind in (*writes.main, *writes.passing) for one in kind.of(lesson)]
        made = [one for one in made if one.write.method != "GET" and not lesson.steps[one.step].is_entry] or [
            one for one in made if one.write.method != "GET" and not lesson.example.places
        ]
        last = max([one for one in made if one.carried] or made, key=lambda one: one.step, default=None)
        if last and not writes.sent_by(lesson, last.step):
            return last.write
    return None


def is_alike(one: Instance, other: Instance) -> bool:
    """The same method, the same path but for its values, and mostly the same fields."""
    if not _is_at_same_place(one, other):
        return False
    names, other_names = (
        {field.name for field in each.write.data if field.kind != "tick"} for each in (one, other)
    )
    return 2 * len(names & other_names) >= len(names | other_names)


def _is_at_same_place(one: Instance, other: Instance) -> bool:
    ours, theirs = one.write.path, other.write.path
    if (one.write.method, len(ours)) != (other.write.method, len(theirs)):
        return False
    for part, other_part in zip(ours, theirs, strict=True):
        if part.value == other_part.value:
            continue
        sides = ((part, one.lesson), (other_part, other.lesson))
        values = [_is_a_value(*side) for side in sides]
        # One run alone may not have shown that a word of its goal is a value.
        is_said = [holds(lesson.example.goal, re.sub("[-_]", " ", own.value or "")) for own, lesson in sides]
        if not (any(values) and all(map(or_, values, is_said))):
            return False
    return True


def _is_a_value(part: Field, lesson: Lesson) -> bool:
    text = part.value or ""
    return any(map(str.isdigit, text)) or text in lesson.start.values() or bool(lesson.slots_in(part))


def _kinds(lessons: Sequence[Lesson]) -> list[Kind]:
    kinds: list[Kind] = []
    for instance in (one for lesson in lessons for one in writes_in(lesson)):
        kind = next((one for one in kinds if is_alike(one.instances[0], instance)), None)
        if kind is None:
            kinds.append(kind := Kind())
        kind.instances.append(instance)
    for kind in kinds[:0:-1]:
        if older := next((one for one in kinds[: kinds.index(kind)] if _is_renamed(one, kind)), None):
            older.instances += kind.instances
            kinds.remove(kind)
    return kinds


def _is_renamed(kind: Kind, other: Kind) -> bool:
    """Each run sent one or the other with the same values, as where a form's only field has a new name."""
    ours, theirs = kind.instances[0], other.instances[0]
    in_data = [
        {slot for field in one.write.data for slot in one.lesson.slots_in(field)} for one in (ours, theirs)
    ]
    return (
        bool(in_data[0])
        and in_data[0] == in_data[1]
        and not any(kind.of(one.lesson) for one in other.instances)
        and _is_at_same_place(ours, theirs)
    )


def _in_every_run(kind: Kind, lessons: Sequence[Lesson], *, only_reads: bool) -> list[Kind]:
    """One for each item of a list, or else each run's last, as many as all of them made."""
    made = [[one for one in kind.of(lesson) if _is_set_off(one, only_reads)] for lesson in lessons]
    count = min(map(len, made))
    lists = [slot for slot, value in lessons[0].slots.items() if not isinstance(value, str)]
    for slot in lists if max(map(len, made)) > 1 else ():
        by_item = [
            [_for_item(ones, slot, item) for item in lesson.slots[slot]]
            for lesson, ones in zip(lessons, made, strict=True)
        ]
        if all(
            None not in ones and len({id(one and one.write) for one in ones}) == len(ones) for ones in by_item
        ):
            kind.instances = [
                one
                for one in kind.instances
                if all(one.write is not (other and other.write) for ones in by_item for other in ones)
            ]
            return [Kind([one for ones in by_item for one in ones if one], slot)]
    return [Kind([ones[at - count] for ones in made]) for at in range(count)]


def _for_item(instances: Sequence[Instance], slot: str, item: str) -> Instance | None:
    narrowed = (one._replace(lesson=one.lesson.with_item(slot, item)) for one in instances)
    return next((one for one in narrowed if slot in one.carried), None)


def _is_set_off(instance: Instance, only_reads: bool) -> bool:
    """A write that came late, or on another page, is the task's if it has what no prompt one has."""
    write, lesson = instance.write, instance.lesson
    if not write.cause or only_reads:
        return not write.cause
    prompt = [one for one in lesson.example.writes if not one.cause and one.method != "GET"]
    if write.cause == "page" and (prompt or instance.step < len(lesson.steps) - 1):
        return False
    has_news = bool(instance.carried.difference(*map(lesson.carried_by, prompt)))
    return has_news or (write.cause == "late" and not prompt)


def _is_on_the_way(kind: Kind, writes: Writes) -> bool:
    """A search, or a form that checks itself as it is filled, before the write that matters."""
    for one in kind.instances:
        later = [other for main in writes.main for other in main.of(one.lesson) if other.step > one.step]
        steps = one.lesson.steps
        is_typing = steps[one.step].is_entry and (
            one.lesson.example.places or any(not steps[other.step].is_entry for other in later)
        )
        # A field that is left saves a draft, just before the click sends the form.
        following = (
            other for main in writes.main[writes.main.index(kind) + 1 :] for other in main.of(one.lesson)
        )
        is_a_draft = one.carried and any(
            other.step == one.step and one.carried <= other.carried and other.write.location
            for other in following
        )
        if not (is_typing or is_a_draft or (one.write.method == "GET" and later)):
            return False
    return True
