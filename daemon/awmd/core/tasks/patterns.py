"""What several runs' texts have in common, with `…` for what varied."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from awmd.core.shared.spellings import COUNT
from awmd.core.shared.templates import CUT, holds, spelled
from awmd.core.tasks.lessons import Lesson
from awmd.core.text.secrets import REDACTED

_TOKEN = re.compile(r"\{\{|\}\}|\{[\w-]+\}|\w+(?:[-.,:/@]\w+)*|\s+|.")
_NUMBER_AND_NOUN = re.compile(r"(?<![\w{-])\d+(?:[-.,:/]\d+)*(?: [^\W\d]+)?")
_ALIKE = 0.6
# Stands for a list's length until the text's braces have been escaped.
_LENGTH = "\x01"


def sketch(lesson: Lesson, text: str, *, counts: bool = False) -> str:
    """With slots for the goal's values.

    A list's items and what redaction hid may be anything. So may its length, unless that `counts`.
    """
    lists = {slot: value for slot, value in lesson.slots.items() if not isinstance(value, str)}
    for items in lists.values():
        for item in sorted(items, key=len, reverse=True):
            text = re.sub(re.escape(item), CUT, text, flags=re.IGNORECASE) if holds(text, item) else text
        mark = f"{_LENGTH}{CUT}" if counts and len(lists) == 1 else CUT
        text = re.sub(rf"\b{len(items)}\b(?: [^\W\d]+)?", mark, text)
    length = f"{{{spelled(min(lists, default=''), COUNT)}}}"
    return _tidied(REDACTED.sub(CUT, lesson.name_for(text))).replace(_LENGTH, length)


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
