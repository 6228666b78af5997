"""Reading a workflow's arguments from a goal, by the goal patterns that it has served."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from awmd.core.retrieval.pieces import SLOT, Pieces, comparable, differences
from awmd.core.retrieval.pieces import pieces as pieces_of
from awmd.core.retrieval.terms import FUNCTION_WORDS, WORD
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED

_END = ".?!。？ "
_NUMBER = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{0,12}-?\d[A-Za-z\d]*(?:[-.,:/]\d[A-Za-z\d]*)*")
_NUMBER_SLOT = re.compile(r"(?:^|_)(?:number|count|year)(?:_\d+)?$")
_NUMBERED = re.compile(r"(?i)(?:number|no\.?|id) #?(\S*\d\S*)")
_QUOTED = re.compile(r'(?<!\w)"([^"]{1,500})"(?!\w)')
_DOUBLE_QUOTE = re.compile('["“”]')
_FURTHER_CLAUSE = re.compile(r",? (?:and then|then|please)\b")
_MAX_ARGUMENT_CHARS = 500
_MAX_LOOSE_WORDS = 12
_LEAST_SHARED = 0.5


@dataclass(frozen=True)
class Request:
    """A goal, on one line, and as it is compared."""

    text: str
    folded: str

    @classmethod
    def of(cls, goal: str) -> "Request":
        text = " ".join(unicodedata.normalize("NFC", goal).split())
        return cls(text, comparable(text))


@lru_cache(maxsize=16_384)
def _parts(pattern: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    literals, names = slots.split(Request.of(pattern).text)
    literals[-1] = literals[-1].rstrip(_END)
    return tuple(map(comparable, literals)), tuple(names)


def exact_fit(pattern: str, request: Request) -> dict[str, tuple[int, int]] | None:
    """Where each slot's value stands, if the goal is the pattern word for word. Takes linear time."""
    (first, *rest), names = _parts(pattern)
    goal = request.folded.rstrip(_END)
    if not goal.startswith(first) or not rest:
        return {} if goal == first else None
    end = len(goal) - len(rest[-1])
    if not goal.endswith(rest[-1]):
        return None
    spans, position = {}, len(first)
    for index, (name, literal) in enumerate(zip(names, rest, strict=True)):
        found = end if index == len(names) - 1 else _find(literal, request, position + 1, end)
        if found <= position:
            return None
        spans[name] = (position, found)
        position = found + len(literal)
    return spans


def _find(literal: str, request: Request, start: int, end: int) -> int:
    """In lower case if it stands so, since the "With" of a title is part of the title."""
    found = request.text.find(literal, start, end)
    return found if found >= 0 else request.folded.find(literal, start, end)


def read_arguments(
    patterns: Iterable[str], parameters: Iterable[str], request: Request, *, loosely: bool
) -> dict[str, str]:
    """`patterns` are tried in order. What cannot be read with some confidence is left out."""
    wanted, patterns = list(parameters), list(patterns)
    found = {mark[1]: mark[0] for mark in REDACTED.finditer(request.text) if mark[1] in wanted}
    readings = [dict(_exact(spans, request)) for p in patterns if (spans := exact_fit(p, request))]
    if loosely and not readings:
        readings = [dict(_loose(pieces_of(pattern), request)) for pattern in patterns[:2]]
    # Of two patterns that fit, the one that says more leaves less in its slots.
    best = max(readings, key=lambda r: (len(r.keys() & wanted), -sum(map(len, r.values()))), default={})
    found |= {name: value for name, value in best.items() if 0 < len(value) <= _MAX_ARGUMENT_CHARS}
    return {name: found[name] for name in wanted if name in found}


def _exact(spans: dict[str, tuple[int, int]], request: Request) -> Iterator[tuple[str, str]]:
    for name, (start, end) in spans.items():
        is_quoted = request.folded[start - 1 : start] == '"' == request.folded[end : end + 1]
        value = request.text[start:end]
        yield name, _to_closing_quote(value) if is_quoted else _tidy(name, value)


def _to_closing_quote(value: str) -> str:
    """In `"Pa" and ends with "ea"`, the first value ends at its own quote. A quotation inside it stays."""
    mark = _DOUBLE_QUOTE.search(value)
    closes = mark is not None and value[: mark.start()][-1:].strip() and value[mark.end() :][:1] in " ,;"
    return value[: mark.start()] if mark and closes and _DOUBLE_QUOTE.search(value, mark.end()) else value


def _tidy(name: str, value: str) -> str:
    """The value itself, where the slot's place in the goal holds more."""
    folded = comparable(value)
    quoted = list(_QUOTED.finditer(folded))
    if len(quoted) == 1 and (quoted[0].start() == 0 or quoted[0].end() == len(value)):
        return value[quoted[0].start(1) : quoted[0].end(1)]
    if _NUMBER_SLOT.search(name) and not REDACTED.search(value):
        numbers = _NUMBER.findall(value)
        if len(numbers) != 1 and " " not in value:
            return value
        return str(numbers[0]) if len(numbers) == 1 else ""
    if numbered := _NUMBERED.fullmatch(value):
        return numbered[1]
    further = _FURTHER_CLAUSE.search(folded)
    return value[: further.start() if further else None].strip(" ,")


def _loose(pattern: Pieces, request: Request) -> Iterator[tuple[str, str]]:
    """For a goal in other words: a slot takes what stands between the words that still match."""
    goal = pieces_of(slots.escape(request.text))
    gaps = list(differences(pattern.keys, goal.keys))
    unshared = {at for i, j, _, _ in gaps for at in range(i, j)}
    telling = [at for at, key in enumerate(pattern.keys) if WORD.match(key) and key not in FUNCTION_WORDS]
    shared = sum(at not in unshared for at in telling)
    is_close = shared >= _LEAST_SHARED * len(telling)
    shifted = _shifted(pattern, goal, gaps)
    for i, j, k, m in gaps if shared else ():
        names = pattern.slot_names(i, j)
        text = slots.fill(goal.stretch(k, m), {})
        if len(names) != 1 or not text or names[0] in shifted:
            continue
        is_alone = all(key in (SLOT, '"', "#") for key in pattern.keys[i:j])
        is_quoted = goal.keys[k - 1 : k] == ('"',) == goal.keys[m : m + 1] and '"' not in goal.keys[k:m]
        follows_its_word = i > 0 and i - 1 in telling
        if is_alone and is_quoted and is_close:
            yield names[0], text
        elif (is_close or follows_its_word) and _NUMBER_SLOT.search(names[0]):
            yield names[0], _tidy(names[0], text) if _NUMBER.search(text) else ""
        elif (
            is_close
            and is_alone
            and m - k <= _MAX_LOOSE_WORDS
            and (follows_its_word or shared == len(telling))
        ):
            yield names[0], _tidy(names[0], text)
    yield from _lone_values(pattern, request) if is_close else ()


def _shifted(pattern: Pieces, goal: Pieces, gaps: Iterable[tuple[int, int, int, int]]) -> set[str]:
    """The slots of each list, such as an address, for which the goal has more values or fewer."""
    unpaired = {
        at for i, j, k, m in gaps if "," in (*pattern.keys[i:j], *goal.keys[k:m]) for at in range(i, j)
    }
    shifted: set[str] = set()
    for _, places in groupby(range(len(pattern.keys)), lambda at: pattern.keys[at] in (SLOT, ",")):
        row = list(places)
        names = pattern.slot_names(row[0], row[-1] + 1)
        if len(names) > 1 and not unpaired.isdisjoint(row):
            shifted.update(names)
    return shifted


def _lone_values(pattern: Pieces, request: Request) -> Iterator[tuple[str, str]]:
    """A pattern's only slot takes the goal's only quotation, or if it is for a number, its only number."""
    names = pattern.slot_names(0, len(pattern.keys))
    if len(names) != 1:
        return
    if _NUMBER_SLOT.search(names[0]):
        values = [number[0] for number in _NUMBER.finditer(request.text)]
    else:
        values = [request.text[q.start(1) : q.end(1)] for q in _QUOTED.finditer(request.folded)]
    if len(values) == 1:
        yield names[0], values[0]
