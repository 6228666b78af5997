"""The requests that an action sets off, told from those that the page makes by itself."""

import base64
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

from awmd_client.playwright._calls import done, listener_of
from awmd_client.playwright._reader import Reader
from awmd_client.playwright._records import Answer
from awmd_client.playwright._requests import READS, Request
from awmd_client.playwright._set_off import Effects, Sent, has_typed_text

# Images and event streams neither hold a page up nor carry a user's change.
_WATCHED = frozenset({"document", "xhr", "fetch", "script", "stylesheet"})
_SENDING = frozenset({"document", "xhr", "fetch", "ping", "other"})
# A field may save itself this long after the page has come to rest, and a page that delays its saves, this
# long.
_AFTERMATH_SECONDS, LATE_SECONDS = 1.0, 10.0
_MOST_HABITS = 1000
_MOST_ANSWERS = 40
_MOST_WRITES = 100
# These keep the method and the body, so the write's answer is still to come.
_SENT_ON = (307, 308)


class Traffic:
    """One for a page and the tabs that it opens, for as long as it lives, so that its habits stay known."""

    def __init__(self, page: Any) -> None:
        self.effects = Effects(rested=0)
        self.answers = deque[Answer](maxlen=_MOST_ANSWERS)
        self.pages: list[Any] = []
        self._acted_on = page
        # Writes that the page was seen to make by itself, such as a heartbeat.
        self._habits: set[str] = set()
        self._awaited: dict[Any, Sent] = {}
        self._unread: dict[Any, Answer] = {}
        # The latest writes that the hold has yet to ask after, and those that it withheld before they were
        # seen here.
        self._unclaimed = deque[Sent](maxlen=_MOST_WRITES)
        self._withheld = deque[tuple[str, str]](maxlen=_MOST_WRITES)
        # The latest document that each tab was sent.
        self._documents: dict[Any, Any] = {}
        self._has_missed_a_body = False
        self._asking: set[Any] = set()
        # By host, its registered domain: shop.co.uk for www.shop.co.uk.
        self._domains: dict[str, str] = {}
        self._listeners: dict[str, Callable[[Any], Any]] = {
            "request": self._on_request,
            "response": self._on_response,
            "requestfinished": listener_of(page, self._finished),
            "requestfailed": self._on_failure,
        }
        # A page's own events miss the first request of a pop-up, and those of a service worker.
        self._context = page.context
        for event, listener in self._listeners.items():
            self._context.on(event, listener)
        self.adopt(page)

    @classmethod
    def of(cls, page: Any) -> "Traffic":
        return vars(page).get("_awmd_traffic") or cls(page)

    def adopt(self, page: Any) -> None:
        if "_awmd_traffic" in vars(page):
            return
        page._awmd_traffic = self
        self.pages.append(page)
        page.on("popup", self._on_popup)
        page.on("download", self._on_download)
        page.on("websocket", lambda socket: socket.on("framesent", self._on_message))
        page.on("close", lambda _: self._on_close(page))

    def begin(self, page: Any, reader: Reader | None) -> Effects:
        self._acted_on, self.effects = page, Effects(reader)
        return self.effects

    @property
    def reader(self) -> Reader:
        """As of now. Records that come later may already show the write."""
        return replace(self.effects.reader or Reader(), answers=tuple(self.answers))

    async def read_long_bodies(self, page: Any, *, has_file: bool) -> None:
        """Playwright leaves out a body that has a file or a blob in it.

        Asking Chromium slows every request.
        """
        if (has_file or self._has_missed_a_body) and page not in self._asking:
            self._asking.add(page)
            with suppress(Exception):
                session = await done(page.context.new_cdp_session(page))
                session.on("Network.requestWillBeSent", listener_of(page, partial(self._read_body, session)))
                await done(session.send("Network.enable"))

    async def _read_body(self, session: Any, event: dict[str, Any]) -> None:
        asked = event["request"]
        if asked.get("hasPostData") and not asked.get("postDataEntries"):
            with suppress(Exception):
                told = await done(
                    session.send("Network.getRequestPostData", {"requestId": event["requestId"]})
                )
                body = (
                    base64.b64decode(told["postData"])
                    if told.get("base64Encoded")
                    else told["postData"].encode()
                )
                sent = next(
                    one
                    for one in self.effects.writes
                    if one.request.url == asked["url"] and not one.request.body
                )
                sent.request = replace(sent.request, body=body)

    def claim(self, request: Request) -> Sent | None:
        """The latest action's own record of a request that the hold has seen, once there is one."""
        own = (
            one
            for one in self._unclaimed
            if (one.request.method, one.request.url) == (request.method, request.url)
        )
        alike = [one for one in own if one in self.effects.writes]
        sent = next((one for one in alike if one.request.body == request.body), next(iter(alike), None))
        if sent:
            self._unclaimed.remove(sent)
        return sent

    def withhold(self, request: Request) -> None:
        if sent := self.claim(request):
            sent.was_withheld = True
        else:
            self._withheld.append((request.method, request.url))

    async def note_domain(self, page: Any) -> None:
        """Chromium has the list of public suffixes. In another browser, a host is a site of its own."""
        if (host := urlsplit(page.url).hostname) and host not in self._domains:
            self._domains[host] = host
            with suppress(Exception):
                session = await done(page.context.new_cdp_session(page))
                frame = (await done(session.send("Page.getFrameTree")))["frameTree"]["frame"]
                await done(session.detach())
                if urlsplit(frame["url"]).hostname == host:
                    self._domains[host] = frame["domainAndRegistry"] or host

    def is_same_site(self, url: str, page_url: str) -> bool:
        host, own = (urlsplit(one).hostname or "" for one in (url, page_url))
        return f".{host}".endswith(f".{self._domains.get(own, own)}")

    def cause_of(self, request: Request) -> str:
        """As in `Write.cause`, for a write that leaves now."""
        effects, reader = self.effects, self.effects.reader or Reader()
        if request.type == "document":
            return "" if self._is_within(LATE_SECONDS) else "page"
        has_arrived = effects.navigated or _page_of(self._acted_on.url) != _page_of(reader.url)
        is_foreign = not self.is_same_site(request.url, reader.url) and not has_typed_text(request, reader)
        if has_arrived or is_foreign or _habit(request) in self._habits or not self._is_within(LATE_SECONDS):
            return "page"
        return "" if self._is_within(_AFTERMATH_SECONDS) else "late"

    def _is_within(self, seconds: float) -> bool:
        rested = self.effects.rested
        return rested is None or time.time() < rested + seconds

    def _on_request(self, asked: Any) -> None:
        if asked.resource_type not in _WATCHED | _SENDING or not self._owns(asked):
            return
        effects, navigates = self.effects, asked.resource_type == "document"
        sent = self._awaited.pop(asked.redirected_from, None) or self._note_write(asked)
        if sent:
            self._awaited[asked] = sent
        is_own = bool(sent and not sent.cause)
        if asked.resource_type in _WATCHED and (navigates or self._is_within(_AFTERMATH_SECONDS)):
            effects.requests += 1
            effects.began[asked] = time.monotonic()
            effects.in_flight[asked] = is_own or (navigates and _is_top(asked))
        effects.navigated |= navigates and _is_top(asked)

    def _note_write(self, asked: Any) -> Sent | None:
        is_redirected_read = asked.redirected_from and asked.method in READS
        if asked.resource_type not in _SENDING or is_redirected_read:
            return None
        content_type = asked.headers.get("content-type", "")
        # A DELETE often names a type for a body that it does not have.
        is_missed = (
            bool(content_type) and not asked.post_data_buffer and asked.method not in (*READS, "DELETE")
        )
        self._has_missed_a_body |= is_missed
        body = None if is_missed and "multipart" in content_type else asked.post_data_buffer or b""
        request, reader = (
            Request(asked.method, asked.url, asked.resource_type, content_type, body),
            self.reader,
        )
        if not reader.is_write(request):
            return None
        sent = Sent(request, reader, self.cause_of(request))
        self._mark_if_withheld(sent, asked)  # Its failure is never told if the page goes first.
        if sent.cause == "page" and len(self._habits) < _MOST_HABITS:
            self._habits.add(_habit(request))
        if self.effects.reader and len(self.effects.writes) < _MOST_WRITES * (1 if sent.cause else 2):
            self.effects.writes.append(sent)
            self._unclaimed.append(sent)
        return sent

    def _mark_if_withheld(self, sent: Sent, asked: Any) -> None:
        if (asked.method, asked.url) in self._withheld:
            self._withheld.remove((asked.method, asked.url))
            sent.was_withheld = True

    def _on_response(self, response: Any) -> None:
        effects, asked, status = self.effects, response.request, response.status
        sent = self._awaited.pop(asked, None) if status not in _SENT_ON else None
        if sent:
            location = response.headers.get("location")
            sent.was_withheld = False  # It was taken for an earlier one that was never seen here.
            sent.status, sent.location = status, location and urlsplit(urljoin(asked.url, location)).path
        if (
            asked.resource_type == "document"
            and not 300 <= status < 400
            and _is_top(asked)
            and self._owns(asked)
        ):
            self._documents[asked.frame.page] = response
            effects.not_found = status in (404, 410)
        if (
            (_is_json(response) or (sent and status >= 400))
            and asked.resource_type in ("xhr", "fetch")
            and self._owns(asked)
        ):
            answer = self._unread[asked] = Answer(response, is_to_a_write=bool(sent and not sent.cause))
            self.answers.append(answer)
            if sent:
                sent.answer = answer
        effects.fetched |= asked in effects.in_flight and status < 400
        if effects.in_flight.get(asked):
            effects.answered |= status < 400
            effects.worst_status = max(effects.worst_status, status)
            if not 300 <= status < 400:
                # A body that the page never reads may never finish.
                effects.in_flight[asked] = False

    async def _finished(self, asked: Any) -> None:
        effects = self.effects
        if answer := self._unread.pop(asked, None):
            await answer.read()
        effects.in_flight.pop(asked, None)

    def _on_failure(self, asked: Any) -> None:
        if sent := self._awaited.pop(asked, None):
            sent.has_failed = True
            self._mark_if_withheld(sent, asked)
        if answer := self._unread.pop(asked, None):
            answer.is_read = True
        self.effects.in_flight.pop(asked, None)

    def _on_popup(self, page: Any) -> None:
        self.effects.fetched = True
        self.adopt(page)

    def _on_download(self, download: Any) -> None:
        self.effects.fetched = True
        self.effects.downloads.append(download)

    def _on_message(self, payload: object) -> None:
        """A frame cannot be held. One that carries what was typed is a write that rules replay out."""
        effects, reader = self.effects, self.effects.reader
        if reader and self._is_within(_AFTERMATH_SECONDS):
            effects.in_doubt = True
            is_noted = any(sent.request.type == "websocket" for sent in effects.writes)
            if not is_noted and any(len(text) > 2 and text in str(payload) for text in reader.typed):
                effects.writes.append(Sent(Request("WEBSOCKET", "", "websocket"), reader, ""))

    def _on_close(self, page: Any) -> None:
        self.pages.remove(page)
        self._documents.pop(page, None)
        for event, listener in self._listeners.items() if not self.pages else ():
            with suppress(Exception):
                self._context.remove_listener(event, listener)

    def _owns(self, asked: Any) -> bool:
        with suppress(Exception):
            return asked.frame.page in self.pages
        return True

    async def served_html(self, page: Any) -> str | None:
        with suppress(Exception):
            response = self._documents[page]
            if "html" in response.headers.get("content-type", ""):
                return str((await done(response.body())).decode(errors="replace"))
        return None

    async def read_earlier_answers(self, page: Any) -> None:
        """Those that came before anything listened, where Playwright still has them."""
        with suppress(Exception):
            earlier = await done(page.requests()) if not (self.answers or self._documents) else ()
            for asked in (one for one in earlier if one.timing["responseStart"] > 0):
                response = asked.resource_type in ("xhr", "fetch", "document") and await done(
                    asked.response()
                )
                if response and asked.resource_type == "document" and _is_top(asked):
                    self._documents[page] = response
                elif response and _is_json(response):
                    self.answers.append(answer := Answer(response, is_to_a_write=False))
                    await answer.read()


def _habit(request: Request) -> str:
    """One address may take both heartbeats and changes, so the body counts, but for its times."""
    return re.sub(
        r"\d{9,}|\d\d:\d\d:[\d.]+", "", f"{request.method} {request.url} {(request.body or b'')[:2000]!r}"
    )


def _is_json(response: Any) -> bool:
    """A stream of JSON lines is not, and may never end."""
    return bool(re.search(r"[/+]json\b", response.headers.get("content-type", "")))


def _page_of(url: str) -> tuple[str, str]:
    address = urlsplit(url)
    return address.path, address.fragment.partition("?")[0] * address.fragment.startswith(("/", "!/"))


def _is_top(asked: Any) -> bool:
    with suppress(Exception):
        return asked.frame.parent_frame is None
    return False
