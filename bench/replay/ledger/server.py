"""python server.py DATABASE PORT: seeds the ledger and serves it. Its pages are in pages.html."""

import json
import secrets
import sqlite3
import sys
from contextlib import closing
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from jinja2 import Environment, FileSystemLoader

TENANTS = ("acme", "globex", "initech")

_CUSTOMERS = (
    *("Alice Moreau", "Bruno Keller", "Chen Wei", "Dana Whitfield", "Emeka Obi", "Farah Haddad"),
    *("Jürgen Roth", "Hugo Marin"),
)
_PRODUCTS = ("Oak stool", "Desk lamp", "Wool rug", "Wall clock", "Tea kettle", "Coat rack", "Book stand")
_SCHEMA = """
    CREATE TABLE customers (id INTEGER PRIMARY KEY, tenant, name, email, plan, newsletter, archived);
    CREATE TABLE invoices (id INTEGER PRIMARY KEY, tenant, number, customer, paid, receipt);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant, product, quantity, note, shipping, insured);
    CREATE TABLE received (id INTEGER PRIMARY KEY, method, path, fields);
"""
# By the last part of a write's path: its statement, and what the page then says.
_WRITES = {
    "orders": (
        """INSERT INTO orders (tenant, product, quantity, note, shipping, insured)
        VALUES (:tenant, :product_id, :quantity, :note, :shipping, :insured)""",
        "The order was placed",
    ),
    "save": (
        """UPDATE customers SET name = :name, email = :email, plan = :plan, newsletter = :newsletter
        WHERE id = :id""",
        "The customer was saved",
    ),
    "archive": (
        "UPDATE customers SET archived = 1 WHERE id IN (SELECT value + 0 FROM json_each(:ids))",
        "The customers were archived",
    ),
    "pay": (
        "UPDATE invoices SET paid = :amount, receipt = :receipt WHERE id = :id",
        "The payment was recorded",
    ),
    "delete": ("DELETE FROM invoices WHERE id = :invoice_id", "The invoice was deleted"),
}
_PAGES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)


class _Values(dict[str, Any]):
    def __missing__(self, name: str) -> None:
        return None


def _seed(database: sqlite3.Connection) -> None:
    database.executescript(_SCHEMA)
    for tenant in TENANTS:
        for place, name in enumerate(_CUSTOMERS):
            customer = (
                tenant,
                name,
                f"c{place}@example.org",
                ("basic", "plus")[place % 2],
                str(place // 2 % 2),
            )
            database.execute("INSERT INTO customers VALUES (NULL, ?, ?, ?, ?, ?, 0)", customer)
            invoice = tenant, f"INV-{2041 + place * 13}", name
            database.execute("INSERT INTO invoices VALUES (NULL, ?, ?, ?, NULL, NULL)", invoice)
    database.commit()


def _connect() -> closing[sqlite3.Connection]:
    database = sqlite3.connect(sys.argv[1], timeout=30)
    database.execute("PRAGMA synchronous = OFF")
    database.row_factory = sqlite3.Row
    return closing(database)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        tenant, section, record, *_ = [*url.path.split("/")[1:], "", ""]
        if tenant not in TENANTS:
            self._answer(404, "text/plain", "Not found")
            return
        query = dict(parse_qsl(url.query))
        with _connect() as database:
            rows = {
                table: database.execute(f"SELECT * FROM {table} WHERE tenant = ?", [tenant]).fetchall()
                for table in ("customers", "invoices")
            }
        page = _PAGES.get_template("pages.html").render(
            tenant=tenant,
            section=section,
            record=next((row for row in rows.get(section, ()) if str(row["id"]) == record), None),
            search=query.get("q", ""),
            notice=_WRITES.get(query.get("done", ""), ("", ""))[1],
            token=secrets.token_hex(16),
            products=_PRODUCTS,
            **rows,
        )
        self._answer(200, "text/html; charset=utf-8", page)

    def do_POST(self) -> None:
        fields = [(name, value) for name, value in self._fields() if name != "csrf_token"]
        tenant, *middle, verb = self.path.split("/")[1:]
        statement, notice = _WRITES[verb]
        ids = json.dumps([value for name, value in fields if name == "ids[]"])
        values = _Values({"tenant": tenant, "id": middle and middle[-1], "ids": ids, **dict(fields)})
        with _connect() as database, database:
            received = self.command, self.path, repr(sorted(fields, key=str))
            database.execute("INSERT INTO received VALUES (NULL, ?, ?, ?)", received)
            database.execute(statement, values)
        if self.headers["Sec-Fetch-Mode"] == "navigate":
            self._answer(303, "text/plain", "", Location=f"/{tenant}/?done={verb}")
        else:
            self._answer(200, "application/json", json.dumps({"notice": notice}))

    def log_message(self, *_: Any) -> None:
        pass

    def _fields(self) -> list[tuple[str, Any]]:
        kind, body = self.headers["Content-Type"], self.rfile.read(int(self.headers["Content-Length"]))
        if "json" in kind:
            return list(json.loads(body).items())
        if "multipart" not in kind:
            return parse_qsl(body.decode(), keep_blank_values=True)
        message = BytesParser(policy=policy.HTTP).parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + body)
        return [
            (part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True).decode())
            for part in message.iter_parts()
        ]

    def _answer(self, status: int, kind: str, text: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(text.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    with _connect() as empty:
        _seed(empty)
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), _Handler).serve_forever()
