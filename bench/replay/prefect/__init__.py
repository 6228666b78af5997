"""Prefect, a single-page application: its API and UI, on SQLite. It is held out from awmd's development."""

from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import Application
from bench.replay.prefect.seed import fix_ids, seed
from bench.replay.prefect.tasks import KINDS
from bench.replay.tables import Noise

_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


class Prefect(Application):
    home = "/v2/dashboard"
    drawn = "main :text('Active Work Pools')"
    kinds = KINDS
    wrong_turns = ("Automations", "Flows")
    untrue = ("there are no work pools", "Prefect has more than fifty deployments")
    near_miss_count = 71
    noise = Noise(
        tables="events|event_resources|csrf_token|configuration",
        columns="created|updated|timestamp|state_id|state_timestamp",
    )

    def start(self) -> None:
        self._serve(
            self.port,
            *(self._install_requirements() / "python", Path(__file__).with_name("serve.py")),
            PREFECT_HOME=str(self.folder),
            PREFECT_PROFILES_PATH=str(self.folder / "profiles.toml"),
            PREFECT_API_URL=f"{self.url}/api",
            PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{self.folder / 'site.sqlite'}",
            PREFECT_SERVER_UI_STATIC_DIRECTORY=str(self.folder / "ui"),
            **_OFFLINE,
        )
        seed(self.url)
        with self._database() as database:
            fix_ids(database)

    def sign_in(self, page: Page) -> None:
        """Prefect's own server has no accounts."""
