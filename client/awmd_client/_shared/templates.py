"""Text with slots. `{day}` is a value, `{title--slug}` one in some spelling, and `…` any text.

Literal braces are doubled.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from .spellings import Value, spell

Values = Mapping[str, Value]

CUT = "…"
SPELLED = "--"
# The spelling of a value by the control that was chosen for it, such as "Lyon, France" for Lyon.
AS_CHOSEN = "chosen"
# The parts of the address at which a run began are `{start--0}`, `{start--1}` and, of its query, `{start--
# org}`.
START = "start"

SLOT = re.compile(r"\{\{|\}\}|\{([\w-]+)\}")
_UNSEEN = re.compile("[\ue000-\uf8ff\u200b-\u200f\u00ad\u2066-\u2069]")
# What would make a value a longer one, as "_eu" and ".2" do.
_GOES_ON, _WENT_BEFORE = r"(?![A-Za-z0-9_]|[-.+#@/][A-Za-z0-9])", r"(?<![A-Za-z0-9_])(?<![A-Za-z0-9][-.+@])"
_BEGINS, _ENDS = re.compile(_WENT_BEFORE), re.compile(_GOES_ON)


def escape(literal: str) -> str:
    return literal.replace("{", "{{").replace("}", "}}")


def names(template: str | None) -> list[str]:
    return list(_names(template)) if template and "{" in template else []


@lru_cache(maxsize=16_384)
def _names(template: str) -> tuple[str, ...]:
    return tuple(filter(None, SLOT.findall(template)))


def slot_of(name: str) -> str:
    """Without its spelling."""
    return name.partition(SPELLED)[0]


def spelled(slot: str, spelling: str) -> str:
    return f"{slot}{SPELLED}{spelling}" if spelling else slot


def value_of(name: str, values: Values) -> str | None:
    slot, _, spelling = name.partition(SPELLED)
    if name in values:
        return spell(values[name], "")
    return spell(values[slot], spelling) if slot in values else None


def fill(template: str, values: Values) -> str | None:
    """Plain text. None where a slot has no value, or none in that spelling."""
    found = {name: value_of(name, values) for name in _names(template)}
    if None in found.values():
        return None
    return SLOT.sub(lambda token: (found[token[1]] or "") if token[1] else token[0][0], template)


@lru_cache(maxsize=16_384)
def fold(text: str) -> str:
    """Without letter case, icon glyphs and the kind of its spaces. Signs and punctuation stay."""
    bare = unicodedata.normalize("NFKC", _UNSEEN.sub("", text).replace(CUT, "\0")).replace("\0", CUT)
    return " ".join(bare.casefold().replace("\u2212", "-").replace("’", "'").split())


def places(part: str, text: str) -> list[tuple[int, int]]:
    """Where it stands whole, in this very spelling."""
    found, start = [], text.find(part) if part else -1
    while start >= 0:
        end = start + len(part)
        is_whole = _BEGINS.match(text, start) and _ENDS.match(text, end)
        found += [(start, end)] if is_whole else []
        start = text.find(part, end if is_whole else start + 1)
    return found


@lru_cache(maxsize=16_384)
def holds(text: str, part: str) -> bool:
    return bool(places(fold(part), fold(text)))


def fits(template: str, text: str, values: Values, *, any_count: bool = False) -> bool:
    """With `any_count`, a number of the template's own fits any other, as in "{name} (3)"."""
    pieces, text, position = template.split(CUT), fold(text), 0
    for index, piece in enumerate(pieces):
        filled = fill(re.sub(r"(?<![\w{-])\d+", "\x01", piece) if any_count else piece, values)
        if filled is None:
            return False
        wanted = fold(filled)
        pattern = re.escape(wanted).replace("\x01", r"\d+")
        pattern = _WENT_BEFORE * wanted[:1].isalnum() + pattern + _GOES_ON * wanted[-1:].isalnum()
        search = re.compile(pattern + r"\Z" * (index == len(pieces) - 1))
        found = search.search(text, position) if index else search.match(text)
        if not found:
            return False
        position = found.end()
    return True
