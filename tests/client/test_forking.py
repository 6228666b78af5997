import multiprocessing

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

    with client._sender._lock, client._sender._hurry._cond, client._fetcher._lock:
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
