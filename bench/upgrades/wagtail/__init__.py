"""Wagtail's admin, on SQLite."""

import json
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.tables import Noise
from bench.upgrades.application import Upgradable
from bench.upgrades.wagtail import new, tasks


class Wagtail(Upgradable):
    package = "wagtail"
    home = "/admin/"
    kinds = tasks.KINDS
    new_scripts = new
    wrong_turns = ("Images", "Images")
    noise = Noise(
        tables="django_session|sqlite_sequence|wagtailcore_(modellogentry|referenceindex)|wagtailadmin_.*"
        "|wagtailsearch_.*|wagtailusers_userprofile",
        columns="created_at|last_login|file_size|file_hash",
    )

    def start(self) -> None:
        rows = {"collections": tasks.COLLECTIONS, "redirects": tasks.REDIRECTS, "documents": tasks.DOCUMENTS}
        script = Path(__file__).parent / "project" / "serve.py"
        self._serve(self.port, self.python, script, str(self.port), SITE_ROWS=json.dumps(rows))

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/admin/login/", timeout=120_000)
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", self.password)
        page.press("[name=password]", "Enter")
        page.wait_for_url(self.url + self.home)
