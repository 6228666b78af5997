"""Removes secrets from the texts of one run. A secret found in one of them is removed from all."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, filterfalse

from awmd.core.shared.readings import Reading, has_escapes, readings_of
from awmd.core.shared.secret_columns import in_columns
from awmd.core.shared.secret_labels import labelled
from awmd.core.text.secret_copies import MAX_DIGITS, MIN_DIGITS, Copies
from awmd.core.text.secret_forms import by_form
from awmd.core.text.secrets import REDACTED, Span, fold

# The operator's own. Where one has a group named `secret`, only that group is removed.
Patterns = Sequence[str | re.Pattern[str]]

_JOINT = "\n\x00"
_NUMERIC_KINDS = ("card", "phone", "account", "national_id")
_CREDENTIALS = re.compile(r"://[^\s/]{0,200}\[redacted:\w{1,40}\]@")
_NOT_DIGITS = re.compile(r"[^0-9]")
_MOST_HARMLESS, _LONGEST_HARMLESS = 32_768, 200


class Redactor:
    """Gives each secret of one run its own mark, the same wherever it stands."""

    def __init__(self, patterns: Patterns = (), *, searches: bool = True) -> None:
        """`searches` is false for texts that were redacted before. It then rests until a secret is added."""
        self._searches = searches
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._harmless = _harmless_for(tuple(self._patterns))
        self._marks: dict[str, str] = {}
        self._used: set[str] = set()
        self._copies = Copies()
        self._numbers: Counter[str] = Counter()
        # The kind of each distinct secret.
        self.kinds: list[str] = []

    def respect_marks(self, texts: Iterable[str]) -> None:
        """Keeps marks that the sender made from being given to other secrets."""
        self._used.update(REDACTED.findall("\n".join(texts)))

    def add(self, secret: str, kind: str) -> str:
        """Takes a value as a secret, whatever it looks like, and returns its mark."""
        secret = secret.replace("\x00", "").strip()
        if not secret or REDACTED.fullmatch(secret):
            return secret
        return self._mark(secret, kind)

    def redact(self, texts: Sequence[str]) -> list[str]:
        """All at once, which is quicker, and lets a later text give away a secret in an earlier one."""
        if not (self._searches or self._copies):
            return [text.replace("\x00", "") for text in texts]
        new = list(filterfalse(self._harmless.__contains__, texts))
        clean = dict(zip(new, self._redacted(new, searches=True), strict=False))
        if self._copies:
            known = list(filterfalse(clean.__contains__, texts))
            clean.update(zip(known, self._redacted(known, searches=False), strict=False))
        if len(self._harmless) >= _MOST_HARMLESS:
            self._harmless.clear()
        self._harmless.update(
            text
            for text in new
            if len(text) <= _LONGEST_HARMLESS and clean[text] == text and "[redacted:" not in text
        )
        return list(map(clean.get, texts, texts))

    def _redacted(self, texts: Sequence[str], *, searches: bool) -> list[str]:
        """Without a search, only the copies of known secrets go."""
        texts = [text.replace("\x00", "") for text in texts]
        whole, found = _Whole(texts), []
        if searches:
            folded = fold(whole.text)
            cells, prose = in_columns(folded)
            found = [*by_form(folded), *cells, *labelled(whole.text, prose), *self._operators_spans(texts)]
        if not found and not self._copies:
            return texts
        kept = list(REDACTED.finditer(whole.written))
        self._used.update(mark[1] for mark in kept)
        as_read = {whole.as_written(span): whole.text[span.start : span.end] for span in found}
        marked = [
            span._replace(kind=self._mark(as_read[span], span.kind))
            for span in _outermost(_outside(as_read, kept))
        ]
        marked += _outside(map(whole.as_written, self._copies.find(whole.text)), kept)
        # A mark before the host would make the address unreadable, so credentials go altogether.
        return _CREDENTIALS.sub("://", _replaced(whole.written, marked)).split(_JOINT)

    def _operators_spans(self, texts: Sequence[str]) -> Iterator[Span]:
        for pattern in self._patterns:
            group, offset = "secret" if "secret" in pattern.groupindex else 0, 0
            for text in texts:
                for match in pattern.finditer(text):
                    if match[group]:
                        yield Span(offset + match.start(group), offset + match.end(group), "secret")
                offset += len(text) + len(_JOINT)

    def _mark(self, secret: str, kind: str) -> str:
        plain = readings_of(secret)[-1].text
        digits = _NOT_DIGITS.sub("", plain)
        is_number = (
            kind in _NUMERIC_KINDS
            and MIN_DIGITS <= len(digits) <= MAX_DIGITS
            and not any(map(str.isalpha, plain))
        )
        identity = digits if is_number else fold(plain)
        if identity not in self._marks:
            self.kinds.append(kind)
            self._marks[identity] = f"[redacted:{self._free_name(kind)}]"
        if is_number:
            self._copies.add_number(digits, self._marks[identity])
        else:
            self._copies.add_text(secret, self._marks[identity], is_contact=kind in ("email", "phone"))
        return self._marks[identity]

    def _free_name(self, kind: str) -> str:
        while True:
            self._numbers[kind] += 1
            name = kind if self._numbers[kind] == 1 else f"{kind}_{self._numbers[kind]}"
            if name not in self._used:
                return name


@lru_cache(maxsize=4)
def _harmless_for(patterns: tuple[re.Pattern[str], ...]) -> set[str]:
    """Texts in which a search has found nothing. A site's menus stand in every one of its runs."""
    return set()


def redact_text(text: str, patterns: Patterns = ()) -> str:
    """For text that stands alone, such as an operator's reason."""
    return Redactor(patterns).redact([text])[0]


class _Whole:
    """The texts as one, followed by the other readings of those that have escapes."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.written = _JOINT.join(texts)
        # Each reading, and where its text starts in `written`.
        self._parts = [(Reading(self.written), 0)]
        for text, start in zip(texts, _starts(texts), strict=False):
            if has_escapes(text):
                self._parts += [(reading, start) for reading in readings_of(text)[1:]]
        read = [reading.text for reading, _ in self._parts]
        self.text, self._starts = _JOINT.join(read), _starts(read)

    def as_written(self, span: Span) -> Span:
        index = bisect_right(self._starts, span.start) - 1
        reading, offset = self._parts[index]
        start, end = (min(place - self._starts[index], len(reading.text)) for place in span[:2])
        return Span(offset + reading.as_written(start), offset + reading.as_written(end), span.kind)


def _starts(texts: Iterable[str]) -> list[int]:
    return list(accumulate((len(text) + len(_JOINT) for text in texts), initial=0))


def _outermost(spans: Iterable[Span]) -> Iterator[Span]:
    """In order. One that lies within another is a part of that secret, and none of its own."""
    end = 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.end > max(end, span.start):
            end = span.end
            yield span


def _outside(spans: Iterable[Span], marks: Sequence[re.Match[str]]) -> Iterator[Span]:
    """Without those that lie within a mark, so that redacting twice changes nothing."""
    for span in spans:
        index = bisect_right(marks, span.start, key=re.Match.start) - 1
        if index < 0 or span.end > marks[index].end():
            yield span


def _replaced(text: str, marked: Iterable[Span]) -> str:
    """Overlapping secrets go together, under the mark of the first."""
    pieces, position = [], 0
    for start, end, mark in _outermost(marked):
        if start >= position:
            pieces += [text[position:start], mark]
        # A secret that ends in a line break must not take the one that parts two texts.
        position = end - text.startswith(_JOINT, end - 1)
    return "".join([*pieces, text[position:]])
