"""The ways in which a site may spell a value of the goal, or a part of one. Each has a name that is stored.

spell("Web Shop", "slug") is "web-shop", and spell("3 May 2027", "date_DDsMMsYYYY") is "03/05/2027".
"""

import html
import json
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from . import dates

Value = str | tuple[str, ...]

# A list's length. It is looked for only in what a site says afterwards.
COUNT = "count"

_AMOUNT = re.compile(r"[$€£¥]? ?(\d{1,3}(?:,\d{3})+|\d{1,16})(\.\d\d?)? ?[$€£¥%]?")
_PADDED = re.compile(r"padded_(\d\d?)")
_CHARACTERS = re.compile(r"characters_(\d{1,3})_(\d{1,3})_of_(\d{1,3})")
# A slot's name has no room for punctuation.
_DATE_MARKS, _DATE_LETTERS = "-/., ", "hspc_"
_DATE_FORMS = (*dates.FORMS, "D", "DD", "M", "MM", "MMMM", "MMM", "YYYY")
_JOINTS = {"list": ", ", "tight_list": ",", "spaced_list": " ", "lines": "\n"}


def as_list(value: Value) -> tuple[str, ...]:
    """Its items, or itself as the only one."""
    return (value,) if isinstance(value, str) else tuple(value)


def _joined(text: str, joint: str) -> str | None:
    """None for a text with marks, or "age < 18" and "age > 18" would be one address."""
    return joint.join(text.lower().split()) if re.fullmatch(r"[^\W_]+(?: [^\W_]+)*", text) else None


def _amount(text: str, write: Callable[[Decimal], str]) -> str | None:
    found = _AMOUNT.fullmatch(text)
    return write(Decimal(found[1].replace(",", "") + (found[2] or ""))) if found else None


def _digits(text: str) -> str | None:
    runs = re.findall(r"\d+", text)
    return runs[0] if len(runs) == 1 else None


def _word(text: str, index: int) -> str | None:
    """Of three words, nothing says where the first name ends."""
    return text.split()[index] if len(text.split()) == 2 else None


_PLAIN: dict[str, Callable[[str], str | None]] = {
    "": str,
    "lower": str.lower,
    "upper": str.upper,
    "capital": lambda text: text[:1].upper() + text[1:],
    "underscored": lambda text: text.replace(" ", "_"),
    "slug": lambda text: _joined(text, "-"),
    "snake": lambda text: _joined(text, "_"),
    "html": lambda text: html.escape(text, quote=False),
    "json": lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    "number": lambda text: _amount(text, lambda amount: f"{amount.normalize():f}"),
    "amount": lambda text: _amount(text, lambda amount: f"{amount:.2f}"),
    "amount_comma": lambda text: _amount(text, lambda amount: f"{amount:.2f}".replace(".", ",")),
    "cents": lambda text: _amount(text, lambda amount: str(int(amount * 100))),
    "file_name": lambda text: re.split(r"[/\\]", text)[-1],
    "digits": _digits,
    "first_word": lambda text: _word(text, 0),
    "second_word": lambda text: _word(text, 1),
}
# These leave some of the value out.
_PARTS = re.compile(r"digits|\w+_word|characters_\w+|(?:date|dm|md)_(?:D+|M+|Y+)")


def is_part(spelling: str) -> bool:
    return bool(_PARTS.fullmatch(spelling))


def spell(value: Value, spelling: str) -> str | None:
    """None where the value has no such spelling."""
    if not isinstance(value, str):
        if spelling == COUNT:
            return str(len(value))
        return _JOINTS[spelling].join(value) if spelling in _JOINTS else None
    if spelling in _PLAIN:
        return _PLAIN[spelling](value)
    if padded := _PADDED.fullmatch(spelling):
        return value.zfill(int(padded[1])) if value.isdecimal() else None
    if part := _CHARACTERS.fullmatch(spelling):
        return value[int(part[1]) : int(part[2])] if len(value) == int(part[3]) else None
    order, _, letters = spelling.partition("_")
    form = letters.translate(str.maketrans(_DATE_LETTERS, _DATE_MARKS))
    if order not in ("date", "dm", "md") or form not in _DATE_FORMS:
        return None
    # With no order of day and month, a date is read only if it can be read in one way.
    days = {dates.read(value, one) for one in (("DM", "MD") if order == "date" else (order.upper(),))}
    readings = [day for day in days if day]
    return dates.written(readings[0], form) if len(readings) == 1 else None


@lru_cache(maxsize=4096)
def spellings_of(value: Value) -> dict[str, str]:
    """By name, the plainest first. Its runs of characters are left out: see `characters`."""
    names = list(_PLAIN) if isinstance(value, str) else list(_JOINTS)
    if isinstance(value, str) and value.isdecimal():
        names += [f"padded_{width}" for width in range(max(len(value), 2), 11)]
    if isinstance(value, str) and dates.is_date(value):
        letters = [form.translate(str.maketrans(_DATE_MARKS, _DATE_LETTERS)) for form in _DATE_FORMS]
        names = ["", "lower", *(f"{order}_{form}" for order in ("date", "dm", "md") for form in letters)]
    return {name: text for name in names if (text := spell(value, name))}


def is_reordering(text: str, value: Value, spelling: str) -> bool:
    """Whether it is the list in that spelling, with its items in any order."""
    is_list = not isinstance(value, str) and spelling in _JOINTS
    return is_list and sorted(text.split(_JOINTS[spelling])) == sorted(value)


def characters(value: str, start: int, end: int) -> str:
    """The spelling for one of the fields over which a code is spread."""
    return f"characters_{start}_{end}_of_{len(value)}"
