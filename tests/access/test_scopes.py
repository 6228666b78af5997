"""Every route against every scope, and against a token of another namespace."""

import html
import re
from dataclasses import replace

import pytest

from tests.support import writes
from tests.support.routes import route_table, routes
from tests.support.runs import cancel_order
from tests.support.scene import add_tokens, bearer, call_tool, csrf_of, furnish, saved, whole_app
from tests.support.stores import contents

PRIVATE = "only for the default namespace"
METRICS = "the metrics token"
ROUTES = routes(PRIVATE)
GUARDED = [route for route in ROUTES if route.scope]
# Each has tests of its own, here or in tests/console/test_login.py.
APART = {"POST /mcp", "GET /metrics", "POST /login", "POST /logout", "* /static"}
STRANGERS = (None, "unknown", "revoked")
SECRETS = (*STRANGERS, METRICS, "foreign", "read", "send", "vouch", "operate", "everywhere")
TOOLS = {
    "get_memory": ("read", {"site": "shop", "goal": "Cancel order 7"}),
    "report_run": ("send", {"run": cancel_order(3)}),
}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    location = tmp_path_factory.mktemp("scopes") / "store.db"
    add_tokens(location)
    with whole_app(location, metrics_token=METRICS) as app:
        furnish(app, PRIVATE)
        app.csrf = csrf_of(app.http.get("/login"))
        app.restore = saved(app)
        yield app


@pytest.fixture
def app(scene):
    scene.restore()
    return scene


def state(app):
    return contents(app.store), app.services.dead_letters.letter


def may(secret, scope):
    return secret in (scope, "operate", "everywhere")


def test_no_route_is_left_out(app):
    assert route_table(app) == {*map(str, ROUTES), *APART}, "say who may use it, in tests/support/routes.py"


@pytest.mark.parametrize("route", GUARDED, ids=str)
def test_a_route_serves_its_scope_and_refuses_every_other(app, route):
    before = state(app)
    for secret in [secret for secret in SECRETS if not may(secret, route.scope)]:
        answer = route.send(app.http, bearer(secret), app.csrf, namespace="default")
        if secret in STRANGERS and route.is_page:
            assert answer.headers["location"].startswith("/login"), secret
        else:
            assert answer.status_code == (401 if secret in STRANGERS else 403), secret
        assert PRIVATE not in answer.text
    assert state(app) == before
    for secret in [secret for secret in SECRETS if may(secret, route.scope)]:
        app.restore()
        before = state(app)
        answer = route.send(app.http, bearer(secret), app.csrf)
        assert answer.status_code < 400, (secret, answer.text)
        assert not answer.headers.get("location", "").startswith("/login")
        assert (state(app) != before) == route.changes_state


@pytest.mark.parametrize("route", GUARDED, ids=str)
def test_the_same_names_in_another_namespace_reach_nothing(app, route):
    def own():
        views = [one for one in GUARDED if one.method == "GET" and not one.is_page]
        return (
            [view.send(app.http, bearer("operate")).text for view in views] if route.method != "GET" else []
        )

    before = own()
    answer = route.send(app.http, bearer("foreign"), app.csrf, namespace="other")
    assert answer.status_code in (200, 201, 202, 303, 404)
    assert PRIVATE not in answer.text and "Cancel order" not in answer.text
    assert own() == before


@pytest.mark.parametrize("route", [one for one in GUARDED if one.method != "GET"], ids=str)
def test_a_body_cannot_name_a_foreign_namespace(app, route):
    before = state(app)
    route = replace(route, body=(route.body or {}) | {"namespace": "default"})
    for query in ({}, {"namespace": "other"}):
        answer = route.send(app.http, bearer("foreign"), app.csrf, **query)
        # A form's namespace is the query's alone, so there it acts on the token's own.
        assert answer.status_code in ((303, 404) if route.is_page else (403, 422))
    assert route.is_page or state(app) == before
    assert (state(app)[0]["sites"][0], state(app)[1]) == (before[0]["sites"][0], before[1])


@pytest.mark.parametrize("route", [one for one in GUARDED if one.method != "GET" and one.is_page], ids=str)
def test_a_form_needs_the_csrf_token_of_its_own_browser(app, route):
    before = state(app)
    for csrf in (None, "0" * 64, "é"):
        assert route.send(app.http, bearer("operate"), csrf).status_code == 403
    assert state(app) == before


@pytest.mark.parametrize("route", [one for one in GUARDED if one.changes_state], ids=str)
def test_the_audit_log_names_the_token(app, route):
    earlier = {event.id for event in app.store.events.page("default")}
    route.send(app.http, bearer("everywhere"), app.csrf)
    actors = {event.actor for event in app.store.events.page("default") if event.id not in earlier}
    assert actors - {"awmd"} == (set() if route.scope == "send" else {"everywhere"})


@pytest.mark.parametrize("route", [route for route in ROUTES if not route.scope], ids=str)
def test_a_public_route_names_no_site(app, route):
    answer = route.send(app.http)
    assert answer.status_code == 200
    assert PRIVATE not in answer.text and '"shop"' not in answer.text


def test_one_foreign_run_refuses_a_whole_body(app):
    before, runs = state(app), [cancel_order(4), cancel_order(5, namespace="other")]
    assert app.http.post("/v1/runs", json=runs, headers=bearer("send")).status_code == 403
    assert state(app) == before


def test_an_outcome_from_a_token_that_may_not_vouch_is_only_a_claim(app):
    for secret, basis in (("send", "claim"), ("operate", "check")):
        sent = app.http.post("/v1/runs", json=cancel_order(6, id=secret), headers=bearer(secret)).json()
        assert sent.get("unvouched") == (1 if basis == "claim" else None)
        assert app.store.runs.find("default", secret).verdict.basis == basis


@pytest.mark.parametrize(("secret", "user", "basis"), [("send", None, "claim"), ("operate", "*", "writes")])
def test_only_a_token_that_may_vouch_speaks_for_everyone_or_has_its_writes_believed(app, secret, user, basis):
    run = writes.cancel_order(6, id="r6", user="*", success=None, claimed_success=True, unvouched=False)

    sent = app.http.post("/v1/runs", json=run, headers=bearer(secret)).json()

    stored = app.store.runs.find("default", "r6")
    assert (stored.user, stored.verdict.basis, sent.get("unvouched")) == (user, basis, None if user else 1)


def test_only_an_operator_sees_a_runs_content(app):
    assert app.http.get("/v1/runs/r1", headers=bearer("read")).json()["run"] is None
    assert app.http.get("/v1/runs/r1", headers=bearer("operate")).json()["run"]["goal"] == PRIVATE


def test_a_readers_pages_offer_only_what_a_reader_may_open(app):
    for route in [one for one in GUARDED if one.is_page and one.scope == "read"]:
        page = route.send(app.http, bearer("read")).text
        assert re.findall(r'method="post" action="([^"]+)"', page) == ["/logout"]
        for link in set(re.findall(r'<a [^>]*href="(/[^"]*)"', page)):
            assert app.http.get(html.unescape(link), headers=bearer("read")).status_code == 200, link


@pytest.mark.parametrize("secret", SECRETS)
def test_metrics_name_a_site_only_to_those_who_may_read_it(app, secret):
    answer = app.http.get("/metrics", headers=bearer(secret))
    assert "awmd_http_requests_total" in answer.text
    assert ('site="shop"' in answer.text) == (may(secret, "read") or secret == METRICS)


def test_no_mcp_tool_is_left_out(app):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = bearer("read") | {"accept": "application/json, text/event-stream"}
    tools = app.http.post("/mcp", json=message, headers=headers).json()["result"]["tools"]
    assert {tool["name"] for tool in tools} == set(TOOLS)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("secret", SECRETS)
def test_mcp_follows_the_same_rules(app, tool, secret):
    (scope, arguments), before = TOOLS[tool], state(app)
    answer = call_tool(app.http, tool, arguments, bearer(secret))
    if secret in STRANGERS:
        assert answer.status_code == 401
    else:
        assert answer.json()["result"]["isError"] != may(secret, scope), answer.text
    assert (state(app) != before) == (tool == "report_run" and may(secret, scope))
