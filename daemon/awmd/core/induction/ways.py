"""Laying a routine's instances side by side, and finding the shortest way that they prove."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations
from operator import eq

from awmd.core.induction.instances import Instance, Move
from awmd.core.induction.patterns import is_same_task
from awmd.core.matching import steps as shapes
from awmd.core.text import slots

# Evidence that is older than other evidence by more than this loses a conflict with it.
FRESHNESS = timedelta(days=1)
CHECKED = 2


@dataclass(frozen=True)
class Way:
    """Steps in columns: `places[n][c]` is the index of the move that instance n has in column c."""

    # The first is the lead, whose moves the columns are.
    instances: tuple[Instance, ...]
    places: tuple[tuple[int | None, ...], ...]

    def column(self, index: int) -> list[tuple[Instance, Move]]:
        return [
            (instance, instance.moves[place])
            for instance, places in zip(self.instances, self.places, strict=True)
            if (place := places[index]) is not None
        ]

    def __len__(self) -> int:
        return len(self.places[0])


def strongest(instances: Sequence[Instance]) -> list[Instance]:
    """Weaker evidence never shapes what stronger evidence has shown."""
    best = max(instance.grade for instance in instances)
    return [instance for instance in instances if instance.grade == best]


def shortest_way(instances: Sequence[Instance]) -> Way:
    evidence = strongest(instances)
    lead = _lead(evidence)
    others = [instance for instance in evidence if instance is not lead]
    places = [tuple(range(len(lead.moves))), *(align(lead, other) for other in others)]
    needless = _needless(lead, others, places[1:]) if lead.grade == CHECKED else set()
    kept = [column for column in range(len(lead.moves)) if column not in needless]
    return Way((lead, *others), tuple(tuple(row[column] for column in kept) for row in places))


def _lead(evidence: Sequence[Instance]) -> Instance:
    """The shortest success. Where verdicts may be wrong, the way that most voices took."""
    newest = max(instance.at for instance in evidence)
    fresh = [instance for instance in evidence if newest - instance.at <= FRESHNESS]
    if len(fresh) > 1 and len({instance.shape for instance in fresh}) == 1:
        evidence = [instance for instance in evidence if instance.shape == fresh[0].shape]
    if evidence[0].grade == CHECKED:
        return min(evidence, key=lambda instance: len(instance.moves))
    voices = Counter(shape for shape, _ in {(instance.shape, instance.voice) for instance in evidence})
    return min(evidence, key=lambda instance: (-voices[instance.shape], len(instance.moves)))


def align(lead: Instance, other: Instance) -> tuple[int | None, ...]:
    """For each move of the lead, the other's. Moves that differ only in name pair up by their position."""
    ours, theirs = lead.shape, other.shape
    if ours == theirs:
        return tuple(range(len(ours)))
    # From the end, since a success ends with the step that mattered.
    backwards = shapes.common(ours[::-1], theirs[::-1], eq)
    pairs = [(len(ours) - 1 - i, len(theirs) - 1 - j) for i, j in reversed(backwards)]
    places: list[int | None] = [None] * len(ours)
    after = (0, 0)
    for i, j in (*pairs, (len(ours), len(theirs))):
        for a, b in zip(range(i - 1, after[0] - 1, -1), range(j - 1, after[1] - 1, -1), strict=False):
            if ours[a][:2] != theirs[b][:2]:
                break
            places[a] = b
        if i < len(ours):
            places[i] = j
        after = (i + 1, j + 1)
    return tuple(places)


def _needless(lead: Instance, others: Sequence[Instance], places: Sequence[Sequence[int | None]]) -> set[int]:
    """The lead's steps that two successes did without, unless those shared another means to the same end."""
    witnesses = []
    for other, row in zip(others, places, strict=True):
        if other.shape != lead.shape and is_same_task(lead.goal, other.goal):
            lacks = {
                c for c, at in enumerate(row) if at is None or not _is_like(lead.moves[c], other.moves[at])
            }
            extras = set(other.shape) - {
                other.shape[at] for c, at in enumerate(row) if at is not None and c not in lacks
            }
            witnesses.append((lacks, extras, _skipped(row, len(other.moves))))
    needless: set[int] = set()
    for one, another in combinations(witnesses, 2):
        if one[1].isdisjoint(another[1]):
            needless |= one[0] & another[0] & (one[2] | another[2])
    needless.discard(len(lead.moves) - 1)
    asked = {n for c, move in enumerate(lead.moves) if c not in needless for n in lead.asked_for(move)}
    needless = {column for column in needless if lead.asked_for(lead.moves[column]) <= asked}
    return needless if len(lead.moves) - len(needless) > 1 else set()


def _is_like(one: Move, other: Move) -> bool:
    return one.key == other.key or bool(slots.names(one.name) or slots.names(other.name))


def _skipped(row: Sequence[int | None], length: int) -> set[int]:
    """The columns that an instance passed over with no step of its own in their place."""
    skipped, waiting, previous = set[int](), [], -1
    for column, place in enumerate((*row, length)):
        if place is None:
            waiting.append(column)
            continue
        skipped.update(waiting if place == previous + 1 else ())
        waiting, previous = [], place
    return skipped


def is_same_errand(lead: Instance, other: Instance, places: Sequence[int]) -> bool:
    """Whether the other's further steps were needless: it had the same goal, and ended the same way."""
    if len(places) == len(other.moves):
        return True
    asked = {number for place in places for number in other.asked_for(other.moves[place])}
    uses_no_more = all(other.asked_for(move) <= asked for move in other.moves)
    return uses_no_more and places[-1] == len(other.moves) - 1 and is_same_task(lead.goal, other.goal)
