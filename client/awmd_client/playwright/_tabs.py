"""The page that a recorder was given, and those that have been opened from it."""

from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from awmd_client.playwright._calls import done
from awmd_client.playwright._controls import ordinal
from awmd_client.playwright._traffic import Traffic


class Tabs:
    """A tab is named by its place among those still open, in the order of their opening: 1st, 2nd."""

    def __init__(self, page: Any) -> None:
        self._pages = [page]
        self._current = page
        self._earlier = set(page.context.pages)
        Traffic.of(page)

    @property
    def current(self) -> Any:
        """After a tab has closed, the last one that is still open."""
        if self._current.is_closed() and (still_open := self._open):
            self._current = still_open[-1]
        return self._current

    @property
    def _open(self) -> list[Any]:
        return [page for page in self._pages if not page.is_closed()]

    async def names(self) -> list[str]:
        for page in self._current.context.pages:
            if page not in self._earlier:
                self._earlier.add(page)
                with suppress(Exception):
                    if await done(page.opener()) in self._pages:
                        self._pages.append(page)
        return [ordinal(number) for number, _ in enumerate(self._open, 1)]

    async def name_of(self, page: Any) -> str | None:
        names = await self.names()
        return names[self._open.index(page)] if page in self._open else None

    def adopt(self, page: Any) -> None:
        self._earlier.add(page)
        self._pages.append(page)
        Traffic.of(self._pages[0]).adopt(page)
        self._current = page

    async def return_to(self, page: Any) -> None:
        """Closes the tabs that were opened after it."""
        await self.names()
        for later in self._pages[self._pages.index(page) + 1 :]:
            with suppress(Exception):
                await done(later.close())
        self._current = page

    async def perform(self, action: str, value: str, milliseconds: float) -> None:
        here = self.current
        if action == "close_tab":
            await done(here.close())
        elif action == "open_tab":
            self.adopt(await done(here.context.new_page()))
            await done(self._current.goto(urljoin(here.url, value), timeout=milliseconds))
        else:
            names = await self.names()
            if value not in names:
                raise ValueError(f"there is no {value} tab")
            self._current = self._open[names.index(value)]
            await done(self._current.bring_to_front())
            await done(self._current.wait_for_load_state("domcontentloaded", timeout=milliseconds))
