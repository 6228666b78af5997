"""What the recorder and the proxy add to an action, and the proxy's start and memory."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from awmd_client import Client
from awmd_client.playwright import Recorder
from bench.executor import orders_page
from bench.replay.stage import loopback_browser
from tests.client.servers import Stand
from tests.integrations.mcp_servers import playwright_mcp
from tests.support.daemon import eventually

RESULTS = Path(__file__).parent / "results"
_GOAL = "Put order 107 on hold"
_SIZES = (50, 2000)
# Long addresses make a snapshot of 70 MB that takes no time to lay out.
_HUGE_PAGE = """<!doctype html><body><script>for (let n = 0; n < 700; n++) document.body.append(
Object.assign(document.createElement("a"), {href: `/${n}/${"a".repeat(1e5)}`, text: `Part ${n} `}))
</script>"""

# Yields each action by name, for the caller to time. What lies between the actions is not timed.
Actions = Iterator[tuple[str, Callable[[], object]]]
Figures = dict[str, dict[str, float]]


class _Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        size = self.path[1:]
        self._answer(_HUGE_PAGE if size == "huge" else orders_page(int(size)) if size.isdecimal() else "")

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self._answer("")

    def _answer(self, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


class _Server:
    """Playwright MCP with its default timeouts, and a client that adds as little time as it can."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        who = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=who)
        self._send(method="notifications/initialized")
        self._ask("tools/list")

    def call(self, tool: str, **arguments: object) -> str:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise SystemExit(f"{tool} failed: {result}")
        return "\n".join(part["text"] for part in result["content"])

    def peak_megabytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return round(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6)

    def _send(self, **message: object) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _ask(self, method: str, **params: object) -> dict[str, Any]:
        self._send(id=1, method=method, params=params)
        return next(one["result"] for one in map(json.loads, self._process.stdout) if "id" in one)


@contextmanager
def _server(daemon: Stand | None = None) -> Iterator[_Server]:
    """With a daemon, it stands behind the proxy."""
    with tempfile.TemporaryDirectory() as folder:
        command, environment = playwright_mcp(Path(folder), timeouts={}), dict(os.environ)
        if daemon:
            command.insert(0, str(Path(sys.executable).with_name("awmd-proxy")))
            environment |= {"AWMD_URL": daemon.url, "XDG_STATE_HOME": folder}
            # An installed package is not compiled at each start.
            environment.pop("PYTHONDONTWRITEBYTECODE", None)
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=folder, env=environment) as process:
            yield _Server(process)


def _by_script(page: Page, url: str, recorder: Recorder | None = None) -> Actions:
    def plainly(action: str, on: Any, *value: str) -> None:
        getattr(on or page, "select_option" if action == "select" else action)(*value)

    def save() -> None:
        act("click", page.locator("body > button"))
        page.wait_for_function("notice.textContent")

    act = recorder.act if recorder else plainly
    yield "navigate", partial(act, "goto", None, url)
    yield "snapshot", recorder.look if recorder else page.locator("body").aria_snapshot
    row = page.get_by_role("row", name="Order 107")
    yield "click", partial(act, "click", row.get_by_role("button", name="Edit"))
    yield "type", partial(act, "fill", page.get_by_role("textbox", name="Title"), "Oak stool")
    yield "select", partial(act, "select", page.get_by_role("combobox", name="Status"), "Held")
    yield "save", save


def _by_recorder(page: Page, url: str, client: Client) -> Actions:
    recorder = Recorder(page, client.start(_GOAL, url=url))
    yield from _by_script(page, url, recorder)
    recorder.finish()


def _by_tools(server: _Server, url: str) -> Actions:
    seen: list[str] = []

    def on(tool: str, line: str, **arguments: object) -> Callable[[], object]:
        ref = re.findall(rf"{line} \[ref=(\w+)\]", seen[0], re.DOTALL)[0]
        return partial(server.call, tool, target=ref, **arguments)

    yield "navigate", partial(server.call, "browser_navigate", url=url)
    yield "snapshot", lambda: seen.append(server.call("browser_snapshot"))
    yield "click", on("browser_click", 'link "Order 107".*?button "Edit"')
    yield "type", on("browser_type", 'textbox "Title"', text="Oak stool")
    yield "select", on("browser_select_option", 'combobox "Status"', values=["Held"])
    yield "save", on("browser_click", 'button "Save"')


def _by_proxy(server: _Server, url: str) -> Actions:
    server.call("awmd_start_task", goal=_GOAL, url=url)
    yield from _by_tools(server, url)
    server.call("awmd_finish_task", success=True)


def _by_turns(
    options: argparse.Namespace, plain: Callable[[], Actions], ours: Callable[[], Actions]
) -> Figures:
    """Medians. The arms take turns at going first, so that a busy machine slows both alike."""
    seconds = {arm: defaultdict(list) for arm in (plain, ours)}
    for number in range(1 + options.rounds):
        for arm in (plain, ours) if number % 2 else (ours, plain):
            for name, action in arm():
                time.sleep(options.pause)
                began = time.perf_counter()
                action()
                seconds[arm][name].append(time.perf_counter() - began)
    # The first round only warms up.
    without, with_ours = (
        {name: 1000 * statistics.median(times[1:]) for name, times in one.items()} for one in seconds.values()
    )
    return {
        name: {"plain_ms": round(base), "awmd_ms": round(taken), "ratio": round(taken / base, 2)}
        for (name, base), taken in zip(without.items(), with_ours.values(), strict=True)
    }


def _check(daemon: Stand, rounds: int) -> None:
    """A fault in recording never reaches the agent, and would pass for speed."""
    eventually(lambda: len(daemon.runs) > rounds)
    for run in daemon.runs:
        steps = run["steps"]
        names = [step.get("target", {}).get("name") for step in steps]
        is_whole = names == [None, "Edit", "Title", "Status", "Save"] and all("page" in one for one in steps)
        if not (is_whole and steps[-1]["evidence"].get("writes")):
            raise SystemExit(f"a run was recorded wrongly: {names}")


def recorder(site: str, options: argparse.Namespace, controls: int) -> Figures:
    url = f"{site}/{controls}"
    with (
        Stand() as daemon,
        tempfile.TemporaryDirectory() as spool,
        Client(daemon.url, spool=spool, timeout=60) as client,
        loopback_browser() as context,
    ):
        # A context each, so that the script does not pay for the recorder's listeners.
        plain, recorded = context.browser.new_page(), context.browser.new_page()
        recorded.goto(url)
        figures = _by_turns(
            options, partial(_by_script, plain, url), partial(_by_recorder, recorded, url, client)
        )
        _check(daemon, options.rounds)
    return figures


def proxy(site: str, options: argparse.Namespace, controls: int) -> Figures:
    url = f"{site}/{controls}"
    with Stand() as daemon, _server() as plain, _server(daemon) as proxied:
        figures = _by_turns(options, partial(_by_tools, plain, url), partial(_by_proxy, proxied, url))
        _check(daemon, options.rounds)
    return figures


def start(site: str, options: argparse.Namespace) -> Figures:
    """Until the tools are listed."""

    def starting(daemon: Stand | None) -> Actions:
        with ExitStack() as stack:
            yield "start", partial(stack.enter_context, _server(daemon))

    with Stand() as daemon:
        return _by_turns(options, partial(starting, None), partial(starting, daemon))


def memory(site: str, options: argparse.Namespace) -> Figures:
    """The peak of the proxy's own process, so far."""
    with Stand() as daemon, _server(daemon) as server:
        server.call("awmd_start_task", goal=_GOAL, url=f"{site}/huge")
        figures = {"before": server.peak_megabytes()}
        figures["snapshot"] = round(len(server.call("browser_snapshot")) / 1e6)
        figures["passed on"] = server.peak_megabytes()
        server.call("awmd_finish_task", success=True)
        return {"megabytes": figures | {"recorded": server.peak_megabytes()}}


MEASUREMENTS: dict[str, Callable[[str, argparse.Namespace], Figures]] = {
    **{f"{one.__name__}-{size}": partial(one, controls=size) for one in (recorder, proxy) for size in _SIZES},
    "start": start,
    "memory": memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(MEASUREMENTS)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pause", type=float, default=0.5, help="seconds before each action, as for a model")
    options = parser.parse_args()
    if unknown := set(options.names) - MEASUREMENTS.keys():
        parser.error(f"there is no measurement {min(unknown)!r}")
    RESULTS.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for name in options.names or MEASUREMENTS:
            figures = MEASUREMENTS[name](f"http://127.0.0.1:{site.server_port}", options)
            print(name, *(f"  {what:10} {one}" for what, one in figures.items()), sep="\n", flush=True)
            (RESULTS / f"recording-{name}.json").write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
