"""A site that notes what reaches it, Chromium, and a daemon that learns each run as it is reported."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

from awmd_client.playwright import Recorder

PRELUDE = """<!doctype html><meta charset=utf-8><script>
const Q = new URLSearchParams(location.search);
const say = (text, role = "status") =>
  document.body.insertAdjacentHTML("beforeend", `<p role=${role}>${text}</p>`);
const post = (path, data, method = "POST") =>
  fetch(path, {method, headers: {"Content-Type": "application/json"}, body: JSON.stringify(data)});
const save = (...given) => post(...given).then(() => say("Saved"));
</script><body>"""


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # By path, HTML, JSON, or a function of the request that gives a status, a body and headers.
        self.pages = {}
        # Each write that arrived, as "METHOD path body".
        self.got = []
        self.answer = lambda request: (200, {}, {})
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass  # A page that has gone closes its end.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path.partition("?")[0])
        self._answer(
            *(page(self) if callable(page) else (404, "Not found", {}) if page is None else (200, page, {}))
        )

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode(errors="replace")
        is_form = "urlencoded" in (self.headers["Content-Type"] or "")
        self.server.got.append(
            f"{self.command} {self.path} {unquote_plus(self.body) if is_form else self.body}".strip()
        )
        self._answer(*self.server.answer(self))

    do_PUT = do_PATCH = do_DELETE = do_POST

    def _answer(self, status, body, headers):
        is_html = isinstance(body, str) and not self.path.endswith(".js")
        kind = "text/html" if is_html else "text/javascript" if isinstance(body, str) else "application/json"
        data = (PRELUDE * is_html + body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def agree(workflow, step):
    return True


class Lab:
    def __init__(self, site, page, app, client):
        self.site, self.page, self.app, self.client = site, page, app, client
        self.name = uuid.uuid4().hex

    def begin(self, goal, at="/", confirm=agree, patience=0.3, **fields):
        if at:
            self.page.goto(self.site.url + at)
        self.site.got.clear()
        self.run = self.client.start(goal, site=self.name, url=self.page.url, **fields)
        return Recorder(self.page, self.run, confirm=confirm, timeout=30, patience=patience)

    def teach(self, goal, *steps, answer=None, **fields):
        """A step is an action, a selector and a value, or a function of the recorder."""
        recorder = self.begin(goal, **fields)
        for step in steps:
            if callable(step):
                step(recorder)
            else:
                action, selector, *value = step
                recorder.act(action, recorder.current_page.locator(selector) if selector else None, *value)
        self.report(recorder, success=True, answer=answer)

    def report(self, recorder, **ending):
        recorder.finish(**ending)
        assert self.client.flush(60)

    def replay(self, goal, **fields):
        self.recorder = self.begin(goal, **fields)
        execution = self.recorder.replay()
        assert execution, self.why_not
        return execution

    def served(self, goal, **fields):
        run = self.client.start(goal, site=self.name, **fields)
        return next(iter(run.memory.workflows), None)

    @property
    def why_not(self):
        return [workflow.why_not for workflow in self.run.memory.workflows]

    def wait_for_writes(self, count=1):
        def wait(recorder):
            while len(self.site.got) < count:
                self.page.wait_for_timeout(20)
            self.page.wait_for_timeout(200)

        return wait
