"""Which lines of a run's pages bear on its verdict, and at which moment each is to be shown.

A line is shown once: on the last page if it is still there, and else where it first appeared.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, compress, pairwise

from awmd.core.judging.page_lines import PageLine
from awmd.core.model.line_cache import LineCache
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.text.words import terms, tokens

_NOTICES = ("alert", "status", "dialog", "alertdialog")
_TITLES = ("title", "heading")
_STAND_ALONE = ("header", *_TITLES)
_MOST_GONE = 6
_MOST_FIGURES = 30
_CHARS_TO_HALVE = 4000
# What a line lends to those around it, by distance: a value often follows the line that names it.
_LENT = {-1: 0.4, 1: 0.6, 2: 0.45, 3: 0.3}
# One run has more lines than `terms` keeps.
_TERMS = LineCache(terms)


@dataclass(frozen=True)
class Moment:
    """A page as it was after so many steps."""

    steps: int
    lines: Sequence[PageLine]
    # The step before it typed, chose or sent something.
    follows_writing: bool = False
    # It has the address that the page before it had, but for the query.
    is_same_page: bool = False


@dataclass(slots=True)
class _Appeal:
    """What a line is worth wherever it stands."""

    # For its words, of which it lends a part.
    own: float
    to_any_task: float
    # The share of a new line's worth that it gets when it is new.
    as_news: float
    scale: float


@dataclass(slots=True)
class Shown:
    moment: int
    position: int
    # `+` if the step before brought it, `-` if that took it away, and `|` if it was there already.
    mark: str
    line: PageLine
    worth: float


def by_bearing(moments: Sequence[Moment], goal: str, answer: str) -> list[Shown]:
    """Best first. `goal` may hold the values that were typed too."""
    pages = [set(moment.lines) for moment in moments]
    weights = _weights(set().union(*pages), goal, answer)
    visited = [page for page, moment in zip(pages, moments, strict=True) if not moment.is_same_page]
    menus = set.intersection(*visited) if len(visited) > 1 else set()
    appeals = {line: _appeal(line, weight, line in menus) for line, weight in weights.items()}
    keys = [_keys(moment.lines) for moment in moments]
    shown: dict[object, Shown] = {}
    for at in (len(moments) - 1, *range(len(moments) - 1)) if moments else ():
        moment, weight = moments[at], _weight_of(at, moments)
        worths = _worths(moment, _news(keys[at], keys[at - 1] if at else ()), appeals)
        for place, (key, line, worth) in enumerate(zip(keys[at], moment.lines, worths, strict=True)):
            if not (first := shown.get(key)):
                mark = "+" if at and line not in pages[at - 1] else "|"
                shown[key] = Shown(at, place, mark, line, worth * weight)
            elif worth * weight > first.worth:
                first.worth = worth * weight
        if at and moment.follows_writing and moment.is_same_page:
            for line in _gone(pages[at - 1] - pages[at], weights):
                shown[at, line] = Shown(at, len(moment.lines), "-", line, (weights[line] + 1) * weight)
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


def _weights(distinct: Set[PageLine], goal: str, answer: str) -> dict[PageLine, float]:
    """For each line, its share of the goal and of the answer. A rare word counts for more."""
    asked, wanted = terms(goal), terms(goal) | terms(answer)
    lines = {line: _TERMS[line.text] & wanted for line in distinct}
    spread = Counter(chain.from_iterable(lines.values()))

    def share(found: frozenset[str]) -> float:
        return min(2.5, sum(min(1, len(term) / 4) * spread[term] ** -0.35 for term in found))

    shares = {found: share(found & asked) + share(found - asked) for found in set(lines.values())}
    return {line: shares[found] for line, found in lines.items()}


def _appeal(line: PageLine, weight: float, is_menu: bool) -> _Appeal:
    if is_menu:
        return _Appeal(0.3 * weight, _worth_to_any_task(line), as_news=0, scale=0.3)
    is_control = line.role in CONTROL_ROLES and not line.is_set
    scale = 0.4 if line.role == "option" and is_control else 1
    return _Appeal(weight, _worth_to_any_task(line), 0.5 if is_control else 1, scale)


def _news(keys: Sequence[object], before: Sequence[object]) -> list[int]:
    """Their places. A line that only moved, as a sorted list's do, is news too."""
    old = set(before)
    return [place for place, key in enumerate(keys) if key not in old]


def _worths(moment: Moment, news: Sequence[int], appeals: Mapping[PageLine, _Appeal]) -> list[float]:
    lines = [appeals[line] for line in moment.lines]
    lent = _lent([line.own for line in lines])
    worths = [line.own + more + line.to_any_task for line, more in zip(lines, lent, strict=True)]
    for rank, place in enumerate(news):
        # The top of a list settles "the most" and "the latest", and a small change is all telling.
        novelty = 1.2 / math.sqrt(1 + rank / 8) + 2 * moment.follows_writing / math.sqrt(len(news))
        worths[place] += novelty * lines[place].as_news
    worths = [worth * line.scale for worth, line in zip(worths, lines, strict=True)]
    _raise_headers(moment.lines, worths)
    return worths


def _lent(own: Sequence[float]) -> list[float]:
    """For each line, the most that one of those around it lends."""
    lent = [0.0] * len(own)
    for place in compress(range(len(own)), own):
        for way, part in _LENT.items():
            if 0 <= place + way < len(own) and own[place] * part > lent[place + way]:
                lent[place + way] = own[place] * part
    return lent


def _gone(lines: Set[PageLine], weights: Mapping[PageLine, float]) -> list[PageLine]:
    """Those to show, of the lines that a step took away."""
    if len(lines) > _MOST_GONE:
        return []
    telling = (line for line in lines if not line.is_set and line.role not in (*CONTROL_ROLES, "header"))
    return sorted(telling, key=lambda line: (-weights[line], line))


def _keys(lines: Sequence[PageLine]) -> list[object]:
    """A short line, such as a price, says something else below another line."""
    pairs = pairwise([PageLine("", ""), *lines])
    return [line if line.is_set or line.role in _STAND_ALONE else (above, line) for above, line in pairs]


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
