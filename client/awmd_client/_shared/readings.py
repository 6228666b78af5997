"""A text with its escapes undone, one layer at a time, and the way back to where each part was written.

Secrets are looked for in every reading, so no other code has to know how URLs, JSON or HTML spell them.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from contextlib import suppress
from urllib.parse import unquote

# Enough for an address inside an address inside an address.
_MAX_LAYERS = 3
_INVISIBLE = (
    "\xad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_DASHES = "\u2010\u2011\u2012\u2013\u2212"
_SPACES = "\t\xa0\u2000-\u200a\u202f\u205f\u3000"
_OTHER_DIGITS = "\u0660-\u0669\u06f0-\u06f9\u0966-\u096f"
_FULL_WIDTH = "\uff01-\uff5e"
_BYTE = "%[89ab][0-9a-f]"
_ESCAPE = re.compile(
    # The class comes first and alone, which lets the engine skip plain text.
    rf"[%&\\{_INVISIBLE}{_DASHES}{_SPACES}{_OTHER_DIGITS}{_FULL_WIDTH}](?ai:"
    rf"(?<=%)(?:[0-7][0-9a-f]|[cd][0-9a-f]{_BYTE}|e[0-9a-f](?:{_BYTE}){{2}}|f[0-4](?:{_BYTE}){{3}})"
    r"|(?<=&)(?:[a-z]{2,8}|#\d{1,7}|#x[0-9a-f]{1,6});"
    r"|(?<=\\)(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|u[0-9a-f]{4}|x[0-9a-f]{2}|(?-i:[nrt])|[!-/:-@\[-`{-~])"
    r"|(?<![%&\\]))"
)


class Reading:
    """`text`, which is `parent` with one layer of escapes undone."""

    def __init__(self, text: str, parent: "Reading | None" = None) -> None:
        self.text = text
        self._parent = parent
        # Where each escape ends, here and in the parent.
        self._ends = [0]
        self._parent_ends = [0]

    def as_written(self, position: int) -> int:
        """The same place in the first reading."""
        if not self._parent:
            return position
        index = bisect_right(self._ends, position) - 1
        return self._parent.as_written(self._parent_ends[index] + position - self._ends[index])

    def unescaped(self) -> "Reading":
        child, pieces = Reading("", self), []
        for escape in _ESCAPE.finditer(self.text):
            pieces.append(self.text[child._parent_ends[-1] : escape.start()] + _meaning(escape[0]))
            child._ends.append(child._ends[-1] + len(pieces[-1]))
            child._parent_ends.append(escape.end())
        child.text = "".join(pieces) + self.text[child._parent_ends[-1] :]
        return child


def has_escapes(text: str) -> bool:
    return bool(_ESCAPE.search(text))


def readings_of(text: str) -> list[Reading]:
    """As written, and then each reading that differs from the one before."""
    readings = [Reading(text)]
    while len(readings) <= _MAX_LAYERS and (deeper := readings[-1].unescaped()).text != readings[-1].text:
        readings.append(deeper)
    return readings


def _meaning(escape: str) -> str:
    if escape[0] == "%":
        return unquote(escape).replace("\x00", "")
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[0] == "\\":
        with suppress(UnicodeError):
            if escape[1] in "nrtux":
                halves = escape.encode().decode("unicode_escape").encode("utf-16", "surrogatepass")
                return halves.decode("utf-16").replace("\x00", "")
        return escape[1:]
    if escape.isdigit():
        return str(unicodedata.digit(escape))
    if escape.isspace():
        return " "
    return "" if escape in _INVISIBLE else "-" if escape in _DASHES else unicodedata.normalize("NFKC", escape)
