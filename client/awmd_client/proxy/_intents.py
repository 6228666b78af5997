"""What a call to Playwright MCP or Chrome DevTools MCP sets out to do, in the recorder's verbs."""

import json
import re
from dataclasses import dataclass
from typing import Any

# The tool: our verb, and the argument that is the step's value.
_VERBS = {
    "navigate": ("goto", "url"),
    "navigate_back": ("back", ""),
    "type": ("fill", "text"),
    "press_sequentially": ("type", "text"),
    "select_option": ("select", "values"),
    "press_key": ("press", "key"),
    "mouse_wheel": ("scroll", ""),
    "file_upload": ("upload", "paths"),
    "click": ("click", "modifiers"),
    "fill": ("fill", "value"),
    "type_text": ("type_text", "text"),
    "upload_file": ("upload", "filePaths"),
    "new_page": ("open_tab", "url"),
    "close_page": ("close_tab", ""),
}
# These act too, and keep their names. Any other tool only looks, or sets the browser up.
_ACTS = re.compile(r"click_at|hover|drag|drop|(?:un)?check|reload|navigate_forward|key(?:up|down)|mouse_\w+")
_SCRIPTS = ("evaluate", "evaluate_script", "run_code", "run_code_unsafe")
# The daemon's importer has the same rule, by tests/vectors.
_ACTING_SCRIPT = re.compile(
    r"\.(?:(?:dbl)?click|(?:request)?[sS]ubmit|dispatchEvent|fill|press\w*|type|(?:un)?check|select[O(]\w*|goto"
    r"|remove\w*|set[A-Z]\w*|append\w*|insert\w*|execCommand|assign|reload|trigger|open)\("
    r"|(?:\.\w+|\]|\blocation) ?\+?=(?![=>])|\b(?:fetch|XMLHttpRequest|location\.replace)\b"
)
_REFS = ("target", "ref", "uid", "startTarget", "startRef", "from_uid")
_ENDS = ("endTarget", "endRef", "to_uid")


@dataclass(frozen=True)
class Intent:
    action: str
    value: str | None = None
    # How the call names its control, and the model's own words for that.
    ref: str | None = None
    words: str | None = None
    # How a drag names the place where it ends. Until that is found, `value` has the model's words for it.
    end: str | None = None


def intents_of(name: str, given: dict[str, Any]) -> list[Intent]:
    tool = name.removeprefix("browser_")
    if call := page_tool_call(name, given):
        return [Intent("webmcp", json.dumps(call[1], ensure_ascii=False), words=call[0])]
    if tool in _SCRIPTS:
        code = given.get("function") or given.get("code") or given.get("script")
        return [Intent("evaluate")] * (not isinstance(code, str) or bool(_ACTING_SCRIPT.search(code)))
    if tool == "fill_form":
        return [_entry(field) for field in given.get("fields") or given.get("elements") or ()]
    if tool == "handle_dialog":
        return [_answer(given)]
    if tool == "navigate_page":
        return [Intent(given.get("type", "url").replace("url", "goto"), given.get("url"))]
    if tool == "tabs":
        return _on_tabs(given)
    if tool not in _VERBS and not _ACTS.fullmatch(tool):
        return []
    verb, argument = _VERBS.get(tool, (tool, ""))
    if given.get("doubleClick") or given.get("dblClick"):
        verb = "dblclick"
    elif given.get("button") in ("right", "middle"):
        verb = f"{given['button']}_click"
    elif given.get("slowly"):
        verb = "type"
    key = given.get("submitKey") or (given.get("submit") and "Enter")
    value = given.get(argument, given.get("filePath") if verb == "upload" else None)
    if tool == "click":
        value = "+".join(sorted(value or ())) or None
    elif tool == "drag":
        value = given.get("endElement")
    return [_on_control(verb, value, given), *[_on_control("press", key, given)] * bool(key)]


def page_tool_call(name: str, given: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """The name and the arguments, if this calls a tool that the page itself offers by WebMCP."""
    if name == "execute_webmcp_tool":
        return str(given.get("toolName")), dict(json.loads(given.get("input") or "{}"))
    return (name.removeprefix("webmcp_"), given) if name.startswith("webmcp_") else None


def _on_control(action: str, value: object, given: dict[str, Any]) -> Intent:
    text = ", ".join(map(str, value)) if isinstance(value, list) else None if value is None else str(value)
    ref, end = (next(map(str, filter(None, map(given.get, names))), None) for names in (_REFS, _ENDS))
    words = given.get("element") or given.get("startElement") or given.get("name")
    return Intent(action, text, ref, words, end)


def _entry(field: dict[str, Any]) -> Intent:
    if field.get("type") in ("checkbox", "radio"):
        return _on_control("check" if field.get("value") == "true" else "uncheck", None, field)
    return _on_control("select" if field.get("type") == "combobox" else "fill", field.get("value"), field)


def _answer(given: dict[str, Any]) -> Intent:
    if not (given.get("accept") or given.get("action") == "accept"):
        return Intent("dismiss_dialog")
    return Intent("answer_dialog", given["promptText"]) if "promptText" in given else Intent("accept_dialog")


def _on_tabs(given: dict[str, Any]) -> list[Intent]:
    if given.get("action") == "select":
        return [Intent("switch_tab", str(given.get("index")))]
    verb = {"new": "open_tab", "close": "close_tab"}.get(given.get("action", ""))
    return [Intent(verb, given.get("url"))] if verb else []
