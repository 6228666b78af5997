"""Finding a run's values in its goal, also where the agent reworded them."""

import re
from collections.abc import Iterator
from functools import cached_property

from rapidfuzz import fuzz

from awmd.core.induction.dates import Date, dates
from awmd.core.induction.vocabulary import is_control_name
from awmd.core.retrieval.terms import FUNCTION_WORDS, MAX_GOAL_CHARS, WORD, fold, words
from awmd.core.text.secrets import REDACTED

Span = tuple[int, int]

_QUOTED = re.compile(
    r'"([^"]{1,500})"|“([^“”]{1,500})”|„([^„“]{1,500})“|«([^«»]{1,500})»|「([^「」]{1,500})」'
    r"|(?<!\w)['‘]([^'‘’]{1,500})['’](?!\w)"
)
_ADDRESS = re.compile(r"https?://\S*[^\s.,;)]")
_NUMBER = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{0,12}-?\d[A-Za-z\d]*(?:[-.,:/]\d[A-Za-z\d]*)*")
_PROPER_NAME = re.compile(r"(?<=[^.?!:\s] )[A-Z][\w'’-]{1,30}(?: [A-Z][\w'’-]{0,30})+")
_OWNER = re.compile(r"\b(?:by|from|named|called) ([A-Z][\w'’-]{1,40})")
_LEAST_LIKENESS = 80
_LONGEST_FUZZY_CHARS = 200


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _bare(word: str) -> str:
    """Alike for 178 and 00178, and for a word and its plural."""
    return word.lstrip("0") or word if word.isdigit() else word.removesuffix("s") if len(word) > 3 else word


class Text:
    """A goal or a control's name, word by word."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        found = list(WORD.finditer(self.folded))
        self.spans = [word.span() for word in found]
        self.words = [_bare(word[0]) for word in found]

    def __getitem__(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def span_of(self, start: int, end: int) -> Span:
        return self.spans[start][0], self.spans[end - 1][1]

    def occurrences(self, value: "Text") -> Iterator[Span]:
        """Where the value's words stand, with its own punctuation where that is there too."""
        wanted, count = value.words, len(value.words)
        if not wanted:
            return
        exact = value.folded.strip()
        lead = value.spans[0][0] - value.folded.index(exact)
        for start, word in enumerate(self.words):
            if word == wanted[0] and self.words[start : start + count] == wanted:
                span = self.span_of(start, start + count)
                begin = span[0] - lead
                is_exact = begin >= 0 and self.folded.startswith(exact, begin)
                yield (begin, begin + len(exact)) if is_exact else span

    def longest_shared(self, other: "Text") -> tuple[Span, Span, int] | None:
        """The longest row of words in both, function words aside at its ends: where, and how many."""
        best = (0, 0, 0)
        shared = set(self.words).intersection(other.words) - FUNCTION_WORDS
        starts = [j for j, word in enumerate(other.words) if word in shared]
        for i, word in enumerate(self.words if shared else ()):
            for j in starts if word in shared else ():
                length = 0
                for offset, (a, b) in enumerate(zip(self.words[i : i + 30], other.words[j:], strict=False)):
                    if a != b:
                        break
                    length = offset + 1 if a in shared else length
                if length > best[2]:
                    best = (i, j, length)
        i, j, length = best
        return (self.span_of(i, i + length), other.span_of(j, j + length), length) if length else None


class Goal(Text):
    def __init__(self, text: str) -> None:
        super().__init__(" ".join(text[:MAX_GOAL_CHARS].split()))
        self.quoted = [found.span(found.lastindex or 0) for found in _QUOTED.finditer(self.text)]

    @cached_property
    def dates(self) -> list[Date]:
        return list(dates(self.text))

    @cached_property
    def mentions(self) -> list[Span]:
        """What belongs to this task alone, whether or not the agent typed it."""
        found = [mark.span() for mark in REDACTED.finditer(self.text)] + self.quoted
        found += [address.span() for address in _ADDRESS.finditer(self.text)]
        found += [date.span for date in self.dates] + self._proper_names()
        found += [number.span() for number in _NUMBER.finditer(self.text)]
        kept: list[Span] = []
        for span in found:
            if not any(overlap(span, earlier) for earlier in kept):
                kept.append(span)
        return kept

    @property
    def owners(self) -> list[Span]:
        """Names of one word, as in "posts by Kim". Elsewhere one capital is no sign of a name."""
        return [found.span(1) for found in _OWNER.finditer(self.text) if not is_control_name(found[1])]

    def _proper_names(self) -> list[Span]:
        if self.text.istitle() or self.text.isupper():
            return []
        return [name.span() for name in _PROPER_NAME.finditer(self.text) if not is_control_name(name[0])]

    def places_of(self, value: Text) -> list[Span]:
        """Where the value stands, quoted places first."""
        exact = [span for span in self.quoted if self[span] == value.text]
        return exact + sorted(self.occurrences(value), key=lambda span: span not in self.quoted)

    def same_date(self, value: str) -> tuple[Span, Date, str | None] | None:
        """Where the goal has a date of the value, that date, and its form if that is beyond doubt."""
        for date in dates(value) if self.dates else ():
            for asked in self.dates:
                if forms := date.forms_as(asked):
                    return asked.span, date, forms[0] if len(forms) == 1 else None
        return None

    def nearly(self, value: Text) -> Span | None:
        """Where the value stands with a slip of spelling, or a word more or less."""
        wanted = value.folded
        if not 5 <= len(wanted) <= _LONGEST_FUZZY_CHARS or not any(map(str.isalpha, wanted)):
            return None
        found = fuzz.partial_ratio_alignment(wanted, self.folded, score_cutoff=_LEAST_LIKENESS - 10)
        if found is None:
            return None
        rough = (found.dest_start, found.dest_end)
        inside = [index for index, span in enumerate(self.spans) if overlap(span, rough)]
        spans = [span for span in self.quoted if overlap(span, rough)]
        spans += [self.span_of(a, b + 1) for a in inside[:2] for b in inside[-2:] if 0 < a <= b]
        scored = [(fuzz.ratio(wanted, fold(self[span])), span) for span in spans]
        likeness, span = max(scored, key=lambda pair: pair[0], default=(0, rough))
        return span if likeness >= _LEAST_LIKENESS else None

    def words_around(self, span: Span, within: Span) -> tuple[list[str], list[str]]:
        """The words before it in its clause, and those after. Capitalised ones may be data, and end them."""
        before = re.split(r"[.,;?!]\s|\s[A-Z]\w*", self.text[max(span[0] - 60, within[0]) : span[0]])[-1]
        after = re.split(r"[.,;?!A-Z]", self.text[span[1] : min(span[1] + 40, within[1])])[0]
        return words(before), words(after)
