"""Whether a page shows what was expected, and the answer that stands on it, by the executor's own rules."""

import zlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import islice

from awmd.core.matching.targets import NO_ARGUMENTS, fitting
from awmd.core.model.evidence import AnswerPlace
from awmd.core.model.lines import CELL_ROLES, Line
from awmd.core.text import slots
from awmd.core.text.urls import segments
from awmd.core.text.words import without_counts

# In a path, a segment that differs from run to run.
ANY_SEGMENT = "*"


def is_open_segment(segment: str) -> bool:
    return segment == ANY_SEGMENT or bool(slots.names(segment))


def path_fits(template: str, url: str) -> bool:
    wanted, found = segments(template), segments(url)
    return len(wanted) == len(found) and all(
        is_open_segment(one) or slots.fill(one, {}) == other for one, other in zip(wanted, found, strict=True)
    )


def headings_above(lines: Sequence[Line], at: int) -> int | None:
    """A checksum of the column headings that stand last before this line."""
    headings: list[str] = []
    for role, text in reversed(lines[:at]):
        if role == "columnheader":
            headings.append(without_counts(text))
        elif role in CELL_ROLES and headings:
            break
    return zlib.crc32("\n".join(headings).encode(errors="replace")) if headings else None


def read_answer(
    place: AnswerPlace, lines: Sequence[Line], arguments: Mapping[str, str] = NO_ARGUMENTS, goal: str = ""
) -> str | None:
    """None unless exactly one answer stands there."""
    if place.below is None:
        candidates = [line for line in lines if line.role == place.role]
    else:
        candidates = []
        # A long table has an anchor in every row, and all of them are under the same headings.
        ends = [0, *(at + 1 for at, line in enumerate(lines) if line.role == "columnheader")]
        above = cache(partial(headings_above, lines))
        for anchor in fitting(place.below, [line.text for line in lines], arguments, goal):
            following = lines[anchor + 1 : place.within and anchor + 1 + place.within]
            later = (line for line in following if line.role == place.role)
            is_as_taught = place.headings in (None, above(ends[bisect_right(ends, anchor) - 1]))
            candidates += islice(later, place.distance - 1, place.distance) if is_as_taught else ()
    prefix, suffix = slots.fill(place.prefix, arguments), slots.fill(place.suffix, arguments)
    answers = {
        text[len(prefix) : len(text) - len(suffix)].strip()
        for _, text in candidates
        if text[: len(prefix)].lower() == prefix.lower()
        and text[len(text) - len(suffix) :].lower() == suffix.lower()
    } - {""}
    return answers.pop() if len(answers) == 1 else None
