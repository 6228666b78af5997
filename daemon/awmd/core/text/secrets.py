"""Which values could be secrets, with the names that the client knows them by too."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from awmd.core.shared.secret_kinds import PASSWORD_WORDS as PASSWORD_WORDS
from awmd.core.shared.secret_kinds import REDACTED as REDACTED
from awmd.core.shared.secret_kinds import Span as Span
from awmd.core.shared.secret_kinds import fold as fold
from awmd.core.shared.secret_kinds import kind_of_field as kind_of_field
from awmd.core.shared.secret_kinds import kind_of_shown as kind_of_shown

_LONG_WORD = re.compile(r"[A-Za-z0-9_!#$%&*+-]{8,200}+")
_LETTER_BESIDE_DIGIT = re.compile(r"[A-Za-z][!#$%&*+_]?\d|\d[!#$%&*+_]?[A-Za-z]")


def opaque_words(text: str) -> Iterator[str]:
    """Each distinct word that could be a generated key."""
    unusual = " ".join(filterfalse(str.isalpha, text.split()))
    words = dict.fromkeys(word.rstrip("!*") for word in _LONG_WORD.findall(unusual))
    return filter(_LETTER_BESIDE_DIGIT.search, words)


def can_be(value: str, kind: str) -> bool:
    """Rules out a masked value, and a search for `iphone` in a box that also takes phone numbers."""
    return any(map(str.isdigit, value)) if kind in ("phone", "card") else bool(value.strip("•*● "))
