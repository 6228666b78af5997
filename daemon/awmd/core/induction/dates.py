"""Recognising one date in two spellings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from awmd.core.induction.vocabulary import MONTHS

_MONTH = rf"(?:{MONTHS})\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? \d{4}\b)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?\b|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)\b"
    rf"|{_MONTH} {_DAY}{_YEAR}|{_DAY} (?:of )?{_MONTH}{_YEAR}|{_MONTH},? \d{{4}}\b)",
    re.IGNORECASE,
)
_MONTH_NUMBERS = {month[:3]: number for number, month in enumerate(re.findall(r"(?:^|\|)(\w{3})", MONTHS), 1)}
_ORDERS = {"YMD": ("YYYY", "MM", "DD"), "MDY": ("MM", "DD", "YYYY"), "DMY": ("DD", "MM", "YYYY")}


@dataclass(frozen=True)
class Date:
    span: tuple[int, int]
    # (year or None, month, day or None) for each way to read it, with the form that it then has.
    readings: tuple[tuple[tuple[int | None, int, int | None], str | None], ...]

    @property
    def form(self) -> str | None:
        """Such as MM/DD/YYYY, if only one reading is a date."""
        forms = [form for (_, month, day), form in self.readings if month <= 12 and (day or 0) <= 31]
        return forms[0] if len(forms) == 1 else None

    def forms_as(self, other: "Date") -> list[str | None]:
        """The forms in which this is the other date. Empty if it is another day."""
        return [
            form
            for (year, month, day), form in self.readings
            if any(
                (month, day) == (m, d) and (not year or not y or year == y) for (y, m, d), _ in other.readings
            )
        ]


def dates(text: str) -> Iterator[Date]:
    for found in _DATE.finditer(text):
        spelling = found[0].rstrip(".")
        span = found.start(), found.start() + len(spelling)
        numbers = re.findall(r"\d+", spelling)
        if month := re.search(MONTHS, spelling.lower()):
            year = next((int(number) % 100 for number in numbers if len(number) == 4), None)
            day = next((int(number) for number in numbers if len(number) <= 2), None)
            yield Date(span, (((year, _MONTH_NUMBERS[month[0][:3]], day), None),))
        elif len(numbers) == 3:
            orders = ("YMD",) if len(numbers[0]) == 4 else ("MDY", "DMY")
            yield Date(span, tuple(_reading(numbers, order, spelling[len(numbers[0])]) for order in orders))


def _reading(numbers: list[str], order: str, separator: str) -> tuple[tuple[int, int, int], str]:
    year, month, day = (numbers[order.index(part)] for part in "YMD")
    form = separator.join(_ORDERS[order]).replace("YYYY", "Y" * len(year))
    return (int(year) % 100, int(month), int(day)), form
