"""Removes secrets from the texts of one run. A secret found in one of them is removed from all."""

import html
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from awmd.core.text import secrets
from awmd.core.text.secrets import REDACTED, Span

# The operator's own. Where one has a group named `secret`, only that group is removed.
Patterns = Sequence[str | re.Pattern[str]]

_JOINT = "\n\x00"
_NUMERIC_KINDS = ("card", "phone", "account", "national_id")
# Shorter values, such as a month, are removed only from the field that they were typed into.
_MIN_CHARS_TO_FOLLOW = 3
# Shorter secrets are removed only where they stand as a word.
_MIN_CHARS_INSIDE_WORDS = 8
_MAX_CHARS_TO_RESPELL = 200
# Each costs a pass over the run. Those past the limit are still removed where their form shows.
_MAX_FOUND_TO_FOLLOW = 200
_CREDENTIALS = re.compile(r"://[^\s/]{0,200}\[redacted:\w{1,40}\]@")
_NOT_DIGITS = re.compile(r"\D")


class Redactor:
    """Gives each secret of one run its own mark, the same wherever it stands."""

    def __init__(self, patterns: Patterns = ()) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._marks: dict[str, str] = {}
        self._used: set[str] = set()
        self._copies: list[tuple[re.Pattern[str], bool, str]] = []
        self._numbers: Counter[str] = Counter()
        self._found = 0
        # The kind of each distinct secret.
        self.kinds: list[str] = []

    def respect_marks(self, texts: Iterable[str]) -> None:
        """Keeps marks that the sender made from being given to other secrets."""
        self._used.update(REDACTED.findall("\n".join(texts)))

    def add(self, secret: str, kind: str) -> str:
        """Takes a value as a secret, whatever it looks like, and returns its mark."""
        secret = secret.strip()
        if not secret or REDACTED.fullmatch(secret):
            return secret
        return self._mark(secret, kind, follow=True)

    def redact(self, texts: Sequence[str]) -> list[str]:
        """All in one pass, which is quicker, and lets a later text give away a secret in an earlier one."""
        texts = [text.replace("\x00", "") for text in texts]
        whole = _JOINT.join(texts)
        folded = secrets.fold(whole)
        found = [*secrets.find(folded), *self._operators_spans(texts)]
        if not found and not self._copies:
            return texts
        kept = list(REDACTED.finditer(whole))
        self._used.update(mark[1] for mark in kept)
        marked = [self._marked(whole, span) for span in sorted(_outside(found, kept))]
        for pattern, exact_case, mark in self._copies:
            copies = [Span(*copy.span(), mark) for copy in pattern.finditer(whole if exact_case else folded)]
            marked += _outside(copies, kept)
        # A mark before the host would make the address unreadable, so credentials go altogether.
        return _CREDENTIALS.sub("://", _replaced(whole, marked)).split(_JOINT)

    def _operators_spans(self, texts: Sequence[str]) -> Iterator[Span]:
        for pattern in self._patterns:
            group, offset = "secret" if "secret" in pattern.groupindex else 0, 0
            for text in texts:
                for match in pattern.finditer(text):
                    if match[group]:
                        yield Span(offset + match.start(group), offset + match.end(group), "secret")
                offset += len(text) + len(_JOINT)

    def _marked(self, whole: str, span: Span) -> Span:
        follow = self._found < _MAX_FOUND_TO_FOLLOW
        known = len(self._marks)
        mark = self._mark(unquote(whole[span.start : span.end]), span.kind, follow)
        self._found += len(self._marks) - known
        return span._replace(kind=mark)

    def _mark(self, secret: str, kind: str, follow: bool) -> str:
        digits = _NOT_DIGITS.sub("", secret)
        is_number = kind in _NUMERIC_KINDS and len(digits) >= 7 and not any(map(str.isalpha, secret))
        identity = digits if is_number else secrets.fold(secret)
        if identity not in self._marks:
            self.kinds.append(kind)
            self._marks[identity] = mark = f"[redacted:{self._free_name(kind)}]"
            if follow and is_number:
                self._copies.append((_number_pattern(digits), False, mark))
            elif follow and len(secret) >= _MIN_CHARS_TO_FOLLOW:
                # A plain word keeps its case, so that the password `password` spares the label `Password`.
                exact_case = secret.isalpha() and len(secret) <= _MIN_CHARS_INSIDE_WORDS
                self._copies.append((_text_pattern(secret if exact_case else identity), exact_case, mark))
        return self._marks[identity]

    def _free_name(self, kind: str) -> str:
        while True:
            self._numbers[kind] += 1
            name = kind if self._numbers[kind] == 1 else f"{kind}_{self._numbers[kind]}"
            if name not in self._used:
                return name


def redact_text(text: str, patterns: Patterns = ()) -> str:
    """For text that stands alone, such as an operator's reason."""
    return Redactor(patterns).redact([text])[0]


def _number_pattern(digits: str) -> re.Pattern[str]:
    """However it is grouped."""
    first, rest = digits[0], digits[1:_MAX_CHARS_TO_RESPELL]
    return re.compile("(?:[ ().+-]|%2[089]){0,3}".join([rf"{first}(?<![1-9]{first})", *rest]) + r"(?!\d)")


def _text_pattern(secret: str) -> re.Pattern[str]:
    """As typed, or escaped for a URL, JSON or HTML."""
    if len(secret) > _MAX_CHARS_TO_RESPELL:
        return re.compile(r"\s+".join(map(re.escape, secret.split())))
    body = "".join(map(_spellings, re.sub(r"\\+", r"\\", " ".join(secret.split()))))
    if secret.isdigit() and len(secret) < _MIN_CHARS_INSIDE_WORDS:
        return re.compile(rf"(?:(?<=%20)|(?<![a-z0-9])(?<!\d[.,/-])){body}(?![a-z0-9]|[.,/-]\d)")
    if len(secret) < _MIN_CHARS_INSIDE_WORDS:
        return re.compile(rf"(?:(?<=%[0-9a-fA-F]{{2}})|(?<![a-zA-Z0-9])){body}(?![a-zA-Z0-9])")
    return re.compile(body)


def _spellings(char: str) -> str:
    if char.isascii() and char.isalnum():
        return char
    if char == " ":
        return r"(?:\s|\+|%(?:25)?20){1,4}"
    if char == "\\":  # A stretch of them counts as one, or the search would branch at each.
        return r"(?:\\|(?i:%(?:25)?5c)){1,400}"
    forms = {re.escape(char), re.escape(f"\\{char}"), re.escape(html.escape(char)), f"&#{ord(char)};"}
    for letter in {char, char.upper()}:
        encoded = letter.encode(errors="replace")
        forms.add("(?i:" + "".join(f"%(?:25)?{byte:02x}" for byte in encoded) + ")")
        forms.add(rf"\\u{ord(letter[0]):04x}")
    return "(?:" + "|".join(sorted(forms, key=lambda form: (-len(form), form))) + ")"


def _outside(spans: Iterable[Span], marks: Sequence[re.Match[str]]) -> Iterator[Span]:
    """Without those that lie within a mark, so that redacting twice changes nothing."""
    for span in spans:
        index = bisect_right(marks, span.start, key=re.Match.start) - 1
        if index < 0 or span.end > marks[index].end():
            yield span


def _replaced(text: str, marked: Iterable[Span]) -> str:
    """Overlapping secrets go together, under the mark of the first."""
    pieces, position = [], 0
    for start, end, mark in sorted(marked, key=lambda span: (span.start, -span.end)):
        if start >= position:
            pieces += [text[position:start], mark]
        position = max(position, end)
    return "".join([*pieces, text[position:]])
