"""Runs the scripts in agents/ in environments of their own, on the pages in pages/."""

import fcntl
import gzip
import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MEMORY = "To cancel an order, open its row first."


@contextmanager
def _unless_made(name):
    """Gives a folder of the cache, and whether it has yet to be filled."""
    folder = ROOT / ".cache" / "integrations" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder, not (folder / "ready").exists()
        (folder / "ready").touch()


def environment(name):
    """The Python of an environment that holds what requirements/NAME.txt pins. Made on first use."""
    pins = HERE / "requirements" / f"{name}.txt"
    with _unless_made(f"{name}-{hashlib.sha256(pins.read_bytes()).hexdigest()[:8]}") as (folder, is_new):
        if is_new:
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
            subprocess.run([*uv, "pip", "install", "--python", folder, "-r", pins], check=True)
    return folder / "bin" / "python"


def npm_program(package, program):
    """Installed on first use. The packages that tests name pin their own dependencies exactly."""
    with _unless_made(package.strip("@").replace("@", "-").replace("/", "-")) as (folder, is_new):
        if is_new:
            install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefix", folder]
            subprocess.run([*install, package], check=True)
    return str(folder / "node_modules" / ".bin" / program)


class Handler(SimpleHTTPRequestHandler):
    """Serves the pages, and stands in for the daemon: fixed memory out, and runs kept as they came."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/memory":
            self.answer(200, {"site": "shop", "version": 7, "text": MEMORY, "workflows": [{"id": "a1b2"}]})
        else:
            self.server.runs += map(json.loads, gzip.decompress(body).splitlines())
            self.answer(202, {"ids": []})

    def answer(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=HERE / "pages")) as server:
        server.runs, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def started(name, script, folder, *arguments, **pipes):
    """The process of a script in agents/, in the environment of that name."""
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "PYTHONPATH": str(ROOT / "client"),
        "ANONYMIZED_TELEMETRY": "false",
        "BROWSER_USE_CLOUD_SYNC": "false",
        "BROWSER_USE_VERSION_CHECK": "false",
        # Its limits on starting a browser are too short for a busy machine.
        "TIMEOUT_BrowserStartEvent": "120",
        "TIMEOUT_BrowserLaunchEvent": "120",
    }
    command = [environment(name), HERE / "agents" / script, *arguments]
    with subprocess.Popen(command, env=settings, cwd=folder, start_new_session=True, **pipes) as agent:
        try:
            yield agent
        finally:
            with suppress(ProcessLookupError):
                os.killpg(agent.pid, signal.SIGKILL)  # And any browser that it left.


def run_agent(name, server, folder):
    """Runs agents/on_NAME.py to its end, and returns what it wrote to seen.json."""
    with started(name, f"on_{name}.py", folder, server.url, server.url, folder) as agent:
        assert agent.wait(timeout=240) == 0
    return json.loads((folder / "seen.json").read_text())
