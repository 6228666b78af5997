"""The real routes, judge, inducer and store in this process, with no broker between them."""

import asyncio
import json
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from pathlib import Path

from fastapi.testclient import TestClient

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.store.store import Store
from awmd.telemetry.health import Health
from awmd.web.app import create_app
from awmd.web.services import NoKafka


class App:
    def __init__(self, store_location, **settings):
        self.parts = Parts(Settings(store=store_location, **settings))
        self.store = self.parts.store
        self._judge, self.inducer = self.parts.judge(), self.parts.inducer()
        self.services = self.parts.services(self, NoKafka())
        self.asgi = create_app(self.parts.settings, Health(), self.services)
        self.http = TestClient(self.asgi, base_url="http://127.0.0.1")

    async def send(self, runs, stamp):
        """What `POST /v1/runs` hands over is learned at once."""
        await asyncio.to_thread(self._learn, runs, stamp)

    def learn(self, *runs):
        self._learn([json.dumps(run).encode() for run in runs])

    def get(self, path, **query):
        return self._ok(
            self.http.get(path, params={name: one for name, one in query.items() if one is not None})
        )

    def post(self, path, **body):
        return self._ok(self.http.post(path, json=body))

    def relearn(self, site="shop", **order):
        """Gives the answer's last line."""
        response = self.http.post(f"/v1/sites/{site}/relearn", json=order).raise_for_status()
        return json.loads(response.text.splitlines()[-1])["result"]

    def policy(self, site="shop", **changes):
        return self._ok(self.http.patch(f"/v1/sites/{site}/policy", json=changes))

    def memory(self, site="shop", **query):
        return self.get("/v1/memory", site=site, **{"checks_writes": True} | query)

    def controls(self, site="shop", **query):
        """The names of all the targets that are served."""
        steps = [step for workflow in self.memory(site, **query)["workflows"] for step in workflow["steps"]]
        return {step["target"]["name"] for step in steps if "target" in step}

    def _learn(self, messages, stamp=None):
        judged = [self._judge.judge(message, datetime.now(UTC), stamp) for message in messages]
        for _, runs in groupby(judged, key=lambda run: (run.namespace, run.site)):
            self.inducer.learn(list(runs))
        self.services.serving.invalidate()

    @staticmethod
    def _ok(response):
        assert response.is_success, response.text
        return response.json()


@cache
def _empty_store():
    with tempfile.TemporaryDirectory() as folder:
        Store(str(path := Path(folder, "store.db"))).close()
        return path.read_bytes()


@contextmanager
def running_app(store_location, **settings):
    # A new SQLite file is a copy, which saves running the migrations for each test.
    if (path := Path(store_location)).suffix == ".db" and path.parent.is_dir() and not path.exists():
        path.write_bytes(_empty_store())
    app = App(str(store_location), **settings)
    with app.http:
        yield app
    app.store.close()
