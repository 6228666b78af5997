"""What several runs' texts have in common, with `…` for what varied."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from awmd.core.shared.templates import CUT, holds
from awmd.core.tasks.lessons import Lesson
from awmd.core.text.secrets import REDACTED

_TOKEN = re.compile(r"\{\{|\}\}|\{[\w-]+\}|\w+(?:[-.,:/@]\w+)*|\s+|.")
_NUMBER_AND_NOUN = re.compile(r"(?<![\w{-])\d+(?:[-.,:/]\d+)*(?: [^\W\d]+)?")
_ALIKE = 0.6


def sketch(lesson: Lesson, text: str) -> str:
    """With slots for the goal's values.

    A list's items and its length, and what redaction hid, may be anything.
    """
    for items in (value for value in lesson.slots.values() if not isinstance(value, str)):
        for item in sorted(items, key=len, reverse=True):
            text = re.sub(re.escape(item), CUT, text, flags=re.IGNORECASE) if holds(text, item) else text
        text = re.sub(rf"\b{len(items)}\b(?: [^\W\d]+)?", CUT, text)
    return _tidied(REDACTED.sub(CUT, lesson.name_for(text)))


def without_numbers(template: str) -> str:
    """And without the word after each, which may be a plural or not."""
    return _tidied(_NUMBER_AND_NOUN.sub(CUT, template))


def is_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one.split(), other.split(), autojunk=False).ratio() >= _ALIKE


def common(texts: Sequence[str]) -> str:
    pattern = texts[0]
    for text in texts[1:]:
        ours = _TOKEN.findall(pattern)
        pieces: list[str] = []
        for tag, start, end, _, _ in SequenceMatcher(
            None, ours, _TOKEN.findall(text), autojunk=False
        ).get_opcodes():
            is_number = tag != "equal" and "".join(ours[start:end]).isdecimal()
            pieces += ours[start:end] if tag == "equal" else ["\0" if is_number else CUT]
        pattern = _tidied(re.sub(r"\0(?: [^\W\d]+)?", CUT, "".join(pieces)))
    return pattern


def _tidied(template: str) -> str:
    return re.sub(rf"{CUT}(?:[\s,]*{CUT})+", CUT, template)
