"""No writer shuts out another."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import date

import pytest

from awmd.core.learner import Learner
from awmd.store.store import Store
from tests.support.daemon import eventually
from tests.support.runs import cancel_order

EDITS = {
    "outcomes": lambda app, number: app.post("/v1/runs/cancel-1/outcome", success=number % 2 == 0),
    "forgets": lambda app, number: app.post("/v1/forget", user=f"u-{number}"),
    "policies": lambda app, number: app.policy(dry_run=number % 2 == 0),
}


@pytest.mark.parametrize("kind", EDITS)
def test_runs_are_learned_though_an_edit_comes_during_every_attempt(app_on_each_store, monkeypatch, kind):
    app, observe, edits = app_on_each_store, Learner.observe, []
    app.learn(cancel_order(1))

    def observe_while_edited(*arguments):
        assert len(edits) < 5, "the inducer keeps losing"
        edits.append(pool.submit(EDITS[kind], app, len(edits)))
        # The first comes first. A later one must find the site locked.
        wait([edits[-1]], timeout=60 if len(edits) == 1 else 0.5)
        observe(*arguments)

    monkeypatch.setattr(Learner, "observe", observe_while_edited)
    with ThreadPoolExecutor() as pool:
        app.learn(cancel_order(2))
    assert len([edit.result() for edit in edits]) == 2
    assert app.get("/v1/sites/shop")["runs"] == 2


def test_threads_write_to_sqlite_in_the_order_in_which_they_asked(tmp_path):
    def write(number):
        with store.database.write():
            order.append(number)

    order = []
    with closing(Store(str(tmp_path / "store.db"))) as store, ThreadPoolExecutor(8) as pool:
        with store.database.write():
            for number in range(8):
                pool.submit(write, number)
                eventually(lambda number=number: len(store.database._turns._queue) == number + 2, every=0.001)
        write("again")
    assert order == [*range(8), "again"]


BUSY = """import sys, time
from awmd.store.database import Database
database = Database(sys.argv[1])
for _ in range(2000):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE budget SET calls = calls + 1")
        time.sleep(0.05)"""


def test_a_process_that_never_stops_writing_to_sqlite_lets_another_in(tmp_path):
    def its_writes():
        return store.budget.spend(date(2030, 1, 1), 0, 0)[0]

    with closing(Store(path := str(tmp_path / "store.db"))) as store:
        store.budget.spend(date(2030, 1, 1), 1, 0)
        with subprocess.Popen([sys.executable, "-c", BUSY, path]) as busy:
            try:
                before = eventually(lambda: its_writes() > 1 and its_writes())
                for _ in range(10):
                    store.database.check_writable()
                    time.sleep(0.01)
                assert its_writes() - before < 100
            finally:
                busy.kill()
