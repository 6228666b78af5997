"""The real `awmd` command, in processes of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time

import httpx2

AWMD = [sys.executable, "-m", "awmd"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    """`topic_prefix="t"` becomes AWMD_TOPIC_PREFIX. Names in capitals stand as they are."""
    return os.environ | {
        name if name.isupper() else f"AWMD_{name.upper()}": str(value)
        for name, value in settings.items()
        if value is not None
    }


def awmd(*arguments, input=None, **settings):
    command = [*AWMD, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), input=input, capture_output=True, text=True)


def eventually(condition, timeout=90, every=0.05):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {value!r} after {timeout} s")
        time.sleep(every)
    return value


class Daemon:
    """`with Daemon("serve", "api", store=path) as daemon:` waits until it is ready, and stops it after."""

    def __init__(self, *arguments, port=None, command=AWMD, **settings):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # Earlier releases close an idle connection after five seconds, just as httpx would stop using it.
        self.http = httpx2.Client(base_url=self.url, timeout=60, limits=httpx2.Limits(keepalive_expiry=1))
        self._command = [*command, *map(str, arguments), "--port", str(self.port)]
        self._environment = environment(**settings)
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = None

    def __enter__(self):
        try:
            return self.start().wait_until_ready()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Also starts it again after a stop, on the same port."""
        self.process = subprocess.Popen(
            self._command, env=self._environment, stdout=self._log, stderr=self._log
        )
        return self

    def wait_until_ready(self, timeout=180):
        eventually(self._is_ready, timeout)
        return self

    def stop(self, how=signal.SIGTERM):
        """Gives the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def send(self, runs):
        """Like the client, it tries again after a 503."""
        body = "\n".join(map(json.dumps, runs))

        def answered():
            response = self.http.post("/v1/runs", content=body)
            return response.status_code != 503 and response

        return eventually(answered, every=1).raise_for_status().json()["ids"]

    def runs_counted(self, **query):
        return sum(site["runs"] for site in self.get("/v1/sites", **query)["sites"])

    def _is_ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"awmd exited with {self.process.returncode}:\n{self.log}")
        try:
            return self.http.get("/readyz", timeout=2).is_success
        except httpx2.TransportError:
            return False
