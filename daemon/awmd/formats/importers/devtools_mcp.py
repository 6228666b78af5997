"""The tools of Chrome DevTools MCP, and their answers."""

import re
from collections.abc import Iterator
from typing import Any

from awmd.core.model.runs import Target
from awmd.formats.importers import gestures
from awmd.formats.importers.browsers import Browser, objects_in, ticking
from awmd.formats.importers.gestures import Fields

# Any agent may have a `click` or a `fill`, so only these tell of the server.
TELLING = {"take_snapshot", "navigate_page", "new_page"}
_TOOL = re.compile(
    r"(?:^|[^a-z])(take_snapshot|(?:navigate|new|select|close)_page|list_pages|click(?:_at)?|fill(?:_form)?"
    r"|hover|drag|press_key|type_text|upload_file|handle_dialog|wait_for|evaluate_script)$"
)
_SNAPSHOT = re.compile(r"^uid=\w+ RootWebArea\b.*?(?=^#+ |\Z)", re.MULTILINE | re.DOTALL)
_URLS = (
    re.compile(r'^uid=\w+ RootWebArea\b.* url="([^"\n]+)"', re.MULTILINE),
    re.compile(r"^(?:Page|Successfully) navigated (?:back |forward )?to (\S+)\.$", re.MULTILINE),
    re.compile(r"^\d+: (?:.{0,300} \()?(\w+:\S+?)\)? \[selected\]", re.MULTILINE),
)
_LOADING = re.compile(r'^uid=\w+ RootWebArea(?: ".*")? busy\b', re.MULTILINE)
_TAB = re.compile(r"^(\d+): ", re.MULTILINE)
_DIALOG = re.compile(
    r"^# Open dialog\n\w+: (.{0,2000}?)(?: \(default value: [^\n]{0,200}\))?\.\nCall ",
    re.MULTILINE | re.DOTALL,
)
_ERROR = re.compile(r"^(?:Error: |Unable to |<(?:tool_use_)?error>).*", re.MULTILINE)
_TICKED = ("checkbox", "radio", "switch")


class DevToolsMcp(Browser):
    def __init__(self) -> None:
        super().__init__()
        # The ids of the open pages, and of the one in use.
        self._tabs: list[int] = []
        self._tab: object = None

    @staticmethod
    def tool(name: str) -> str | None:
        found = _TOOL.search(name.strip().lower()[-100:])
        return found and found[1]

    def _error(self, result: str) -> str | None:
        found = _ERROR.search(_SNAPSHOT.sub("", result))
        return found and found[0]

    def _read(self, tool: str, given: dict[str, Any], result: str) -> None:
        snapshot, dialog = _SNAPSHOT.search(result), _DIALOG.search(result)
        url = next(filter(None, (pattern.search(result) for pattern in _URLS)), None)
        self._see(
            url and url[1], snapshot[0].rstrip() if snapshot else "", is_whole=not _LOADING.search(result)
        )
        self._dialog = dialog and dialog[1]
        self._tabs = [int(id[:9]) for id in _TAB.findall(result.partition("## Pages\n")[2])] or self._tabs
        if tool in ("new_page", "close_page"):
            self._tab = None

    def _actions(self, tool: str, given: dict[str, Any], result: str) -> Iterator[Fields]:
        actions = list(self._on_a_page(tool, given))
        if actions or tool == "select_page":
            yield from self._switch(given.get("pageId", given.get("pageIdx")), tool == "select_page")
        yield from actions

    def _switch(self, tab: object, is_asked_for: bool) -> Iterator[Fields]:
        if isinstance(tab, int) and tab != self._tab:
            if (self._tab is not None or is_asked_for) and tab in self._tabs:
                yield gestures.switch_to(self._tabs.index(tab))
            self._tab = tab

    def _on_a_page(self, tool: str, given: dict[str, Any]) -> Iterator[Fields]:
        target = self._target(given.get("uid") or given.get("from_uid"))
        match tool:
            case "navigate_page":
                kind = given.get("type") if given.get("type") in ("back", "forward", "reload") else "goto"
                yield {"action": kind, "value": given.get("url")}
            case "new_page":
                yield {"action": "open_tab" if self.url else "goto", "value": given.get("url")}
            case "close_page":
                yield {"action": "close_tab"}
            case "click" | "click_at" | "hover" | "drag":
                yield {"action": "dblclick" if given.get("dblClick") is True else tool, "target": target}
            case "fill" | "fill_form":
                yield from map(self._entry, objects_in(given.get("elements", [given])))
            case "type_text":
                yield {"action": tool, "value": given.get("text")}
                yield from [{"action": "press", "value": key}] if (key := given.get("submitKey")) else ()
            case "press_key":
                yield {"action": "press", "value": given.get("key")}
            case "upload_file":
                yield gestures.upload(given.get("filePaths") or given.get("filePath")) | {"target": target}
            case "handle_dialog":
                yield gestures.answer(given.get("action") == "accept", self._dialog, given.get("promptText"))
            case "evaluate_script" if gestures.script_acts(given.get("function")):
                yield {"action": "evaluate"}

    def _entry(self, given: dict[str, Any]) -> Fields:
        """One tool fills, selects and ticks."""
        target = self._target(given.get("uid"))
        if target and target.role in _TICKED:
            return {"action": ticking(given.get("value")), "target": target}
        has_options = self._controls.has_options(str(given.get("uid")))
        return {"action": "select" if has_options else "fill", "target": target, "value": given.get("value")}

    def _target(self, uid: object) -> Target | None:
        """A control that no snapshot showed is still one that was used."""
        if not isinstance(uid, str):
            return None
        return self._controls.target(uid, self._goal) or Target(context=f"uid {uid}")
