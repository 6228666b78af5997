"""The rule for one kind of write: its fields with their sources, and the answer that it gets."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Literal

from awmd.core.shared import templates
from awmd.core.shared.contracts import (
    FLAGS,
    FieldRule,
    Source,
    WriteRule,
    as_one,
    slotted_name,
    without_items,
)
from awmd.core.shared.dates import is_date
from awmd.core.shared.evidence import Field, digest
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.sources import FROM_THE_GOAL, Sample, Setting, item_sources, sources_of
from awmd.core.tasks.writes import Instance, Kind
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED

UNKNOWN = (Source("any"),)

# Each run's values of one field.
Groups = list[tuple[Lesson, list[Field]]]
# How much of what only some runs had may be served to all who get the rule.
Showing = Literal["all", "words", "none"]
MayShow = Callable[[Sequence[Lesson]], Showing]
_PLAIN_WORD = re.compile(r"[a-z_-]{0,20}|\d{1,2}")


def main_rule(kind: Kind, kin: Sequence[Instance], may_show: MayShow, *, has_every_value: bool) -> WriteRule:
    """`kin` are like writes from the task's other wordings.

    A field that nothing accounts for is `UNKNOWN`.
    """
    own, everyone = kind.instances, [*kind.instances, *kin]
    ours, all_groups = _groups(own), _groups(everyone)
    is_edit, slots_given = _is_edit(everyone, all_groups), own[0].lesson.slots.keys()
    carriers = cache(partial(_carriers, own))
    fields = []
    for name, groups in ours.items():
        first, (field, *_) = groups[0]
        sole = {slot for slot, names in carriers(first).items() if names == {field.name}}
        setting = Setting(is_edit, has_every_value, frozenset(sole))
        widest = all_groups.get(name, groups)
        alike = [group for group in widest if group[0].slots.keys() >= slots_given]
        # What holds for other wordings too rests on more runs. Only a goal that has the value can give it.
        # None is alike where, among all the wordings, this one's field goes by a name with a slot.
        tried = [_field_rule(name, some, setting) if some else None for some in (alike, widest, groups)]
        strong = [
            one
            for one in tried[:1]
            if one and (one.items or any(s.kind in FROM_THE_GOAL for s in one.sources))
        ]
        rule = next(filter(None, [*strong, tried[1], tried[0], tried[2]]), FieldRule(name, UNKNOWN))
        is_optional = len(groups) < len(own)
        was_chosen = any(
            one.kind in ("tick", "entry") and not one.seen for _, group in groups for one in group
        )
        if is_optional and was_chosen and not strong:
            rule = FieldRule(name, UNKNOWN)
        is_flag = all(one.is_bare and one.value in FLAGS for _, group in groups for one in group)
        rule = replace(rule, optional=is_optional, is_flag=is_flag)
        fields.append(_shown(rule, may_show([one for one, _ in groups])))
    # Which hidden fields a form has may depend on the record, or on the way that led to it.
    for name, groups in all_groups.items():
        if len(groups) < len(everyone) and all(
            one.kind == "hidden" and "loaded" in one.seen for _, group in groups for one in group
        ):
            known = next((one for one in fields if one.name == name), None) or _field_rule(
                name, groups, Setting(is_edit)
            )
            fields = [one for one in fields if one.name != name]
            fields += (
                [_shown(replace(known, optional=True), may_show([one for one, _ in groups]))] if known else []
            )
    whole = WriteRule(kind.method, tuple(fields), kind.each, one_of=tuple(_alternatives(fields, ours, own)))
    return _with_answer(whole, own)


def _carriers(instances: Sequence[Instance], lesson: Lesson) -> dict[str, set[str]]:
    """By slot, the fields of this run's write that have its value."""
    names = defaultdict[str, set[str]](set)
    for field in next(one.write for one in instances if one.lesson is lesson).fields:
        for slot in lesson.slots_in(field):
            names[slot].add(field.name)
    return names


def _alternatives(
    fields: Sequence[FieldRule], groups: dict[str, Groups], instances: Sequence[Instance]
) -> Iterator[tuple[str, ...]]:
    """For each value that every run sent, though not all under one name: those names."""
    for slot in instances[0].lesson.slots:
        carriers = [one for one in fields if slot in _slots_of(one) and one.name in groups]
        senders = {lesson for one in carriers for lesson, _ in groups[one.name]}
        if all(one.optional for one in carriers) and senders >= {one.lesson for one in instances}:
            yield tuple(one.name for one in carriers)


def _slots_of(rule: FieldRule) -> set[str]:
    sources = (*rule.sources, *rule.items)
    texts = (rule.name, *(one.text for one in sources if one.kind == "text"))
    return {one.slot for one in sources} | {
        templates.slot_of(name) for text in texts for name in templates.names(text)
    }


def passing_rule(kind: Kind, may_show: MayShow) -> WriteRule:
    """A form that is sent as it is filled has each field now as it was loaded, and now as the goal has it."""
    fields = []
    for name, groups in _groups(kind.instances).items():
        each = (_field_rule(name, some, Setting(True, True)) for some in (groups, *([one] for one in groups)))
        whole, *single = each
        found = [whole] if whole else list(filter(None, single))
        sources = tuple(dict.fromkeys(source for one in found for source in one.sources))
        rule = FieldRule(name, sources, not name.startswith("/"), whole.items if whole else ())
        if (
            kind.method == "GET"
            and not name.startswith("/")
            and not any(one.write.location for one in kind.instances)
        ):
            rule = FieldRule(name, UNKNOWN, optional=True)  # It only showed a page.
        fields.append(_shown(rule, may_show([one for one, _ in groups])))
    return _with_answer(WriteRule(kind.method, tuple(fields)), kind.instances)


def pages_own_rule(kind: Kind, may_show: MayShow) -> WriteRule:
    """Only its names are held to, and the words that say what it is, such as action=heartbeat."""
    fields = []
    for name, groups in _groups(kind.instances).items():
        values = {as_one(group).value or "" for _, group in groups}
        is_goals = any(
            lesson.slots_in(field) for lesson, group in groups for field in group if not field.names
        )
        is_word = (
            len(values) == 1
            and re.fullmatch(r"(?:https?://\S+|[A-Za-z_-]*|v\d)", min(values))
            and not is_goals
        )
        is_telling = is_word and (name.startswith("/") or not re.search(r"[.\[]", name))
        sources = (
            (Source("same", min(values)),)
            if is_telling and values.isdisjoint(("true", "false", "null"))
            else UNKNOWN
        )
        rule = FieldRule(
            name,
            sources,
            not name.startswith("/") and (sources == UNKNOWN or len(groups) < len(kind.instances)),
        )
        fields.append(_shown(rule, may_show([one for one, _ in groups])))
    return WriteRule(kind.method, tuple(fields), is_pages_own=True)


def _groups(instances: Sequence[Instance]) -> dict[str, Groups]:
    """A name that every run had stands as it is. Any other may follow the goal."""
    common = set.intersection(*({field.name for field in one.write.fields} for one in instances))
    found = defaultdict[str, Groups](list)
    for lesson, _, write in instances:
        own = defaultdict[str, list[Field]](list)
        for field in write.fields:
            is_fixed = field.name in common and (
                len(instances) > 1 or field.kind != "tick" or "[]" in field.name
            )
            slotted = None if is_fixed else slotted_name(field, lesson.slots)
            own[slotted or templates.escape(field.name)].append(field)
        for name, fields in own.items():
            found[name].append((lesson, fields))
    return found


def _field_rule(name: str, groups: Groups, setting: Setting) -> FieldRule | None:
    items: list[Source] = []
    for source in item_sources(groups):
        left = [without_items(fields, source, lesson.values) for lesson, fields in groups]
        if all(one is not None for one in left):
            items.append(source)
            groups = [(lesson, rest or []) for (lesson, _), rest in zip(groups, left, strict=True)]
    rest = [Sample(lesson, _as_sample(fields)) for lesson, fields in groups if fields]
    sources = sources_of(rest, setting) if rest else ()
    return FieldRule(name, sources, items=tuple(items)) if sources or not rest else None


def _as_sample(fields: Sequence[Field]) -> Field:
    """Of the listed rows, the cell that has the least in common with the goal is as good as any."""
    one = as_one(fields)
    if "listed" not in one.seen or len(fields) == 1:
        return one
    return replace(one, names=fields[0].names)


def _is_edit(instances: Sequence[Instance], groups: dict[str, Groups]) -> bool:
    """It says so by its method, or it has what a record showed, and that was another in each run."""
    methods = (one.value for one in instances[0].write.fields if one.name == "_method")
    if {method.upper() for method in (instances[0].write.method, *methods) if method} & {"PUT", "PATCH"}:
        return True
    for group in groups.values():
        fields = [(lesson, as_one(some)) for lesson, some in group]
        is_shown = all(
            "record" in one.seen or (one.kind == "entry" and "loaded" in one.seen) for _, one in fields
        )
        is_own = any(lesson.slots_in(one) or is_date((one.value or "")[:10]) for lesson, one in fields)
        if is_shown and not is_own and len({one.value for _, one in fields}) > 1:
            return True
    return False


def _shown(rule: FieldRule, showing: Showing) -> FieldRule:
    """With digests for values that may be one user's own."""
    if showing == "all" or rule.name.startswith("/"):
        return rule

    def is_hidden(source: Source) -> bool:
        is_plain = showing == "words" and _PLAIN_WORD.fullmatch(source.text or "")
        return source.kind == "same" and bool(source.text) and not is_plain

    hidden = (
        replace(one, text=digest(one.text or "")) if is_hidden(one) else one
        for one in rule.sources
        if showing == "words" or not (one.kind == "text" and any(slots.split(one.text or "")[0]))
    )
    return replace(rule, sources=tuple(hidden))


def _with_answer(rule: WriteRule, instances: Sequence[Instance]) -> WriteRule:
    writes = [one.write for one in instances]
    replies = [write.reply for write in writes if write.reply is not None]
    paths = [(write.location or "").strip("/").split("/") for write in writes]
    location = None
    if all(write.location for write in writes) and len(set(map(len, paths))) == 1:
        lesson = instances[0].lesson
        parts = (
            "*"
            if len(set(same)) > 1
            or re.search(rf"\d|{REDACTED.pattern}", same[0])
            or lesson.templates_for(same[0])
            else same[0]
            for same in zip(*paths, strict=True)
        )
        location = "/" + "/".join(parts)
    is_outcome = rule.method == "POST" and len(writes) > 1
    return replace(
        rule,
        statuses=tuple(sorted({write.status for write in writes if write.status})),
        location=location,
        # A word such as "open" may be the record's own status, unless the page said no more than that.
        reply=tuple(
            pair
            for pair in (replies[0] if replies else ())
            if all(pair in one for one in replies) and (is_outcome or pair[1] in ("true", "false", "…"))
        ),
    )
