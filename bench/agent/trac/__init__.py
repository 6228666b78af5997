"""Trac, with its default settings, on SQLite and its own server. It is held out from awmd's development."""

import base64
import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import Application
from bench.replay.tables import Noise

# A goal does not settle the hour of a due date, nor the capitals and the full stop of free text.
_AS_GOALS_PUT_IT = """
    CREATE TABLE dated AS SELECT name, date(nullif(due, 0) / 1000000, 'unixepoch') AS due,
        nullif(completed, 0) AS completed, nullif(description, '') AS description FROM milestone;
    DROP TABLE milestone;
    ALTER TABLE dated RENAME TO milestone;
    UPDATE ticket SET summary = lower(rtrim(summary, '. '));
    UPDATE ticket_change SET newvalue = lower(rtrim(newvalue, '. '));
"""


class Trac(Application):
    home = "/"
    noise = Noise(
        tables="auth_cookie|session|session_attribute|cache|sqlite_sequence",
        columns="time|changetime|oldvalue",
        # Of a ticket's history, only comments say more than the ticket does.
        rows={"ticket_change": "field != 'comment' OR coalesce(newvalue, '') = ''"},
    )

    def start(self) -> None:
        python, passwords = self._install_requirements() / "python", self.folder / "htpasswd"
        digest = base64.b64encode(hashlib.sha1(self.password.encode()).digest()).decode()
        passwords.write_text(f"admin:{{SHA}}{digest}\n")
        # Trac has no update check or telemetry, and sends no mail unless it is told to.
        self._run(python, Path(__file__).with_name("seed.py"), self.folder / "trac")
        options = ["--single-env", "--hostname=127.0.0.1", f"--port={self.port}"]
        options.append(f"--basic-auth=*,{passwords},trac")
        self._serve(self.port, python, "-m", "trac.web.standalone", *options, self.folder / "trac", TZ="UTC")

    def sign_in(self, page: Page) -> None:
        """It then knows the user by a cookie."""
        credentials = base64.b64encode(f"admin:{self.password}".encode()).decode()
        page.set_extra_http_headers({"Authorization": f"Basic {credentials}"})
        page.goto(f"{self.url}/login")
        page.get_by_text("logged in as").wait_for()

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.folder / "trac" / "db" / "trac.db", timeout=30))

    def _copy(self) -> sqlite3.Connection:
        copy = super()._copy()
        copy.executescript(_AS_GOALS_PUT_IT)
        return copy
