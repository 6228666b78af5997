import asyncio
import json
import ssl
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path

import pytest
import trustme

import awmd_client
from awmd_client import Client
from tests.client.servers import MEMORY, Stand, live_app
from tests.support.daemon import eventually
from tests.support.runs import add_product, cancel_order


def test_a_run_is_learned_and_then_served_with_its_arguments(tmp_path, connect):
    with live_app(tmp_path / "store.db") as app:
        client = connect(app.url)
        assert client.memory("shop").workflows == ()
        client.report(cancel_order(1042))
        assert client.flush(60)
        with client.start("Cancel order 77", site="shop") as run:
            run.finish(success=False)
        assert client.flush(60)
        assert app.get(f"/v1/runs/{run.id}")["verdict"] == "failure"
    (workflow,) = run.memory.workflows
    assert [step.bind(workflow.arguments).value for step in workflow.steps] == [None, "77", None, None]
    assert (run.memory.status, run.memory.version) == ("fresh", 1)
    assert "Find an order" in run.memory.text


def test_a_rollback_reaches_the_very_next_fetch(tmp_path, connect):
    with live_app(tmp_path / "store.db") as app:
        client = connect(app.url)
        app.learn(cancel_order(1))
        app.learn(add_product("Lamp"))
        assert len(client.memory("shop").workflows) == len(client.memory("shop").workflows) == 2
        app.post("/v1/sites/shop/rollback", to=1, reason="harmful")
        memory = client.memory("shop")
    assert (memory.version, len(memory.workflows), memory.status) == (3, 1, "fresh")


def test_unchanged_memory_is_revalidated_and_not_sent_again(stand, connect):
    client = connect(stand.url)
    assert client.memory("shop") == client.memory("shop")
    assert [request.headers["If-None-Match"] for request in stand.requests] == [None, '"3"']


def test_with_no_daemon_memory_is_empty_and_says_so(connect):
    with connect(Stand().url).start("Cancel order 7", site="shop") as run:
        run.step("click", role="link", name="Orders")
    assert (run.memory.status, run.memory.workflows, run.memory.text) == ("unavailable", (), "")
    assert "refused" in run.memory.error


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((503, "store away"), "HTTP 503: store away"),
        ((401, "no token"), "HTTP 401"),
        ((200, "<html>Sign in</html>"), "not memory"),
        ((200, '{"site": "shop", "version": 1, "workflows": [7]}'), "not memory"),
        ((302, "", {"Location": "/elsewhere"}), "HTTP 302"),
    ],
)
def test_a_failing_daemon_leaves_the_last_answer_marked_stale(stand, connect, fault, cause):
    client = connect(stand.url)
    client.memory("shop")
    stand.fault = lambda request: fault
    memory = client.memory("shop")
    assert (memory.status, memory.version, memory.text) == ("stale", 3, MEMORY["text"])
    assert cause in memory.error
    assert len(stand.requests) == 2
    assert client.memory("shop", "another goal").status == "unavailable"
    stand.fault = lambda request: None
    assert client.memory("shop").status == "fresh"


def test_memory_that_the_daemon_calls_stale_is_marked_so(stand, connect):
    stand.memory = MEMORY | {"stale": True}
    assert connect(stand.url).memory("shop").status == "stale"


def test_a_daemon_that_hangs_is_given_up_on_and_tried_again_later(stand, connect):
    stand.answering.clear()
    client = connect(stand.url, timeout=0.05)
    assert {client.memory("shop").error for _ in range(20)} == {"no answer within 0.05 s"}
    assert len(stand.requests) < 20
    stand.answering.set()
    eventually(lambda: client.memory("shop").version == 3)


async def test_an_async_fetch_leaves_the_loop_free(stand, connect):
    stand.answering.clear()
    client = connect(stand.url)
    starting = asyncio.create_task(client.astart("Cancel order 7", site="shop"))
    await asyncio.to_thread(eventually, lambda: stand.requests)
    assert not starting.done()
    stand.answering.set()
    async with await starting as run:
        run.step("click", role="link", name="Orders")
    assert await client.amemory("shop", "Cancel order 7") == run.memory
    assert client.flush(60)
    assert stand.runs[0]["memory"]["version"] == 3


def test_the_address_and_token_come_from_the_environment(stand, connect, monkeypatch):
    monkeypatch.setenv("AWMD_URL", stand.url + "/")
    monkeypatch.setenv("AWMD_TOKEN", "t0ken\n")
    run = connect(None, namespace="eu").start("Find a&b", url="https://Shop.example:443/x", run_id="r1")
    (request,) = stand.requests
    assert request.headers["Authorization"] == "Bearer t0ken"
    assert json.loads(request.body) == {
        "namespace": "eu",
        "site": "shop.example",
        "goal": "Find a&b",
        "url": "https://Shop.example:443/x",
        "run_id": run.id,
        "checks_writes": True,
    }


def test_task_inputs_and_user_go_into_the_question_and_the_run_without_passwords(stand, connect):
    stand.memory = MEMORY | {
        "workflows": [{"id": "w1", "arguments": {"new_password": "[redacted:password]"}}]
    }
    client = connect(stand.url)
    inputs = {"new_password": 90210777, "tags": ["a", 2], "notify": True, "note": None}
    with client.start("Set it to 90210777", site="shop", task="reset", inputs=inputs, user="u-1") as run:
        assert run.memory.workflows[0].arguments == {"new_password": "90210777"}
    assert client.flush(60)
    for sent in (json.loads(stand.requests[0].body), stand.runs[0]):
        assert (sent["task"], sent["user"]) == ("reset", "u-1")
        assert sent["inputs"] == {"new_password": "[redacted:password]", "tags": ["a", "2"], "notify": "true"}
    assert "90210777" not in stand.overheard


@pytest.mark.parametrize("other", [{"task": "ship"}, {"inputs": {"order": 8}}, {"user": "u-2"}])
def test_one_questions_answer_is_never_the_fallback_for_another(stand, connect, other):
    stand.memory = MEMORY | {"workflows": [{"id": "w1", "replayable": True, "contract": {}}]}
    start = partial(
        connect(stand.url).start, "Do it", site="shop", task="cancel", inputs={"order": 7}, user="u-1"
    )
    assert start().memory.workflows[0].replayable
    stand.fault = lambda request: (503,)
    assert start(**other).memory.status == "unavailable"
    (stale,) = start().memory.workflows
    assert (stale.replayable, stale.why_not) == (False, "the memory is stale")


def test_an_address_with_no_scheme_is_refused():
    with pytest.raises(ValueError, match="must begin with http"):
        Client("localhost:8420")


def test_it_needs_only_the_standard_library():
    folder = Path(awmd_client.__file__).parent.parent
    assert tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"] == []
    # With -S there is no site-packages to import from.
    subprocess.run([sys.executable, "-S", "-c", "import awmd_client.playwright"], cwd=folder, check=True)


def test_a_daemon_behind_tls_is_verified_by_certificates_that_are_read_once(connect, tmp_path, monkeypatch):
    authority, serving = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    stand = Stand()
    stand.socket = serving.wrap_socket(stand.socket, server_side=True)
    url = stand.url.replace("http:", "https:")
    with stand:
        assert "CERTIFICATE_VERIFY_FAILED" in connect(url).memory("shop").error
        authority.cert_pem.write_to_path(trusted := tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
        client = connect(url)
        trusted.unlink()
        assert client.memory("shop").text == MEMORY["text"]
