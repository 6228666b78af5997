"""Holds each request of a page in the browser until it is let go. That takes Chromium.

It listens on the browser's own DevTools session. Unlike a route, that keeps the cache, comes after the
caller's routes, and sees pop-ups, frames, workers and a beacon at `pagehide`.
"""

import base64
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from awmd_client.playwright._calls import done, first_line, listener_of
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._requests import READS, Request
from awmd_client.playwright._traffic import Traffic

_PATTERNS = [{"resourceType": kind} for kind in ("Document", "XHR", "Fetch", "Ping", "Other")]
_EVERYTHING = [{"urlPattern": "*"}]
_NOTHING = {"patterns": [{"urlPattern": "nothing:"}]}
_TO_REACH: dict[str, list[tuple[str, object]]] = {
    **{kind: [("Fetch.enable", _NOTHING)] for kind in ("page", "iframe", "service_worker")},
    # One that is running cannot be held, so it is cut off meanwhile.
    "shared_worker": [("Network.enable", {}), ("Network.setBlockedURLs", {"urls": ["*"]})],
}
# A worker that sleeps does not answer, and is held when it wakes.
_REACH_SECONDS = 2.0

Admits = Callable[[Request], Awaitable[bool]]


@asynccontextmanager
async def holding(page: Any, admits: Admits) -> AsyncIterator["Hold"]:
    """Stops, before any step, where the browser cannot hold requests."""
    hold = Hold(page, admits)
    try:
        try:
            await hold.start()
        except Exception as error:
            raise Stop(
                "unsupported", f"only Chromium can hold a write to check it: {first_line(error)}"
            ) from None
        yield hold
    finally:
        await hold.stop()


class Hold:
    def __init__(self, page: Any, admits: Admits) -> None:
        self._page, self._admits, self._traffic = page, admits, Traffic.of(page)
        self._is_cut_off = False
        self._browser: Any = None
        self._sessions: dict[Any, Any] = {}
        self._target = ""
        self._context: str | None = None
        # The ids of the frames that are known to be the page's, or a tab's that it opened, and of those known
        # not to be.
        self._frames: set[str] = set()
        self._others: set[str] = set()
        # The writes that were let go, whose redirects are the server's own doing.
        self._let_go: set[str] = set()

    async def start(self) -> None:
        self._browser = await done(self._page.context.browser.new_browser_cdp_session())
        await self.note_frames()
        about = await done(self._sessions[self._page].send("Target.getTargetInfo"))
        self._target = about["targetInfo"]["targetId"]
        self._context = about["targetInfo"].get("browserContextId")
        self._browser.on("Fetch.requestPaused", listener_of(self._page, self._decide))
        await done(self._browser.send("Fetch.enable", {"patterns": _PATTERNS}))
        await self._reach_what_is_running()

    async def _reach_what_is_running(self) -> None:
        """A running document or worker is held only once its own session asks for that too."""
        await done(self._sessions[self._page].send("Fetch.enable", _NOTHING))
        replies: list[dict[str, Any]] = []
        self._browser.on(
            "Target.receivedMessageFromTarget", lambda event: replies.append(json.loads(event["message"]))
        )
        listed, asked = await done(self._browser.send("Target.getTargets")), 0
        for target in listed["targetInfos"]:
            is_other = target["type"] in _TO_REACH and target["targetId"] != self._target
            if is_other and await self._is_ours(target["targetId"]):
                attached = await done(
                    self._browser.send("Target.attachToTarget", {"targetId": target["targetId"]})
                )
                for method, parameters in _TO_REACH[target["type"]]:
                    message = json.dumps({"id": (asked := asked + 1), "method": method, "params": parameters})
                    await done(
                        self._browser.send("Target.sendMessageToTarget", attached | {"message": message})
                    )
        deadline = time.monotonic() + _REACH_SECONDS
        while sum("id" in reply for reply in replies) < asked and time.monotonic() < deadline:
            await done(self._page.wait_for_timeout(5))

    async def cut_off(self, is_so: bool) -> None:
        """Meanwhile it asks about every request, even one for a picture."""
        self._is_cut_off = is_so
        await done(self._browser.send("Fetch.enable", {"patterns": _EVERYTHING if is_so else _PATTERNS}))

    async def stop(self) -> None:
        for session in filter(None, (self._browser, *self._sessions.values())):
            with suppress(Exception):
                await done(session.detach())

    async def note_frames(self) -> None:
        """Between steps, since a page whose request is held may not answer."""
        for page in list(self._traffic.pages):
            if page not in self._sessions or page.main_frame.child_frames:
                with suppress(Exception):  # A tab may close at any time.
                    if page not in self._sessions:
                        self._sessions[page] = await done(page.context.new_cdp_session(page))
                    tree = await done(self._sessions[page].send("Page.getFrameTree"))
                    self._frames.update(_ids_in(tree["frameTree"]))

    async def _decide(self, event: dict[str, Any]) -> None:
        may_go = False
        try:
            may_go = await self._may_go(event)
        finally:
            # Any other reason would load an error page in the place of the form.
            answer = {"requestId": event["requestId"]} | ({} if may_go else {"errorReason": "Aborted"})
            with suppress(Exception):  # The page may have given it up.
                await done(
                    self._browser.send("Fetch.continueRequest" if may_go else "Fetch.failRequest", answer)
                )

    async def _may_go(self, event: dict[str, Any]) -> bool:
        request, earlier = _request(event), event.get("redirectedRequestId")
        is_plain_read = request.method in READS and (
            request.type != "document" or earlier or "?" not in request.url
        )
        if (is_plain_read and not self._is_cut_off) or not await self._is_ours(event.get("frameId", "")):
            return True
        if earlier in self._let_go or await self._admits(request):
            self._let_go.add(event["requestId"])
            return True
        return False

    async def _is_ours(self, frame: str) -> bool:
        if frame in self._frames or frame in self._others:
            return frame in self._frames
        listed = await done(self._browser.send("Target.getTargets"))
        targets = {one["targetId"]: one for one in listed["targetInfos"]}
        if frame not in targets:
            # It is a frame within some page's process. It can be ours only if we have one that is not known.
            return not frame or sum(map(_count, (page.main_frame for page in self._traffic.pages))) > len(
                self._traffic.pages
            )
        target = targets[frame]
        parent = target.get("openerId") or target.get("parentFrameId")
        is_ours = target.get("browserContextId") == self._context and (
            await self._is_ours(parent) if parent else target["type"] != "page"
        )
        (self._frames if is_ours else self._others).add(frame)
        return is_ours


def _request(event: dict[str, Any]) -> Request:
    asked = event["request"]
    content_type = next(
        (value for name, value in asked["headers"].items() if name.lower() == "content-type"), ""
    )
    entries = asked.get("postDataEntries")
    body = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries or ())
    is_untold = asked.get("hasPostData") and not body
    return Request(
        asked["method"],
        asked["url"],
        event["resourceType"].lower(),
        content_type,
        None if is_untold else body,
    )


def _ids_in(tree: dict[str, Any]) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", ()):
        yield from _ids_in(child)


def _count(frame: Any) -> int:
    return 1 + sum(map(_count, frame.child_frames))
