"""Whether a page shows what a workflow expects, and the answer that stands on it."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from awmd_client._memory import AnswerPlace, Expected
from awmd_client._shared.names import Reading
from awmd_client._shared.urls import path_fits
from awmd_client._shared.words import without_counts
from awmd_client.playwright._lines import CELL_ROLES, Line, lines_of

# What an alert says, on its own line or on the first below it.
_ALERT = re.compile(r'^ *- \'?alert(?::\n *-|:| ") ?(.+)', re.MULTILINE)


def checkable(expected: Expected | None, reading: Reading) -> Expected | None:
    """Without the lines that speak of a value which this goal leaves out. None if nothing is left."""
    if expected is None:
        return None
    shows, hides = (tuple(filter(reading.can_bind, texts)) for texts in (expected.shows, expected.hides))
    return replace(expected, shows=shows, hides=hides) if expected.url or shows or hides else None


def unmet(expected: Expected, url: str, page: str, reading: Reading) -> str | None:
    """The first thing that is not as expected, in words."""
    if expected.url and not path_fits(expected.url, url):
        return f"the page is not {expected.url}"
    texts = [line.text for line in lines_of(page)]
    for template in expected.shows:
        if not reading.fitting(template, texts):
            return f'the page does not show "{reading.bind(template)}"'
    for template in expected.hides:
        if reading.fitting(template, texts):
            return f'the page still shows "{reading.bind(template)}"'
    return None


def alerts_on(page: str) -> set[str]:
    return set(_ALERT.findall(page))


def _headings_above(lines: Sequence[Line], at: int) -> int | None:
    """A checksum of the column headings that stand last before this line."""
    headings: list[str] = []
    for role, text in reversed(lines[:at]):
        if role == "columnheader":
            headings.append(without_counts(text))
        elif role in CELL_ROLES and headings:
            break
    return zlib.crc32("\n".join(headings).encode(errors="replace")) if headings else None


def read_answer(place: AnswerPlace, lines: Sequence[Line], reading: Reading) -> str | None:
    """None unless exactly one answer stands there."""
    if not all(map(reading.can_bind, (place.prefix, place.suffix, place.below or ""))):
        return None
    candidates = [line.text for line in lines if line.role == place.role]
    if place.below is not None:
        anchors = reading.fitting(place.below, [line.text for line in lines])
        anchors = [at for at in anchors if place.headings in (None, _headings_above(lines, at))]
        beneath = (lines[anchor + 1 :][: place.within] for anchor in anchors)
        later = ([line.text for line in some if line.role == place.role] for some in beneath)
        candidates = [texts[place.distance - 1] for texts in later if len(texts) >= place.distance]
    prefix, suffix = reading.bind(place.prefix), reading.bind(place.suffix)
    answers = set()
    for text in candidates:
        start, end = len(prefix), len(text) - len(suffix)
        if (text[:start].lower(), text[end:].lower()) == (prefix.lower(), suffix.lower()):
            answers.add(text[start:end].strip())
    answers.discard("")
    return answers.pop() if len(answers) == 1 else None
