"""Formats that people have and awmd does not read, so that a refusal can name them."""

import re
from typing import Any

from awmd.formats.importers import chat

REFUSAL = "awmd does not read this"
_BROWSERGYM = "Record with awmd_client.browsergym instead"
_BY_START = {
    rb"\x80[\x02-\x05]": (
        f"a Python pickle, as BrowserGym and AgentLab write, and loading one runs its code. {_BROWSERGYM}"
    ),
    rb"PAR1": "a Parquet file: convert its rows to runs",
    rb"SQLite format 3": "a SQLite database: a store's backup goes to `awmd restore`",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it, or use gzip or xz",
    rb"BZh[1-9]1AY": "compressed with bzip2: unpack it, or use gzip or xz",
    rb"(?s:.{257})ustar": "a tar archive: unpack it, and give its folder",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype )?html": "an HTML page: of a test report, give its traces",
    rb"(?:\xef\xbb\xbf)?\s*### Tool call: ": (
        "a session that Playwright MCP saved, which has no goals: give the agent's transcript"
    ),
    rb"(?:\xef\xbb\xbf)?(?:import|const) .{0,80}[\"'](?:@playwright/test|playwright|puppeteer)": (
        "a script: give a Playwright trace of it, or export a recording as JSON"
    ),
}
_BY_KEYS = {
    ("log", "entries"): "a HAR file, which holds requests and no actions",
    ("tests", "suites"): "a Selenium IDE project",
    ("config", "suites"): "a Playwright test report: give its trace.zip files",
    ("cum_reward",): f"a BrowserGym summary, whose steps are in pickles. {_BROWSERGYM}",
    ("resourceSpans",): "an OpenTelemetry trace",
    ("browserName", "monotonicTime"): "a part of a Playwright trace: give its trace.zip, or zip this folder",
    ("workflows",): "a file of workflows: give it to `awmd import`",
}


def by_start(start: bytes) -> str | None:
    return next((_refusal(name) for pattern, name in _BY_START.items() if re.match(pattern, start)), None)


def by_content(value: Any) -> str | None:
    if isinstance(value, dict):
        keys = {*value, *(value["log"] if isinstance(value.get("log"), dict) else ())}
        if name := next((name for telling, name in _BY_KEYS.items() if keys.issuperset(telling)), None):
            return _refusal(name)
    messages = chat.messages_of(value) or []
    if "computer" in chat.tool_names(messages):
        return _refusal("a computer-use transcript, whose clicks are coordinates and name no control")
    return by_content(messages[0]) if messages and isinstance(messages[0], dict) else None


def _refusal(name: str) -> str:
    return f"{REFUSAL}: it is {name}"
