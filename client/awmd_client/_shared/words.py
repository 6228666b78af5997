"""The one way to read words, in any script."""

import re
import unicodedata
from functools import lru_cache

# Scripts in which a space does not end a word. Each of their characters counts as one.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
# Accents and vowel signs, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
LETTER = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])"
# A sign belongs to its word: -5 is not 5, and neither A- nor C++ is a bare letter.
SIGN_BEFORE = rf"(?:(?<!{LETTER})[-+−](?=\d))?"
SIGN_AFTER = rf"(?:[-+#−]{{1,2}}(?![-+#−]|{LETTER}))?"
_WORD = re.compile(rf"{SIGN_BEFORE}{LETTER}+{SIGN_AFTER}|[{UNSPACED}]")
# The same for ASCII in lower case, and several times as quick.
_ASCII_WORD = re.compile(r"(?:[a-z0-9]|[-+](?<![a-z0-9].)(?=\d))[a-z0-9]*(?:[-+#]{1,2}(?![-+#a-z0-9]))?")


def lower(text: str) -> str:
    return (
        text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    )


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(lower(text))


@lru_cache(maxsize=32_768)
def plain(text: str) -> str:
    """Without letter case, punctuation and icon glyphs, unless those are all that it has."""
    return " ".join(words(text)) or text.strip()


@lru_cache(maxsize=16_384)
def without_counts(text: str) -> str:
    """`plain`, without the numbers that stand beside words, as in "Inbox (3)"."""
    return " ".join(word for word in words(text) if not word.isdecimal()) or plain(text)
