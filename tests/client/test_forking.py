import multiprocessing
import subprocess
import sys
import time

import pytest

from tests.support.daemon import eventually
from tests.support.runs import cancel_order

FORK = multiprocessing.get_context("fork")


def ids(stand):
    return {run["id"] for run in stand.runs}


def ends_well(work):
    child = FORK.Process(target=work, daemon=True)
    child.start()
    child.join(20)
    child.kill()
    return child.exitcode == 0


def test_a_pool_opened_during_a_send_holds_up_no_later_run(stand, connect):
    stand.answering.clear()
    client = connect(stand.url)
    client.report(cancel_order(1))
    eventually(lambda: stand.requests)
    with FORK.Pool(1):
        stand.answering.set()
        assert client.flush(20)
        client.report(cancel_order(2))
        assert client.flush(20)
    assert ids(stand) == {"cancel-1", "cancel-2"}


def test_a_child_forked_while_every_lock_is_held_fetches_and_reports(stand, connect):
    client = connect(stand.url)

    def work():
        with client.start("Cancel order 7", site="shop", run_id="child") as run:
            assert run.memory.status == "fresh"
        assert client.flush(20)

    with client._sender._lock, client._sender._hurry._cond:
        assert ends_well(work)
    assert ids(stand) == {"child"}


def test_what_a_child_left_in_the_spool_goes_with_the_parents_flush(stand, connect):
    client = connect(stand.url)
    assert client.flush(20)
    stand.fault = lambda request: (503,)
    assert ends_well(lambda: client.report(cancel_order(1)))
    stand.fault = lambda request: None
    assert client.flush(20)
    assert ids(stand) == {"cancel-1"}


POOL = """import concurrent.futures, multiprocessing, sys

def work(number):
    from awmd_client import Client
    Client(sys.argv[1], spool=sys.argv[2]).report({"id": number, "site": "shop", "goal": "Look", "steps": []})

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[3])
    with %s(3) as pool:
        list(pool.map(work, range(12)))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("pool", ["multiprocessing.Pool", "concurrent.futures.ProcessPoolExecutor"])
def test_a_pools_runs_arrive_though_nobody_flushes(stand, tmp_path, pool, method):
    stand.fault = lambda request: time.sleep(0.02)
    (script := tmp_path / "agents.py").write_text(POOL % pool)
    subprocess.run([sys.executable, script, stand.url, tmp_path / "spool", method], check=True)
    assert ids(stand) == set(range(12))


def test_a_pools_worker_waits_for_a_hanging_daemon_only_once(stand, connect):
    stand.answering.clear()
    client = connect(stand.url)
    # Waiting for each would outlast the patience of `ends_well`.
    assert ends_well(lambda: [client.report(cancel_order(number)) for number in range(30)])
    stand.answering.set()
    assert client.flush(60) and len(ids(stand)) == 30
