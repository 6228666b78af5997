"""Finding the stretches that different routines share. Each becomes a routine of its own: a part."""

from collections.abc import Iterator

from awmd.core.induction import keeping, matching, vocabulary, ways
from awmd.core.induction.catalogue import Shape
from awmd.core.induction.instances import ANY, Instance
from awmd.core.induction.routines import Routines

_NEW_PARTS_A_RUN = 3
_PARTNERS_A_PAIR = 6
_MAX_PARTNERS = 24


def find(routines: Routines, id: str, instance: Instance) -> None:
    """Makes parts of what a new routine's instance shares with routines for other tasks."""
    stretches: dict[tuple[int, int], list[tuple[str, int]]] = {}
    for other in routines.sharing_pairs(instance.shape, _PARTNERS_A_PAIR)[:_MAX_PARTNERS]:
        if other != id and not routines.routines[other].is_part:
            for start, theirs, length in _shared(instance.shape, routines.shapes[other]):
                stretches.setdefault((start, start + length), []).append((other, theirs))
    made = 0
    for start, end in sorted(stretches, key=lambda stretch: stretch[0] - stretch[1]):
        shape, partners = instance.shape[start:end], [other for other, _ in stretches[start, end]]
        if made < _NEW_PARTS_A_RUN and not routines.with_shape(shape) and not _has_near_twin(routines, shape):
            made += _make(routines, instance.stretch(start, end), partners)
        for user in (id, *partners) if routines.with_shape(shape) else ():
            routines.name_parts(user)


def support(routines: Routines, id: str, instance: Instance) -> None:
    """A run that took a routine took its parts too."""
    for part in routines.routines[id].workflow.uses:
        stretch = _stretch(instance, routines.shapes[part]) if routines.routines[part].is_part else None
        if stretch is None:
            continue
        kept, workflow = routines.instances(part), routines.routines[part].workflow
        places = matching.places_in(workflow, routines.shapes[part], stretch)
        if places and (
            keeping.strengthens(kept, stretch) or not matching.shows_nothing_new(workflow, stretch, places)
        ):
            routines.save(part, [*kept, stretch])


def _make(routines: Routines, stretch: Instance, partners: list[str]) -> bool:
    instances = [stretch]
    for partner in partners:
        if not matching.has_task(routines.routines[partner].workflow, stretch):
            found = (_stretch(one, stretch.shape) for one in ways.strongest(routines.instances(partner)))
            instances[-1:-1] = [one for one in found if one][:1]
    if len(keeping.without_copies(instances)) < 2 or not routines.draft(instances).covers_all:
        return False
    routines.save(routines.new_id(stretch.shape), instances)
    return True


def _stretch(instance: Instance, shape: Shape) -> Instance | None:
    starts = range(len(instance.shape) - len(shape) + 1)
    start = next((start for start in starts if instance.shape[start : start + len(shape)] == shape), None)
    return None if start is None else instance.stretch(start, start + len(shape))


def _shared(ours: Shape, theirs: Shape) -> Iterator[tuple[int, int, int]]:
    """Where each longest common stretch starts in the one and in the other, and its length."""
    for i, key in enumerate(ours[:-1]):
        for j in (j for j, their in enumerate(theirs[:-1]) if their == key):
            if i and j and ours[i - 1] == theirs[j - 1]:
                continue
            length = 1
            while ours[i + length : i + length + 1] == theirs[j + length : j + length + 1] != ():
                length += 1
            # A part does not stop with a menu open or with typing unsent.
            while length and ours[i + length - 1][0] in ("hover", "fill"):
                length -= 1
            if length > 1 and _stands_alone(ours[i : i + length], opens_both=i == j == 0):
                yield i, j, length


def _stands_alone(shape: Shape, *, opens_both: bool) -> bool:
    """Whether it is a way to somewhere, a form or a longer passage, not two clicks that happen to meet."""
    names = {
        name for _, _, name in shape if name.replace(ANY, "").strip() and not vocabulary.turns_page(name)
    }
    if opens_both or shape[0][0] in vocabulary.TYPING_ACTIONS:
        return bool(names)
    return len(names) > 2 or (bool(names) and any(key[0] in vocabulary.TYPING_ACTIONS for key in shape))


def _has_near_twin(routines: Routines, shape: Shape) -> bool:
    """Whether a routine of some length is just this but for a step at one end."""
    return len(shape) > 4 and bool(routines.with_shape(shape[1:]) or routines.with_shape(shape[:-1]))
