"""The tools of Playwright MCP, and their answers."""

import re
from collections.abc import Iterator
from typing import Any

from awmd.core.model.runs import Target
from awmd.formats.importers import gestures
from awmd.formats.importers.browsers import Browser, objects_in, ticking
from awmd.formats.importers.gestures import Fields
from awmd.formats.importers.snapshots import located

# The tool, after `browser_`: our verb, and the argument that is the step's value. Others keep their names.
_VERBS = {
    "navigate": ("goto", "url"),
    "navigate_back": ("back", ""),
    "type": ("fill", "text"),
    "press_sequentially": ("fill", "text"),
    "select_option": ("select", "values"),
    "press_key": ("press", "key"),
    "wait_for": ("wait", "text"),
    "mouse_wheel": ("scroll", ""),
}
TELLING = {*_VERBS, "click", "drag", "snapshot", "fill_form"}
_TOOL = re.compile(r"browser_([a-z][a-z_]*)$")
# A tool that the page itself offers. Chrome DevTools MCP's own two for these are none.
_PAGE_TOOL = re.compile(r"(?<![A-Za-z0-9])(?<!browser_)(?<!execute_)(?<!list_)webmcp_[\w-]+$")
# These look, or set the browser up.
_NO_STEP = re.compile(
    r"snapshot|(?:take_)?screen\w+|find|close|install|resize|resume|annotate|\w*highlight|pdf_save|storage_state"
    r"|(?:console|network|verify|generate|get|emulate|start|stop|video)_\w+|\w+_(?:list|get)"
)
_SCRIPTS = {"evaluate": "function", "run_code": "code", "run_code_unsafe": "code"}

_URL = re.compile(r"^- Page URL: (\S+)", re.MULTILINE)
_DIALOG = re.compile(
    r'^- \["\w+" dialog with message "(.{0,2000}?)"\]: can be handled', re.MULTILINE | re.DOTALL
)
# Agents put lines of their own in front. Older releases have no heading for an error.
_ERROR = re.compile(
    r"^### Error\n|(?:\A|^(?:### Result|Output:)\n)(?=(?:Timeout)?Error: )|<(?:tool_use_)?error>",
    re.MULTILINE,
)
_PARTIAL = ("- <changed> ", " [unchanged]")
# The tools that a page offers stand before its snapshot.
_PAGE_TOOLS = re.compile(r"\A- webmcp tools .*?\n\n", re.DOTALL)


class PlaywrightMcp(Browser):
    @staticmethod
    def tool(name: str) -> str | None:
        if found := _PAGE_TOOL.search(name.strip()[-100:]):
            return found[0]
        found = _TOOL.search(name.strip().lower()[-100:])
        return found and found[1]

    def _error(self, result: str) -> str | None:
        found = _ERROR.search(result.replace(_fenced(result, "yaml"), ""))
        return found and found.string[found.end() :].partition("\n### ")[0]

    def _read(self, tool: str, given: dict[str, Any], result: str) -> None:
        url, dialog = _URL.search(result), _DIALOG.search(result)
        snapshot = _PAGE_TOOLS.sub("", _fenced(result, "yaml"))
        is_part = tool == "snapshot" and any(map(given.get, ("target", "ref", "depth")))
        self._see(url and url[1], snapshot, is_whole=not (is_part or any(m in snapshot for m in _PARTIAL)))
        # Beside a snapshot that went to a file, the answer shows what has changed.
        changes = _fenced(result, "diff").splitlines()
        self._controls.add("\n".join(line[2:] for line in changes if line.startswith(("+ ", "  "))))
        self._dialog = dialog and dialog[1]

    def _actions(self, tool: str, given: dict[str, Any], result: str) -> Iterator[Fields]:
        code = _fenced(result, "js").splitlines()
        only_reads = tool in _SCRIPTS and not gestures.script_acts(given.get(_SCRIPTS[tool]))
        if tool.startswith("webmcp_"):
            yield gestures.page_tool_call(tool.removeprefix("webmcp_"), given)
        elif _NO_STEP.fullmatch(tool) or only_reads:
            return
        elif tool == "drag":
            yield self._drag(given, code[0] if code else "")
        elif tool == "fill_form":
            fields = objects_in(given.get("fields"))
            yield from map(self._form_field, fields, [*code, *[""] * len(fields)])
        elif tool == "handle_dialog":
            yield gestures.answer(given.get("accept") is True, self._dialog, given.get("promptText"))
        elif tool == "file_upload":
            yield from [gestures.upload(given["paths"])] if given.get("paths") else ()
        elif tool == "tabs" or tool.startswith("tab_"):
            yield from _on_tabs(given.get("action") or tool.removeprefix("tab_"), given)
        else:
            verb, argument = _VERBS.get(tool, (tool, ""))
            target = self._target(given, code[0] if code else "")
            verb = "dblclick" if given.get("doubleClick") is True else verb
            verb = f"{given['button']}_click" if given.get("button") in ("right", "middle") else verb
            value = gestures.modifiers(given.get("modifiers")) if tool == "click" else given.get(argument)
            yield {"action": verb, "target": target, "value": value}
            if given.get("submit") is True:
                yield {"action": "press", "target": target, "value": "Enter"}

    def _drag(self, given: dict[str, Any], code: str) -> Fields:
        start, _, end = code.partition(".dragTo(")
        ref, place = given.get("endTarget") or given.get("endRef"), located(end)
        title = self._controls.title(ref) or (place and place.name) or given.get("endElement")
        return {"action": "drag", "target": self._target(given, start), "value": title}

    def _form_field(self, given: dict[str, Any], code: str) -> Fields:
        target, kind = self._target(given, code), given.get("type")
        if kind in ("checkbox", "radio"):
            return {"action": ticking(given.get("value")), "target": target}
        action = "select" if kind == "combobox" else "fill"
        return {"action": action, "target": target, "value": given.get("value")}

    def _target(self, given: dict[str, Any], code: str) -> Target | None:
        """By the snapshot, or else by the code that the tool ran, or else in the model's own words."""
        ref = next(
            filter(None, map(given.get, ("ref", "target", "selector", "startRef", "startTarget"))), None
        )
        if not isinstance(ref, str):
            return None
        words = str(given.get("element") or given.get("name") or given.get("startElement") or "")
        target = self._controls.target(ref, self._goal) or located(code) or located(ref)
        if target and (target.name or target.context or not words):
            return target
        return Target(role=target.role, context=words) if target else Target(name=words) if words else None


def _on_tabs(action: object, given: dict[str, Any]) -> Iterator[Fields]:
    index = given.get("index")
    if action in ("select", "close") and isinstance(index, int):
        yield gestures.switch_to(index)
    if action == "new":
        yield {"action": "open_tab", "value": given.get("url")}
    elif action == "close":
        yield {"action": "close_tab"}


def _fenced(text: str, language: str) -> str:
    return text.partition(f"```{language}\n")[2].partition("\n```")[0]
