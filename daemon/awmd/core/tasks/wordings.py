"""Sorts a task's examples by the wording of their goals, and gives each its values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby
from urllib.parse import unquote

from awmd.core.matching.wordings import NUMBER_SIGN, Given, fixed_words, items_of, splits, wording_of
from awmd.core.model.steps import Slot
from awmd.core.shared.spellings import Value, as_list
from awmd.core.shared.templates import holds
from awmd.core.tasks.examples import TO_AN_ADDRESS, Example
from awmd.core.tasks.guesses import guessed_from_steps, guessed_from_writes, without_sites_own
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.stretches import Stretch, Stretches, Use, stretches_of, whole_spellings
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import places_of, tokens

_UNNAMED = "_value"


@dataclass
class Wording:
    text: str
    lessons: list[Lesson]
    # By list, the words between its items.
    joints: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The inputs that no step follows, each with a digest of its value. They may decide what is sent.
    unused_inputs: tuple[tuple[str, str], ...] = ()

    @property
    def slots(self) -> list[str]:
        return list(self.lessons[0].slots)

    def renamed(self, names: Mapping[str, str]) -> "Wording":
        lessons = [
            Lesson(one.example, {names[slot]: value for slot, value in one.slots.items()})
            for one in self.lessons
        ]
        joints = {names[slot]: words for slot, words in self.joints.items()}
        return Wording(slots.rename(self.text, names), lessons, joints, self.unused_inputs)


def wordings_of(examples: Sequence[Example]) -> list[Wording]:
    """In the order of their first examples. Slots that no input names have yet to be given names."""
    read = [stretches_of(example) for example in examples]
    found = list(_by_inputs([one for one in read if one.example.inputs], read))
    left = [one for one in read if not one.example.inputs]
    while left:
        tried = [_around(base, left, read) for base in {one.example.goal: one for one in left}.values()]
        best = max(
            tried,
            key=lambda one: (len(one.lessons), len(one.joints), -len("".join(slots.split(one.text)[0]))),
        )
        # Once no two share a wording, there is nothing left to choose.
        taken = tried if len(best.lessons) == 1 and len(tried) == len(left) else [best]
        found += taken
        placed = {id(lesson.example) for one in taken for lesson in one.lessons}
        left = [one for one in left if id(one.example) not in placed]
    order = {example.source.run: at for at, example in enumerate(examples)}
    return sorted(found, key=lambda one: order[one.lessons[0].example.source.run])


def share_a_wording(one: Stretches, other: Stretches) -> bool:
    return _differing(one, other) is not None or _differing(other, one) is not None


def _by_inputs(read: Sequence[Stretches], everyone: Sequence[Stretches]) -> Iterator[Wording]:
    used = {
        name for one in read for name, value in one.example.inputs.items() if value and one.is_followed(value)
    }
    found: dict[object, Wording] = {}
    for stretches in read:
        example = stretches.example
        values = {
            slots.name_from(name): value for name, value in example.inputs.items() if name in used and value
        }
        unused = tuple(
            sorted(
                (name, mark(value)) for name, value in example.inputs.items() if name not in used and value
            )
        )
        places: dict[tuple[int, int], str] = {}
        joints: dict[str, tuple[str, ...]] = {}
        for slot, value in sorted(values.items(), key=lambda pair: -len(str(pair[1]))):
            spans = (
                places_of(value, example.goal)
                if isinstance(value, str)
                else _span_of_list(value, example.goal)
            )
            places |= {
                span: slot for span in spans if not any(a < span[1] and span[0] < b for a, b in places)
            }
            if not isinstance(value, str):
                between = [
                    token.text
                    for start, end in spans
                    for token in tokens(example.goal[start:end])
                    if token.is_word
                ]
                joints[slot] = tuple(word for word in between if not any(holds(item, word) for item in value))
        # The goal may give a further value, which a request with these inputs alone then lacks.
        given = [item for value in example.inputs.values() for item in as_list(value)]
        for one in without_sites_own(stretches.sure, stretches, everyone):
            is_free = not any(start < one.end and one.start < end for start, end in places)
            if not (is_free and isinstance(one.value, str)):
                continue
            if not any(holds(text, one.value) or text in whole_spellings(one.value) for text in given):
                name = places[one.start, one.end] = f"{_UNNAMED}{len(values)}"
                values[name] = one.value
        text = wording_of(example.goal, places)
        wording = found.setdefault(
            (fixed_words(text), *sorted(values), unused), Wording(text, [], {}, unused)
        )
        wording.lessons.append(stretches.lesson(dict(values)))
        wording.joints |= {
            slot: tuple({*words, *wording.joints.get(slot, ())}) for slot, words in joints.items()
        }
    yield from found.values()


def _span_of_list(items: Sequence[str], goal: str) -> list[tuple[int, int]]:
    places = [place for item in items for place in places_of(item, goal)[:1]]
    if len(places) < len(items):
        return []
    start, end = min(places)[0], max(places)[1]
    is_quoted = bool(re.fullmatch(r"[\"“][\"”]", goal[start - 1 : start] + goal[end : end + 1]))
    return [(start - (is_quoted or goal.endswith(NUMBER_SIGN, 0, start)), end + is_quoted)]


def _around(base: Stretches, left: Sequence[Stretches], everyone: Sequence[Stretches]) -> Wording:
    """The wording that this example has in common with the most others."""
    differing = [_differing(base, other) for other in left if other is not base]
    found = [stretch for stretches in differing for stretch in stretches or ()]
    stretches = _merged([*base.sure, *found], base.example.goal)
    if not found and all(one is None for one in differing):
        likely = guessed_from_writes if base.example.is_recorded else guessed_from_steps
        guessed = without_sites_own([*base.sure, *likely(base, everyone)], base, everyone)
        stretches = _merged(guessed, base.example.goal)
    wording = _read(base, stretches, left)
    if not any(fixed_words(wording.text)):
        stretches = [one for one in base.sure if one.end - one.start < len(base.example.goal.rstrip(".!"))]
        wording = _read(base, stretches, left)
    unvaried = [at for at, slot in enumerate(wording.slots) if _is_fixed(slot, wording.lessons)]
    if unvaried:
        values = [wording.lessons[0].slots[wording.slots[at]] for at in unvaried]
        wording = _read(base, [one for one in stretches if one.value not in values], left)
    return wording


def _is_fixed(slot: str, lessons: Sequence[Lesson]) -> bool:
    """A word that never varied, and that no write has, was only typed on the way, as into a search.

    One that a goal begins with says what to do, and to choose another is another task.
    """
    values = {str(one.slots[slot]).casefold() for one in lessons}
    if len(lessons) < 2 or len(values) > 1 or REDACTED.search(min(values)):
        return False
    if min(values).isalpha() and all(one.example.goal.casefold().startswith(min(values)) for one in lessons):
        return True
    if not lessons[0].example.is_recorded:
        return False
    # The 1 of "Add 1 seat" is not that of /teams/1, where all of its runs began.
    uses = (one.use for one in stretches_of(lessons[0].example).all if one.value == lessons[0].slots[slot])
    if min(values) in lessons[0].start.values() and not any(use.step for use in uses):
        return True
    writes = [(one, write) for one in lessons for write in one.example.writes if not write.cause]
    return not any(
        slot in one.carried_by(write) for one, write in writes if write.method != "GET" or write.location
    )


def _differing(base: Stretches, other: Stretches) -> list[Stretch] | None:
    """The stretches of the base that the other goal has otherwise. None unless they are all values."""
    # Most pairs of goals differ in words that no step follows, and this spares reading them.
    if not (base.goes_by_address or base.unfollowed_words <= other.said):
        return None
    if other not in base.differences:
        base.differences[other] = _compared(base, other)
    return base.differences[other]


def _compared(base: Stretches, other: Stretches) -> list[Stretch] | None:
    goal, ours, theirs = base.example.goal, base.outline, other.outline
    changed: set[int] = set()
    matcher = SequenceMatcher(None, [one[0] for one in ours], [one[0] for one in theirs], autojunk=False)
    for tag, start, end, _, _ in matcher.get_opcodes():
        # A word more may belong to a name on either side of it.
        near = (
            at
            for at in (start - 1, start)
            if 0 <= at < len(ours) and any(one.covers(ours[at]) for one in base.all)
        )
        changed.update(() if tag == "equal" else range(start, end) if end > start else near)
    found = [one for one in base.all if any(one.covers(ours[at]) for at in changed)]
    is_loose = [at in changed and not any(one.covers(ours[at]) for one in found) for at in range(len(ours))]
    for loose, run in groupby(zip(is_loose, ours, strict=True), key=lambda pair: pair[0]):
        words = [token for _, token in run if loose and any(map(str.isalnum, token[0]))]
        found += (
            [Stretch(words[0][1], words[-1][2], goal[words[0][1] : words[-1][2]], Use("", False))]
            if words
            else []
        )
    if any(map(_says_what_to_do, found)) or without_sites_own(found, base, [other]) != found:
        return None
    if not all(one.use.text or base.goes_by_address or base.is_followed(one.value) for one in found):
        return None
    wording = _read(base, _merged([*base.sure, *found], goal), [base, other])
    return found if len(wording.lessons) == 2 and any(fixed_words(wording.text)) else None


def _says_what_to_do(stretch: Stretch) -> bool:
    """A goal begins with that, and to do something else is another task."""
    text = str(stretch.value) if stretch.use.text else str(stretch.value).replace(" ", "")
    return not (stretch.start or stretch.use.is_sure) and text.isalpha()


def _merged(stretches: Sequence[Stretch], goal: str) -> list[Stretch]:
    merged: list[Stretch] = []
    for one in sorted(stretches, key=lambda one: (one.start, -one.end)):
        if not merged or not merged[-1].overlaps(one):
            merged.append(one)
        elif one.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=one.end, value=goal[merged[-1].start : one.end])
    return merged


def _read(base: Stretches, stretches: Sequence[Stretch], candidates: Sequence[Stretches]) -> Wording:
    """The base's goal with slots in these places, and those of the candidates that fit it."""
    values = dict.fromkeys(one.value for one in stretches)
    names = {value: f"{_UNNAMED}{at}" for at, value in enumerate(values)}
    text = wording_of(base.example.goal, {(one.start, one.end): names[one.value] for one in stretches})
    lists = [name for value, name in names.items() if not isinstance(value, str)]
    words = tuple(sorted({word for other in candidates for one in other.all for word in one.joints}))
    own = {name: value for value, name in names.items()}
    wording = Wording(text, [], dict.fromkeys(lists, ()))
    for other in candidates:
        readings = [
            {name: _value(one, words, name in lists) for name, one in reading.items()}
            for reading in splits(text, other.example.goal)
        ]
        best = (
            own
            if other is base
            else max(readings, key=lambda one: sum(map(other.is_followed, one.values())), default=None)
        )
        if best is not None and (other is base or _are_values(best, own, other, base)):
            wording.lessons.append(other.lesson({name: best[name] for name in own}))
            said = {word for one in other.all for word in one.joints}
            wording.joints = {name: tuple(sorted({*wording.joints[name], *said})) for name in lists}
    return wording


def _value(given: Given, joints: tuple[str, ...], is_list: bool) -> Value:
    return (
        tuple(item.text for item in items_of(given, Slot(name="", joints=joints))) if is_list else given.text
    )


def _are_values(
    values: Mapping[str, Value], bases: Mapping[str, Value], read: Stretches, base: Stretches
) -> bool:
    entered = [stretch.value for one in (read, base) for stretch in one.sure]
    differing = [one for name in values if values[name] != bases[name] for one in (values[name], bases[name])]
    # A word that both goals have is the wording's, wherever it stands, unless it was entered.
    words = (str(one) for one in differing if one not in entered and str(one).isalpha())
    if any(holds(read.example.goal, word) and holds(base.example.goal, word) for word in words):
        return False
    return _may_differ(values, bases, read, base) and _may_differ(bases, values, base, read)


def _may_differ(
    values: Mapping[str, Value], bases: Mapping[str, Value], read: Stretches, base: Stretches
) -> bool:
    """A run that went to a record by its id follows nothing of its name.

    One that follows a part has read less.
    """
    unfollowed = [
        name for name, value in values.items() if value != bases[name] and not read.is_followed(value)
    ]
    if not unfollowed:
        return True
    parts = [part for one in read.all for part in as_list(one.value)]
    addresses = " ".join(step.value or "" for step in read.example.steps if step.action in TO_AN_ADDRESS)
    has_an_id = any(
        number not in read.example.goal
        for number in re.findall(r"\w*\d\w*", unquote(re.sub(r"://[^/]*", "", addresses)))
    )
    wholes = [one.value for one in base.all if one.start]
    return has_an_id and all(
        bases[name] in wholes and not any(holds(str(values[name]), part) for part in parts)
        for name in unfollowed
    )
