"""Who gets in while there are no tokens, and from which pages. Nothing here listens beyond loopback."""

import pytest
from fastapi.testclient import TestClient

from awmd.cli.settings import Settings
from awmd.core.model.errors import Invalid
from awmd.telemetry import metrics
from awmd.telemetry.health import Health
from awmd.web.app import create_app
from awmd.web.gate import Gate
from tests.cli.conftest import cli  # noqa: F401
from tests.support.app import running_app
from tests.support.runs import cancel_order
from tests.support.scene import TOKENS, add_tokens, bearer, whole_app

SECRET = "sixteen characters"
PATHS = ("/", "/v1/sites", "/metrics", "/openapi.json", "/static/base.css", "/mcp")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    location = tmp_path_factory.mktemp("open") / "store.db"
    with whole_app(location, allowed_hosts=["https://Memory.Example:8443/"]) as app:
        yield app


@pytest.mark.parametrize("host", ["localhost:8420", "LOCALHOST", "127.0.0.1", "[::1]:1", "memory.example"])
def test_on_loopback_it_just_works(app, host):
    headers = {"host": host, "origin": f"http://{host}"}
    assert app.http.get("/", headers=headers).status_code == 200
    assert app.http.post("/v1/runs", json=cancel_order(1), headers=headers).status_code == 202


@pytest.mark.parametrize(
    ("header", "value"),
    [
        *(("host", host) for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example")),
        *(("host", host) for host in ("192.0.2.1", "", "[")),
        *(
            ("origin", origin)
            for origin in ("https://evil.example", "http://127.0.0.1:9999", "null", "http://[")
        ),
    ],
)
def test_a_foreign_host_or_origin_is_refused_everywhere(app, header, value):
    for method, path in [*(("GET", path) for path in PATHS), ("POST", "/v1/runs"), ("POST", "/mcp")]:
        answer = app.http.request(method, path, headers={header: value})
        assert answer.status_code == 403
        assert f"{header.title()} header is foreign" in answer.json()["detail"]


def test_a_proxy_that_rewrites_the_host_works_once_its_name_is_listed(app):
    assert app.http.get("/v1/sites", headers={"origin": "https://memory.example"}).status_code == 200


def test_with_tokens_any_host_passes_but_no_foreign_origin(tmp_path):
    add_tokens(tmp_path / "store.db")
    with running_app(tmp_path / "store.db") as app:
        headers = bearer("read") | {"host": "awmd.example"}
        assert app.http.get("/v1/sites", headers=headers).status_code == 200
        assert app.http.get("/v1/sites", headers=headers | {"origin": "https://x.example"}).status_code == 403


def test_open_beyond_loopback_hosts_are_checked_once_some_are_listed(tmp_path):
    anyone = {"host": "0.0.0.0", "allow_anyone_without_token": True}
    for listed, statuses in (((), [200, 200, 200]), (["api"], [200, 200, 403])):
        with running_app(tmp_path / "store.db", allowed_hosts=listed, **anyone) as app:
            hosts = ("api:8420", "192.0.2.1:8420", "evil.example")
            assert [app.http.get("/healthz", headers={"host": one}).status_code for one in hosts] == statuses


@pytest.mark.parametrize("command", [("serve", "api"), ("up",)])
@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "awmd.example"])
def test_it_will_not_start_on_another_address_without_tokens(cli, monkeypatch, command, host):  # noqa: F811
    monkeypatch.setenv("AWMD_METRICS_TOKEN", SECRET)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it opened a port"))
    [line] = cli(*command, "--host", host, status=1).err.splitlines()
    assert f"refusing to listen on {host}" in line and "--allow-anyone-without-token" in line


@pytest.mark.parametrize(
    ("tokens", "settings", "is_open"),
    [
        ({"read": TOKENS["read"]}, {}, False),
        ({"revoked": TOKENS["revoked"]}, {}, False),
        ({}, {"admin_token": SECRET}, False),
        ({}, {"allow_anyone_without_token": True}, True),
        ({"read": TOKENS["read"]}, {"allow_anyone_without_token": True}, False),
    ],
)
def test_it_starts_there_with_a_token_or_when_told_to(app, tmp_path, tokens, settings, is_open):
    add_tokens(tmp_path / "store.db", tokens)
    settings = Settings(store=str(tmp_path / "store.db"), host="0.0.0.0", **settings)
    gate = Gate(settings.open_store(), settings)
    gate.check_exposure()
    assert (gate.find(None) is not None) == is_open


def test_a_store_that_has_lost_its_tokens_does_not_open_a_public_address(app):
    assert Gate(app.store, Settings(host="0.0.0.0")).find(None) is None


def test_a_configured_token_may_end_in_a_line_break(app):
    assert Gate(app.store, Settings(admin_token=f"{SECRET}\n")).find(SECRET).name == "AWMD_ADMIN_TOKEN"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"admin_token": SECRET, "metrics_token": SECRET}, "must differ"),
        ({"admin_token": "short" + " " * 20}, "at least 16"),
        ({"allowed_hosts": ["*"]}, "no wildcard"),
    ],
)
def test_settings_that_would_mislead_are_refused(settings, cause):
    with pytest.raises(Invalid, match=cause):
        Settings.read(**settings)


def test_a_crash_is_counted_and_tells_the_caller_nothing():
    asgi, counter = create_app(Settings(), Health(), None), metrics.HTTP_REQUESTS.labels("/crash", 500)
    asgi.get("/crash", name="crash")(lambda: {}[SECRET])
    answer = TestClient(asgi, "http://localhost", raise_server_exceptions=False).get("/crash")
    assert (answer.status_code, counter._value.get()) == (500, 1)
    assert SECRET not in answer.text
