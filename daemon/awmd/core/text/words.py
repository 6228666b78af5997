"""A text's tokens and search terms."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from awmd.core.shared.words import LETTER, SIGN_AFTER, SIGN_BEFORE, UNSPACED, lower
from awmd.core.shared.words import plain as plain
from awmd.core.shared.words import without_counts as without_counts
from awmd.core.shared.words import words as words

_TOKEN = re.compile(
    rf"(?P<word>{SIGN_BEFORE}{LETTER}+(?:(?:[-._@:+]|(?<=\d),(?=\d{{3}})){LETTER}+)*{SIGN_AFTER}|[{UNSPACED}])"
    rf"|(?P<apostrophe>(?<={LETTER})['’](?={LETTER}))|(?P<quote>[\"'`“”„‘’«»「」『』])|\S"
)
_QUOTED = re.compile(
    r'"([^"]+)"|“([^”]+)”|„([^“”]+)[“”]|«([^»]+)»|「([^」]+)」|`([^`]+)`|(?<!\w)[\'‘]([^\'’]+)[\'’](?!\w)'
)
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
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


@lru_cache(maxsize=2048)
def tokens(text: str) -> tuple[Token, ...]:
    """Where a value can begin and end."""
    return tuple(
        Token(
            QUOTE if found["quote"] else "'" if found["apostrophe"] else lower(found[0]),
            *found.span(),
            bool(found["word"]),
        )
        for found in _TOKEN.finditer(text)
    )


def quotations(text: str) -> list[tuple[int, int]]:
    """Where each stands, without its marks."""
    return [found.span(found.lastindex or 0) for found in _QUOTED.finditer(text)]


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
