"""As much of Playwright's async API as the recorder and the executor use, over the bridge."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from awmd_client.proxy._network import Context, Events

if TYPE_CHECKING:
    from awmd_client.proxy._bridge import Bridge

_BLOCKED = "the page waits for an answer to its dialog"


def _camel(name: str) -> str:
    return re.sub(r"_(\w)", lambda letter: letter[1].upper(), name)


class _Remote:
    """A method that is not written out here has the same name and arguments in JavaScript."""

    def __init__(self, page: Page, id: int) -> None:
        self._page, self._id = page, id

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self._call, _camel(name))

    async def _call(self, call: str, *given: object, **options: object) -> Any:
        if self._page.is_blocked:
            raise RuntimeError(_BLOCKED)
        stated = {_camel(name): value for name, value in options.items() if value is not None}
        return await self._page.bridge.call(self._page, self._id, call, *given, *[stated] * bool(stated))

    async def evaluate(self, source: str, argument: object = None) -> Any:
        return await self._call("evaluate", source, argument)

    async def evaluate_handle(self, source: str, argument: object = None) -> Element:
        return Element(self._page, await self._call("evaluateHandle", source, argument) or 0)

    async def _send_file(self, call: str, path: str, **options: object) -> None:
        """A workflow may send no file that the server would not let the agent send."""
        if not self._page.bridge.may_upload(path):
            raise PermissionError(f'"{path}" is outside the workspace')
        await self._call(call, path, **options)


class Element(_Remote):
    def as_element(self) -> Element | None:
        return self if self._id else None

    async def owner_frame(self) -> Frame | None:
        return self._page.frames.get(await self._call("ownerFrame"))

    async def select_option(
        self, value: str | None = None, *, index: list[int] | None = None, timeout: float
    ) -> None:
        options = value if index is None else [{"index": one} for one in index]
        await self._call("selectOption", options, timeout=timeout)

    async def set_input_files(self, path: str, **options: object) -> None:
        await self._send_file("setInputFiles", path, **options)


class _FileChooser(_Remote):
    async def set_files(self, path: str, **options: object) -> None:
        await self._send_file("setFiles", path, **options)


class Dialog(_Remote):
    def __init__(self, page: Page, id: int, type: str, message: str) -> None:
        super().__init__(page, id)
        self.type, self.message = type, message

    async def accept(self, text: str | None = None) -> None:
        await self._call("accept", *[text] * (text is not None))


class Frame(_Remote):
    url = ""
    child_frames: tuple[Frame, ...] = ()

    async def frame_element(self) -> Element:
        return Element(self._page, await self._call("frameElement"))

    def locator(self, selector: str) -> Any:
        async def aria_snapshot(**options: object) -> Any:
            self._page.has_lost_refs = True
            return await self._call("snapshotOf", selector, **options)

        return SimpleNamespace(first=SimpleNamespace(aria_snapshot=aria_snapshot))


class _Device:
    def __init__(self, page: Page, name: str) -> None:
        self._page, self._name = page, name

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._page._call, self._name, _camel(method))


class Page(_Remote):
    def __init__(self, bridge: Bridge, id: int) -> None:
        super().__init__(self, id)
        self.bridge = bridge
        self.frames: dict[int, Frame] = {}
        self.keyboard, self.mouse = _Device(self, "keyboard"), _Device(self, "mouse")
        # A dialog that is the agent's to answer. Until it does, no script runs.
        self.dialog: Dialog | None = None
        self.has_lost_refs = False
        # The server waits for files for each of these.
        self.file_choosers = 0
        # Those that a workflow has answered. An older server is not told that they have closed.
        self.answered_dialogs = 0
        self._events = Events()

    def mirror(self, tree: dict[str, Any]) -> None:
        known, self.frames = self.frames, {}

        def update(state: dict[str, Any]) -> Frame:
            frame = self.frames[state["id"]] = known.get(state["id"]) or Frame(self, state["id"])
            frame.url, frame.child_frames = state["url"], tuple(map(update, state["children"]))
            return frame

        self.main_frame = update(tree)

    @property
    def url(self) -> str:
        return self.main_frame.url

    @property
    def is_blocked(self) -> bool:
        return self.dialog is not None

    @property
    def context(self) -> Any:
        return Context(self)

    def is_closed(self) -> bool:
        return self.bridge.page(self._id) is not self

    async def opener(self) -> Page | None:
        return self.bridge.page(await self._call("opener"))

    async def requests(self) -> list[Any]:
        return await self.bridge.network.ended_requests(self)

    async def wait_for_load_state(self, state: str = "load", *, timeout: float) -> None:
        await self._call("waitForLoadState", state, timeout=timeout)

    async def goto(self, url: str, **options: object) -> None:
        await self._navigate("goto", url, **options)

    async def reload(self, **options: object) -> None:
        await self._navigate("reload", **options)

    async def go_back(self, **options: object) -> None:
        await self._navigate("goBack", **options)

    async def _navigate(self, call: str, *given: object, **options: object) -> None:
        """The executor has one timeout for all, and the server one of its own for loading a page."""
        await self._call(call, *given, **options | {"timeout": self.bridge.navigation_seconds * 1000})

    async def wait_for_timeout(self, milliseconds: float) -> None:
        await asyncio.sleep(milliseconds / 1000)

    async def catch_up(self) -> None:
        """Returns once every event so far has been heard."""
        with suppress(RuntimeError):
            await self.bridge.call(self, self._id, "isClosed")

    async def find(self, calls: list[list[Any]]) -> tuple[Element, str] | None:
        """The one element that fits, and a locator for it that needs no ref."""
        found = await self._call("resolve", calls)
        return found and (Element(self, found[0]), found[1])

    @asynccontextmanager
    async def expect_file_chooser(self, timeout: float) -> AsyncIterator[Any]:
        opening = asyncio.get_running_loop().create_future()

        def listener(chooser: _FileChooser) -> None:
            if not opening.done():
                opening.set_result(chooser)

        self.on("filechooser", listener)
        try:
            yield SimpleNamespace(value=opening)
            await asyncio.wait_for(opening, timeout / 1000)
        finally:
            self.remove_listener("filechooser", listener)

    def on(self, event: str, listener: Callable[[Any], Any]) -> None:
        if event == "websocket":
            listener(self)  # Every socket's frames are events of the page.
        else:
            self._events.on(event, listener)

    def remove_listener(self, event: str, listener: Callable[[Any], Any]) -> None:
        self._events.remove_listener(event, listener)

    def hear(self, event: str, told: Any) -> None:
        self._events.emit(event, self._subject_of(event, told))

    def _subject_of(self, event: str, told: Any) -> Any:
        match event:
            case "popup":
                return self.bridge.page(told)
            case "download":
                return SimpleNamespace(suggested_filename=told)
            case "framesent":
                return told
            case "filechooser":
                self.file_choosers += 1
                return _FileChooser(self, told)
            case "dialog" if self._events.has_listeners("dialog"):
                self.answered_dialogs += 1
                return Dialog(self, **told)
            case "dialog":
                self.dialog = Dialog(self, **told)
                self.bridge.give_up(self, _BLOCKED)
            case "dialogclosed":
                self.dialog, self.answered_dialogs = None, 0
        return None
