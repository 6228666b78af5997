"""Redmine, on SQLite and WEBrick."""

from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import Application
from bench.replay.redmine.tasks import KINDS
from bench.replay.tables import Noise


class Redmine(Application):
    source = Path("/usr/share/redmine")
    home = "/"
    kinds = KINDS
    wrong_turns = ("My account", "My page")
    untrue = ("there are no open issues", "Redmine has more than fifty users")
    near_miss_count = 67
    tenants = ("web-shop", "mobile-app", "billing", "data-warehouse", "intranet", "help-desk", "public-api")
    noise = Noise(
        tables="tokens|sqlite_sequence",
        columns="(created|updated|closed|last_login)_(on|at)|lock_version",
        # It holds the projects that were visited last.
        rows={"user_preferences": "1"},
    )

    def start(self) -> None:
        for name in ("config", "log", "tmp", "files", "public"):
            (self.folder / name).mkdir()
        database = f"production: {{adapter: sqlite3, database: {self.folder}/site.sqlite, timeout: 30000}}"
        (self.folder / "config" / "database.yml").write_text(database)
        (self.folder / "config" / "secret_key.txt").write_text(self.password * 4)
        # Debian looks for an instance under its own folder, so the name climbs out of that.
        instance = f"../../../..{self.folder}"
        script = Path(__file__).with_name("serve.rb")
        self._serve(
            self.port, "ruby", "-C", self.source, script, REDMINE_INSTANCE=instance, RAILS_ENV="production"
        )

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/login")
        page.fill("#username", "admin")
        page.fill("#password", self.password)
        page.click("#login-submit")
        page.wait_for_selector("#loggedas")
