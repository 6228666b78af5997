"""Dates, as goals and forms write them."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import product

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    r"(?<![\d/.-])(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\b{_MONTH} {_DAY},? \d{{4}}|{_DAY} (?:of )?{_MONTH},? \d{{4}})(?!\d)",
    re.IGNORECASE,
)
_FIELD = re.compile("Y+|M+|D+")
# Padded ones first: where the runs bear out both, those are the safer.
FORMS = (
    *(mark.join(("YYYY", "MM", "DD")) for mark in "-/."),
    *(
        mark.join((*order, year))
        for order in (("MM", "DD"), ("DD", "MM"), ("M", "D"), ("D", "M"))
        for mark, year in product("/.-", ("YYYY", "YY"))
    ),
    *("MMMM D, YYYY", "D MMMM YYYY", "MMM D, YYYY", "D MMM YYYY"),
)


def dates_in(text: str) -> Iterator[str]:
    return (found[0] for found in _DATE.finditer(text))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.strip()))


@lru_cache(maxsize=8192)
def written(day: date, form: str) -> str:
    """Cached, since a task's dates are tried in every form again whenever it has a new run."""
    fields = {"YYYY": f"{day:%Y}", "YY": f"{day:%y}", "MMMM": f"{day:%B}", "MMM": f"{day:%b}"}
    fields |= {"MM": f"{day:%m}", "M": str(day.month), "DD": f"{day:%d}", "D": str(day.day)}
    return _FIELD.sub(lambda field: fields[field[0]], form)


@lru_cache(maxsize=1024)
def read(text: str, order: str) -> date | None:
    """`order` is DM or MD, for a date such as 03/04/2027."""
    if not is_date(text):
        return None
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 2:
        named = next((number for name, number in _MONTHS.items() if name in text.lower()), 0)
        year, month, day = int(numbers[1]), named, int(numbers[0])
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        month, day, year = int(numbers[order.index("M")]), int(numbers[order.index("D")]), int(numbers[2])
    with suppress(ValueError):
        return date(year + 2000 * (year < 100), month, day)
    return None
