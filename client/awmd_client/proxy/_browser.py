"""The browser's server, as the proxy itself uses it."""

import re
from contextlib import suppress
from typing import Any

from awmd_client.proxy._bridge import Bridge
from awmd_client.proxy._peer import Message, Peer, has_failed, text_of
from awmd_client.proxy._remote import Page

_CURRENT_TAB = re.compile(r"^- (\d+): \(current\)", re.MULTILINE)
_SELECTED_PAGE = re.compile(r"^(\d+): .*\[selected\]", re.MULTILINE)


class Browser:
    def __init__(self, server: Peer, bridge: Bridge) -> None:
        self.bridge = bridge
        self._server = server
        # Each tool's parameters.
        self._tools: dict[str, set[str]] = {}

    async def is_playwright(self) -> bool:
        if not self._tools:
            listed = (await self._server.ask("tools/list", {})).get("result", {}).get("tools", ())
            self._tools = {tool["name"]: set(tool["inputSchema"].get("properties", ())) for tool in listed}
        return "browser_navigate" in self._tools

    async def navigate(self, url: str) -> Message:
        if await self.is_playwright():
            return await self._call("browser_navigate", url=url)
        return await self._on_page("navigate" if self.is_slim else "navigate_page", None, url=url)

    @property
    def is_slim(self) -> bool:
        """Chrome DevTools MCP with `--slim` loads pages and runs scripts, and takes no snapshot."""
        return "navigate" in self._tools and "navigate_page" not in self._tools

    async def snapshot(self, page_id: int | None = None) -> str:
        """Of the server's present tab, or of the one with this id. A slim server gives only its address."""
        if await self.is_playwright():
            return text_of(await self._call("browser_snapshot"))
        if self.is_slim:
            answer = await self._call("evaluate", script="location.href")
            return "" if has_failed(answer) else "- Page URL: " + text_of(answer).strip('"')
        return text_of(await self._on_page("take_snapshot", page_id))

    async def current_page(self) -> Page | None:
        pages = self.bridge.pages
        if len(pages) < 2:
            return pages[0] if pages else None
        current = _CURRENT_TAB.search(text_of(await self._call("browser_tabs", action="list")))
        return self.bridge.pages[int(current[1])] if current else None

    async def hand_back(self, page: Page) -> None:
        """After a workflow, the server must be in the tab where it ended, and wait for no file or answer."""
        for tab in self.bridge.pages:
            if tab.file_choosers or tab.answered_dialogs:
                await self._select(tab)
            for _ in range(tab.answered_dialogs):
                await self._call("browser_handle_dialog", accept=False)
            for _ in range(tab.file_choosers):
                await self._call("browser_file_upload")
            tab.file_choosers = tab.answered_dialogs = 0
        if not page.is_closed():
            await self._select(page)

    async def restore_refs(self) -> None:
        for page in self.bridge.pages:
            if page.has_lost_refs:
                page.has_lost_refs = False
                with suppress(RuntimeError):
                    await page.restore_refs()

    async def _select(self, page: Page) -> None:
        if page is not await self.current_page():
            await self._call("browser_tabs", action="select", index=self.bridge.pages.index(page))

    async def _on_page(self, tool: str, page_id: int | None, **given: Any) -> Message:
        if "pageId" in self._tools.get(tool, ()):
            if page_id is None:
                selected = _SELECTED_PAGE.search(text_of(await self._call("list_pages")))
                page_id = int(selected[1]) if selected else 1
            given["pageId"] = page_id
        return await self._call(tool, **given)

    async def _call(self, tool: str, **given: Any) -> Message:
        return await self._server.ask("tools/call", {"name": tool, "arguments": given})
