"""Airflow, a single-page application: its API server alone, on SQLite."""

import json
import shutil
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.airflow.seed import seed
from bench.replay.airflow.tasks import KINDS
from bench.replay.application import Application
from bench.replay.tables import Noise

_USER = "dana"
# Airflow 3 has no update check, feed or catalogue.
_SETTINGS = {
    "METRICS__STATSD_ON": "False",
    "METRICS__OTEL_ON": "False",
    "TRACES__OTEL_ON": "False",
    "SENTRY__SENTRY_ON": "False",
    "CORE__TEST_CONNECTION": "Disabled",
    "CORE__LOAD_EXAMPLES": "False",
    "CORE__SIMPLE_AUTH_MANAGER_USERS": f"{_USER}:admin",
    # So that the checks can read values.
    "CORE__FERNET_KEY": "",
    "API__HOST": "127.0.0.1",
    "API__WORKERS": "1",
}


class Airflow(Application):
    home = "/"
    drawn = "h2:has-text('Welcome')"
    kinds = KINDS
    wrong_turns = ("Dags", "Assets")
    untrue = ("there are no pools", "Airflow has more than fifty connections")
    near_miss_count = 71
    # The audit log, and housekeeping.
    noise = Noise(tables="log|job|revoked_token|sqlite_sequence", columns="")

    def start(self) -> None:
        programs = self._install_requirements()
        database, empty = self.folder / "site.sqlite", programs.parent / "empty.sqlite"
        environment = self._settings(programs, database)
        if not empty.exists():  # The migrations are slow.
            self._run("airflow", "db", "migrate", **environment)
            shutil.copy(database, empty)
        shutil.copy(empty, database)
        with self._database() as connection:
            seed(connection)
        passwords = self.folder / "simple_auth_manager_passwords.json.generated"
        passwords.write_text(json.dumps({_USER: self.password}))
        command = ("airflow", "api-server", "--apps", "core", "--port", str(self.port))
        self._serve(self.port, *command, **environment)

    def sign_in(self, page: Page) -> None:
        account = {"username": _USER, "password": self.password}
        token = page.request.post(f"{self.url}/auth/token", data=account, timeout=120_000).json()
        cookie = {"name": "_token", "value": token["access_token"], "url": self.url, "httpOnly": True}
        page.context.add_cookies([cookie])

    def _settings(self, programs: Path, database: Path) -> dict[str, str]:
        settings = {**_SETTINGS, "DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{database}"}
        places = {"PATH": str(programs), "HOME": str(self.folder), "AIRFLOW_HOME": str(self.folder)}
        return {f"AIRFLOW__{name}": value for name, value in settings.items()} | places
