"""MediaWiki, on SQLite and PHP's own web server."""

from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import TOOLS, Application
from bench.replay.mediawiki.tasks import KINDS
from bench.replay.tables import Noise

_HERE = Path(__file__).parent


class MediaWiki(Application):
    source = TOOLS / "mediawiki" / "usr" / "share" / "mediawiki"
    home = "/index.php?title=Main_Page"
    kinds = KINDS
    wrong_turns = ("Contributions", "Page information")
    untrue = ("the wiki has fewer than five pages", "the wiki has more than fifty users")
    near_miss_count = 67
    noise = Noise(
        tables="objectcache|l10n_cache|module_deps|job|searchindex.*|querycache.*|site_stats|sqlite_sequence"
        "|recentchanges|logging|log_search|updatelog|ip_changes|change_tag.*",
        columns=r".*(timestamp|touched)|page_(random|links_updated)|user_(token|editcount)",
    )

    def start(self) -> None:
        maintenance, settings = self.source / "maintenance", str(self.folder / "LocalSettings.php")
        self._run(
            *("php", maintenance / "install.php", "--dbtype=sqlite", "--dbname=site", "--skins=Vector"),
            *(f"--dbpath={self.folder}", f"--confpath={self.folder}", f"--server={self.url}"),
            *("--scriptpath=", f"--pass={self.password}", "Handbook", "Admin"),
            MW_CONFIG_FILE=settings,
        )
        with Path(settings).open("a") as file:
            file.write((_HERE / "settings.php").read_text().removeprefix("<?php"))
        self._run("php", _HERE / "seed.php", MW_CONFIG_FILE=settings, MW_INSTALL_PATH=str(self.source))
        self._serve_php(self.source, MW_CONFIG_FILE=settings)

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/index.php?title=Special:UserLogin")
        page.fill("#wpName1", "Admin")
        page.fill("#wpPassword1", self.password)
        page.click("#wpLoginAttempt")
        page.wait_for_selector("#pt-logout")
