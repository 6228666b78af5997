"""The requests that an action sets off, told from those that the page makes by itself."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

_READS = frozenset({"GET", "HEAD", "OPTIONS"})
# Images, beacons and event streams neither hold a page up nor carry a user's change.
_WATCHED = frozenset({"document", "xhr", "fetch", "script", "stylesheet"})
# A field may save itself this long after the page has come to rest.
_AFTERMATH_SECONDS = 1.0
_MOST_HABITS = 1000


@dataclass
class Effects:
    """What one action set off. Requests are added for as long as it is the latest."""

    began: float = field(default_factory=time.time)
    rested: float | None = None
    # For each request, whether it is a write or a navigation that has no answer yet.
    in_flight: dict[Any, bool] = field(default_factory=dict)
    requests: int = 0
    # The tab went to another document.
    navigated: bool = False
    wrote: bool = False
    # It was aimed at a form. A page that it left can no longer tell of the submission.
    would_submit: bool = False
    # Something was sent that may or may not be its doing, or may be mere analytics.
    in_doubt: bool = False
    # Of its writes and navigations: whether one was answered well, and the worst status.
    answered: bool = False
    worst_status: int = 0
    # It read something with success, or opened a tab or a download.
    fetched: bool = False

    @property
    def changes_data(self) -> bool | None:
        if self.wrote or (self.would_submit and self.navigated):
            return True
        return None if self.in_doubt else False

    @property
    def awaits_answer(self) -> bool:
        """A write or a navigation is in flight."""
        return any(self.in_flight.values())


class Traffic:
    """One for each page, for as long as the page lives, so that its habits stay known."""

    def __init__(self, page: Any) -> None:
        self.effects = Effects(rested=0)
        # Writes that the page was seen to make by itself, such as a heartbeat.
        self._habits: set[str] = set()
        page.on("request", lambda request: self._on_request(request, page.url))
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)
        page.on("popup", self._on_opening)
        page.on("download", self._on_opening)
        page.on("websocket", lambda socket: socket.on("framesent", self._on_message))

    @classmethod
    def of(cls, page: Any) -> "Traffic":
        if "_awmd_traffic" not in vars(page):
            page._awmd_traffic = cls(page)
        return page._awmd_traffic  # type: ignore[no-any-return]

    def begin(self) -> Effects:
        self.effects = Effects()
        return self.effects

    def _is_timely(self) -> bool:
        rested = self.effects.rested
        return rested is None or time.time() < rested + _AFTERMATH_SECONDS

    def _on_request(self, request: Any, page_url: str) -> None:
        if request.resource_type not in _WATCHED:
            return
        effects, navigates = self.effects, request.resource_type == "document"
        leaves = navigates and _is_top(request)
        # What the next page sends as it loads is mostly its own business.
        is_own = leaves or (_site(request.url) == _site(page_url) and not effects.navigated)
        writes = request.method not in _READS
        if writes and not navigates:
            habit = _habit(request)
            if habit in self._habits:
                return
            if not self._is_timely():
                if len(self._habits) < _MOST_HABITS:
                    self._habits.add(habit)
                effects.in_doubt = True
                return
        if not (navigates or self._is_timely()):
            return
        effects.requests += 1
        effects.navigated |= leaves
        effects.wrote |= writes and is_own
        effects.in_doubt |= writes and not is_own
        effects.in_flight[request] = is_own and (writes or navigates)

    def _on_response(self, response: Any) -> None:
        effects = self.effects
        effects.fetched |= response.request in effects.in_flight and response.status < 400
        if effects.in_flight.get(response.request):
            effects.answered |= response.status < 400
            effects.worst_status = max(effects.worst_status, response.status)
            if not 300 <= response.status < 400:
                # A body that the page never reads may never finish.
                effects.in_flight[response.request] = False

    def _on_end(self, request: Any) -> None:
        self.effects.in_flight.pop(request, None)

    def _on_opening(self, tab_or_download: object) -> None:
        self.effects.fetched = True

    def _on_message(self, payload: object) -> None:
        self.effects.in_doubt |= self._is_timely()


def _habit(request: Any) -> str:
    """One address may take both heartbeats and changes, so the body counts, but for its numbers."""
    body = (request.post_data_buffer or b"")[:2000]
    return re.sub(r"\d+", "", f"{request.method} {request.url} {body!r}")


def _is_top(request: Any) -> bool:
    with suppress(Exception):
        return request.frame.parent_frame is None
    return False


def _site(url: str) -> list[str]:
    """Roughly the registered domain, so that an API on a host of its own is still the site's."""
    return (urlsplit(url).hostname or "").split(".")[-2:]
