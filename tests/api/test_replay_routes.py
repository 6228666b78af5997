"""Replay's switches, and the count of what it saves."""

import pytest

from tests.support.replays import replayed, taught
from tests.support.runs import add_product
from tests.support.scene import csrf_of

REPLAY = "/v1/sites/shop/replay"


@pytest.fixture
def id(app):
    app.learn(taught(1, 900, 20), taught(2, 1000, 30), taught(3, 1100, 40))
    return first(app)["id"]


def first(app):
    return app.memory(goal="Cancel order 77")["workflows"][0]


def savings(app, *names):
    counted = app.get(REPLAY)["savings"]
    return tuple(counted[name] for name in names)


def test_only_a_caller_that_checks_writes_is_told_that_it_may_run_alone(app, id):
    asked = {"site": "shop", "goal": "Cancel order 77"}
    for ask in (app.get, app.post):
        (unchecked,) = ask("/v1/memory", **asked)["workflows"]
        assert not unchecked["replayable"] and "checks_writes" in unchecked["why_not"]
        assert ask("/v1/memory", **asked, checks_writes=True)["workflows"][0]["replayable"]


@pytest.mark.parametrize("whole_site", [True, False])
def test_a_switch_holds_at_once_and_keeps_what_was_earned(app, id, whole_site):
    place = {} if whole_site else {"workflow": id}
    assert first(app)["replayable"]
    status = app.post(REPLAY, on=False, reason="a bad week", **place)
    assert (status["site_off"] or status["workflows_off"][id])["reason"] == "a bad week"
    assert not first(app)["replayable"] and "an operator has switched replay off" in first(app)["why_not"]
    record = app.get(f"/v1/sites/shop/workflows/{id}")["replay"]
    assert (record["earned"], record["needed"]) == (3, 2)
    assert (bool(record["site_off"]), bool(record["off"])) == (whole_site, not whole_site)
    app.post(REPLAY, on=True, **place)
    assert first(app)["replayable"]
    assert [one["kind"] for one in app.get("/v1/events")["events"][:2]] == ["replay_on", "replay_off"]


@pytest.mark.parametrize(("order", "status"), [({"on": False, "workflow": "*"}, 404), ({"on": "no"}, 422)])
def test_a_bad_order_switches_nothing(app, id, order, status):
    assert app.http.post(REPLAY, json=order).status_code == status
    assert first(app)["replayable"]


def test_the_console_switches_it_and_says_why_a_goal_may_not_run_alone(app, id):
    def tried():
        return app.http.get("/sites/shop/memory?goal=Cancel+order+77").text

    assert ">replayable<" in tried()
    form = {"csrf": csrf_of(app.http.get("/sites/shop")), "workflow": id}
    assert "Switch replay on" in app.http.post("/sites/shop/replay", data=form | {"on": "False"}).text
    assert "Not replayable: an operator has switched replay off" in tried()
    assert "<dd>The 2 checked" in app.http.post("/sites/shop/replay", data=form | {"on": "True"}).text
    assert ">replayable<" in tried()


def test_a_replay_saves_what_its_own_task_took_before(app, id):
    app.learn(add_product("Lamp", usage={"input_tokens": 50_000}), taught(4, 90_000, 500, success=False))
    app.learn(replayed(5, id, seconds=2), replayed(6, id, tokens=100))
    assert savings(app, "runs", "without_model", "tokens_saved", "seconds_saved") == (7, 2, 1900, 28)
    assert "1,900 tokens and 28 seconds" in app.http.get("/sites/shop").text
    assert app.get(f"/v1/sites/shop/workflows/{id}")["track_record"]["finished"] == 2


def test_a_run_in_which_a_model_had_any_say_saves_nothing(app, id):
    helped, unfinished, called = replayed(4, id), replayed(5, id), replayed(6, id)
    del helped["steps"][0]["workflow"], unfinished["memory"]["finished"], called["memory"]["replayed"]
    app.learn(helped, unfinished, called, replayed(7, id, ["declined", "declined", "of my own"]))
    assert savings(app, "without_model", "tokens_saved", "stops") == (0, 0, {"declined": 2, "other": 1})


def test_a_called_workflow_does_not_lower_what_its_task_costs_by_hand(app, id):
    called = replayed(4, id, tokens=10)
    del called["memory"]["replayed"]
    app.learn(called, replayed(5, id), replayed(6, id, ["refused", "rejected", "signed_out"]))
    assert savings(app, "tokens_saved", "stops") == (1000, {"refused": 1, "rejected": 1, "signed_out": 1})


def test_a_late_outcome_fails_a_replay_and_takes_its_saving_back(app, id):
    names = ("failed_replays", "tokens_saved", "seconds_saved")
    app.learn(replayed(4, id, seconds=5, success=None))
    assert savings(app, *names) == (0, 1000, 25)
    for _ in range(2):
        app.post("/v1/runs/cancel-4/outcome", success=False)
        assert savings(app, *names) == (1, 0, 0)
    assert 'concern="replay failed",site="shop"} 1.0' in app.http.get("/metrics").text
    assert "failed its check" in app.http.get(f"/sites/shop/workflows/{id}").text
    app.post("/v1/runs/cancel-4/outcome", success=True)
    assert savings(app, *names) == (0, 1000, 25)
    assert 'concern="replay failed"' not in app.http.get("/metrics").text


def test_lift_counts_a_replay_with_no_usage_as_no_tokens(app, id):
    app.policy(holdout_share=0.5)
    app.learn(*(replayed(n, id) for n in range(10, 20)), replayed(20, id, ["declined"]))
    app.learn(*(taught(n, 1000, memory={"arm": "holdout"}) for n in range(30, 40)))
    assert app.get("/v1/sites/shop")["lift"]["tokens"]["estimate"] == -1000
