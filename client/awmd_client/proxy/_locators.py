"""A call to Playwright MCP names its control by a ref, by a selector, or by a locator in code."""

import re
from typing import Any

REF = re.compile(r"(?:f\d+)?e\d+")

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_OPTION = rf"\s*(name|exact|hasText):\s*({_STRING}|true|false)\s*,?"
_CALL = re.compile(
    r"(?:^|\.)(getBy(?:Role|Text|Label|Placeholder|Title|AltText|TestId)|locator|filter|first|last|nth)"
    rf"\((?P<given>{_STRING}|\d+)?,?\s*(?:\{{(?P<options>(?:{_OPTION})*)\s*\}})?\)"
)


def calls_for(target: str) -> list[list[Any]]:
    """Each method of the locator, with its arguments. The model's code is read, and never run."""
    if REF.fullmatch(target):
        return [["locator", f"aria-ref={target}"]]
    if _CALL.sub("", target):
        return [["locator", target]]
    calls = []
    for call in _CALL.finditer(target):
        options = {name: _value(text) for name, text in re.findall(_OPTION, call["options"] or "")}
        calls.append([call[1], *map(_value, filter(None, [call["given"]])), *[options] * bool(options)])
    return calls


def _value(literal: str) -> object:
    if literal[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", literal[1:-1])
    return int(literal) if literal.isdecimal() else literal == "true"
