"""Which lines of a run's pages bear on its verdict, and at which moment each is to be shown.

A line is shown once: on the last page if it is still there, and else where it first appeared.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from awmd.core.judging.page_lines import PageLine
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.text.words import terms, tokens

_NOTICES = ("alert", "status", "dialog", "alertdialog")
_TITLES = ("title", "heading")
_MOST_GONE = 6
_MOST_FIGURES = 30
_CHARS_TO_HALVE = 4000
# What a line lends to those around it, by distance: a value often follows the line that names it.
_LENT = {-1: 0.4, 1: 0.6, 2: 0.45, 3: 0.3}


@dataclass(frozen=True)
class Moment:
    """A page as it was after so many steps."""

    steps: int
    lines: Sequence[PageLine]
    # The step before it typed, chose or sent something.
    follows_writing: bool = False
    # It has the address that the page before it had, but for the query.
    is_same_page: bool = False


@dataclass
class Shown:
    moment: int
    position: int
    # `+` if the step before brought it, `-` if that took it away, and `|` if it was there already.
    mark: str
    line: PageLine
    worth: float


def by_bearing(moments: Sequence[Moment], goal: str, answer: str) -> list[Shown]:
    """Best first. `goal` may hold the values that were typed too."""
    weights = _weights(moments, goal, answer)
    pages = [set(moment.lines) for moment in moments]
    visited = [page for page, moment in zip(pages, moments, strict=True) if not moment.is_same_page]
    menus = set.intersection(*visited) if len(visited) > 1 else set()
    shown: dict[object, Shown] = {}
    for at in (len(moments) - 1, *range(len(moments) - 1)) if moments else ():
        before = moments[at - 1].lines if at else None
        weight = _weight_of(at, moments)
        for key, one in _of_moment(at, moments[at], before, weights, menus):
            one.worth *= weight
            first = shown.setdefault(key, one)
            first.worth = max(first.worth, one.worth)
    for figure in list(dict.fromkeys(_figures(answer)))[:_MOST_FIGURES]:
        holding = [one for one in shown.values() if figure in one.line.text.lower()]
        for one in holding:
            one.worth += 2 / len(holding)
    # Each line of a page makes the next worth less, so that one long list cannot crowd out the other pages.
    spent = Counter[int]()
    for one in sorted(shown.values(), key=_rank):
        one.worth /= 1 + spent[one.moment] / _CHARS_TO_HALVE
        spent[one.moment] += len(one.line.text)
    return sorted(shown.values(), key=_rank)


def _figures(answer: str) -> Iterator[str]:
    """The line that an answer's amount, date or id was read off counts, however early it stood."""
    return (one.text for one in tokens(answer) if len(one.text) > 2 and any(map(str.isdigit, one.text)))


def _rank(one: Shown) -> float:
    return float(-one.worth / (len(one.line.text) + 40) ** 0.3)


def _weight_of(at: int, moments: Sequence[Moment]) -> float:
    """Later pages count for more, and so does the state in which a page was left."""
    if at == len(moments) - 1:
        return 1
    if moments[at].steps == 0:
        return 0.35
    return (0.6 + 0.3 * at / len(moments)) * (0.6 if moments[at + 1].is_same_page else 1)


def _weights(moments: Sequence[Moment], goal: str, answer: str) -> dict[PageLine, float]:
    """For each distinct line, its share of the goal and of the answer. A rare word counts for more."""
    lines = {line: terms(line.text) for line in chain.from_iterable(one.lines for one in moments)}
    asked, claimed = terms(goal), terms(answer) - terms(goal)
    spread = Counter(chain.from_iterable(found & (asked | claimed) for found in lines.values()))

    def share(found: frozenset[str]) -> float:
        return min(2.5, sum(min(1, len(term) / 4) * spread[term] ** -0.35 for term in found))

    return {line: share(found & asked) + share(found & claimed) for line, found in lines.items()}


def _of_moment(
    at: int,
    moment: Moment,
    before: Sequence[PageLine] | None,
    weights: dict[PageLine, float],
    menus: set[PageLine],
) -> Iterator[tuple[object, Shown]]:
    lines, old, old_keys = moment.lines, set(before or ()), set(_keys(before or ()))
    keys = _keys(lines)
    # A line that only moved, as a sorted list's do, is news too.
    news = {place: rank for rank, place in enumerate(n for n, key in enumerate(keys) if key not in old_keys)}
    own = [weights[line] * (0.3 if line in menus else 1) for line in lines]
    worths = []
    for place, line in enumerate(lines):
        lent = (own[place - way] * part for way, part in _LENT.items() if 0 <= place - way < len(lines))
        worth = own[place] + max(lent, default=0) + _worth_to_any_task(line)
        is_control = line.role in CONTROL_ROLES and not line.is_set
        if place in news and line not in menus:
            # The top of a list settles "the most" and "the latest", and a small change is all telling.
            novelty = 1.2 / math.sqrt(1 + news[place] / 8) + 2 * moment.follows_writing / math.sqrt(len(news))
            worth += novelty * (0.5 if is_control else 1)
        worths.append(worth * (0.3 if line in menus else 0.4 if line.role == "option" and is_control else 1))
    _raise_headers(lines, worths)
    for place, (key, line) in enumerate(zip(keys, lines, strict=True)):
        mark = "+" if before is not None and line not in old else "|"
        yield key, Shown(at, place, mark, line, worths[place])
    if before and moment.follows_writing and moment.is_same_page:
        gone = sorted(old - set(lines), key=lambda line: (-weights[line], line))
        for line in gone if len(gone) <= _MOST_GONE else ():
            if not line.is_set and line.role not in (*CONTROL_ROLES, "header"):
                yield (at, line), Shown(at, len(lines), "-", line, weights[line] + 1)


def _keys(lines: Sequence[PageLine]) -> list[object]:
    """A short line, such as a price, says something else below another line."""
    pairs = pairwise([PageLine("", ""), *lines])
    return [
        line if line.is_set or line.role in ("header", *_TITLES) else (above, line) for above, line in pairs
    ]


def _worth_to_any_task(line: PageLine) -> float:
    if line.role in _NOTICES:
        return 3
    return 1.5 if line.is_set else 0.8 if line.role in _TITLES else 0


def _raise_headers(lines: Sequence[PageLine], worths: list[float]) -> None:
    """A row means little without the names of its columns."""
    header = None
    for place, line in enumerate(lines):
        header = place if line.role == "header" else header
        if line.role == "row" and header is not None:
            worths[header] = max(worths[header], 1.1 * worths[place])
