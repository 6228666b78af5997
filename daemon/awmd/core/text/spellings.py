"""A value that a goal spells one way and a form takes another: a date, a padded number or a letter case."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import product

from awmd.core.shared.dates import FORMS, is_date, read, written

# How to read the goal's value (the order of a date's day and month), and how to write it.
Spelling = tuple[str, str]
AS_SAID: Spelling = ("", "")

_CASES: dict[str, Callable[[str], str]] = {"": str, "lower case": str.lower, "upper case": str.upper}
_WIDTHS = {f"{width} digits": width for width in range(1, 17)}
_AMOUNTS = ("0.00", "0,00")
_AMOUNT = re.compile(r"\d{1,16}(?:\.\d\d?)?")
_UNGROUPED, _GROUPED = "no commas", re.compile(r"\d{1,16}(?:,\d{3})*(?:\.\d+)?")
_PLAIN: tuple[Spelling, ...] = tuple(product(("",), (*_CASES, _UNGROUPED, *_WIDTHS, *_AMOUNTS)))
_ALL: tuple[Spelling, ...] = (*_PLAIN, *product(("DM", "MD"), FORMS))


def is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text))


@lru_cache(maxsize=4096)
def spellings_between(said: str, typed: str) -> frozenset[Spelling]:
    """Each way to get from the one to the other."""
    tried = _ALL if is_date(typed) else _PLAIN
    wanted = {spelling: typed.lower() if spelling[0] else typed for spelling in tried}
    return frozenset(one for one, text in wanted.items() if text == _cased(one, _respelled(said, one)))


def simplest(spellings: Iterable[Spelling]) -> tuple[Spelling, ...]:
    """Of those that every run bears out, the ones to go by. None, where a value is typed as it is said."""
    ordered = sorted(spellings, key=_ALL.index)
    dated = [one for one in ordered if one[0]]
    unpadded: dict[Spelling, Spelling] = {}
    for order, form in dated:
        unpadded.setdefault((order, form.replace("MM", "M").replace("DD", "D")), (order, form))
    return tuple(unpadded.values()) if dated else tuple(one for one in ordered[:1] if one != AS_SAID)


def respell(said: str, spellings: Iterable[Spelling]) -> str | None:
    """None where the spellings disagree, as they do on 03/04/2027 until a run has shown which is meant."""
    results = {_respelled(said, spelling) for spelling in spellings or (AS_SAID,)} - {None}
    return results.pop() if len(results) == 1 else None


def date_form(dates: Iterable[str]) -> str | None:
    """Such as MM/DD/YYYY, if only one form fits them all."""
    fitting = set(_ALL).intersection(*(spellings_between(text, text) for text in dates))
    forms = {form for order, form in simplest(fitting) if order}
    return forms.pop() if len(forms) == 1 else None


def _cased(spelling: Spelling, text: str | None) -> str | None:
    return text.lower() if text and spelling[0] else text


def _respelled(said: str, spelling: Spelling) -> str | None:
    order, form = spelling
    if form in _WIDTHS:
        return str(int(said)).zfill(_WIDTHS[form]) if said.isdecimal() and len(said) <= len(_WIDTHS) else None
    if form == _UNGROUPED:
        return said.replace(",", "") if _GROUPED.fullmatch(said) else None
    if form in _AMOUNTS:
        return f"{Decimal(said):.2f}".replace(".", form[1]) if is_amount(said) else None
    if not order:
        return _CASES[form](said)
    day = read(said, order)
    return written(day, form) if day else None
