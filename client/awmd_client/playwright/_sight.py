"""Looks at a page and its frames, once it has come to rest."""

import json
import textwrap
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from awmd_client._run import Run
from awmd_client.playwright._calls import done
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._lines import lines_of
from awmd_client.playwright._traffic import Traffic

_SCRIPTS = ("naming", "surroundings", "scan", "activity")
_EXPORTS = "scan, placeOfFrame, elementOf, checkedOf, activity, beforeAction, overhearDialogs, comeToRest"
# A page has come to rest when nothing in it has changed for this long.
_STILL_MILLISECONDS = 50
# The longest waits for a page that is loading, and for one that says that it is busy.
_LOADING_SECONDS = 2.0
_BUSY_SECONDS = 5.0
_POLL_MILLISECONDS = 10
_LOOKS = 4


@cache
def script(body: str) -> str:
    """A function of `(first, second)` for the page, in which `awmd` holds the scripts' exports."""
    folder = files("awmd_client.playwright")
    source = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    exports = f'window[Symbol.for("awmd.scripts")] ??= (() => {{\n{source}\nreturn {{ {_EXPORTS} }};\n}})()'
    return f"async (first, second) => {{\nconst awmd = ({exports});\n{body}\n}}"


@dataclass(frozen=True)
class Focus:
    """What a look is for."""

    # An element that the caller is about to act on.
    element: Any = None
    # A role of which every element is listed, though it shows no sign of being a control.
    bystanders: str | None = None
    # No time is spent on seeing that the page keeps still, unless a request was made.
    hasty: bool = False


class Sight:
    def __init__(self, run: Run, timeout: float, ready: str) -> None:
        self._run = run
        self._timeout = timeout
        self._rest = f"const rest = await awmd.comeToRest(() => ({ready}), options);"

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
                await self._at_rest(page, "return JSON.stringify(rest);", Focus())
                return

    async def _at_rest(self, page: Any, body: str, focus: Focus) -> Any:
        """Runs a script once the latest action has had its effects. Each action is waited for only once."""
        effects, began = Traffic.of(page).effects, time.monotonic()
        is_fresh = effects.rested is None
        while True:
            waited = time.monotonic() - began
            limit = self._timeout if effects.awaits_answer else min(_LOADING_SECONDS, self._timeout)
            if (
                effects.in_flight
                and waited < limit
                and (is_fresh or (not focus.hasty and effects.awaits_answer))
            ):
                await done(page.wait_for_timeout(_POLL_MILLISECONDS))
                continue
            requests, waits = effects.requests, is_fresh and waited < min(_BUSY_SECONDS, self._timeout)
            still = 0 if focus.hasty and not (is_fresh and requests) else _STILL_MILLISECONDS
            options = {"still": still, "longest": _LOADING_SECONDS * 1000, "bystanders": focus.bystanders}
            early = "if (rest.busy) return JSON.stringify(rest);" if waits else ""
            code = script(f"const options = first; {self._rest} {early} {body}")
            result = json.loads(await done(page.evaluate(code, options)))
            effects.wrote |= is_fresh and result["submitted"]
            if waits and (result["busy"] or (effects.requests > requests and waited < limit)):
                await done(page.wait_for_timeout(_POLL_MILLISECONDS))
                continue
            if is_fresh:
                effects.rested = time.time()
            return result | {"busy": result["busy"] or bool(effects.in_flight)}

    async def _look(self, page: Any, focus: Focus) -> tuple[View, Control | None]:
        owner = focus.element and await done(focus.element.owner_frame())
        scanning = "" if owner is page.main_frame else "...awmd.scan(null, options)"
        rest = await self._at_rest(page, f"return JSON.stringify({{ ...rest, {scanning} }});", focus)

        async def scan(frame: Any) -> Any:
            if frame is owner:
                code = script("return JSON.stringify(awmd.scan(first, second));")
                return json.loads(await done(focus.element.evaluate(code, {})))
            code = script("return JSON.stringify(awmd.scan(null, first));")
            return json.loads(await done(frame.evaluate(code, {"bystanders": focus.bystanders})))

        main = await scan(owner) if owner is page.main_frame else rest
        parts = [await self._read(page.main_frame, main, {})]
        for parent in parts:  # It grows as it goes, by each frame's own frames.
            # A frame that has not begun to load would keep a script waiting.
            for frame in (child for child in parent.frame.child_frames if child.url):
                with suppress(Exception):  # Frames come and go.
                    if (place := await _place_of(frame, parent, page.url)) is not None:
                        parts.append(await self._read(frame, await scan(frame), place))
        controls = tuple(control for part in parts for control in part.controls)
        chosen = next((part.controls[part.chosen] for part in parts if part.chosen >= 0), None)
        framed = [f"- iframe:\n{textwrap.indent(part.snapshot, '  ')}" for part in parts[1:] if part.snapshot]
        text = "\n".join([parts[0].snapshot, *framed])
        text = "\n".join([text, *_unlisted(text, [c for c in controls if c.role != "text" or c is chosen])])
        dialogs = tuple(title for part in parts for title in part.dialogs)
        hidden = self._run._passwords.hide(text)
        return View(page.url, hidden, controls, dialogs, rest["busy"], main["document"]), chosen

    async def _read(self, frame: Any, scan: Any, place: dict[str, Any]) -> "_Part":
        self._run.hide(*scan["passwords"])
        body = frame.locator("html > body, html > frameset").first
        snapshot = await done(body.aria_snapshot(timeout=self._timeout * 1000))
        controls = []
        for index, fields in enumerate(scan["controls"]):
            fields.update(row=tuple(fields["row"]), options=tuple(fields["options"]))
            position = fields.pop("position", None)
            control = Control(**fields, _address=(frame, scan["scan"], index), _position=position)
            controls.append(replace(control, **place) if place else control)
        return _Part(frame, place, snapshot, controls, scan["dialogs"], scan["chosen"])


@dataclass(frozen=True)
class _Part:
    """One frame's share of a view."""

    frame: Any
    # The fields that its controls inherit.
    place: dict[str, Any]
    snapshot: str
    controls: list[Control]
    dialogs: list[str]
    chosen: int


async def _place_of(frame: Any, parent: _Part, page_url: str) -> dict[str, Any] | None:
    """None for a frame that is not shown."""
    element = await done(frame.frame_element())
    found = await done(element.evaluate(script("return awmd.placeOfFrame(first);")))
    await done(element.dispose())
    if found is None:
        return None
    place = parent.place | {name: value for name, value in found.items() if value not in (None, False)}
    address = urlsplit(frame.url)
    if address.scheme in ("http", "https") and address[:2] != urlsplit(page_url)[:2]:
        place |= {"foreign": True, "section": address.hostname}
    return place


def _unlisted(snapshot: str, controls: Sequence[Control]) -> list[str]:
    """Lines for the controls that a snapshot leaves out, which the daemon would take for missing."""
    listed = set(lines_of(snapshot))
    missing = (
        control
        for control in controls
        if (
            (control.role, control.name) not in listed
            if control.name
            else f"- {control.role}" not in snapshot
        )
    )
    return list(dict.fromkeys(f"- {c.role} {json.dumps(c.name, ensure_ascii=False)}" for c in missing))
