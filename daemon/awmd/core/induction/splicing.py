"""Carrying a change that one routine's repair has shown over to another routine with the same steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from awmd.core.induction import repair, ways
from awmd.core.induction.catalogue import Heritage
from awmd.core.induction.instances import Instance, Move, StepKey
from awmd.core.induction.routines import Routines
from awmd.core.text import slots


@dataclass(frozen=True)
class Splice:
    """Steps that follow each other, and those of the repaired routine that have taken their place."""

    old: tuple[StepKey, ...]
    new: tuple[StepKey, ...]


def splice(routines: Routines, id: str, donor: str, splices: Sequence[Splice]) -> None:
    """Changes nothing unless every splice fits. Instances that lack the old steps are dropped."""
    lead = ways.shortest_way(routines.instances(donor)).instances[0]
    instances = list(routines.instances(id))
    for one in splices:
        start = _find(lead, one.new)
        if start is None:
            return
        moves = lead.moves[start : start + len(one.new)]
        instances = [new for old in instances if (new := _spliced(old, one.old, moves))]
    if instances:
        # The donor's run has shaped the steps, so `forget` must find the workflow by it.
        witness = lead.source.model_copy(update={"basis": "none", "followed": True})
        routine = routines.routines[id]
        heritage = routine.heritage or Heritage(name=routine.workflow.name)
        routines.save(
            id, instances, heritage.model_copy(update={"sources": (*heritage.sources[-15:], witness)})
        )
        repair.absorb_duplicates(routines, id)


def _find(instance: Instance, keys: tuple[StepKey, ...]) -> int | None:
    starts = range(len(instance.shape) - len(keys) + 1)
    return next((start for start in starts if instance.shape[start : start + len(keys)] == keys), None)


def _spliced(instance: Instance, keys: tuple[StepKey, ...], donated: Sequence[Move]) -> Instance | None:
    start = _find(instance, keys)
    if start is None:
        return None
    own, moves = list(instance.moves[start : start + len(keys)]), []
    page = own[0].url
    for new in donated:
        is_renamed = len(keys) == len(donated) == 1 and own[0].action == new.action
        old = own[0] if is_renamed else next((move for move in own if move.key == new.key), None)
        move = _as_own(new, old, page)
        if move is None:
            return None
        moves.append(move)
    changed = (*instance.moves[:start], *moves, *instance.moves[start + len(keys) :])
    return instance.revised(moves=changed) if len(changed) > 1 else None


def _as_own(new: Move, old: Move | None, page: str | None) -> Move | None:
    """The donor's move with this instance's values. None if it needs one that the instance lacks."""
    url = page if slots.names(new.url) else new.url
    if old is None:
        return None if new.variables else new.model_copy(update={"url": url, "echo": None})
    has_values = [bool(slots.names(text)) for text in (new.name, new.context, old.name, old.context)]
    if has_values[0] != has_values[2]:
        return None
    name = old.name if has_values[0] else new.name
    context = old.context if has_values[1] or has_values[3] else new.context
    value = new.value if new.action == "goto" and not slots.names(new.value) else old.value
    changes = {
        "role": new.role,
        "name": name,
        "context": context,
        "value": value,
        "echo": None,
        "seen": new.seen,
    }
    return old.model_copy(
        update=changes | {"url": old.url if slots.names(old.url) or slots.names(new.url) else url}
    )
