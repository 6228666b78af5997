"""The case for a wording whose runs recorded no requests: the way that most of its latest runs are like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from awmd.core.matching.needed import TYPING
from awmd.core.matching.steps import is_within, similarity, step_key
from awmd.core.model.pages import FIELD_ROLES
from awmd.core.model.steps import Expected, Slot
from awmd.core.model.workflows import Case, Way
from awmd.core.shared import templates
from awmd.core.tasks.cases import Learned, has_twins, slot_for
from awmd.core.tasks.context import VOTES_FOR_A_SECOND_WAY, VOTES_FOR_A_SHORTCUT, Context
from awmd.core.tasks.decisions import decisions_in
from awmd.core.tasks.lessons import Lesson, remembered
from awmd.core.tasks.naming import slot_name
from awmd.core.tasks.repeats import for_its_item
from awmd.core.tasks.sharing import Sharing
from awmd.core.tasks.ways import Ways
from awmd.core.tasks.wordings import Wording
from awmd.core.tasks.writes import Writes
from awmd.core.text.words import is_id, telling_terms, words

# A step takes about 2 kB.
_STEPS_KEPT = 16_000


@dataclass(eq=False)
class _Taken:
    """One way, in whichever order its form was filled."""

    way: Way
    lessons: list[Lesson]
    votes: int = 0


class _Read(NamedTuple):
    """What a wording's lessons show, whatever the votes."""

    # Each lesson, with slots for its own choices too, and its way.
    found: list[tuple[Lesson, Way]]
    # Those whose way may be served.
    shown: list[tuple[Lesson, Way]]
    slots: tuple[Slot, ...]


def guidance(wording: Wording, owner: str | None, context: Context) -> Learned:
    found, shown, slots = _read(wording, owner, context.sharing, context.literal_runs)
    taken = _grouped(shown, context)
    live = _ranked([one for one in taken if not context.is_gone(one.way)], context)
    second = [
        one.way
        for one in live[1:]
        if (one.votes >= VOTES_FOR_A_SECOND_WAY or (context.had(one.way) and context.is_in_use(one.lessons)))
        and context.are_enough(one.lessons)
    ]
    best = [_with_destinations(one) for one in live[:1]]
    case = Case(
        goals=(wording.text,) * bool(wording.text),
        slots=slots,
        unused_inputs=wording.unused_inputs,
        ways=(*best, *second[:1], *context.gone_of(one.way for one in taken)),
        owner=owner,
    )
    behind = live[0].lessons if live else []
    return Learned(
        case, [one for one, way in found if not live or one in behind or _has_all_of(way, best[0])]
    )


def _steps_in(read: _Read) -> int:
    return sum(len(way.steps) for _, way in read.found)


def _key(wording: Wording, *rest: object) -> tuple[object, ...]:
    """An example's address stays its own while the cache holds it."""
    lessons = ((id(one.example), *one.slots.items()) for one in wording.lessons)
    return *lessons, *wording.joints.items(), *rest


@cached(LRUCache(_STEPS_KEPT, _steps_in), _key, Lock())
def _read(wording: Wording, owner: str | None, sharing: Sharing, literal_runs: int) -> _Read:
    """Cached, since a new example changes one of its task's wordings, and a new vote none."""
    is_vouched_for = partial(sharing.is_vouched_for, owner=owner)

    def is_constant(text: str) -> bool:
        has_runs = len(wording.lessons) >= literal_runs or text in sharing.constants
        return has_runs and is_vouched_for(text, wording.lessons)

    lessons = _with_picks(decisions_in(wording.lessons, is_constant).lessons)
    ways = Ways(lessons, lessons, Writes([], [], []), {}, is_vouched_for)
    found = [(lesson, ways.as_taken(lesson)) for lesson in lessons]
    shared = [] if owner else sharing.shared_ways(found, ways.addresses)
    shown = [pair for pair in found if owner or pair[1] in shared]
    return _Read(found, shown, tuple(slot_for(name, wording, lessons) for name in wording.slots))


def _grouped(found: Sequence[tuple[Lesson, Way]], context: Context) -> list[_Taken]:
    groups: dict[object, _Taken] = {}
    # The order in which a form was served stays.
    for lesson, way in sorted(found, key=lambda pair: (has_twins(pair[0]), not context.had(pair[1]))):
        key = context.is_gone(way), *sorted(map(step_key, way.steps))
        group = groups.setdefault(key, _Taken(way, []))
        group.lessons.append(lesson)
        group.votes += context.votes.get(lesson.example.source.run, 0)
    return list(groups.values())


def _ranked(taken: Sequence[_Taken], context: Context) -> list[_Taken]:
    """The way in service counts twice, so that agents who take turns between two change nothing."""
    has_votes = any(one.votes for one in taken)
    votes = {one: one.votes if has_votes else len(one.lessons) for one in taken}
    weights = {one: count * (2 if count > 1 and context.led(one.way) else 1) for one, count in votes.items()}

    def merit(one: _Taken) -> tuple[object, ...]:
        likeness = sum(
            weight * (_spares_steps_of(one, other) or similarity(one.way.steps, other.way.steps))
            for other, weight in weights.items()
        )
        day = max(lesson.example.source.at.date() for lesson in one.lessons if lesson.example.source.at)
        return (
            context.are_enough(one.lessons),
            round(likeness, 6),
            -len(one.way.steps),
            day,
            context.led(one.way),
        )

    return sorted(taken, key=merit, reverse=True)


def _spares_steps_of(one: _Taken, other: _Taken) -> bool:
    """Agents follow what is served, so a detour would otherwise keep its votes."""
    ends_alike = step_key(one.way.steps[-1]) == step_key(other.way.steps[-1])
    return one.votes >= VOTES_FOR_A_SHORTCUT and ends_alike and _has_all_of(other.way, one.way)


def _has_all_of(way: Way, best: Way) -> bool:
    return is_within(map(step_key, best.steps), map(step_key, way.steps))


def _with_destinations(taken: _Taken) -> Way:
    """Each step says which page it leads to, where that is not its own."""
    steps = taken.way.steps
    leading = (
        step.model_copy(update={"leads_to": Expected(url=after.url)})
        if len(taken.lessons) > 1 and step.url and after.url not in (None, step.url) and not step.repeat
        else step
        for step, after in zip(steps, [*steps[1:], steps[-1]], strict=True)
    )
    return taken.way.model_copy(update={"steps": tuple(leading)})


def _with_picks(lessons: list[Lesson]) -> list[Lesson]:
    """A record that the agent chose by itself is a slot with no argument, unless every run chose it."""
    for lesson in lessons:
        for index in [at for at in range(len(lesson.steps)) if is_a_pick(lesson, at)]:
            step = lesson.steps[index]
            is_everyones = len(lessons) > 1 and all(
                step.name in (one.name for one in other.steps) for other in lessons
            )
            if not is_everyones and index not in lesson.own_slots:
                name = slot_name(
                    [step.column or "", "option" if step.role in ("option", "radio") else "result"],
                    lesson.slots,
                )
                lesson.add_own_slot(index, name, step.name)
    return lessons


@remembered
def is_a_pick(lesson: Lesson, index: int) -> bool:
    """A row of data, or what a search has brought up, that the goal does not name."""
    step = lesson.steps[index]
    is_option = step.role in ("radio", "option")
    is_control = step.role in (*FIELD_ROLES, "button", "tab", "columnheader") or (
        step.checked is not None and not is_option
    )
    if is_control or step.has_namesakes or step.action not in ("click", "check") or not words(step.name):
        return False
    if templates.names(for_its_item(lesson, step).name_for(step.name)):
        return False
    is_said = templates.holds(lesson.example.goal, step.name)
    # The goal has it within another value, or it is an option of a record that the agent chose.
    if is_option and (
        is_said
        or any(one.role == "link" and is_a_pick(lesson, at) for at, one in enumerate(lesson.steps[:index]))
    ):
        return True
    before = lesson.steps[index - 1] if index else None
    if is_said or step.is_in_every_row or (before and before.in_row and before.url == step.url):
        return False
    searches = [one for one in lesson.steps[max(0, index - 2) : index] if one.action in TYPING]
    if searches and (step.role == "option" or any(map(is_id, words(step.name)))):
        return True
    is_echo = any(telling_terms(one.value or "") & telling_terms(step.name) for one in searches)
    is_named = telling_terms(step.name) <= telling_terms(lesson.example.goal)
    return is_echo or (step.in_row and not (step.evidence.row or is_named))
