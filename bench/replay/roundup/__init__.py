"""Roundup's classic tracker, rendered on the server, on SQLite. It is held out from awmd's development."""

import sqlite3
from contextlib import closing
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import Application
from bench.replay.roundup.tasks import KINDS
from bench.replay.tables import Noise

_HERE = Path(__file__).parent


class Roundup(Application):
    home = "/"
    kinds = KINDS
    wrong_turns = ("Your Details", "Show Unassigned")
    untrue = ("the tracker has fewer than five issues", "the tracker has more than fifty users")
    near_miss_count = 75
    # Journals, counters and the search index.
    noise = Noise(tables=".*__journal|ids|otks|sessions|__.*", columns="_(activity|creation|date|messageid)")

    def start(self) -> None:
        programs = self._install_requirements()
        # Roundup has no update check or telemetry. Its mail goes to a file.
        settings = (
            f"tracker_web={self.url}/,admin_email=admin@example.test,"
            f"mail_domain=example.test,mail_host=127.0.0.1,mail_debug={self.folder / 'mail.txt'}"
        )
        admin = (programs / "roundup-admin", "-i", self._tracker)
        self._run(*admin, "install", "classic", "sqlite", settings)
        self._run(*admin, "initialise", self.password)
        self._run(programs / "python", _HERE / "seed.py", self._tracker)
        self._serve(self.port, programs / "python", _HERE / "serve.py", self._tracker, str(self.port))

    def sign_in(self, page: Page) -> None:
        page.goto(self.url)
        page.fill("[name=__login_name]", "admin")
        page.fill("[name=__login_password]", self.password)
        page.get_by_role("button", name="Login").click()
        page.get_by_role("link", name="Logout").wait_for()

    @property
    def _tracker(self) -> Path:
        return self.folder / "tracker"

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._tracker / "db" / "db", timeout=30))

    def _copy(self) -> sqlite3.Connection:
        """With the text of each message, which Roundup keeps in a file."""
        copy = super()._copy()
        with copy:
            for file in self._tracker.glob("db/files/msg/*/msg*"):
                number = file.name.removeprefix("msg")
                copy.execute("UPDATE _msg SET _content = ? WHERE id = ?", [file.read_text("utf-8"), number])
        return copy
