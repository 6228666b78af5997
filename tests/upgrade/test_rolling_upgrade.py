"""The release before this one and this one, side by side on one stream, through the real migration."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from tests.support.daemon import Daemon, awmd, eventually
from tests.support.kafka import options_for
from tests.support.runs import cancel_order, with_pages

SITES = [f"site{number}" for number in range(4)]


def test_no_run_or_request_is_lost_and_the_old_release_can_come_back(kafka, postgres, old_release):
    settings = options_for(kafka).model_dump(exclude_unset=True) | {"store": postgres.new_database()}
    new_settings = settings | {"auto_migrate": False}
    roles, sent, done = ("serve", "api", "judge", "inducer"), [], Event()

    def traffic():
        while not done.wait(0.05):
            daemon = serving
            sent.extend(daemon.send([with_pages(cancel_order(1000 + len(sent), site=SITES[len(sent) % 4]))]))
            assert not daemon.get("/v1/memory", site="site0")["stale"]

    def wait_for_more_runs():
        target = len(sent) + 8
        eventually(lambda: sending.done() or serving.runs_counted() >= target)

    def forget(user, through):
        through.http.post("/v1/forget", json={"user": user}).raise_for_status()

    def assert_is_dropped(user):
        """A run from before the other release forgot its user."""
        serving.send([cancel_order(1, id=user, site="site0", user=user, started_at="2020-01-01T00:00:00Z")])
        eventually(lambda: re.search(r'result="forgotten"} [1-9]', serving.http.get("/metrics").text))

    with Daemon(*roles, **settings, PYTHONPATH=old_release) as old, ThreadPoolExecutor() as pool:
        serving, sending = old, pool.submit(traffic)
        try:
            wait_for_more_runs()
            assert "awmd migrate" in awmd("sites", **new_settings).stderr
            assert awmd("migrate", **new_settings).returncode == 0
            wait_for_more_runs()
            with Daemon(*roles, **new_settings) as serving:
                wait_for_more_runs()
                forget("u-old", through=old)
                assert old.stop() == 0
                wait_for_more_runs()
                forget("u-new", through=serving)
                assert_is_dropped("u-old")
                serving = old.start().wait_until_ready()
                wait_for_more_runs()
            assert_is_dropped("u-new")
            wait_for_more_runs()
        finally:
            done.set()
        sending.result()
        eventually(lambda: old.runs_counted() >= len(sent))
        assert old.runs_counted() == len(sent)
        for site in SITES:
            (workflow,) = old.get("/v1/memory", site=site)["workflows"]
            assert workflow["steps"][-1]["target"]["name"] == "Cancel order"
        assert old.get("/v1/dead-letters")["dead_letters"] == []
