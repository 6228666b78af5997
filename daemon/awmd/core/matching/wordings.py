"""Whether a goal fits a wording whole, and whether its values look like those seen."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from awmd.core.model.steps import Slot
from awmd.core.shared.dates import is_date
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.redaction import redact_text
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import QUOTE, Token, tokens

# Past this, a goal is neither learned from whole nor read for arguments.
MAX_GOAL_CHARS = 2000
# In a wording, a stretch that no step uses. It may be another text each time.
OTHER = "{_}"
COMMAS = (",", "、", ";")
# Each item of a list may have it, as in "#4 and #7".
NUMBER_SIGN = "#"
_NUMBER, _SIGNED, _CAPITAL, _LOWER = "0", "-", "A", "a"
# The kinds of a whole value, whatever its words and marks: a date, and what redaction hides.
_DATE, _SECRET = "d", "s"
_FULL_STOPS = (".", "!", "。")
_SINGLE_QUOTES = "'‘’`"
_DATE_MARK = re.compile(r"^\d\d?([-/.])\d")
_ENDING = re.compile(r"['’][^\W\d_]")
# Bounds the search for the ways to split a goal, which grows with each slot.
_MAX_TRIES = 500
_MAX_SPLITS = 20
# In a script with no spaces and no capitals, a name is at most this long.
_UNSPACED_NAME_CHARS = 4


class Given(NamedTuple):
    """A stretch of a goal that stands where a wording has a slot."""

    text: str
    is_quoted: bool


@lru_cache(maxsize=8192)
def fixed_words(wording: str) -> tuple[tuple[str, ...], ...]:
    """The tokens around its slots: the same for wordings that differ only in their slots' names."""
    literals = slots.split(wording)[0]
    # A slot stands for a word, and a mark between two words is an apostrophe, as in "{name}'s".
    before = [at > 0 and bool(_ENDING.match(literal)) for at, literal in enumerate(literals)]
    after = [at < len(literals) - 1 and bool(_ENDING.match(one[::-1])) for at, one in enumerate(literals)]
    padded = (tokens("x" * a + one + "x" * b) for one, a, b in zip(literals, before, after, strict=True))
    *inner, last = (part[a : len(part) - b] for part, a, b in zip(padded, before, after, strict=True))
    return tuple(tuple(token.text for token in part) for part in (*inner, _without_full_stop(last)))


def splits(wording: str, goal: str) -> Sequence[Mapping[str, Given]]:
    """Each way to read the goal as this wording. Empty too where there are too many to try."""
    return _splits(wording, goal) if len(goal) <= MAX_GOAL_CHARS else []


@lru_cache(maxsize=16_384)
def _splits(wording: str, goal: str) -> Sequence[Mapping[str, Given]]:
    """Cached, since a task's examples are read again whenever it gains one."""
    fixed, names, said = fixed_words(wording), slots.split(wording)[1], _without_full_stop(tokens(goal))
    texts = tuple(token.text for token in said)
    first, last = fixed[0], fixed[-1]
    if texts[: len(first)] != first or texts[len(texts) - len(last) :] != last:
        return []
    if not names:
        return [{}] * (texts == first)
    partial: list[tuple[int, dict[str, Given]]] = [(len(first), {})]
    for at, name in enumerate(names):
        is_quoted = fixed[at][-1:] == fixed[at + 1][:1] == (QUOTE,)
        longer = (
            (end + len(fixed[at + 1]), given | {name: value})
            for start, given in partial
            for end in _ends(
                texts,
                start,
                fixed[at + 1],
                _closing(goal, said, start) if is_quoted else len(texts),
                is_last=at == len(names) - 1,
            )
            for value in [_given(goal, said, start, end, is_quoted)]
            if name == "_" or given.get(name, value).text.casefold() == value.text.casefold()
        )
        partial = list(islice(longer, _MAX_TRIES + 1))
        if len(partial) > _MAX_TRIES:
            return []
    return [given for _, given in partial] if len(partial) <= _MAX_SPLITS else []


@lru_cache(maxsize=8192)
def opened(wording: str) -> str | None:
    """With any number or quotation in place of its own, since those ask for no other change."""
    literals, names = slots.split(wording)
    pieces: list[str] = []
    for literal, name in zip(literals, [*names, None], strict=True):
        found = tokens(literal)
        quotes = [token for token in found if token.text == QUOTE][
            bool(pieces) and found[:1] != () and found[0].text == QUOTE :
        ]
        places = [
            (one.end, two.start)
            for one, two in zip(quotes[::2], quotes[1::2], strict=False)
            if one.end < two.start
        ]
        numbers = ((one.start, one.end) for one in found if one.is_word and any(map(str.isdigit, one.text)))
        places += [(start, end) for start, end in numbers if not any(a <= start < b for a, b in places)]
        pieces += [wording_of(literal, dict.fromkeys(places, "_")), f"{{{name}}}" if name else ""]
    return text if (text := "".join(pieces)) != wording else None


def look_of(name: str, values: Iterable[str]) -> Slot:
    looks = [_look(value) for value in values]
    kinds = "".join(sorted({kind for _, seen in looks for kind in seen}))
    return Slot(name=name, most_words=max((count for count, _ in looks), default=0), kinds=kinds)


def looks_like(value: Given, slot: Slot, *, any_length: bool = False) -> bool:
    """A value that is longer than all those seen, or has other marks, may have taken a condition along."""
    count, kinds = _look(value.text)
    seen = set(slot.kinds)
    if slot.only not in (None, mark(value.text)):
        return False
    if not seen:
        return value.is_quoted or count == 1 or (any_length and len(kinds) == 1)
    if _SECRET in seen and (len(value.text.split()) == 1 or REDACTED.fullmatch(redact_text(value.text))):
        return True
    if _SECRET in kinds or _DATE in seen & kinds:
        return _SECRET in kinds or kinds <= seen
    if seen & {_NUMBER, _SIGNED, _DATE} and not seen & {_CAPITAL, _LOWER, _SECRET}:
        return kinds <= seen and count <= slot.most_words
    if value.is_quoted:
        return True
    if count == 1:
        kinds -= {_NUMBER, _CAPITAL, _LOWER}
    may_be_longer = any_length and (slot.most_words > 1 or kinds == {_CAPITAL})
    most = slot.most_words * (2 if slot.is_chosen and slot.most_words > 1 else 1)
    return kinds <= seen and (count <= most or may_be_longer)


def is_a_name(text: str) -> bool:
    """One word, a date, or words that begin with a capital or a digit.

    Any other text may go on to a condition.
    """
    count, kinds = _look(text)
    return count <= 1 or _LOWER not in kinds or (len(text) <= _UNSPACED_NAME_CHARS and " " not in text)


def items_of(value: Given, slot: Slot) -> list[Given]:
    """The items of a list, or the one value of any other slot."""
    if slot.joints is None:
        return [value]
    text = f"{QUOTE}{value.text}{QUOTE}" if value.is_quoted else value.text
    items: list[list[Token]] = [[]]
    is_in_quotes = False
    for token in tokens(text):
        is_in_quotes ^= token.text == QUOTE
        if not is_in_quotes and token.text in (*COMMAS, *slot.joints):
            items.append([])
        else:
            items[-1].append(token)
    numbered = (len(item) == 2 and item[0].text == NUMBER_SIGN and item[1].text.isdecimal() for item in items)
    bare = (item[is_numbered:] for item, is_numbered in zip(items, numbered, strict=True))
    return [_given(text, item, 0, len(item), is_quoted=False) for item in bare if item]


def wording_of(goal: str, places: Mapping[tuple[int, int], str]) -> str:
    """The goal with these slots in these places."""
    pieces, position = [], 0
    for (start, end), name in sorted(places.items()):
        pieces += [slots.escape(goal[position:start]), f"{{{name}}}"]
        position = end
    return "".join([*pieces, slots.escape(goal[position:])])


def _without_full_stop(found: Sequence[Token]) -> Sequence[Token]:
    """A question mark stays: "Cancel order 7?" gives no order."""
    return found[:-1] if found and found[-1].text in _FULL_STOPS else found


def _ends(
    texts: Sequence[str], start: int, after: Sequence[str], latest: int, *, is_last: bool
) -> Iterator[int]:
    """Where a value that begins at `start` can end, with the tokens `after` behind it."""
    for end in range(start + 1, min(latest, len(texts) - len(after)) + 1):
        if texts[end : end + len(after)] == after and (not is_last or end + len(after) == len(texts)):
            yield end


def _closing(goal: str, said: Sequence[Token], start: int) -> int:
    """Where the quotation that begins here ends. Within double marks, single ones are a part of it."""
    skipped = "" if goal[said[start - 1].start] in _SINGLE_QUOTES else _SINGLE_QUOTES
    marks = (
        at for at in range(start, len(said)) if said[at].text == QUOTE and goal[said[at].start] not in skipped
    )
    return next(marks, start)


def _given(goal: str, said: Sequence[Token], start: int, end: int, is_quoted: bool) -> Given:
    if is_quoted:
        return Given(goal[said[start - 1].end : said[end].start].strip(), True)
    quotes = [at for at in range(start, end) if said[at].text == QUOTE]
    if quotes == [start, end - 1] and end - start > 2:
        return _given(goal, said, start + 1, end - 1, is_quoted=True)
    return Given(goal[said[start].start : said[end - 1].end], False)


@lru_cache(maxsize=8192)
def _look(value: str) -> tuple[int, frozenset[str]]:
    if REDACTED.fullmatch(value):
        return 1, frozenset(_SECRET)
    if is_date(value):
        # Whether its day or its month comes first goes with its marks, as in 04/09/2027 and 04.09.2027.
        return 1, frozenset([_DATE, *_DATE_MARK.findall(value.strip())])
    found = tokens(value)
    kinds = {_kind(value[token.start : token.end]) if token.is_word else token.text for token in found}
    # What follows an apostrophe is no further word.
    apostrophes = sum(token.text == "'" for token in found)
    return sum(token.is_word for token in found) - apostrophes, frozenset(kinds - {"'"})


def _kind(word: str) -> str:
    if not any(map(str.isalpha, word)):
        return _NUMBER if word[0].isalnum() and "-" not in word else _SIGNED
    return _CAPITAL if word[0].isupper() else _LOWER
