"""Looks at a page and its frames, once it has come to rest."""

import json
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from awmd_client._run import Run
from awmd_client.playwright._calls import done
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._forms import Forms
from awmd_client.playwright._lines import lines_of
from awmd_client.playwright._scripts import ask
from awmd_client.playwright._snapshots import State, outline, updated
from awmd_client.playwright._traffic import Traffic

# A page has come to rest when nothing in it has changed for this long.
_STILL_MILLISECONDS = 50
# The longest waits for a page that is loading, and for one that says that it is busy.
_LOADING_SECONDS = 2.0
_BUSY_SECONDS = 5.0
_POLL_MILLISECONDS = 5
_LOOKS = 4


@dataclass(frozen=True)
class Focus:
    """What a look is for."""

    # An element that the caller is about to act on. The view's `controls` then hold only it and its rivals.
    element: Any = None
    # A role of which every element is listed, though it shows no sign of being a control.
    bystanders: str | None = None
    # No time is spent on seeing that the page keeps still, unless a request was made.
    hasty: bool = False
    # Roles, each with a part of a name. The view's `controls` then hold only those that fit one.
    only: tuple[tuple[str, str], ...] | None = None

    @classmethod
    def on(cls, element: Any) -> "Focus":
        """For the record of an action, which may have no element."""
        return cls(element) if element else cls(only=())


@dataclass(frozen=True)
class _Part:
    """One frame's share of a view."""

    frame: Any
    # The fields that its controls inherit.
    place: dict[str, Any]
    scan: dict[str, Any]
    states: list[State]
    snapshot: str
    controls: list[Control]


class Sight:
    def __init__(self, run: Run, timeout: float, ready: str) -> None:
        self._run = run
        self._timeout = timeout
        self._rest = f"const rest = await awmd.comeToRest(() => ({ready}), first);"
        # The main frame at the last look, while no more than an entry has been made in it.
        self._recalled: _Part | None = None
        # While a contract decides what is sent, nothing reads a page's snapshot, and an outline will do.
        self.only_outlines = False

    def forget(self) -> None:
        """The next look takes a whole new snapshot."""
        self._recalled = None

    async def look(self, page: Any, focus: Focus) -> tuple[View, Control | None]:
        """The view, and the control that the focus's element is."""
        for _ in range(_LOOKS - 1):
            # A navigation can take the document away in the middle of a look.
            with suppress(Exception):
                return await self._look(page, focus)
        return await self._look(page, focus)

    async def settle(self, page: Any) -> None:
        for _ in range(_LOOKS):
            with suppress(Exception):
                await self._at_rest(page, Focus(), scans=False)
                return

    async def _at_rest(self, page: Any, focus: Focus, *, scans: bool) -> Any:
        """Waits until the latest action has had its effects. Each action is waited for only once."""
        effects, began = Traffic.of(page).effects, time.monotonic()
        is_fresh = effects.rested is None
        while True:
            waited, requests = time.monotonic() - began, effects.requests
            limit = self._timeout if effects.awaits_answer else min(_LOADING_SECONDS, self._timeout)
            if not (is_fresh and effects.in_flight and waited < limit):
                minds_busy = is_fresh and waited < min(_BUSY_SECONDS, self._timeout)
                still = 0 if focus.hasty and not (is_fresh and requests) else _STILL_MILLISECONDS
                options = {"still": still, "longest": _LOADING_SECONDS * 1000, "hasty": focus.hasty}
                options |= self._scan_options(focus)
                scan = (
                    f"(rest.busy && {json.dumps(minds_busy)} ? {{}} : awmd.scan(null, first))"
                    if scans
                    else "{}"
                )
                result = await ask(
                    page, f"{self._rest} return JSON.stringify({{ ...rest, ...{scan} }});", options
                )
                effects.submitted |= is_fresh and result["submitted"]
                if not (minds_busy and (result["busy"] or effects.requests > requests)):
                    effects.rested = time.time() if is_fresh else effects.rested
                    return result | {"busy": result["busy"] or effects.is_loading(self._timeout)}
            await done(page.wait_for_timeout(_POLL_MILLISECONDS))

    async def _look(self, page: Any, focus: Focus) -> tuple[View, Control | None]:
        owner = focus.element and await done(focus.element.owner_frame())

        async def scan(frame: Any) -> Any:
            if frame is owner:
                options = self._scan_options(Focus())
                return await ask(focus.element, "return JSON.stringify(awmd.scan(first, second));", options)
            options = self._scan_options(focus)
            return await ask(frame, "return JSON.stringify(awmd.scan(null, first));", options)

        rest = await self._at_rest(page, focus, scans=owner is not page.main_frame)
        main = await scan(owner) if owner is page.main_frame else rest
        recalled = self._recalled
        is_still = recalled and main["changes"] is not None and main["changes"] == recalled.scan["changes"]
        parts = [await self._read(page.main_frame, main, {}, recalled if focus.only or is_still else None)]
        self._recalled = None if self.only_outlines else parts[0]
        for parent in parts:  # It grows as it goes, by each frame's own frames.
            # A frame that has not begun to load would keep a script waiting.
            for frame in (child for child in parent.frame.child_frames if child.url):
                with suppress(Exception):  # Frames come and go.
                    if (place := await _place_of(frame, parent, page.url)) is not None:
                        parts.append(await self._read(frame, await scan(frame), place, None))
        controls = tuple(control for part in parts for control in part.controls)
        chosen = next(
            (part.controls[part.scan["chosen"]] for part in parts if part.scan["chosen"] >= 0), None
        )
        dialogs = tuple(title for part in parts for title in part.scan["dialogs"])
        text = self._run._passwords.hide(_page_text(parts, chosen))
        forms = Forms.of([part.scan["forms"] for part in parts])
        view = View(
            page.url, text, controls, dialogs, rest["busy"], main["document"], forms, main["not_found"]
        )
        return view, chosen

    def _scan_options(self, focus: Focus) -> dict[str, Any]:
        only = focus.only and list(map(list, focus.only))
        return {"bystanders": focus.bystanders, "only": only, "run": self._run.id}

    async def _read(self, frame: Any, scan: Any, place: dict[str, Any], recalled: _Part | None) -> _Part:
        self._run.hide(*scan["passwords"])
        states, snapshot = list(map(State._make, scan["states"])), None
        if self.only_outlines:
            snapshot = outline(scan["forms"]["headings"], states)
        elif recalled and all(recalled.scan[name] == scan[name] for name in ("document", "text", "dialogs")):
            snapshot = updated(recalled.snapshot, recalled.states, states)
        if snapshot is None:
            body = frame.locator("html > body, html > frameset").first
            snapshot = await done(body.aria_snapshot(timeout=self._timeout * 1000))
        controls = []
        for index, fields in enumerate(scan["controls"]):
            fields.update(
                {name: tuple(fields[name]) for name in ("row", "options", "parts", "terms", "_ids")}
            )
            fields.update(columns=tuple(map(tuple, fields["columns"])))
            position = fields.pop("position", None)
            control = Control(**fields, _address=(frame, scan["scan"], index), _position=position)
            controls.append(replace(control, **place) if place else control)
        return _Part(frame, place, scan, states, snapshot, controls)


async def _place_of(frame: Any, parent: _Part, page_url: str) -> dict[str, Any] | None:
    """None for a frame that is not shown."""
    element = await done(frame.frame_element())
    found = await ask(element, "return JSON.stringify(awmd.placeOfFrame(first));")
    await done(element.dispose())
    if found is None:
        return None
    place = parent.place | {name: value for name, value in found.items() if value not in (None, False)}
    address = urlsplit(frame.url)
    if address.scheme in ("http", "https") and address[:2] != urlsplit(page_url)[:2]:
        place |= {"foreign": True, "section": address.hostname}
    return place


def _page_text(parts: list[_Part], chosen: Control | None) -> str:
    """The snapshots, and the controls that they leave out, which the daemon would take for missing."""
    framed = [f"- iframe:\n{textwrap.indent(part.snapshot, '  ')}" for part in parts[1:] if part.snapshot]
    text = "\n".join([parts[0].snapshot, *framed])
    listed = set(lines_of(text))
    named = [(state.role, state.name) for part in parts for state in part.states if state.role != "text"]
    unlisted = (
        f"- {role} {json.dumps(name, ensure_ascii=False)}"
        for role, name in dict.fromkeys([*named, *([(chosen.role, chosen.name)] if chosen else [])])
        if ((role, name) not in listed if name else f"- {role}" not in text)
    )
    return "\n".join([text, *unlisted])
