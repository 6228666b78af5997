"""Looks at a run's page, and keeps what the looks show of the latest action and of the document."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from awmd_client._decoding import decoded, encoded
from awmd_client._run import Run
from awmd_client._shared.evidence import Place
from awmd_client._shared.urls import start_values
from awmd_client.playwright._calls import done
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._reader import Reader
from awmd_client.playwright._scripts import ask, script
from awmd_client.playwright._sight import Focus, Sight
from awmd_client.playwright._tabs import Tabs
from awmd_client.playwright._trace import Trace
from awmd_client.playwright._traffic import Traffic

_MOST_PLACES = 30
_POLL_MILLISECONDS = 20


class Observer:
    def __init__(self, page: Any, run: Run, timeout: float, ready: str) -> None:
        self.run = run
        self.tabs = Tabs(page)
        self.timeout = timeout
        self._sight = Sight(run, timeout, ready)
        # The latest view, until an action puts it out of date.
        self._view: View | None = None
        self._is_view_whole = False
        # That of the latest action, of which the page may have more to say.
        self._trace = Trace()
        self._reader = Reader()
        self._document: object = None

    @property
    def page(self) -> Any:
        return self.tabs.current

    @property
    def start_url(self) -> str:
        """The first web address at which it acts."""
        if not self._reader.start_url and self.page.url.startswith("http"):
            self._reader = replace(self._reader, start_url=self.page.url)
        return self._reader.start_url

    async def wait_for_start(self, parts: set[str], seconds: float) -> None:
        """An application may turn its first address into a longer one a moment after it has loaded."""
        deadline = time.monotonic() + seconds
        with suppress(Exception):  # The first look says what is wrong with the page.
            while (
                not self._reader.start_url
                and parts - start_values(self.page.url).keys()
                and time.monotonic() < deadline
            ):
                await done(self.page.wait_for_timeout(_POLL_MILLISECONDS))

    @property
    def view(self) -> View | None:
        """The latest, if it has every control and no action has put it out of date."""
        return self._view if self._is_view_whole else None

    @contextmanager
    def outlining(self, is_enough: bool) -> Iterator[None]:
        """Meanwhile a view's `page` lists only its controls, if that is enough."""
        self._sight.only_outlines = is_enough
        try:
            yield
        finally:
            self._sight.only_outlines = False

    async def look(self, focus: Focus | None = None) -> View:
        return (await self._look(focus or Focus()))[0]

    async def _look(self, focus: Focus) -> tuple[View, Control | None]:
        page = self.page
        try:
            self._view, chosen = await self._sight.look(page, focus)
        except Exception:
            if self.page is page:
                raise
            return await self._look(focus)  # The tab has closed itself.
        self._is_view_whole = focus.only is None and not (focus.element or self._sight.only_outlines)
        self._trace.see(self._view._forms)
        await Traffic.of(page).read_long_bodies(page, has_file=self._view._forms.has_file)
        if self._view._document != self._document:
            await self.note_site()
            self._document = self._view._document
            if await self._note_served_form(self._view):
                return await self._look(focus)
        return self._view, chosen

    async def note_site(self) -> None:
        """Its domain, the records that it has sent so far, and its cookies, whose values are tokens."""
        traffic = Traffic.of(self.page)
        await traffic.note_domain(self.page)
        if self._document is None:
            await traffic.read_earlier_answers(self.page)
        with suppress(Exception):
            cookies = await done(self.page.context.cookies())
            self._reader = replace(self._reader, cookies=tuple(cookie["value"] for cookie in cookies))

    async def _note_served_form(self, view: View) -> bool:
        """True if there was one."""
        with suppress(Exception):  # A page's policy may forbid parsing it.
            if view._forms.may_post and (html := await Traffic.of(self.page).served_html(self.page)):
                await done(self.page.evaluate(script("awmd.noteServed(first);"), html))
                return True
        return False

    async def settle(self) -> None:
        await self._sight.settle(self.page)

    async def places(self, *, answer: str | None = None, markups: Sequence[str] | None = None) -> list[Place]:
        """Those that bear on this answer, or those with one of these markups."""
        with suppress(Exception):  # The page may be on its way to another.
            wanted = {"answer": answer, "markups": markups}
            found = await ask(self.page, "return JSON.stringify(awmd.placesOf(first));", wanted)
            return [decoded(Place, place) for place in found]
        return []

    async def note_answer(self, answer: str | None) -> None:
        if answer and answer.strip():
            places = sorted(
                await self.places(answer=answer), key=lambda place: abs(len(place.text) - len(answer))
            )
            self.run._places = encoded(places[:_MOST_PLACES])
