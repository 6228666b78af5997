"""A cache for the lines of pages."""

from collections.abc import Callable
from typing import Generic, TypeVar

Read = TypeVar("Read")

_MAX_LINES_KEPT = 32_768
_MAX_CHARS_KEPT = 400


class LineCache(dict[str, Read], Generic[Read]):
    """What `read` makes of each line. Most lines of a page stood on the page before, or in its site's menus.

    Unlike `lru_cache` it keeps no long line, so that its bytes are bounded whatever the pages hold.
    """

    def __init__(self, read: Callable[[str], Read]) -> None:
        self._read = read

    def __missing__(self, line: str) -> Read:
        read = self._read(line)
        if len(line) <= _MAX_CHARS_KEPT:
            if len(self) >= _MAX_LINES_KEPT:
                self.clear()
            self[line] = read
        return read
