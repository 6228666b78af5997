"""Records the agent's calls from the tools' answers alone, for a server that lends no page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from awmd_client._run import Run
from awmd_client.playwright._controls import ordinal
from awmd_client.playwright._dialogs import ANSWERS
from awmd_client.proxy._intents import Intent
from awmd_client.proxy._peer import CUT
from awmd_client.proxy._refs import Refs

_URL = re.compile(
    r'^(?:- Page URL: (\S+)|uid=\w+ RootWebArea\b.* url="([^"\n]+)"'
    r"|(?:Page n|Successfully n|N)avigated (?:back |forward )?to (\S+)\.$)",
    re.MULTILINE,
)
_TABS = re.compile(r"^## Pages\n((?:\d+: .*\n?)+)", re.MULTILINE)
_LISTED_TAB = re.compile(
    r"^(\d{1,9}): (?:.{0,300} \((\w+:\S+)\)|(\S+))( \[selected\])?(?: \w+=\S+)*$", re.MULTILINE
)
_INLINE = re.compile(r"^```yaml\n(.*?)\n```|^(uid=\w+ RootWebArea\b.*?)(?=^#+ |\Z)", re.MULTILINE | re.DOTALL)
_SAVED = re.compile(
    r"^(?:### Snapshot(?: r\d+)?\n- \[Snapshot\]\((.+)\)|Saved snapshot to (.+)\.)$", re.MULTILINE
)
# The tools that a page offers stand before its snapshot.
_PAGE_TOOLS = re.compile(r"\A- webmcp tools .*?\n\n", re.DOTALL)
# A page can write into an answer, and so name any file. Only a snapshot is taken for one.
_A_SNAPSHOT = re.compile(r"- .*\[ref=\w+\]|uid=\w+ RootWebArea")
_DIALOG = re.compile(r'dialog with message "(.*)"\]|^# Open dialog\n\w+: (.*)\.$', re.MULTILINE)
# It shows only what has changed, or a page that is still loading.
_PARTIAL = re.compile(r'- <changed> | \[unchanged\]|\Auid=\w+ RootWebArea(?: ".*")? busy\b')
_MOST_CHARS = 8_000_000


@dataclass
class _Tab:
    url: str | None = None
    # Only while no action has been taken on it.
    page: str | None = None
    refs: Refs = field(default_factory=Refs)


class Notes:
    def __init__(self, run: Run, workspace: Path, secret_names: Sequence[str]) -> None:
        # Chrome DevTools MCP's id of the tab that was last acted on. Its calls may name any tab.
        self.page_id: int | None = None
        self._run, self._workspace, self._secret_names = run, workspace, secret_names
        self._tabs: dict[int | None, _Tab] = defaultdict(_Tab)
        # The ids of the open tabs, in order, and that of the tab for a call which names none.
        self._open: list[int] = []
        self._selected: int | None = None
        self._question: str | None = None

    @property
    def url(self) -> str | None:
        return self._tabs[self.page_id].url

    @property
    def page(self) -> str | None:
        return self._tabs[self.page_id].page

    def record(self, intents: list[Intent], error: str | None, page_id: int | None = None) -> None:
        steps = self._run._steps
        if intents[0].action != "open_tab":
            self._switch_to(self._selected if page_id is None else page_id)
        for intent in intents:
            seen: dict[str, Any] = {"url": self.url, "page": self.page}
            failure = error if intent is intents[-1] else None
            if intent.action in ANSWERS and steps:
                # The answer goes before the action that opened the dialog.
                opener: dict[str, Any] = {name: steps[-1].get(name) for name in seen}
                self._run.step(intent.action, value=intent.value or self._question, error=failure, **opener)
                steps.insert(-1, steps.pop())
            elif intent.action == "upload" and not intent.ref and steps:
                steps[-1].update(
                    {"action": "upload", "value": intent.value} if intent.value and not error else {}
                )
            else:
                self._run.step(**self._described(intent), error=failure, **seen)
        self._tabs[self.page_id].page = None

    def read(self, text: str, page_id: int | None = None, *, is_part: bool = False) -> None:
        """Notes what an answer shows, of the tab that its call named."""
        for id, url, is_selected in self._listed_tabs(text):
            self._see(self._tabs[id], url, "", is_whole=False)
            self._selected = id if is_selected else self._selected
        if self.page_id not in self._open:
            self.page_id = self._selected
        snapshot, self._question = self._snapshot_in(text), _group(_DIALOG, text)
        is_whole = bool(snapshot) and not (is_part or CUT in snapshot or _PARTIAL.search(snapshot))
        tab = self._tabs[self._selected if page_id is None else page_id]
        self._see(tab, _group(_URL, text), snapshot, is_whole=is_whole)

    def follow_selection(self) -> None:
        """The agent has opened a tab, and goes on there."""
        self.page_id = self._selected

    def _switch_to(self, page_id: int | None) -> None:
        if page_id != self.page_id and page_id in self._open:
            place = ordinal(self._open.index(page_id) + 1)
            self._run.step("switch_tab", value=place, url=self.url, page=self.page)
        self.page_id = page_id

    def _listed_tabs(self, text: str) -> list[tuple[int, str, bool]]:
        lines = _LISTED_TAB.findall(_group(_TABS, text) or "")
        listed = [(int(id), titled or bare, bool(mark)) for id, titled, bare, mark in lines]
        self._open = [id for id, *_ in listed] or self._open
        return listed

    @staticmethod
    def _see(tab: _Tab, url: str | None, snapshot: str, *, is_whole: bool) -> None:
        if is_whole or (url and url != tab.url):
            tab.refs, tab.page = Refs(), snapshot if is_whole else None
        tab.refs.add(snapshot)
        tab.url = url or tab.url

    def _snapshot_in(self, text: str) -> str:
        if path := _group(_SAVED, text):
            with suppress(OSError, ValueError):
                if (file := self._workspace / path).is_file() and file.stat().st_size < _MOST_CHARS:
                    saved = _PAGE_TOOLS.sub("", file.read_text("utf-8"))
                    return saved if _A_SNAPSHOT.match(saved) else ""
        return _PAGE_TOOLS.sub("", _group(_INLINE, text) or "").rstrip()

    def _described(self, intent: Intent) -> dict[str, Any]:
        refs = self._tabs[self.page_id].refs
        action, value = intent.action, refs.title(intent.end) or intent.value
        step = {"action": action, "value": value, "secret": value in self._secret_names}
        if action == "switch_tab" and value and value.isdecimal():
            return step | {"value": ordinal(int(value) + 1)}
        if not (node := refs.get(intent.ref)):
            return step | {"name": intent.words, "context": None if intent.words else intent.ref}
        # Chrome DevTools MCP has one tool to fill, select and tick.
        if action == "fill" and node.role in ("checkbox", "radio", "switch"):
            step |= {"action": "check" if value == "true" else "uncheck", "value": None}
        elif action == "fill" and node.has_options:
            step["action"] = "select"
        return step | {"role": node.role, "name": node.name, "context": refs.row(node, self._run.goal)}


def _group(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return found and next(filter(None, found.groups()), None)
