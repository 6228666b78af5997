"""The one way to read words, in any script. The client has a copy, held equal by tests/vectors."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

# Scripts in which a space does not end a word. Each of their characters counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
# Accents and vowel signs, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])"
# A sign belongs to its word: -5 is not 5, and neither A- nor C++ is a bare letter.
_SIGN_BEFORE = rf"(?:(?<!{_LETTER})[-+−](?=\d))?"
_SIGN_AFTER = rf"(?:[-+#−]{{1,2}}(?![-+#−]|{_LETTER}))?"
_WORD = re.compile(rf"{_SIGN_BEFORE}{_LETTER}+{_SIGN_AFTER}|[{_UNSPACED}]")
# The same for ASCII in lower case, and several times as quick.
_ASCII_WORD = re.compile(r"(?:[a-z0-9]|[-+](?<![a-z0-9].)(?=\d))[a-z0-9]*+(?:[-+#]{1,2}(?![-+#a-z0-9]))?")
_TOKEN = re.compile(
    rf"(?P<word>{_SIGN_BEFORE}{_LETTER}+(?:(?:[-._@:+]|(?<=\d),(?=\d{{3}})){_LETTER}+)*{_SIGN_AFTER}|[{_UNSPACED}])"
    rf"|(?P<apostrophe>(?<={_LETTER})['’](?={_LETTER}))|(?P<quote>[\"'`“”„‘’«»「」『』])|\S"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Most endings begin after this many letters, in the languages that have them.
_STEM_CHARS = 5
_TELLING_CHARS = 4
# Shorter words of letters and digits are as often names, such as "mp3" and "1080p".
_ID_CHARS = 6

QUOTE = '"'


class Token(NamedTuple):
    """A mark, or a word with all that is joined to it, as in `night-build` and `notes.txt`."""

    # Without letter case, and with one spelling for all quotation marks.
    text: str
    start: int
    end: int
    is_word: bool


def _fold(text: str) -> str:
    return (
        text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    )


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(_fold(text))


@lru_cache(maxsize=32_768)
def plain(text: str) -> str:
    """Without letter case, punctuation and icon glyphs, unless those are all that it has."""
    return " ".join(words(text)) or text.strip()


@lru_cache(maxsize=16_384)
def without_counts(text: str) -> str:
    """`plain`, without the numbers that stand beside words, as in "Inbox (3)"."""
    return " ".join(word for word in words(text) if not word.isdecimal()) or plain(text)


@lru_cache(maxsize=2048)
def tokens(text: str) -> tuple[Token, ...]:
    """Where a value can begin and end."""
    return tuple(
        Token(
            QUOTE if found["quote"] else "'" if found["apostrophe"] else _fold(found[0]),
            *found.span(),
            bool(found["word"]),
        )
        for found in _TOKEN.finditer(text)
    )


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """What a text is searched by: the starts of its words, and pairs of characters where none are spaced."""
    found = words(text)
    if text.isascii():
        return frozenset([word[:_STEM_CHARS] if word.isalpha() else word for word in found])
    pairs = {one + other for one, other in pairwise(found) if is_unspaced(one) and is_unspaced(other)}
    stems = {word[:_STEM_CHARS] if word.isalpha() else word for word in found if not is_unspaced(word)}
    return frozenset(stems | pairs or found)


def places_of(part: str, text: str) -> list[tuple[int, int]]:
    """Where `part` stands in `text` as whole tokens, letter case aside. Takes linear time."""
    wanted, (joined, starts) = _joined(part)[0], _joined(text)
    found, length, position = tokens(text), len(tokens(part)), joined.find(wanted)
    places = []
    while length and position >= 0:
        first = starts[position]
        places.append((found[first].start, found[first + length - 1].end))
        position = joined.find(wanted, position + len(wanted) - 1)
    return places


def is_id(word: str) -> bool:
    return len(word) >= _ID_CHARS and any(map(str.isdigit, word)) and any(map(str.isalpha, word))


def is_telling(term: str) -> bool:
    """The shortest words are mostly grammar, in any language."""
    return len(term) >= _TELLING_CHARS or not term.isalpha() or is_unspaced(term)


def telling_terms(text: str) -> set[str]:
    return set(filter(is_telling, terms(text)))


@lru_cache(maxsize=2048)
def _joined(text: str) -> tuple[str, dict[int, int]]:
    """The tokens as one text that can be searched, and the index of the token at each position."""
    texts = [token.text.replace("\n", "") for token in tokens(text)]
    starts = accumulate((len(one) + 1 for one in texts), initial=0)
    return "\n" + "".join(f"{one}\n" for one in texts), {start: at for at, start in enumerate(starts)}
