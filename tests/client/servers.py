"""What a client talks to: the real routes on a port, or a server that misbehaves to order."""

import gzip
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

import uvicorn

from tests.support.app import App
from tests.support.daemon import eventually

MEMORY = {"site": "shop", "version": 3, "arm": "canary", "text": "Look it up.", "workflows": [{"id": "w1"}]}


@contextmanager
def live_app(store_location, **settings):
    """An `App` with a `url`. It learns a run before it answers the request that brings it."""
    app = App(str(store_location), **settings)
    server = uvicorn.Server(uvicorn.Config(app.asgi, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        try:
            yield app
        finally:
            server.should_exit = True
            thread.join()
            app.store.close()


class Stand(ThreadingHTTPServer):
    """Keeps every request. Until it is entered, its port is held and refuses connections."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.memory = MEMORY
        # Gives a status, a body and headers for a request, or None for the usual answer.
        self.fault = lambda request: None
        self.answering = threading.Event()
        self.answering.set()
        self.requests, self.runs = [], []

    def __enter__(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    @property
    def overheard(self):
        """All that has left the client."""
        return "\n".join(f"{unquote_plus(r.path)} {r.headers} {r.body.decode()}" for r in self.requests)

    def handle_error(self, *_):
        pass  # A client that has given up closes its end.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = b""
        self._serve_memory()

    def _serve_memory(self):
        etag = f'"{self.server.memory["version"]}"'
        if not self._faulted():
            held = self.headers["If-None-Match"] == etag
            self._answer(304 if held else 200, "" if held else json.dumps(self.server.memory), {"ETag": etag})

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            self.body = gzip.decompress(self.body)
        if self.path == "/v1/memory":
            self._serve_memory()
        elif not self._faulted():
            self.server.runs.append(json.loads(self.body))
            self._answer(202, "{}")

    def _faulted(self):
        self.server.requests.append(self)
        self.server.answering.wait()
        if fault := self.server.fault(self):
            self._answer(*fault)
        return fault

    def _answer(self, status, body="", headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
