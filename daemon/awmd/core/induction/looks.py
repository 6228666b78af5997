"""What a slot's values have looked like, and how they are typed."""

from collections.abc import Mapping, Sequence

from awmd.core.induction.examples import GoalValue
from awmd.core.induction.fields import Fields
from awmd.core.matching.wordings import look_of
from awmd.core.model.workflows import Slot, Workflow
from awmd.core.text import slots, spellings
from awmd.core.text.digests import mark


def values_of(slot: str, fields: Fields) -> list[GoalValue]:
    owners = ((draft, own[slot]) for draft, own in fields.own.items() if slot in own)
    return [value for draft, own in owners for value in draft.items.get(own, [draft.values[own]])]


def learned_slot(name: str, slot: str, fields: Fields, previous: Workflow | None) -> Slot:
    values = values_of(slot, fields)
    look = look_of(name, (value.said for value in values))
    lists = [draft for draft, own in fields.own.items() if own.get(slot) in draft.items]
    joints = {joint for draft in lists for joint in draft.joints} if lists else None
    # What was once seen stays seen, or the workflow would change whenever an example is dropped.
    if old := next((one for one in previous.slots if one.name == name), None) if previous else None:
        kinds, most = "".join(sorted({*look.kinds, *old.kinds})), max(look.most_words, old.most_words)
        look = Slot(name=name, most_words=most, kinds=kinds)
        joints = None if joints is None else joints.union(old.joints or ())
    update: Mapping[str, object] = {
        "joints": None if joints is None else tuple(sorted(joints)),
        "is_chosen": any(
            own.get(slot) in slots.names(text) and (field != "value" or step.taken.action == "select")
            for draft, own in fields.own.items()
            for step in draft.steps
            for field, text in step.texts.items()
        ),
        "only": _only_number(slot, values, fields),
        "spellings": _spellings(slot, values, fields),
    }
    return look.model_copy(update=update)


def _only_number(slot: str, values: Sequence[GoalValue], fields: Fields) -> str | None:
    said, *others = {value.said for value in values}
    entered = {
        (step.key, step.group)
        for draft, own in fields.own.items()
        for step in draft.steps
        if own.get(slot) in slots.names(step.texts.get("value")) and step.taken.sets_a_field
    }
    return mark(said) if said.isdecimal() and not others and len(entered) > 1 else None


def _spellings(slot: str, values: Sequence[GoalValue], fields: Fields) -> tuple[spellings.Spelling, ...]:
    """A control's name is matched whatever its letter case, so only what is typed is respelled."""
    is_typed = any(
        step.taken.action != "select" and own[slot] in slots.names(step.texts.get("value"))
        for draft, own in fields.own.items()
        if slot in own
        for step in draft.steps
    )
    shared = frozenset.intersection(*(spellings.spellings_between(one.said, one.text) for one in values))
    return spellings.simplest(shared) if is_typed else ()
