"""How long a replay takes on a page of 200 controls, against a plain Playwright script."""

import argparse
import json
import statistics
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from awmd_client import Client
from awmd_client.playwright import Recorder
from examples.agent.browser import chromium_path

RESULTS = Path(__file__).parent / "results" / "executor.json"
_WARM_UPS = 2
_LINKS = "".join(f'<a href="/section/{number}">Section {number}</a> ' for number in range(15))


def orders_page(controls: int) -> str:
    """15 links, 5 controls of a form, and rows of 3."""
    rows = "".join(
        f"""<tr><td><input type=checkbox aria-label=Pick><td><a href="/orders/{number}">Order {number}</a>
    <td>Customer {number}<td><button onclick="heading.textContent = 'Editing order {number}'">Edit</button>"""
        for number in range(100, 100 + (controls - 20) // 3)
    )
    return f"""<!doctype html><nav>{_LINKS}</nav><h1 id=heading>Orders</h1>
<form id=order><label>Title <input name=title></label> <label>Note <textarea name=note></textarea></label>
<label>Status <select name=status><option>Open<option>Held<option>Shipped</select></label>
<label><input type=checkbox name=notify> Notify</label></form>
<button onclick="fetch('/save', {{method: 'POST', body: new URLSearchParams(new FormData(order))}})
.then((answer) => answer.text()).then(() => notice.textContent = 'Saved')">Save</button>
<p role=status id=notice></p><table>{rows}</table>"""


def _step(
    action: str, role: str, name: str, context: str | None = None, **fields: object
) -> dict[str, object]:
    return {"action": action, "target": {"role": role, "name": name, "context": context}, **fields}


def _field(name: str, kind: str, text: str) -> dict[str, object]:
    return {"name": name, "sources": [{"kind": kind, "text": text}]}


_FIELDS = [
    *(_field(name, "same", text) for name, text in {"//": "", "/0": "save", "notify": "on"}.items()),
    *(_field(slot, "text", f"{{{slot}}}") for slot in ("title", "note", "status")),
]
_WORKFLOW = {
    "id": "edit_order",
    "replayable": True,
    "arguments": {"order": "107", "title": "Oak stool", "note": "Leave at the door", "status": "Held"},
    "steps": [
        _step("click", "button", "Edit", "row: Order {order}"),
        _step("fill", "textbox", "Title", value="{title}"),
        _step("fill", "textbox", "Note", value="{note}"),
        _step("select", "combobox", "Status", value="{status}"),
        _step("check", "checkbox", "Notify", checked=True),
        _step("click", "button", "Save", changes_data=True, sends=[0]),
    ],
    "contract": {"writes": [{"method": "POST", "fields": _FIELDS, "statuses": [200]}], "end": ["Saved"]},
}


class _Site(BaseHTTPRequestHandler):
    """The page, and the daemon's part too, which is not what is measured."""

    def do_GET(self) -> None:
        self._answer(200, orders_page(200))

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        memory = {"site": "shop", "version": 1, "workflows": [_WORKFLOW]}
        self._answer(202 if self.path == "/v1/runs" else 200, json.dumps(memory))

    def _answer(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def plain_script(page: Page, client: Client) -> float:
    began = time.perf_counter()
    page.get_by_role("row", name="Order 107").get_by_role("button", name="Edit").click()
    page.get_by_role("textbox", name="Title").fill("Oak stool")
    page.get_by_role("textbox", name="Note").fill("Leave at the door")
    page.get_by_role("combobox", name="Status").select_option("Held")
    page.get_by_role("checkbox", name="Notify").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Saved").wait_for()
    return time.perf_counter() - began


def replay(page: Page, client: Client) -> float:
    run = client.start("Put order 107 on hold", site="shop")
    began = time.perf_counter()
    execution = Recorder(page, run, confirm=lambda *_: True).replay()
    seconds = time.perf_counter() - began
    if not (execution and execution.finished and len(execution.view.controls) == 200):
        raise SystemExit(f"the replay went wrong: {execution}")
    return seconds


def measure(rounds: int) -> dict[str, float]:
    """The arms take turns, so that a busy machine slows all alike."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url, seconds = f"http://127.0.0.1:{server.server_port}", {plain_script: [], replay: []}
    with (
        tempfile.TemporaryDirectory() as spool,
        Client(url, spool=spool, timeout=60) as client,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium_path())
        # A tab each, so that the script does not pay for the recorder's listeners.
        pages = {arm: browser.new_page() for arm in seconds}
        for _ in range(_WARM_UPS + rounds):
            for arm, page in pages.items():
                page.goto(url)
                seconds[arm].append(arm(page, client))
    plain, replayed = (times[_WARM_UPS:] for times in seconds.values())
    low, ratio, high = statistics.quantiles(
        [ours / theirs for ours, theirs in zip(replayed, plain, strict=True)]
    )
    return {
        "rounds": rounds,
        "plain_script_ms": round(statistics.median(plain) * 1000),
        "replay_ms": round(statistics.median(replayed) * 1000),
        "ratio": round(ratio, 2),
        "ratio_lower_quartile": round(low, 2),
        "ratio_upper_quartile": round(high, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    report = json.dumps(measure(parser.parse_args().rounds), indent=2)
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(report + "\n")
    print(report)
