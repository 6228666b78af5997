"""From the last release to this one under traffic, in the chart's order and through the real migration."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest

from tests.support.daemon import Daemon, awmd, eventually
from tests.support.kafka import options_for
from tests.support.old_release import LAST_RELEASE, python_path
from tests.support.runs import cancel_order, with_pages

SITES = [f"site{number}" for number in range(4)]
WORKERS = ("serve", "judge", "inducer")


class Agents:
    """They send runs and ask for memory without a pause, and try nothing twice."""

    def __init__(self, api):
        self.api, self.sent, self._done = api, [], Event()

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._working = self._thread.submit(self._work)
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.shutdown()
        self._working.result()

    def wait_until_more_are_sent(self):
        target = len(self.sent) + 2 * len(SITES)
        eventually(lambda: self._working.done() or len(self.sent) >= target)
        return target

    def wait_until_more_are_learned(self):
        target = self.wait_until_more_are_sent()
        eventually(lambda: self._working.done() or self.api.runs_counted() >= target)

    def _work(self):
        while not self._done.wait(0.2):
            api, site = self.api, SITES[len(self.sent) % len(SITES)]
            memory = api.get("/v1/memory", site=site, goal="Cancel order 77")
            # It may be marked stale: that says only that the store took long, as on a busy machine.
            assert memory["workflows"]
            self.sent += (
                api.http.post("/v1/runs", json=order(len(self.sent), site)).raise_for_status().json()["ids"]
            )


def order(number, site, **fields):
    return with_pages(cancel_order(1000 + number, site=site, **{"user": f"u-{number}"} | fields))


def serves_later_than(api, site, version):
    memory = api.get("/v1/memory", site=site, goal="Cancel order 77")
    return memory["version"] > version and memory["workflows"] and not memory["stale"]


def counted(daemon, series):
    found = re.search(rf"(?m)^{re.escape(series)} (\S+)", daemon.http.get("/metrics").text)
    return float(found[1]) if found else 0


@pytest.fixture
def new(kafka, postgres):
    """Settings, as the chart gives them."""
    return options_for(kafka).model_dump(exclude_unset=True) | {
        "store": postgres.new_database(),
        "auto_migrate": False,
    }


@pytest.fixture
def old(new, checkout_of):
    return new | {"PYTHONPATH": python_path(checkout_of(LAST_RELEASE)), "auto_migrate": True}


def test_memory_is_served_throughout_no_run_is_lost_and_a_forget_holds(old, new):
    with ExitStack() as stack:

        def start(*daemons):
            for daemon in daemons:
                stack.callback(daemon.start().stop)
            return [daemon.wait_until_ready() for daemon in daemons]

        old_api, old_workers = start(Daemon("serve", "api", **old), Daemon(*WORKERS, **old))
        first = old_api.send([order(-number, SITES[number % len(SITES)]) for number in range(1, 13)])
        eventually(lambda: all(old_api.get("/v1/memory", site=site)["workflows"] for site in SITES))
        old_api.http.post("/v1/forget", json={"user": "gone"}).raise_for_status()

        with Agents(old_api) as agents:
            agents.wait_until_more_are_learned()
            assert old_workers.stop() == 0
            agents.wait_until_more_are_sent()
            old_api.send([order(-99, SITES[0], id="late", user="gone", started_at="2020-01-01T00:00:00Z")])

            assert awmd("migrate", **new).returncode == 0
            agents.wait_until_more_are_sent()
            refused = old_api.http.post(f"/v1/sites/{SITES[0]}/rollback", json={"to": 0})
            assert refused.status_code == 503

            versions = {site: old_api.get(f"/v1/sites/{site}")["version"] for site in SITES}
            api, workers = start(Daemon("serve", "api", **new), Daemon(*WORKERS, **new))
            agents.wait_until_more_are_learned()
            eventually(lambda: all(serves_later_than(old_api, *pair) for pair in versions.items()))
            agents.api = api
            agents.wait_until_more_are_sent()
            assert old_api.stop() == 0
            agents.wait_until_more_are_learned()

        eventually(lambda: counted(workers, 'awmd_runs_total{result="forgotten"}'))
        eventually(lambda: api.runs_counted() >= len(first + agents.sent))
        assert api.runs_counted() == len(first + agents.sent)
        assert api.http.get("/v1/runs/late").status_code == 404
        for site in SITES:
            (workflow,) = api.get("/v1/memory", site=site)["workflows"]
            assert workflow["steps"][-1]["target"]["name"] == "Cancel order"
        assert api.get("/v1/dead-letters")["dead_letters"] == []


def test_an_old_inducer_that_is_left_running_waits_and_loses_no_run(old, new):
    roles = ("serve", "api", "judge", "inducer")
    with Daemon(*roles, **old) as daemon:
        daemon.send([order(1, "known")])
        eventually(lambda: daemon.runs_counted() == 1)
        assert awmd("migrate", **new).returncode == 0
        daemon.send([order(2, "known"), order(3, "unknown")])
        eventually(lambda: "may change it: upgrade this one" in daemon.log)
        assert daemon.runs_counted() == 1
    with Daemon(*roles, **new) as daemon:
        eventually(lambda: daemon.runs_counted() == 3)
        assert daemon.get("/v1/dead-letters")["dead_letters"] == []
