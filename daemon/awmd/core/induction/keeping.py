"""Which instances a routine keeps: a few checked, independent and fresh ones, and all that it needs."""

from collections import Counter
from collections.abc import Callable, Sequence

from awmd.core.induction.instances import Instance
from awmd.core.induction.ways import FRESHNESS

MAX_INSTANCES = 8


def without_copies(instances: Sequence[Instance]) -> list[Instance]:
    """Of the copies of one run, the first of the best grade."""
    kept: dict[str, Instance] = {}
    for instance in instances:
        held = kept.get(instance.source.fingerprint)
        if held is None or (instance.grade, instance.whole) > (held.grade, held.whole):
            kept[instance.source.fingerprint] = instance
    return list(kept.values())


def strengthens(kept: Sequence[Instance], new: Instance) -> bool:
    """Whether an instance that shows nothing new is still better evidence than one that is kept."""
    if len(kept) < MAX_INSTANCES:
        return True
    worth = _worth([*kept, new])
    second_newest = sorted(instance.at for instance in kept)[-2]
    is_fresher = new.at - second_newest > FRESHNESS and new.grade >= min(one.grade for one in kept)
    return worth[-1] > min(worth[:-1]) or is_fresher


def within_bound(
    instances: Sequence[Instance], essence: Callable[[Sequence[Instance]], object]
) -> list[Instance]:
    """Drops the least worth, passing over any without which the workflow's `essence` would change."""
    kept = list(instances)
    while len(kept) > MAX_INSTANCES:
        worth, wanted = _worth(kept), essence(kept)
        order = sorted(range(len(kept) - 1), key=lambda index: (worth[index], kept[index].at, -index))
        spare = (index for index in order if essence(kept[:index] + kept[index + 1 :]) == wanted)
        del kept[next(spare, order[0])]
    return kept


def _worth(instances: Sequence[Instance]) -> list[tuple[int, bool, bool]]:
    """Of a user's runs, only the first is an independent voice."""
    heard = Counter[str]()
    worth = []
    for instance in instances:
        independent = not instance.source.followed and not heard[instance.voice]
        heard[instance.voice] += not instance.source.followed
        worth.append((instance.grade, instance.whole, independent))
    return worth
