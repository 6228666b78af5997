"""Records the agent's calls from the tools' answers alone, for a server that lends no page."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from awmd_client._run import Run
from awmd_client.playwright._controls import ordinal
from awmd_client.playwright._dialogs import ANSWERS
from awmd_client.proxy._intents import Intent
from awmd_client.proxy._refs import Refs

_URL = re.compile(
    r'^(?:- Page URL: (\S+)|uid=\w+ RootWebArea\b.* url="([^"\n]+)"'
    r"|(?:Page|Successfully) navigated (?:back |forward )?to (\S+)\.$|\d+: .{0,300} \((\S+)\) \[selected\])",
    re.MULTILINE,
)
_INLINE = re.compile(r"^```yaml\n(.*?)\n```|^(uid=\w+ RootWebArea\b.*?)(?=^#+ |\Z)", re.MULTILINE | re.DOTALL)
_SAVED = re.compile(r"^(?:### Snapshot\n- \[Snapshot\]\((.+)\)|Saved snapshot to (.+)\.)$", re.MULTILINE)
# A page can write into an answer, and so name any file. Only a snapshot is taken for one.
_A_SNAPSHOT = re.compile(r"- .*\[ref=\w+\]|uid=\w+ RootWebArea")
_DIALOG = re.compile(r'dialog with message "(.*)"\]|^# Open dialog\n\w+: (.*)\.$', re.MULTILINE)
# It shows only what has changed, or a page that is still loading.
_PARTIAL = re.compile(r'- <changed> | \[unchanged\]|\Auid=\w+ RootWebArea(?: ".*")? busy\b')
_MOST_CHARS = 8_000_000


class Notes:
    def __init__(self, run: Run, workspace: Path, secret_names: Sequence[str]) -> None:
        self.url: str | None = None
        # Only while no action has been taken on it.
        self.page: str | None = None
        self._run, self._workspace, self._secret_names = run, workspace, secret_names
        self._refs = Refs()
        self._question: str | None = None

    def record(self, intents: list[Intent], error: str | None) -> None:
        steps = self._run._steps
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
        self.page = None

    def read(self, text: str, *, is_part: bool = False) -> None:
        """Notes what an answer shows."""
        url, dialog, snapshot = _group(_URL, text), _group(_DIALOG, text), self._snapshot_in(text)
        is_whole = bool(snapshot) and not (is_part or _PARTIAL.search(snapshot))
        if is_whole or (url and url != self.url):
            self._refs, self.page = Refs(), snapshot if is_whole else None
        self._refs.add(snapshot)
        self.url, self._question = url or self.url, dialog

    def _snapshot_in(self, text: str) -> str:
        if path := _group(_SAVED, text):
            with suppress(OSError, ValueError):
                if (file := self._workspace / path).is_file() and file.stat().st_size < _MOST_CHARS:
                    saved = file.read_text("utf-8")
                    return saved if _A_SNAPSHOT.match(saved) else ""
        return (_group(_INLINE, text) or "").rstrip()

    def _described(self, intent: Intent) -> dict[str, Any]:
        action, value = intent.action, intent.value
        step = {"action": action, "value": value, "secret": value in self._secret_names}
        if action == "switch_tab" and value and value.isdecimal():
            return step | {"value": ordinal(int(value) + 1)}
        if not (node := self._refs.get(intent.ref)):
            return step | {"name": intent.words, "context": None if intent.words else intent.ref}
        # Chrome DevTools MCP has one tool to fill, select and tick.
        if action == "fill" and node.role in ("checkbox", "radio", "switch"):
            step |= {"action": "check" if value == "true" else "uncheck", "value": None}
        elif action == "fill" and node.has_options:
            step["action"] = "select"
        return step | {"role": node.role, "name": node.name, "context": self._refs.row(node, self._run.goal)}


def _group(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return found and next(filter(None, found.groups()), None)
