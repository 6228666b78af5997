"""A validator's faults in plain words: no names of its types or functions, no patterns, and no input."""

import re
from collections.abc import Sequence

from pydantic_core import ErrorDetails

# How pydantic names a union's members in the place of a fault.
_MEMBER = re.compile(
    r"str|int|float|bool|constrained-\w+|(function-\w+|tuple|list|dict|literal|nullable|union)\[.*\]", re.S
)
_KEY = "[key]"
_WANTED = {
    "string_type": "text",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("list_type", "tuple_type", "set_type", "frozen_set_type"), "a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type", "dataclass_type"), "a JSON object"),
    **dict.fromkeys(
        ("datetime_type", "datetime_parsing", "datetime_from_date_parsing"),
        "a time, such as 2026-01-31T12:00:00Z",
    ),
}
_PROBLEMS = {
    "too_long": "may have at most {max_length} items",
    "too_short": "needs at least {min_length} items",
    "string_too_long": "may have at most {max_length} characters",
    "string_too_short": "needs at least {min_length} characters",
    "string_pattern_mismatch": "is empty, or has a character that is not allowed",
    "string_unicode": "should be valid Unicode",
    "extra_forbidden": "there is no such field",
    "unexpected_keyword_argument": "there is no such field",
}


def first_fault(faults: Sequence[ErrorDetails]) -> str:
    """As "field: problem"."""
    place, problem = _first(faults)
    if place[-1:] == (_KEY,):
        place, problem = place[:-2], f"a name {problem}"
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return f"{field.lstrip('.') or 'the value'}: {problem}"


def problem_of(fault: ErrorDetails) -> str:
    kind, limits = fault["type"], fault.get("ctx", {})
    if kind in _WANTED:
        return f"should be {_WANTED[kind]}"
    if kind.endswith("too_short") and limits["min_length"] == 1:
        return "must not be empty"
    if kind in _PROBLEMS:
        return _PROBLEMS[kind].format_map(limits)
    return re.sub(r"^(Value error, |Assertion failed, |Input (?=should))", "", fault["msg"])


def _first(faults: Sequence[ErrorDetails]) -> tuple[tuple[int | str, ...], str]:
    """A union has a fault for each member. The one that tells is of the member that the value is meant as."""
    place = tuple(faults[0]["loc"])
    for at, part in enumerate(place):
        members = [one for one in faults if tuple(one["loc"][:at]) == place[:at] and _is_member(one, at)]
        # A caller's own name may look like a member, but then it has no such siblings.
        if not _is_member(faults[0], at) or all(one["loc"][at] == part for one in members):
            continue
        meant = [one for one in members if len(one["loc"]) > at + 1 or one["type"] not in _WANTED]
        if not meant:
            return place[
                :at
            ], f"should be {' or '.join(dict.fromkeys(_WANTED[one['type']] for one in members))}"
        own = [one for one in meant if one["loc"][at] == meant[0]["loc"][at]]
        return _first([{**one, "loc": (*place[:at], *one["loc"][at + 1 :])} for one in own])
    return place, problem_of(faults[0])


def _is_member(fault: ErrorDetails, at: int) -> bool:
    return any(_MEMBER.fullmatch(str(part)) for part in fault["loc"][at : at + 1])
