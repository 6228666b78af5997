"""Apache Superset's lists of charts and dashboards, on SQLite."""

import json
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.hand import Hand
from bench.replay.manner import Detour
from bench.replay.tables import Noise
from bench.upgrades.application import Upgradable
from bench.upgrades.superset import new, old, tasks


class Superset(Upgradable):
    package = "apache-superset"
    home = "/superset/welcome/"
    drawn = "text=Recents"
    kinds = tasks.KINDS
    new_scripts = new
    noise = Noise(
        tables="logs|key_value|sqlite_sequence", columns="(created|changed)_on|last_saved_at|dttm|uuid"
    )

    def start(self) -> None:
        here = Path(__file__).parent
        self._serve(
            self.port,
            # With this folder on the path, its own modules could hide Superset's.
            *(self.python, "-P", here / "serve.py", str(self.port)),
            SITE_ROWS=json.dumps({"charts": tasks.CHARTS, "dashboards": tasks.DASHBOARDS}),
            SUPERSET_CONFIG_PATH=str(here / "settings.py"),
            SUPERSET_HOME=str(self.folder),
            SCARF_ANALYTICS="false",
        )

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/login/", timeout=120_000)
        page.fill("#username", "admin")
        page.fill("#password", self.password)
        page.press("#password", "Enter")
        page.wait_for_url(self.url + self.home, timeout=120_000)

    def take_detour(self, hand: Hand, detour: Detour) -> None:
        old.open_from_menu(hand, "Datasets")
        hand.page.wait_for_url(lambda url: "/list/" in url)
        hand.settle()
        if detour == "back":
            hand.goto(self.home)  # The list adds its filters to the history.
