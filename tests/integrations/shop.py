"""A small shop whose orders can be cancelled and whose stock counted, beside the fixed pages in pages/."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import ThreadingHTTPServer

from tests.integrations.harness import HERE, Handler

_ITEMS = ("Kettle", "Lamp", "Stool", "Rug", "Vase", "Clock", "Mirror", "Shelf")
_ROWS = "".join(
    f"<tr><td>{number}<td>{item}<td><a href='/orders/{number}'>Open</a>"
    for number, item in enumerate(_ITEMS, 41)
)
_ORDER = """<h1>Order {number}</h1><form method=post onsubmit="return confirm('Cancel it?')">
<label>Reason <input name=reason oninput="go.textContent = 'Cancel order'"></label>
<label><input type=checkbox name=refund> Refund</label><button id=go>Give a reason first</button></form>"""
_STOCK = [{"id": id, "name": item, "bay": f"B{id % 7}", "count": "1"} for id, item in enumerate(_ITEMS, 701)]


class _Shop(Handler):
    def do_GET(self):
        if self.path == "/orders":
            self.page(f"<h1>Orders</h1><table>{_ROWS}</table>")
        elif self.path.startswith("/orders/"):
            self.page(_ORDER.format(number=self.path[8:]).replace(*self.server.change))
        elif self.path == "/api/items":
            self.answer(200, _STOCK)
        else:
            super().do_GET()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path.startswith("/api/items/"):
            self.server.counted.append(json.loads(body))
            self.server.answering.wait()
            self.answer(200, {"ok": True})
        elif self.path.startswith("/api/board"):
            self.server.moved.append(json.loads(body))
            self.answer(200, {"ok": True})
        elif self.path == "/photos":
            self.page("<p role=status>The photo was added</p>")
        else:
            self.server.cancelled.append((int(self.path[8:]), body))
            self.page("<h1>Done</h1><p role=status>The order was cancelled</p>")

    def page(self, html):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Shop</title>{html}".encode())


@contextmanager
def open_shop():
    """`change` is a text of an order's page, and what stands in its place.

    A count is answered only while `answering` is set.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Shop, directory=HERE / "pages")) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.cancelled, server.counted, server.moved, server.change = [], [], [], ("", "")
        server.answering = threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
