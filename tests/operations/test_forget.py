import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from awmd.core.model.forgetting import Forgetting
from awmd.pipeline.retention import RetentionOptions, prune
from tests.support.runs import add_product, cancel_order, run, step, with_pages
from tests.support.stores import contents

MARK = "zanzibar"


def private(id="private", **fields):
    """A routine that no other run has, with the mark in its goal, a value and a control's name."""
    steps = [
        step("click", "link", f"{MARK} desk", "/"),
        step("fill", "textbox", "Note", f"/{MARK}", f"to {MARK}"),
        step("click", "button", f"Keep note ({MARK}ian)", f"/{MARK}"),
    ]
    fields = {"user": "u-1", "agent": {"name": "old-bot"}, "started_at": "2025-03-01T12:00:00Z"} | fields
    return run(id, f"Leave a note at the {MARK} desk", steps, **fields)


def assert_no_trace(app):
    assert MARK not in repr(contents(app.store)).lower()
    for version in range(app.memory()["version"] + 1):
        assert MARK not in str(app.memory(version=version, user="u-1")).lower()
    if app.store.database.is_sqlite:
        path = Path(app.store.database.name)
        assert not [file for file in path.parent.glob(f"{path.name}*") if MARK.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    "selector",
    [
        {"runs": ["private"]},
        {"user": "u-1"},
        {"agent": "old-bot"},
        {"since": "2025-03-01T00:00:00Z", "until": "2025-03-02T00:00:00Z"},
    ],
)
def test_no_version_rollback_or_replay_shows_it_again(app, selector):
    app.learn(cancel_order(1), private(), add_product("Lamp"))
    holding_it = app.memory()["version"]
    assert MARK in app.memory(user="u-1")["text"]

    answer = app.post("/v1/forget", **selector)
    assert (answer["runs"], len(answer["sites"][0]["workflows_removed"])) == (1, 1)
    assert app.memory()["version"] > holding_it
    app.post("/v1/sites/shop/rollback", to=holding_it)
    app.learn(private())
    assert_no_trace(app)
    assert {"Cancel order", "Save product"} <= app.controls()
    assert app.get("/v1/sites/shop")["runs"] == 2
    assert "was forgotten" in app.http.get("/v1/runs/private").text


@pytest.mark.parametrize("action", ["pin", "disable"])
def test_it_reaches_what_is_pinned_or_blocked(app, action):
    app.learn(private())
    app.post(f"/v1/sites/shop/workflows/{app.memory(user='u-1')['workflows'][0]['id']}/{action}")
    app.post("/v1/forget", runs=["private"])
    assert_no_trace(app)


@pytest.mark.parametrize("policy", [{"frozen": True}, {"approval": True}, {"release": "canary"}])
@pytest.mark.parametrize("policy_first", [True, False])
def test_no_policy_keeps_it(app, policy, policy_first):
    app.learn(cancel_order(1), *[private()] * (not policy_first))
    app.policy(**policy)
    app.learn(private())
    app.post("/v1/forget", runs=["private"])
    assert_no_trace(app)


def test_it_reaches_evidence_that_was_never_served(app):
    app.learn(private("claimed", success=None, claimed_success=True), private("failed", success=False))
    app.post("/v1/forget", user="u-1")
    assert_no_trace(app)


def test_a_workflow_that_others_support_stays_without_the_forgotten_text(app):
    app.learn(cancel_order(1, id="private", user="u-1") | {"goal": f"Cancel order 1, {MARK} style"})
    app.learn(cancel_order(2, user="u-2"), cancel_order(3, user="u-3"))
    (before,) = app.memory(user="u-1")["workflows"]
    app.post("/v1/forget", runs=["private"])
    assert [one["id"] for one in app.memory(user="u-1")["workflows"]] == [before["id"]]
    assert_no_trace(app)


def test_a_users_runs_that_were_on_their_way_are_dropped_and_later_ones_are_not(app):
    app.post("/v1/forget", user="u-1")
    app.learn(private(), cancel_order(1, user="u-1"))
    assert_no_trace(app)
    assert "Cancel order" in app.controls(user="u-1")


def test_a_dry_run_says_the_same_and_changes_nothing(app):
    app.learn(cancel_order(1), private())
    before = contents(app.store)
    dry = app.post("/v1/forget", user="u-1", dry_run=True)
    assert contents(app.store) == before
    assert app.post("/v1/forget", user="u-1")["sites"] == dry["sites"]


@pytest.mark.parametrize("order", [{}, {"site": "shop"}, {"agent": "old-bot", "usr": "u-2"}, {"runs": ["x"]}])
def test_an_order_that_is_unclear_erases_nothing(app, order):
    app.learn(private())
    assert app.http.post("/v1/forget", json=order).status_code in (404, 422)
    assert MARK in app.memory(user="u-1")["text"]


def fail_on_her_own_page(app):
    """Her runs teach nothing, and a finding quotes what they saw."""
    app.learn(*(with_pages(cancel_order(number)) for number in range(100, 110)))
    for number in range(200, 212):
        failed = with_pages(cancel_order(number, success=False, user="u-1"), MARK, without=["Cancel order"])
        failed["final"]["url"] = failed["steps"].pop()["url"]
        app.learn(failed)
    assert MARK in str(app.get("/v1/events", kind="drift"))


def test_a_page_title_leaves_findings_though_her_runs_taught_nothing(app):
    fail_on_her_own_page(app)
    app.post("/v1/forget", user="u-1")
    assert_no_trace(app)
    assert "Cancel order" in str(app.get("/v1/events", kind="drift"))


def test_a_page_title_does_not_outlive_the_runs_by_which_forget_would_find_it(app):
    fail_on_her_own_page(app)
    prune(app.services.editor, RetentionOptions(), datetime.now(UTC) + timedelta(31))
    app.post("/v1/forget", user="u-1")
    assert_no_trace(app)


def on_her_host(run):
    return json.loads(json.dumps(run | {"user": "u-1"}).replace("shop.example", f"{MARK}.example"))


@pytest.mark.parametrize(("others_before", "hers"), [(0, 1), (1, 1), (1, 3)])
def test_a_host_that_only_she_began_on_leaves_the_site(app, others_before, hers):
    app.learn(*[cancel_order(1)] * others_before, *(on_her_host(add_product(f"L{n}")) for n in range(hers)))
    app.post("/v1/forget", user="u-1")
    assert_no_trace(app)
    app.learn(add_product("Desk"))
    assert "Save product" in app.controls()


def test_a_host_that_others_began_on_stays_the_sites_own(app):
    app.learn(cancel_order(1, user="u-1"), cancel_order(2))
    app.post("/v1/forget", user="u-1")
    app.learn(on_her_host(add_product("Lamp")) | {"user": "u-2"})
    assert "Save product" not in app.controls()


@pytest.mark.parametrize("then", ["wait", "approve", "freeze"])
def test_a_host_that_only_she_strayed_to_leaves_the_workflow_that_it_held_up(app, then):
    strayed = cancel_order(1, agent={"name": "hers"}, final={"url": f"https://{MARK}.example/done"})
    app.learn(add_product("Lamp"), strayed, cancel_order(2))
    (held,) = app.get("/v1/sites/shop/held")["held"]
    assert MARK in str(held)
    if then == "approve":
        app.post(f"/v1/sites/shop/workflows/{held['workflow']['id']}/approve")
    app.policy(frozen=then == "freeze")
    app.post("/v1/forget", agent="hers")
    assert_no_trace(app)
    app.policy(frozen=False)
    assert "Cancel order" in app.controls()


def test_a_commit_reads_no_forgetting_of_other_users(app, monkeypatch):
    for number in range(1, 6):
        app.post("/v1/forget", user=f"u-{number}")
    app.learn(private("first"))
    parsed, parse = [], Forgetting.model_validate_json
    monkeypatch.setattr(Forgetting, "model_validate_json", lambda body: parsed.append(body) or parse(body))
    app.learn(private("second"), cancel_order(1, user="u-9"))
    assert len(parsed) == 1
    assert_no_trace(app)
