"""Cuts a stream into JSON values: lines, pretty-printed objects, or the items of an array.

No JSON parser goes on after a fault, names an item's line, or refuses one item for its size.
So this module finds where each value ends, and leaves the rest to the parser.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.runs import MAX_RUN_BYTES, parse_json

# Histories and transcripts carry screenshots, which are dropped on import.
MAX_SOURCE_BYTES = 128 * 1024 * 1024
# Reading stops this far into one value. A line counts for more than its bytes, as it costs more.
_MAX_BARREN_BYTES = 2 * MAX_SOURCE_BYTES
_LINE_COST = 64

_PIECE_BYTES = MAX_RUN_BYTES + len(BOM_UTF8 + b"\r\n")
_GAP = re.compile(rb"(?:[\s,]++|\xef\xbb\xbf)*+")
# An array that may hold objects, and not a line such as `[2026-12-25] exported`.
_ARRAY = re.compile(rb'\[\s*+(?:\]|(?:(?:[\w.+-]++|"(?:[^"\\]++|\\.)*+")\s*+,\s*+)*+(?:[\[{]|\Z))')
_WITH_SCREENSHOTS = re.compile(rb'\{\s*+"(?:history|messages)"\s*+:')
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_TO_NEXT_MARK = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+')
_SCALAR = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[^,\]\n]++')
_NOT_UTF_8 = "not UTF-8 text: save the file as UTF-8"
_POSITION = re.compile(r" at line (\d+) column (\d+)$")


@dataclass(frozen=True)
class Document:
    """One value, or with `error` the reason why it could not be read."""

    line: int
    size: int = 0
    value: Any = None
    error: Invalid | None = None
    # For an item of an array: which array of the stream, and which item of it, both from 1.
    array: int = 0
    item: int = 0


def read_documents(stream: IO[bytes]) -> Iterator[Document]:
    """Holds one value at a time. Raises Invalid where the rest of the stream cannot be read."""
    return _Cutter(stream).documents()


class _Cutter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        # A line, or a part of a long one, and how far it has been read.
        self._piece, self._at = b"\n", 1
        self._ahead: bytes | None = None
        self._line = 0
        self._barren = 0
        self._arrays = 0
        self._item: int | None = None

    def documents(self) -> Iterator[Document]:
        if self._advance() and self._piece.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise Invalid(_NOT_UTF_8)
        while first := self._next_mark():
            if self._item is None and _ARRAY.match(self._piece, self._at):
                self._arrays, self._item, self._at = self._arrays + 1, 0, self._at + 1
            elif self._item is not None and first == b"]":
                self._item, self._at = None, self._at + 1
            else:
                document = self._whole_line() or self._value(first)
                if document.error and self._item is None and self._at:
                    self._rest_of_line()
                self._barren = 0
                yield document
        if self._item is not None:
            yield Document(self._line, error=Invalid("not valid JSON: the array is cut short"))

    def _advance(self) -> bool:
        piece = self._stream.readline(_PIECE_BYTES) if self._ahead is None else self._ahead
        self._line += bool(piece) and self._piece.endswith(b"\n")
        self._piece, self._at, self._ahead = piece, 0, None
        self._barren += len(piece) + _LINE_COST
        if self._barren > _MAX_BARREN_BYTES:
            raise TooLarge(f"a value runs far past the limit of {MAX_RUN_BYTES:,} bytes, so reading stopped")
        return bool(piece)

    def _skip(self, pattern: re.Pattern[bytes]) -> bytes:
        """Moves past what matches, and returns the byte that follows."""
        if match := pattern.match(self._piece, self._at):
            self._at = match.end()
        return self._piece[self._at : self._at + 1]

    def _next_mark(self) -> bytes:
        while not (first := self._skip(_GAP)):
            if not self._advance():
                break
        return first

    def _rest_of_line(self) -> int:
        size = len(self._piece) - self._at
        while not self._piece.endswith(b"\n") and self._advance():
            size += len(self._piece)
        self._at = len(self._piece)
        return size

    def _whole_line(self) -> Document | None:
        """The usual case, with no scan before the parser's."""
        if self._item is not None or self._at or len(self._piece) > MAX_RUN_BYTES:
            return None
        try:
            value = parse_json(self._piece)
        except Invalid:
            return None
        self._at = len(self._piece)
        return Document(self._line, len(self._piece), value)

    def _value(self, first: bytes) -> Document:
        line, start = self._line, self._at
        if first == b"{" or (first == b"[" and self._item is not None):
            raw, size = self._bracketed()
        elif self._item is None:
            raw, size = self._piece[start:], self._rest_of_line()
        else:
            self._skip(_SCALAR)
            raw, size = self._piece[start : self._at], self._at - start
        array = item = 0
        if self._item is not None:
            self._item += 1
            array, item = self._arrays, self._item
        try:
            if size > len(raw):
                raise _too_large(size)
            return Document(line, size, _parse(raw.rstrip(), line), array=array, item=item)
        except Invalid as error:
            return Document(line, size, error=error, array=array, item=item)

    def _bracketed(self) -> tuple[bytes, int]:
        """The value's bytes and its size. Past the limit, only the size."""
        kept, size, limit = bytearray(), 0, MAX_RUN_BYTES
        for part in self._parts():
            size += len(part)
            if size > limit and _WITH_SCREENSHOTS.match(kept or part):
                limit = MAX_SOURCE_BYTES
            if size > limit:
                kept.clear()
            else:
                kept += part
        return bytes(kept), size

    def _parts(self) -> Iterator[bytes]:
        """From an opening bracket to its partner, or to where the value was plainly cut off."""
        depth, in_string, first_line = 0, False, self._line
        start, indented = self._at, False
        while True:
            mark = self._skip(_STRING_BODY if in_string else _TO_NEXT_MARK)
            if mark not in (b"", b"\\"):
                self._at += 1
                in_string = mark == b'"' and not in_string
                depth += (mark in b"[{") - (mark in b"]}")
                if not depth:
                    yield self._piece[start : self._at]
                    return
                continue
            yield self._piece[start:]
            line_ended, start = self._piece.endswith(b"\n"), 0
            if not self._advance():
                return
            if not line_ended:
                self._at = len(mark)  # The byte that a trailing backslash escapes.
            elif self._begins_a_value(indented, after_open_string=in_string and self._line == first_line + 1):
                return
            else:
                in_string, indented = False, indented or self._piece.startswith((b" ", b"\t"))

    def _begins_a_value(self, indented: bool, after_open_string: bool) -> bool:
        """Whether this line begins the next value, and is not more of a pretty-printed one."""
        if after_open_string:
            return not self._piece.startswith((b" ", b"\t"))
        if indented:
            return self._piece.startswith(b"{")
        line = self._piece.rstrip()
        if not line.startswith(b"{") or line == b"{" or line.endswith(b"},"):
            return False
        self._ahead = self._stream.readline(_PIECE_BYTES)
        return not self._ahead.lstrip().startswith((b"]", b"}", b","))


def _too_large(size: int) -> TooLarge:
    return TooLarge(f"the run is {size:,} bytes, and the limit is {MAX_RUN_BYTES:,}")


def _parse(raw: bytes, line: int) -> Any:
    """The parser counts lines from the start of the value, and a reader from the start of the file."""

    def in_file(position: re.Match[str]) -> str:
        if position.groups() == ("1", "1"):
            return ", and found other text, such as a comment or a heading"
        if position[1] == "1":
            return f" at column {position[2]}"
        return f" at line {line + int(position[1]) - 1} column {position[2]}"

    try:
        return parse_json(raw)
    except Invalid as error:
        reason = _NOT_UTF_8 if "invalid unicode" in str(error) else _POSITION.sub(in_file, str(error))
        raise Invalid(reason) from None
