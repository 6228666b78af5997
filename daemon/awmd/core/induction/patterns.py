"""Comparing and merging goal patterns."""

from collections.abc import Iterable
from functools import lru_cache

from awmd.core.retrieval.pieces import SLOT, Pieces, differences, pieces
from awmd.core.text import slots

# The most words that one slot may stand for when two goals are compared.
_SLOT_WORDS = 6
_LEAST_SHARED = 0.6


def task_of(pattern: str) -> tuple[str, ...]:
    return pieces(pattern).keys


def is_same_task(one: str, other: str) -> bool:
    """Whether the two differ only where one of them has a slot."""
    a, b = pieces(one).keys, pieces(other).keys
    if a == b:
        return True
    gaps = [(a[i:j], b[k:m]) for i, j, k, m in differences(a, b)]
    shared = len(a) - sum(len(ours) for ours, _ in gaps)
    return shared > len(gaps) and all(_is_slot_for(x, y) or _is_slot_for(y, x) for x, y in gaps)


def _is_slot_for(keys: tuple[str, ...], other: tuple[str, ...]) -> bool:
    is_slot = tuple(key for key in keys if key != '"') == (SLOT,)
    return (is_slot and 0 < len(other) <= _SLOT_WORDS and SLOT not in other) or {*keys, *other} == {'"'}


def generalised(patterns: Iterable[str], parameters: frozenset[str]) -> list[str]:
    """Patterns that differ in a few words become one, with slots for those."""
    kept: list[str] = []
    for pattern in dict.fromkeys(patterns):
        for index, earlier in enumerate(kept):
            if both := merged(earlier, pattern, parameters):
                kept[index] = both
                break
        else:
            kept.append(pattern)
    return list(dict.fromkeys(kept))


@lru_cache(maxsize=4096)
def merged(one: str, other: str, parameters: frozenset[str]) -> str | None:
    """The first pattern, changed no more than it takes to cover the second. None if they are too unlike."""
    a, b = pieces(one), pieces(other)
    gaps = list(differences(a.keys, b.keys))
    text, lost = one, 0
    taken = set(slots.names(one)) | parameters
    for i, j, k, m in reversed(gaps):
        replacement = _slot_for(a, i, j, b, k, m, parameters, taken)
        if replacement is None:
            return None
        taken.add(replacement)
        lost += sum(key != SLOT and key.isalnum() for key in a.keys[i:j])
        text = f"{text[: a.spans[i][0]]}{{{replacement}}}{text[a.spans[j - 1][1] :]}"
    said = sum(key != SLOT and key.isalnum() for key in a.keys)
    if (gaps and said - lost < max(_LEAST_SHARED * said, 1)) or not _agree(a, b, gaps, parameters):
        return None
    return text


def _slot_for(
    a: Pieces, i: int, j: int, b: Pieces, k: int, m: int, parameters: frozenset[str], taken: set[str]
) -> str | None:
    ours, theirs = a.slot_names(i, j), b.slot_names(k, m)
    wanted = parameters.intersection(ours + theirs)
    if i == j or k == m or (i == 0 and not ours) or (not ours and max(j - i, m - k) > _SLOT_WORDS):
        return None
    if not wanted:
        spare = (f"detail_{number}" if number > 1 else "detail" for number in range(1, len(taken) + 2))
        return ours[0] if ours else next(name for name in spare if name not in taken)
    # A parameter must still be read whole and alone from either goal.
    is_clean = (not ours or j - i == 1) and (not theirs or m - k == 1) and max(j - i, m - k) <= _SLOT_WORDS
    name = min(wanted)
    return name if is_clean and (name in ours or name not in slots.names(a.text)) else None


def _agree(a: Pieces, b: Pieces, gaps: list[tuple[int, int, int, int]], parameters: frozenset[str]) -> bool:
    """Whether each parameter that the second reads outside the gaps is read there by the first too."""
    i = k = 0
    for gap in (*gaps, (len(a.keys), 0, len(b.keys), 0)):
        pairs = zip(a.slot_names(i, gap[0]), b.slot_names(k, gap[2]), strict=True)
        if any(theirs in parameters and ours != theirs for ours, theirs in pairs):
            return False
        i, k = gap[1], gap[3]
    return True


def covers(pattern: str, other: str) -> bool:
    """Whether the other differs only where the pattern has a slot."""
    a, b = pieces(pattern).keys, pieces(other).keys
    return a == b or slots.fits(" ".join(a).replace(SLOT, "{x}"), " ".join(b))
