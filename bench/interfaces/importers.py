"""Each format, as a sample of one short run and as a large file, beside `json.loads` of the same text."""

import gzip
import json
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from awmd.formats.files import Defaults, Found, read_runs
from bench.interfaces.commands import EXAMPLES, corpus
from bench.interfaces.timing import Figure, of_call
from tests.formats.reading import SAMPLES, sample
from tests.integrations.agents import chromium
from tests.support.corpus import CORPUS

# A long run: so many clicks, each in another row of a table of so many.
_CLICKS, _ROWS = 40, 500
_GOAL = "Open order 1007"


def reading(folder: Path) -> Iterator[Figure]:
    small = ["browser-use.json", "playwright-mcp-openai.json", "devtools-mcp.json", "codex-rollout.jsonl"]
    files = [EXAMPLES, *(SAMPLES / name for name in (*small, "devtools-recorder.json", "trace-script.zip"))]
    for name, make in _LARGE.items():
        make(folder / name)
        files.append(folder / name)
    for file in files:
        texts = _json_in(file)
        what = f"{file.name}, {sum(map(len, texts)) / 1000:,.0f} kB"
        repeats = 3 if file.parent == folder else 25
        bare = of_call(lambda texts=texts: [*map(json.loads, texts)], repeats)
        yield Figure(what, of_call(partial(_read, file), repeats), "json.loads", bare)


def _read(file: Path) -> None:
    items = list(read_runs([str(file)], Defaults(site="shop", goal=_GOAL)))
    assert items and all(isinstance(item, Found) for item in items), items[:3]


def _json_in(file: Path) -> list[bytes]:
    if file.suffix != ".zip":
        return file.read_bytes().splitlines() if file.suffix == ".jsonl" else [file.read_bytes()]
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if name.endswith((".trace", ".network", ".json"))]
        return [line for name in names for line in archive.read(name).splitlines()]


def _written(content: Callable[[], Any]) -> Callable[[Path], object]:
    """Bytes as they are, and anything else as indented JSON, which is the slowest to cut into values."""

    def write(file: Path) -> None:
        value = content()
        file.write_bytes(value if isinstance(value, bytes) else json.dumps(value, indent=1).encode())

    return write


def _history() -> dict[str, Any]:
    turn = sample("browser-use.json")["history"][2]
    rows = "".join(f"*[{n}0]<tr />\n\t*[{n}1]<td />\n\t\t{n}\n\t*[{n}2]<a />\n\t\tOpen\n" for n in _orders())
    message = turn["state_message"].replace("[End of page]", f"{rows}[End of page]")
    return {"history": [turn | {"state_message": message}] * _CLICKS}


def _recording() -> dict[str, Any]:
    recording = sample("devtools-recorder.json")
    return recording | {"steps": recording["steps"] * 20}


def _transcript(tool: str, ref: str, page: str) -> dict[str, Any]:
    """Each answer has the whole page, which differs from the last in one line."""
    messages: list[Any] = [{"role": "user", "content": _GOAL}]
    for n in _orders()[:_CLICKS]:
        call = {"type": "tool_use", "id": str(n), "name": tool, "input": {ref: f"e{n}"}}
        result = {"type": "tool_result", "tool_use_id": str(n), "content": page.replace("Orders", f"At {n}")}
        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return {"messages": messages}


def _playwright_mcp() -> dict[str, Any]:
    rows = "".join(
        f'  - row [ref=r{n}]:\n    - cell "{n}" [ref=c{n}]\n    - cell [ref=d{n}]:\n'
        f'      - link "Open" [ref=e{n}] [cursor=pointer]:\n        - /url: /orders/{n}\n'
        for n in _orders()
    )
    page = f'- Page URL: https://shop.example/\n```yaml\n- table "Orders" [ref=t]:\n{rows}```'
    return _transcript("browser_click", "target", page)


def _devtools_mcp() -> dict[str, Any]:
    rows = "".join(f'  uid=c{n} StaticText "{n}"\n  uid=e{n} link "Open" url="/{n}"\n' for n in _orders())
    page = f'## Latest page snapshot\nuid=t RootWebArea "Orders" url="https://shop.example/"\n{rows}'
    transcript = _transcript("mcp__chrome-devtools__click", "uid", page)
    transcript["messages"][1]["content"][0]["name"] = "mcp__chrome-devtools__take_snapshot"
    return transcript


def _trace(file: Path) -> None:
    rows = "".join(
        f'<tr><td>{n}<td><button id="e{n}" onclick="h.innerText={n}">Open</button>' for n in _orders()
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.PATH, args=chromium.ARGUMENTS)
        page = browser.new_page()
        page.context.tracing.start(snapshots=True)
        page.set_content(f'<h1 id="h">Orders</h1><table>{rows}</table>')
        for n in _orders()[:_CLICKS]:
            page.click(f"#e{n}")
        page.context.tracing.stop(path=file)


def _orders() -> range:
    return range(1000, 1000 + _ROWS)


_LARGE: dict[str, Callable[[Path], object]] = {
    "webarena.jsonl": _written(lambda: corpus("webarena")),
    "webshop-array.json": _written(lambda: [*map(json.loads, corpus("webshop").splitlines())]),
    "mind2web.json": _written((CORPUS / "native" / "mind2web.json").read_bytes),
    "browser-use-2024.json": _written(
        lambda: gzip.decompress((CORPUS / "native" / "browser-use" / "history-2024-11.json.gz").read_bytes())
    ),
    "browser-use-long.json": _written(_history),
    "playwright-mcp-long.json": _written(_playwright_mcp),
    "devtools-mcp-long.json": _written(_devtools_mcp),
    "devtools-recorder-long.json": _written(_recording),
    "trace-long.zip": _trace,
}
