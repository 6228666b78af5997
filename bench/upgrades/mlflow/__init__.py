"""MLflow's tracking server and model registry, on SQLite."""

import json
from pathlib import Path

from playwright.sync_api import Page

from bench.replay.hand import Hand
from bench.replay.manner import Detour
from bench.replay.tables import Noise
from bench.upgrades.application import Upgradable
from bench.upgrades.mlflow import new, tasks

# It would report its use to its makers, fetch a list of models, and start workers that no task needs.
_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "DO_NOT_TRACK": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}


class MLflow(Upgradable):
    package = "mlflow"
    home = "/"
    kinds = tasks.KINDS
    new_scripts = new
    noise = Noise(tables="sqlite_sequence|jobs", columns="(creation|last_updated?)_time|artifact_location")

    def start(self) -> None:
        store, artifacts = f"sqlite:///{self.folder}/site.sqlite", self.folder / "artifacts"
        mlflow, environment = [self.python, "-m", "mlflow"], {**_QUIET, "HOME": str(self.folder)}
        if (self.folder / "site.sqlite").exists():
            self._run(*mlflow, "db", "upgrade", store, **environment)
        else:
            rows = json.dumps({"experiments": tasks.EXPERIMENTS, "models": tasks.MODELS})
            self._run(self.python, Path(__file__).with_name("seed.py"), store, rows, **environment)
        flags = ["--backend-store-uri", store, "--artifacts-destination", artifacts, "--workers", "1"]
        # Under gunicorn it has no assistant, which would look for model servers nearby.
        flags += ["--gunicorn-opts", "--threads 4"]
        self._serve(self.port, *mlflow, "server", *flags, "--port", str(self.port), **environment)

    def sign_in(self, page: Page) -> None:
        """It has no accounts. Its port opens long before it answers."""
        page.goto(self.url, timeout=300_000)

    def take_detour(self, hand: Hand, detour: Detour) -> None:
        """It always goes back, since those pages lack the menu that the tasks need."""
        link = "Prompts" if self.release == "old" else "Settings"
        hand.follow(link)
        hand.page.wait_for_url(lambda url: link.lower() in url)
        hand.back()
