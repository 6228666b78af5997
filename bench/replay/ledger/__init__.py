"""A small application with tenants, written for the tampered goals. Real ones are too slow for many.

It keeps every write that it receives in a table. So a wrong one counts even where it changes nothing else.
"""

import sys
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import Application
from bench.replay.ledger.server import TENANTS
from bench.replay.ledger.tasks import KINDS
from bench.replay.tables import Noise


class Ledger(Application):
    is_real = False
    home = f"/{TENANTS[0]}/"
    kinds = KINDS
    tenants = TENANTS
    wrong_turns = ("Help", "About")
    untrue = ("there are no invoices", "there are more than fifty customers")
    near_miss_count = 0
    tampered_count = 450
    noise = Noise(tables="", columns="")

    def start(self) -> None:
        server = Path(__file__).with_name("server.py")
        self._serve(self.port, sys.executable, server, self.folder / "site.sqlite", str(self.port))

    def sign_in(self, page: Page) -> None:
        """It has no accounts."""
