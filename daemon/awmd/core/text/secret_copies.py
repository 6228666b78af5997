"""Finds the copies of known secrets. They are searched for as literals, so nothing can backtrack."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from awmd.core.shared.readings import readings_of
from awmd.core.text.secrets import Span, fold

# Shorter values, such as a month, are removed only from the field that they were typed into.
_MIN_CHARS = 3
# Shorter secrets are removed only where they stand as a word.
_MIN_CHARS_INSIDE_WORDS = 8
MIN_DIGITS, MAX_DIGITS = 7, 24
# Each spelling costs a pass over the text, so a longer text has fewer of them searched for one by one.
_MAX_CHARS_SEARCHED = 200_000_000
_FEWEST_SEARCHES, _MOST_SEARCHES = 200, 3000
_GROUPED_DIGITS = re.compile(rf"[0-9](?:[ ().+-]{{0,3}}+[0-9]){{{MIN_DIGITS - 1},}}+")
_START_OF_WORD = re.compile(r"(?<![a-z0-9])\S")
_GROUP = re.compile("[0-9]+")


class _Spelling(NamedTuple):
    text: str
    exact_case: bool


class Copies:
    """The spans that it gives have a secret's mark as their kind."""

    def __init__(self) -> None:
        self._numbers: dict[str, str] = {}
        self._credentials: dict[_Spelling, str] = {}
        # These come last where there are too many: most of their copies are known by form anyway.
        self._contacts: dict[_Spelling, str] = {}

    def __bool__(self) -> bool:
        return bool(self._numbers or self._credentials or self._contacts)

    def add_number(self, digits: str, mark: str) -> None:
        """It is found however it is grouped."""
        self._numbers[digits] = mark

    def add_text(self, secret: str, mark: str, *, is_contact: bool) -> None:
        # A plain word keeps its case, so that the password `password` spares the label `Password`.
        exact_case = secret.isalpha() and len(secret) <= _MIN_CHARS_INSIDE_WORDS
        spellings = self._contacts if is_contact else self._credentials
        for reading in readings_of(secret):
            text = reading.text if exact_case else fold(reading.text)
            # A form sends a space as a plus, and a page shows several as one.
            for spelling in (text.replace("\n", " "), text.replace(" ", "+"), " ".join(text.split())):
                if len(spelling.strip()) >= _MIN_CHARS:
                    spellings.setdefault(_Spelling(spelling, exact_case), mark)

    def find(self, text: str) -> Iterator[Span]:
        if self._numbers:
            yield from self._find_numbers(text)
        searches = min(_MOST_SEARCHES, max(_FEWEST_SEARCHES, _MAX_CHARS_SEARCHED // (len(text) + 1)))
        known = [*self._credentials.items(), *self._contacts.items()]
        sought = known[:searches]
        text = text.replace("\n", " ")
        left = {True: text, False: fold(text)}
        if rest := {fold(one.text): mark for one, mark in known[searches:]}:
            yield from _at_starts_of_words(rest, left[False])
        for (spelling, exact_case), mark in sorted(sought, key=lambda pair: -len(pair[0].text)):
            if spelling not in left[exact_case]:
                continue
            for start in _places(spelling, left[exact_case]):
                yield Span(start, start + len(spelling), mark)
            if len(spelling) >= _MIN_CHARS_INSIDE_WORDS:
                # Or else secrets that lie within each other would all be found in the same places.
                left[exact_case] = left[exact_case].replace(spelling, "\x00" * len(spelling))

    def _find_numbers(self, text: str) -> Iterator[Span]:
        """Looks up the stretches of digits that end where a group ends, so it takes any number of secrets."""
        lengths = set(map(len, self._numbers))
        for stretch in _GROUPED_DIGITS.finditer(text):
            groups = list(_GROUP.finditer(text, *stretch.span()))
            digits = "".join(group[0] for group in groups)
            places = [place for group in groups for place in range(*group.span())]
            end = 0
            for group in groups:
                end += len(group[0])
                for length in lengths:
                    mark = self._numbers.get(digits[end - length : end]) if length <= end else None
                    # Zeros may stand before it, as they do before a country's code.
                    if mark and not text.endswith(tuple("123456789"), 0, places[end - length]):
                        yield Span(places[end - length], group.end(), mark)


def _at_starts_of_words(marks: Mapping[str, str], text: str) -> Iterator[Span]:
    """One pass for any number of spellings. It is slower than a search for one."""
    lengths = defaultdict[str, set[int]](set)
    for spelling in marks:
        lengths[spelling[:_MIN_CHARS]].add(len(spelling))
    for start in map(re.Match.start, _START_OF_WORD.finditer(text)):
        for length in lengths.get(text[start : start + _MIN_CHARS], ()):
            mark, end = marks.get(text[start : start + length]), start + length
            if mark and (length >= _MIN_CHARS_INSIDE_WORDS or not text[end : end + 1].isalnum()):
                yield Span(start, end, mark)


def _places(spelling: str, text: str) -> Iterator[int]:
    if len(spelling) >= _MIN_CHARS_INSIDE_WORDS:
        position = text.find(spelling)
        while position >= 0:
            yield position
            position = text.find(spelling, position + len(spelling))
        return
    # A few literal characters and their neighbours: the pattern has no repeat.
    literal = re.escape(spelling)
    pattern = rf"{literal}(?<![a-zA-Z0-9]{literal})(?![a-zA-Z0-9])"
    if spelling.isdigit():  # Not as a part of a price or a date.
        pattern += rf"(?<!\d[.,/-]{literal})(?![.,/-]\d)"
    yield from map(re.Match.start, re.finditer(pattern, text))
