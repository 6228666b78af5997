"""What the text formats share: lines, slots, names and ids."""

import hashlib
import re

from awmd.core.text import slots

_BRACES = re.compile(r"\{\{|\}\}|\{(\w[\w /-]{0,100}+)\}|[{}]")
_WORD = re.compile(r"[^\W_]+")


def one_line(text: str) -> str:
    return " ".join(text.split())


def with_slots(text: str) -> str:
    """A model's `{link to the cart}` is a slot too. A brace that is part of none is doubled."""

    def tidy(braces: re.Match[str]) -> str:
        if braces[1]:
            return "{" + re.sub(r"[ /]+", "_", braces[1].strip()) + "}"
        return slots.escape(braces[0][0])

    return _BRACES.sub(tidy, text)


def identifier(text: str, words: int = 12) -> str:
    return "_".join(_WORD.findall(text.lower())[:words])[:64].strip("_")


def stable_id(title: str) -> str:
    """By its title, so that importing an edited file revises its workflows and adds none."""
    return hashlib.sha256(f"import {one_line(title)}".encode()).hexdigest()[:12]
