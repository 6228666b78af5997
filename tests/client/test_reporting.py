import gzip
import random
import subprocess
import sys

import pytest
from prometheus_client import REGISTRY

from awmd.core.model.runs import MAX_RUN_BYTES, Run
from tests.client.servers import Stand, live_app
from tests.support.daemon import eventually
from tests.support.runs import cancel_order


def ids(stand):
    return [run["id"] for run in stand.runs]


def test_a_report_echoes_what_was_served_and_fits_the_contract(stand, connect):
    client = connect(stand.url, agent="bot", model="m1")
    with client.start("Cancel order 7", site="shop", user="u-1") as run:
        run.step("fill", role="searchbox", name="Find", value="7", url="https://shop.example/", page="- text")
        run.followed("w1")
        run.stopped("w1", 1, "popup")
        run.used(input_tokens=5, output_tokens=1)
        run.used(input_tokens=4)
        run.finish(success=True, claimed_success=False, answer="Done.")
    assert client.flush(60)
    (sent,) = stand.runs
    assert sent["memory"] == {
        "version": 3,
        "arm": "canary",
        "workflows": ["w1"],
        "followed": ["w1"],
        "stops": [{"workflow": "w1", "step": 1, "reason": "popup"}],
    }
    parsed = Run.from_document(sent)
    assert (parsed.id, parsed.user, parsed.agent.model, parsed.usage.input_tokens) == (run.id, "u-1", "m1", 9)
    assert (parsed.outcome.success, parsed.claimed_success, parsed.steps[0].value) == (True, False, "7")
    assert stand.requests[-1].headers["Content-Encoding"] == "gzip"


def test_the_agents_own_exception_is_reported_and_passes_on(stand, connect):
    client = connect(stand.url)
    with pytest.raises(KeyError), client.start("Cancel order 7", site="shop"):
        raise KeyError("boom")
    assert client.flush(60)
    assert stand.runs[0]["final"] == {"error": "KeyError: 'boom'"}


def test_reporting_does_not_wait_for_the_daemon(stand, connect):
    stand.answering.clear()
    client = connect(stand.url)
    for number in range(3):
        client.report(cancel_order(number))
    assert not client.flush(0.01)
    stand.answering.set()
    assert client.flush(60)
    assert ids(stand) == ["cancel-0", "cancel-1", "cancel-2"]


def test_the_runs_of_a_killed_process_are_sent_by_the_next(tmp_path, connect):
    stand = Stand()
    script = """import os, sys, awmd_client
client = awmd_client.Client(sys.argv[1], spool=sys.argv[2])
for id in "abc":
    client.start("Cancel order 7", site="shop", run_id=id).finish(success=True)
os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script, stand.url, tmp_path / "spool"]).returncode == -9
    with stand:
        connect(stand.url)
        eventually(lambda: len(stand.runs) == 3)
    assert ids(stand) == ["a", "b", "c"]
    assert "memory" not in stand.runs[0]


def test_a_full_spool_drops_the_oldest_runs_and_says_so(tmp_path, connect, caplog):
    stand = Stand()
    client = connect(stand.url, spool_bytes=10_000)
    for number in range(20):
        client.report(cancel_order(number, final={"page": random.Random(number).randbytes(2000).hex()}))
    files = list((tmp_path / "spool").glob("*.gz"))
    assert 7000 < sum(file.stat().st_size for file in files) <= 10_000
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}
    assert all(gzip.decompress(file.read_bytes()) for file in files)
    assert "dropped the oldest" in caplog.text
    with stand:
        assert not client.flush(60)
        assert client.flush(60)
    assert ids(stand)[-len(files) :] == [f"cancel-{number}" for number in range(20 - len(files), 20)]


def test_only_bytes_limit_the_spool(tmp_path, connect):
    client = connect(Stand().url)
    for number in range(5200):
        client.report({"id": number, "site": "shop", "goal": "Look", "steps": []})
    assert len(list((tmp_path / "spool").glob("*.gz"))) == 5200


def test_what_one_client_dropped_shows_in_the_flush_of_the_next_and_in_the_metrics(tmp_path, connect):
    def counted():
        return REGISTRY.get_sample_value("awmd_client_dropped_runs_total")

    before = counted()
    with connect(Stand().url, spool_bytes=3000) as client:
        for number in range(20):
            client.report(cancel_order(number))
    with live_app(tmp_path / "store.db") as app:
        client = connect(app.url)
        assert not client.flush(60)
        client.report(cancel_order(20))
        assert client.flush(60)
        assert 0 < counted() - before == 21 - app.get("/v1/sites/shop")["runs"]


@pytest.mark.parametrize("status", [200, 401, 429, 503])
def test_a_run_that_is_not_accepted_is_kept_and_holds_up_no_other(stand, connect, status):
    stand.fault = lambda request: (status,) if b"cancel-1" in request.body else None
    client = connect(stand.url)
    client.report(cancel_order(1))
    client.report(cancel_order(2))
    eventually(lambda: ids(stand) == ["cancel-2"])
    stand.fault = lambda request: None
    assert client.flush(60)
    assert ids(stand) == ["cancel-2", "cancel-1"]


def test_an_invalid_run_is_dropped_with_the_daemons_reason(stand, connect, caplog):
    stand.fault = lambda request: (422, "goal: missing")
    client = connect(stand.url)
    client.report({"steps": []})
    assert not client.flush(60)
    assert len(stand.requests) == 1
    assert "goal: missing" in caplog.text


def test_what_is_no_run_never_raises(stand, connect, caplog):
    (client := connect(stand.url)).report({"steps": 7})
    assert "could not spool" in caplog.text
    assert not client.flush(60)


def test_a_spool_that_cannot_be_written_does_not_stop_reports(tmp_path, stand, connect):
    (tmp_path / "file").touch()
    client = connect(stand.url, spool=tmp_path / "file" / "spool")
    client.report(cancel_order(1))
    assert client.flush(60)
    assert ids(stand) == ["cancel-1"]


def test_a_run_over_the_limit_loses_its_largest_page_only(stand, connect):
    run = cancel_order(1)
    run["steps"][0]["page"], run["steps"][1]["page"] = "- text", " " * MAX_RUN_BYTES
    client = connect(stand.url)
    client.report(run)
    assert client.flush(60)
    assert [step.get("page") for step in stand.runs[0]["steps"]] == ["- text", None, None, None]


def test_a_password_is_hidden_in_any_input_and_spoils_no_time(stand, connect):
    client, ended = connect(stand.url), "2030-01-02T03:04:05Z"
    client.report(cancel_order(1, inputs={"id": "04"}, finished_at=ended), secrets=["04"])
    assert client.flush(60)
    assert (stand.runs[0]["inputs"], stand.runs[0]["finished_at"]) == ({"id": "[redacted:password]"}, ended)


def test_a_password_among_a_reported_runs_inputs_is_hidden_wherever_it_stands(stand, connect):
    client = connect(stand.url)
    client.report(cancel_order(1, inputs={"password": "kestrel-5"}) | {"goal": "Get in with kestrel-5"})

    assert client.flush() and "kestrel-5" not in str(stand.runs)
