"""Each action, in Playwright's terms."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin

from awmd_client._shared.names import Reading
from awmd_client._shared.templates import escape
from awmd_client.playwright._calls import done, is_async
from awmd_client.playwright._controls import Control
from awmd_client.playwright._dialogs import ANSWERS
from awmd_client.playwright._drops import drag

BY_POINTER = frozenset({"click", "dblclick", "check", "uncheck", "hover", "drag"})
ENTRIES = frozenset({"fill", "type"})
ON_A_CONTROL = BY_POINTER | ENTRIES | {"select", "upload"}
ON_TABS = frozenset({"switch_tab", "open_tab", "close_tab"})
ACTIONS = ON_A_CONTROL | ON_TABS | ANSWERS | {"press", "goto", "back", "scroll", "wait"}

_UNTICKED = ("false", "off", "no", "0", "unchecked")
_MODIFIERS = frozenset({"Alt", "Control", "ControlOrMeta", "Meta", "Shift"})
_INDEXES = "(select, numbers) => numbers.map((at) => select.querySelectorAll('option:enabled')[at].index)"
_FOCUS_EDITOR = """(element) => {
  const input = element.querySelector("textarea:not([readonly])") || element;
  input.focus();
  if (input.getRootNode().activeElement !== input) throw new Error("the editor does not take the focus");
}"""


def ticks(action: str, value: str | None) -> bool | None:
    """The state that an action asks for, whatever state the box is in."""
    return {"check": (value or "").lower() not in _UNTICKED, "uncheck": False}.get(action)


def options_named(control: Control, label: str) -> list[int]:
    ranks = Reading().ranks(escape(label), control.options)
    return [index for index, rank in enumerate(ranks) if rank == (1 if 1 in ranks else 2)]


def options_listed(control: Control, text: str) -> list[int]:
    """Of a multiple choice, those that "Red, Blue" names. Empty unless each is there."""
    parts = text.split(", ") if control.role == "listbox" else []
    found: list[int] = []
    while parts:
        # The longest first, since an option may have a comma of its own.
        for end in range(len(parts), 0, -1):
            label = ", ".join(parts[:end])
            named = options_named(control, label)
            if len(named) == 1 and control.options[named[0]].count(",") == label.count(","):
                break
        else:
            return []
        parts, found = parts[end:], found + named
    return found


def _modifiers(value: str) -> list[str] | None:
    """A click's value, such as "Control+Shift"."""
    return value.split("+") if _MODIFIERS.issuperset(value.split("+")) else None


async def perform(
    page: Any, action: str, on: Any, control: Control | None, value: str, milliseconds: float
) -> None:
    """`on` is a locator or an element."""
    within = {"timeout": milliseconds}
    position = control and control._position
    calls: dict[str, Callable[[], Any]] = {
        "click": lambda: on.click(position=position, modifiers=_modifiers(value), **within),
        "dblclick": lambda: on.dblclick(position=position, modifiers=_modifiers(value), **within),
        "drag": lambda: drag(page, on, value, within),
        "hover": lambda: on.hover(position=position, **within),
        "fill": lambda: on.fill(value, **within),
        "type": lambda: _type(page, on, value, within),
        "select": lambda: _select(on, control, value, within),
        "check": lambda: on.set_checked(ticks(action, value), **within),
        "uncheck": lambda: on.set_checked(False, **within),
        "upload": lambda: _upload(page, on, control, value, within),
        "press": lambda: on.press(value, **within) if on else page.keyboard.press(value),
        "goto": lambda: page.goto(urljoin(page.url, value), **within),
        "back": lambda: page.go_back(**within),
        "scroll": lambda: page.mouse.wheel(0, -600 if value.startswith(("up", "-")) else 600),
        "wait": lambda: page.wait_for_timeout(500),
    }
    if action in ENTRIES and control and control.kind == "editor":
        await _replace_in_editor(page, on, value)
    else:
        await done(calls[action]())


async def _type(page: Any, on: Any, text: str, within: dict[str, float]) -> None:
    """Key by key, for a field that listens for keys."""
    await done(on.fill("", **within))
    await done(page.keyboard.type(text))


async def _replace_in_editor(page: Any, on: Any, text: str) -> None:
    """Its text area holds none of its text, so filling that would only insert."""
    await done(on.evaluate(_FOCUS_EDITOR))
    await done(page.keyboard.press("ControlOrMeta+a"))
    await done(page.keyboard.press("Delete"))
    await done(page.keyboard.insert_text(text))


async def _select(on: Any, control: Control | None, value: str, within: dict[str, float]) -> None:
    named = options_named(control, value) if control else []
    listed = options_listed(control, value) if control else []
    if chosen := listed or named * (len(named) == 1):
        # By index, since Playwright would take the label "2" for the option whose value is 2.
        await done(on.select_option(index=await done(on.evaluate(_INDEXES, chosen)), **within))
    else:
        await done(on.select_option(value, **within))


async def _upload(page: Any, on: Any, control: Control | None, path: str, within: dict[str, float]) -> None:
    if control and control.kind == "file":
        await done(on.set_input_files(path, **within))
        return
    if is_async(page):
        async with page.expect_file_chooser(**within) as opening:
            await on.click(**within)
    else:
        with page.expect_file_chooser(**within) as opening:
            on.click(**within)
    await done((await done(opening.value)).set_files(path, **within))
