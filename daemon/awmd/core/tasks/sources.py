"""The sources that fit a field in every run. A replay sends a write only where all of them agree with it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from awmd.core.shared import templates
from awmd.core.shared.contracts import FLAGS, JOINT, Source, is_named, items_of, without_items
from awmd.core.shared.dates import is_date
from awmd.core.shared.evidence import Field
from awmd.core.shared.spellings import spellings_of
from awmd.core.shared.templates import SPELLED, slot_of, spelled
from awmd.core.tasks.lessons import Lesson, may_be_an_id
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED

FROM_THE_GOAL = ("text", "items", "named", "listed")
_AS_LOADED = ("loaded", "markup", "record")
# So short a value may be another's by chance.
_SHORT = 2


class Sample(NamedTuple):
    lesson: Lesson
    field: Field


@dataclass(frozen=True)
class Setting:
    """What is known of a field's write."""

    # It edits one record, so that a field which is left as it was needs no other source.
    is_edit: bool = False
    # The task's writes have all the goal's values, so no opaque value can be what says which record is meant.
    has_every_value: bool = False
    # The slots that only this field has.
    own_slots: frozenset[str] = frozenset()


def sources_of(samples: Sequence[Sample], setting: Setting) -> tuple[Source, ...]:
    """Empty where nothing accounts for it."""
    fields = [one.field for one in samples]
    seen = [place for place in fields[0].seen if all(place in field.seen for field in fields)]
    if all(map(_is_set_by_a_step, samples)):
        seen = [place for place in seen if place.partition(":")[0] not in _AS_LOADED]
    # Another control or key than its own may have had the value by chance, and counts only where nothing else
    # does, and the value is long or has varied.
    is_constant = len({one.value for one in fields}) == 1
    is_by_chance = not set(_AS_LOADED).isdisjoint(seen) or (
        is_constant and (fields[0].name.startswith("/") or len(fields[0].value or "") <= _SHORT)
    )
    seen = [place for place in seen if not (is_by_chance and place.startswith(("loaded:", "record:")))]
    as_loaded = [Source("seen", place) for place in seen if place.partition(":")[0] in _AS_LOADED]
    if all(field.kind == "token" for field in fields):
        return Source("token"), *(Source("seen", place) for place in seen if place in ("loaded", "cookie"))
    # The taught records may have just been changed, and a later one will have an older time.
    has_its_own_time = "now" in seen and _is_the_records(fields, seen, setting)
    seen = [place for place in seen if not (has_its_own_time and place == "now")]
    if not is_constant:
        return _of_varied(samples, seen, setting)
    from_goal = _texts(samples) or _reordered(samples) or (_named(samples) if may_be_an_id(fields[0]) else [])
    if from_goal and _is_no_chance(samples[0], from_goal, setting):
        return tuple(from_goal)
    if "listed" in seen and JOINT in (fields[0].value or ""):
        return _listed(samples)
    if has_its_own_time:
        return tuple(as_loaded)
    if "now" in seen:
        return Source("seen", "now"), *as_loaded
    return (*(() if as_loaded else from_goal), *_of_constant(samples, seen, as_loaded, setting))


def _is_the_records(fields: Sequence[Field], seen: Sequence[str], setting: Setting) -> bool:
    """The server gave it, and not as a default that the user may change."""
    is_hidden = all(one.kind == "hidden" for one in fields)
    return "record" in seen or ("markup" in seen and (is_hidden or setting.is_edit))


def _is_set_by_a_step(sample: Sample) -> bool:
    """A flag has only two values, so some record has the one that the run gave it."""
    labels = {name for place, name in sample.field.names if place == "label"}
    boxes = {step.name for step in sample.lesson.steps if step.checked is not None}
    return sample.field.value in FLAGS and not labels.isdisjoint(boxes)


def item_sources(samples: Sequence[tuple[Lesson, Sequence[Field]]]) -> Iterator[Source]:
    """For a field that comes several times: one for each slot that has its own values there."""
    for slot, value in samples[0][0].slots.items():
        if isinstance(value, str) and all(len(fields) < 2 for _, fields in samples):
            continue
        items = [str(one[slot]) for lesson, _ in samples for one in items_of(lesson.slots, slot)]
        places = {
            place
            for _, fields in samples
            for field in fields
            for place, name in field.names
            if any(is_named(place, name, item) for item in items)
        }
        tried = [Source("text", f"{{{spelled(slot, name)}}}", slot) for name in spellings_of(items[0])]
        tried += [Source("named", "|".join(sorted(places)), slot)] * bool(places)
        fitting = (
            source
            for source in tried
            if all(
                slot in one.slots and without_items(fields, source, one.values) is not None
                for one, fields in samples
            )
        )
        yield from filter(None, [next(fitting, None)])


def _of_varied(samples: Sequence[Sample], seen: Sequence[str], setting: Setting) -> tuple[Source, ...]:
    texts = _texts(samples)
    used = {name for source in texts for name in templates.names(source.text)}
    # A record's slug mostly follows its title, and need not. Another field then says which record it is.
    is_derived = used and all(SPELLED in name and slot_of(name) not in setting.own_slots for name in used)
    if is_derived and all(one.field.kind == "entry" for one in samples) and "loaded" in seen:
        return tuple(Source("seen", place) for place in seen if place in _AS_LOADED)
    if from_goal := texts or _reordered(samples) or _named(samples) or _of_start(samples):
        return tuple(from_goal)
    if "listed" in seen:
        return _listed(samples)
    if seen:
        return tuple(Source("seen", place) for place in seen)
    is_opaque = all(
        one.field.kind in ("opaque", "token") and not one.field.name.startswith("/") for one in samples
    )
    return (Source("token"),) * (is_opaque and setting.has_every_value)


def _of_constant(
    samples: Sequence[Sample], seen: Sequence[str], as_loaded: Sequence[Source], setting: Setting
) -> Iterator[Source]:
    field = samples[0].field
    value = field.value or ""
    # Records may well share what they show, or a count that is still at nothing. A hidden field is the
    # form's.
    is_records = (
        field.kind in ("entry", "opaque")
        or value in ("", "0")
        or any(one.startswith("record") for one in seen)
    )
    may_differ = as_loaded and is_records and (setting.is_edit or len(samples) == 1 or field.kind == "opaque")
    # Records that were made together share the time of their last change.
    may_differ = may_differ or bool(as_loaded and field.kind == "hidden" and _is_a_time(value))
    # "Tomorrow" is the same date in every run of one day.
    is_decision = is_date(value[:10]) and not as_loaded
    if field.kind == "opaque" and len(samples) == 1 and setting.has_every_value and not as_loaded:
        yield Source("token")
    elif not (may_differ or is_decision or REDACTED.search(value)):
        yield Source("same", field.value)
    yield from as_loaded
    yield from _of_start(samples)
    if not as_loaded and len(value) > _SHORT:
        yield from (Source("seen", place) for place in seen if place.startswith("shown:"))


def _is_a_time(text: str) -> bool:
    """A date, a time with no separators, or a count of seconds since 1970 or of their fractions."""
    return is_date(text[:10]) or bool(re.fullmatch(r"[12]\d{9}(?:\.\d+|\d{4}|(?:\d{3}){0,3})", text))


def _texts(samples: Sequence[Sample]) -> list[Source]:
    """Those that leave the least to fixed text, each in its plainest spelling."""
    tried = dict.fromkeys(
        text for lesson, field in samples for text in lesson.templates_for(field.value or "")
    )
    fitting = [
        text
        for text in tried
        if not REDACTED.search(text)
        and all(templates.fill(text, one.values) == field.value for one, field in samples)
    ]
    least = min(map(_fixed_length, fitting), default=0)
    by_meaning: dict[object, str] = {}
    for text in (one for one in fitting if _fixed_length(one) == least):
        is_as_said = not any(SPELLED in name for name in templates.names(text))
        plain = tuple(map(slot_of, templates.names(text)))
        by_meaning.setdefault(
            plain if is_as_said or plain in by_meaning else tuple(map(_meaning, templates.names(text))), text
        )
    return [Source("text", text) for text in by_meaning.values()]


def _reordered(samples: Sequence[Sample]) -> list[Source]:
    """A site may send a list in the order of its own rows."""
    lists = ((slot, value) for slot, value in samples[0].lesson.slots.items() if not isinstance(value, str))
    tried = (Source("items", spelling, slot) for slot, value in lists for spelling in spellings_of(value))
    return [one for one in tried if all(one.explains(field, lesson.values) for lesson, field in samples)][:1]


def _meaning(name: str) -> str:
    """04/04/2027 does not show whether its day or its month comes first, so both forms stay."""
    date = re.fullmatch(rf"(.*){SPELLED}(?:date|dm|md)_(.*)", name)
    return f"{date[1]} {re.sub('(?<!M)MM(?!M)', 'M', date[2]).replace('DD', 'D')}" if date else slot_of(name)


def _fixed_length(template: str) -> int:
    return len("".join(slots.split(template)[0]))


def _named(samples: Sequence[Sample]) -> list[Source]:
    """A run that went to its record by an address shows nothing, for or against."""
    found, counts = [], []
    for slot in dict.fromkeys(slot for lesson, _ in samples for slot in lesson.slots):
        values = [lesson.slots.get(slot) for lesson, _ in samples]
        if not all(isinstance(value, str) for value in values):
            continue
        places = [
            {place for place, name in field.names if is_named(place, name, str(value))}
            for (_, field), value in zip(samples, values, strict=True)
        ]
        is_refuted = any(
            not own and lesson.chooses(slot) for own, (lesson, _) in zip(places, samples, strict=True)
        )
        pairs = {
            (field.value, str(value).casefold()) for (_, field), value in zip(samples, values, strict=True)
        }
        tells_apart = len(pairs) == len({id for id, _ in pairs})
        is_attested = (
            all(places) or "loaded" not in samples[0].field.seen or len(list(filter(None, places))) > 1
        )
        if any(places) and tells_apart and is_attested and not is_refuted:
            counts.append(len(list(filter(None, places))))
            found.append(
                Source(
                    "named",
                    "|".join(sorted(set.intersection(*filter(None, places)) or set().union(*places))),
                    slot,
                )
            )
    # Beside a value that names it in every run, one that does so once is a record's by chance.
    least = 2 if len(samples) > 1 and len(samples) in counts else 1
    return [source for source, count in zip(found, counts, strict=True) if count >= least]


def _is_no_chance(sample: Sample, sources: Sequence[Source], setting: Setting) -> bool:
    """For a value that never varied: whether it is the goal's all the same."""
    lesson, field = sample
    value = field.value or ""
    used = {
        source.slot or slot_of(name) for source in sources for name in templates.names(source.text) or [""]
    }
    # Typed twice, it may be the goal's in one place and a habit in the other: 2 adults, for 2 nights.
    given = {str(lesson.slots[slot]) for slot in used if slot in lesson.slots}
    entries = {
        step.target for step in lesson.steps if step.value in given and step.url == lesson.steps[-1].url
    }
    if len(entries) > 1 and len(value) <= _SHORT:
        return False
    if any(step.evidence.field == field.name.removeprefix("?") for step in lesson.steps if step.is_entry):
        return True
    if used.intersection(lesson.own_slots.values()):
        return False
    return len(value) > _SHORT or field.name.startswith("/") or used <= setting.own_slots


def _of_start(samples: Sequence[Sample]) -> list[Source]:
    names = (
        name
        for name in samples[0].lesson.start
        if all(one.start.get(name) == field.value for one, field in samples)
    )
    return [Source("text", f"{{{name}}}") for name in names]


def _listed(samples: Sequence[Sample]) -> tuple[Source, ...]:
    tried = (
        Source("listed", relation, slot)
        for slot in samples[0].lesson.slots
        for relation in ("starts", "holds")
    )
    return Source("seen", "listed"), *(
        one for one in tried if all(one.explains(field, lesson.values) for lesson, field in samples)
    )
