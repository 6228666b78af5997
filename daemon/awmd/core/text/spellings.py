"""A slot's `spellings`: a date, a padded number or a letter case that a form takes otherwise than a goal."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from awmd.core.shared.dates import read, written

# How to read the goal's value (the order of a date's day and month), and how to write it.
Spelling = tuple[str, str]
AS_SAID: Spelling = ("", "")

_CASES: dict[str, Callable[[str], str]] = {"": str, "lower case": str.lower, "upper case": str.upper}
_WIDTHS = {f"{width} digits": width for width in range(1, 17)}
_AMOUNTS = ("0.00", "0,00")
_AMOUNT = re.compile(r"\d{1,16}(?:\.\d\d?)?")
_UNGROUPED, _GROUPED = "no commas", re.compile(r"\d{1,16}(?:,\d{3})*(?:\.\d+)?")


def respell(said: str, spellings: Iterable[Spelling]) -> str | None:
    """None where the spellings disagree, as they do on 03/04/2027 until a run has shown which is meant."""
    results = {_respelled(said, spelling) for spelling in spellings or (AS_SAID,)} - {None}
    return results.pop() if len(results) == 1 else None


def _respelled(said: str, spelling: Spelling) -> str | None:
    order, form = spelling
    if form in _WIDTHS:
        return str(int(said)).zfill(_WIDTHS[form]) if said.isdecimal() and len(said) <= len(_WIDTHS) else None
    if form == _UNGROUPED:
        return said.replace(",", "") if _GROUPED.fullmatch(said) else None
    if form in _AMOUNTS:
        return f"{Decimal(said):.2f}".replace(".", form[1]) if _AMOUNT.fullmatch(said) else None
    if not order:
        return _CASES[form](said)
    day = read(said, order)
    return written(day, form) if day else None
