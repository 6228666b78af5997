"""What the console's forms and lists take."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Generic, Self, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Form, Query, Request
from pydantic import AfterValidator, BeforeValidator

from awmd.web.api.common import Search

Item = TypeVar("Item")
Row = TypeVar("Row")

PAGE_SIZE = 50
MOST_SEARCHED = 50_000
_SEARCHED_AT_ONCE = 1000
_QUOTES = re.compile('["“”]')

# A form sends an empty field as "", and not as nothing.
BLANK_IS_NONE = BeforeValidator(lambda value: value or None)
Reason = Annotated[str, Form(max_length=1000), AfterValidator(str.strip)]


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: Sequence[Item]
    search: str
    first: int
    # None where counting would be slow.
    total: int | None
    previous: str | None
    next: str | None
    # How many rows a search has read, if it gave up before the last.
    searched: int | None = None


class Paging:
    def __init__(
        self, request: Request, search: Search = "", page: Annotated[int, Query(ge=1, le=10**7)] = 1
    ) -> None:
        self._request = request
        self._number = page
        self.search = search.strip()
        self.offset = (page - 1) * PAGE_SIZE
        self._size = PAGE_SIZE

    @property
    def limit(self) -> int:
        """One more than is shown tells whether there is a next page."""
        return self._size + 1

    def whole(self) -> Self:
        """For the answer to a form, which has no address for a next page."""
        self.search, self.offset, self._number, self._size = "", 0, 1, sys.maxsize - 1
        return self

    def of(self, fetched: Sequence[Item], total: int | None = None) -> Page[Item]:
        """For items that were fetched with this search, limit and offset."""
        previous = self._address(self._number - 1) if self._number > 1 else None
        following = self._address(self._number + 1) if len(fetched) > self._size else None
        return Page(fetched[: self._size], self.search, self.offset + 1, total, previous, following)

    def among(self, items: Iterable[Item], text_of: Callable[[Item], str]) -> Page[Item]:
        found = [item for item in items if not self.search or self._is_in(text_of(item))]
        return self.of(found[self.offset : self.offset + self.limit], len(found))

    def through(
        self,
        fetch: Callable[[int, int], Sequence[Row]],
        lines: Callable[[Sequence[Row]], Iterable[Item]],
        text_of: Callable[[Item], str],
    ) -> Page[Item]:
        """For a long list, whose rows `fetch` gives by limit and offset.

        A search reads until its page is full. `lines` may leave out rows that it cannot match.
        """
        if not self.search:
            return self.of([*lines(fetch(self.limit, self.offset))])
        found: list[Item] = []
        for start in range(0, MOST_SEARCHED, _SEARCHED_AT_ONCE):
            fetched = fetch(_SEARCHED_AT_ONCE, start)
            matching = (item for item in lines(fetched) if self._is_in(text_of(item)))
            found += islice(matching, self.offset + self.limit - len(found))
            if len(fetched) < _SEARCHED_AT_ONCE or len(found) >= self.offset + self.limit:
                return self.of(found[self.offset : self.offset + self.limit])
        return replace(self.of(found[self.offset :]), searched=MOST_SEARCHED)

    def _is_in(self, text: str) -> bool:
        return _plain(self.search) in _plain(text)

    def _address(self, number: int) -> str:
        return "?" + urlencode(dict(self._request.query_params) | {"page": str(number)})


def _plain(text: str) -> str:
    """A page shows any run of white space as one space, and adds quotation marks of its own."""
    return " ".join(_QUOTES.sub("", text).casefold().split())


Paged = Annotated[Paging, Depends()]


async def typed_fields(request: Request) -> dict[str, str]:
    """For a form whose fields are not known beforehand."""
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}
