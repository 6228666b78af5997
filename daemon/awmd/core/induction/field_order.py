"""Agents fill one form in many orders. That makes no other way of doing the task."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, groupby

from awmd.core.induction.drafts import DraftStep, draft_of
from awmd.core.induction.examples import Example, TakenStep

# A field's step, with those that belong to it.
Entry = list[DraftStep]


def in_order_of(known: Example, new: Example) -> Example:
    """`new`, with each form's fields in the order in which `known` has filled them all with success."""
    draft, order = draft_of(new), [step for step in draft_of(known).steps if step.taken.sets_a_field]
    if draft.items:
        return new  # A list's steps are not all in the draft.

    def place(entry: Entry) -> int | None:
        found = [at for at, step in enumerate(order) if _is_same_field(step, entry[0])]
        return found[0] if len(found) == 1 else None

    steps: list[TakenStep] = []
    for _, alike in groupby(_entries(draft.steps), key=_form_of):
        entries = list(alike)
        if None not in (places := set(map(place, entries))) and len(places) == len(entries):
            entries.sort(key=lambda entry: place(entry) or 0)
        steps += [step.taken for step in chain(*entries)]
    if tuple(steps) == new.steps:
        return new
    before = [id(step) for step in new.steps]
    # A choice may reset a field, as a country does a region, so it matters which of the two came last.
    may_reset = any(
        later.action != "fill" and later.sets_a_field and before.index(id(later)) < before.index(id(one))
        for one, later in combinations(steps, 2)
    )
    return new.revised(steps=tuple(steps), is_reordered=new.is_reordered or may_reset)


def _entries(steps: Sequence[DraftStep]) -> Iterator[Entry]:
    entry: Entry = []
    for step in steps:
        # A suggestion, a box's label or a key.
        is_follow_up = step.taken.role == "option" or step.taken.action == "press" or not step.taken.name
        if entry and not (is_follow_up and entry[0].taken.sets_a_field and not step.taken.sets_a_field):
            yield entry
            entry = []
        entry.append(step)
    yield entry


def _form_of(entry: Entry) -> object:
    """The same for entries that can change places. A key may send the form, so it stays where it is."""
    taken = [step.taken for step in entry]
    stays = all(one.next_url in (None, one.url) and not one.changes_data for one in taken)
    is_movable = stays and taken[0].sets_a_field and all(one.action != "press" for one in taken)
    return taken[0].url if is_movable else object()


def _is_same_field(one: DraftStep, other: DraftStep) -> bool:
    return one.is_like(other) and one.group == other.group
