"""The tools of Chrome DevTools MCP, and their answers."""

import re
from collections.abc import Iterator
from typing import Any

from awmd.core.model.runs import Target
from awmd.formats.importers import gestures
from awmd.formats.importers.browsers import Browser, objects_in, ticking
from awmd.formats.importers.chat import Call
from awmd.formats.importers.gestures import Fields
from awmd.formats.importers.snapshots import Controls

# Any agent may have a `click` or a `fill`, so only these tell of the server.
TELLING = {"take_snapshot", "navigate_page", "new_page", "navigate"}
_TOOL = re.compile(
    r"(?:^|[^a-z])(take_snapshot|(?:navigate|new|select|close)_page|list_pages|click(?:_at)?|fill(?:_form)?"
    r"|hover|drag|press_key|type_text|upload_file|handle_dialog|wait_for|evaluate_script|execute_webmcp_tool)$"
)
# Those of `--slim`, which any agent might have. So they count only after the server's name.
_SLIM_TOOL = re.compile(r"devtools(?:[_-]mcp)?[^a-z]+(navigate|evaluate)$")
_SNAPSHOT = re.compile(r"^uid=\w+ RootWebArea\b.*?(?=^#+ |\Z)", re.MULTILINE | re.DOTALL)
_URLS = (
    re.compile(r'^uid=\w+ RootWebArea\b.* url="([^"\n]+)"', re.MULTILINE),
    re.compile(r"^(?:Page n|Successfully n|N)avigated (?:back |forward )?to (\S+)\.$", re.MULTILINE),
)
_LOADING = re.compile(r'^uid=\w+ RootWebArea(?: ".*")? busy\b', re.MULTILINE)
_TABS = re.compile(r"^## Pages\n((?:\d+: .*\n?)+)", re.MULTILINE)
_TAB = re.compile(r"^(\d{1,9}): (?:.{0,300} \((\w+:\S+)\)|(\S+))( \[selected\])?(?: \w+=\S+)*$", re.MULTILINE)
_DIALOG = re.compile(
    r"^# Open dialog\n\w+: (.{0,2000}?)(?: \(default value: [^\n]{0,200}\))?\.\nCall ",
    re.MULTILINE | re.DOTALL,
)
_ERROR = re.compile(r"^(?:Error: |Unable to |<(?:tool_use_)?error>).*", re.MULTILINE)
_TICKED = ("checkbox", "radio", "switch")


class DevToolsMcp(Browser):
    def __init__(self) -> None:
        super().__init__()
        # The ids of the open tabs, of the one last acted on, and of the one for a call that names none.
        self._tabs: list[int] = []
        self._tab: int | None = None
        self._selected: int | None = None
        # What was seen of the others.
        self._aside: dict[int | None, tuple[str | None, str | None, Controls]] = {}

    @staticmethod
    def tool(name: str) -> str | None:
        ending = name.strip().lower()[-100:]
        found = _TOOL.search(ending) or _SLIM_TOOL.search(ending)
        return found and found[1]

    def _error(self, result: str) -> str | None:
        found = _ERROR.search(_SNAPSHOT.sub("", result))
        return found and found[0]

    def steps(self, call: Call, goal: str) -> list[Fields]:
        """Each call may name any tab. Only one that acts there goes on in it."""
        tool, before = self.tool(call.name), self._tab
        named = call.arguments.get("pageId", call.arguments.get("pageIdx"))
        tab = named if isinstance(named, int) else self._selected
        if tab is None or tool == "new_page":
            tab = before
        switch = []
        if before is not None and tab is not None and tab != before and tab in self._tabs:
            switch = [gestures.switch_to(self._tabs.index(tab)) | {"url": self.url}]
        self._turn_to(tab)
        steps = super().steps(call, goal)
        if tool == "new_page" or self._tab not in self._tabs:
            self._turn_to(self._tab if self._selected is None else self._selected)
        if not steps and tool != "select_page" and before is not None:
            self._turn_to(before)
            return []
        return switch + steps

    def _turn_to(self, tab: int | None) -> None:
        # What was seen before any tab had an id is that of the first to get one.
        if self._tab is not None:
            self._aside[self._tab] = self.url, self.page, self._controls
            self.url, self.page, self._controls = self._aside.pop(tab, (None, None, Controls()))
        self._tab = tab

    def _read(self, tool: str, given: dict[str, Any], result: str) -> None:
        snapshot, dialog, own = _SNAPSHOT.search(result), _DIALOG.search(result), self._tab
        listed = _TAB.findall(found[1]) if (found := _TABS.search(result)) else []
        self._tabs = [int(id) for id, *_ in listed] or self._tabs
        self._selected = next((int(id) for id, *_, mark in listed if mark), self._selected)
        self._turn_to(own := self._selected if own is None else own)
        for id, titled, bare, _ in listed:
            self._turn_to(int(id))
            self._see(titled or bare, "", is_whole=False)
        self._turn_to(own)
        url = next(filter(None, (pattern.search(result) for pattern in _URLS)), None)
        self._see(
            url and url[1], snapshot[0].rstrip() if snapshot else "", is_whole=not _LOADING.search(result)
        )
        self._dialog = dialog and dialog[1]

    def _actions(self, tool: str, given: dict[str, Any], result: str) -> Iterator[Fields]:
        target = self._target(given.get("uid") or given.get("from_uid"))
        match tool:
            case "navigate_page" | "navigate":
                kind = given.get("type") if given.get("type") in ("back", "forward", "reload") else "goto"
                yield {"action": kind, "value": given.get("url")}
            case "new_page":
                yield {"action": "open_tab" if self.url else "goto", "value": given.get("url")}
            case "close_page":
                yield {"action": "close_tab"}
            case "drag":
                yield {"action": tool, "target": target, "value": self._controls.title(given.get("to_uid"))}
            case "execute_webmcp_tool":
                yield gestures.page_tool_call(given.get("toolName"), given.get("input"))
            case "click" | "click_at" | "hover":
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
            case "evaluate_script" | "evaluate" if gestures.script_acts(
                given.get("function", given.get("script"))
            ):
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
