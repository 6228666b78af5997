"""Rollbacks, blocks, pins, relearning and files, for a workflow with a contract."""

import json

import pytest

from tests.contracts.shop import SITE, act, by_way_of, controls, fields, first, reworded, stored
from tests.support import runs
from tests.support.app import running_app
from tests.support.forms import words
from tests.support.writes import cancel_by_address, cancel_order, field, loaded, recorded


def noted(number):
    return cancel_order(number, loaded("flow", "new", "hidden"))


def test_a_rollback_of_a_change_to_the_contract_alone_sticks_and_keeps_what_was_earned(app, id):
    good, before = app.memory()["version"], first(app)
    app.learn(noted(43))
    assert first(app)["steps"] == before["steps"] and "flow" in fields(first(app))

    app.post(f"{SITE}/rollback", to=good)
    app.learn(noted(44), noted(45) | {"goal": "Annul purchase 45"})

    assert (first(app)["contract"], first(app)["replayable"]) == (before["contract"], True)
    app.post(f"{SITE}/unblock")
    assert "flow" in fields(first(app))


def test_a_rollback_of_a_further_way_sticks(app, id):
    good = app.memory()["version"]
    app.learn(by_way_of("Bargains", 43))
    assert "Bargains" in controls(first(app))

    app.post(f"{SITE}/rollback", to=good)
    app.learn(by_way_of("Bargains", 44), reworded(45, "Annul purchase {}"))

    assert "Bargains" not in controls(first(app))


def test_a_disabled_task_stays_out_in_any_wording_and_by_any_way_until_it_is_unblocked(app, id):
    act(app, id, "disable")
    app.learn(cancel_order(43), cancel_by_address(44), reworded(45, "Annul purchase {}"))
    app.relearn()
    assert app.memory()["workflows"] == []

    app.post(f"{SITE}/unblock")

    assert (first(app)["id"], first(app)["replayable"]) == (id, True)


def test_a_pinned_workflow_keeps_its_contract_and_still_runs_alone(app, id):
    act(app, id, "pin")
    pinned = stored(app, id)

    app.learn(noted(43), by_way_of("Bargains", 44))

    assert stored(app, id) == pinned and first(app)["replayable"]
    act(app, id, "unpin")
    assert "flow" in fields(first(app)) and first(app)["replayable"]


def test_a_pinned_workflow_earns_again_what_a_failed_replay_cost_it(app, id):
    act(app, id, "pin")
    app.learn(cancel_order(43, success=False, memory={"workflows": [id], "finished": [id], "replayed": id}))
    assert "failed its check" in first(app)["why_not"]

    app.learn(reworded(44, "Annul purchase {}"), cancel_order(45))

    assert first(app)["replayable"]


def test_an_operators_own_workflow_says_that_it_must_be_unpinned_to_get_a_contract(app):
    draft = {"name": "by_hand", "description": "By hand.", "goals": ["Cancel order {number}"]}
    draft["steps"] = [{"action": "fill", "target": {"name": "Find an order"}, "value": "{number}"}]
    (id,) = app.post(f"{SITE}/workflows", workflow=draft)["ids"]
    app.learn(cancel_order(41), cancel_order(42))
    assert first(app)["id"] == id and "unpin it" in first(app)["why_not"]

    act(app, id, "unpin")

    assert (first(app)["id"], first(app)["replayable"]) == (id, True)


def test_a_further_way_that_leads_to_another_host_is_held_for_review(app, id):
    lured = by_way_of("Bargains", 43)
    lured["steps"].insert(0, {"action": "goto", "value": "https://lure.example/", "url": f"{runs.HOME}/"})

    app.learn(recorded(lured))

    assert "lure.example" not in str(first(app))
    assert [one["foreign_hosts"] for one in app.get(f"{SITE}/held")["held"]] == [["lure.example"]]


def test_relearning_changes_nothing_that_runs_have_taught(app, id):
    app.learn(by_way_of("Bargains", 43), reworded(44, "Annul purchase {}"))
    before = app.memory(goal="Cancel order 77")

    app.relearn()

    assert app.memory(goal="Cancel order 77") == before and first(app)["replayable"]


def test_relearning_keeps_the_id_and_the_switch_once_the_tasks_first_run_is_gone(app):
    app.learn(reworded(40, "Annul purchase {}"), cancel_order(41), cancel_order(42))
    id = first(app)["id"]
    app.post(f"{SITE}/replay", on=False, workflow=id)
    app.post("/v1/forget", runs=["cancel-40"])

    app.relearn()

    assert [one["id"] for one in app.memory()["workflows"]] == [id]
    assert "switched replay off" in first(app)["why_not"]


def test_relearning_gives_a_contract_to_what_the_papers_rule_had_learned(tmp_path):
    with running_app(tmp_path / "store.db", induction="rule") as app:
        app.learn(cancel_order(41), cancel_order(42))
        assert "contract" not in app.memory()["workflows"][0]
    with running_app(tmp_path / "store.db") as app:
        app.relearn()
        assert len(app.memory()["workflows"]) == 1 and first(app)["replayable"]


def test_a_run_that_is_judged_a_failure_afterwards_no_longer_counts(app, id):
    app.post("/v1/runs/cancel-42/outcome", success=False)

    assert "1 of the 2" in first(app)["why_not"]


def exported(app):
    return app.get(f"{SITE}/export")["files"]["workflows.json"]


def test_an_export_holds_the_whole_contract_and_an_import_earns_its_trust_anew(app, id, tmp_path):
    with running_app(tmp_path / "other.db") as other:
        other.post(f"{SITE}/import", text=exported(app))
        assert stored(other, id) == stored(app, id) | {"origin": "import"}
        assert "0 of the 2" in first(other)["why_not"]

        other.learn(cancel_order(51), cancel_order(52))

        assert (first(other)["id"], first(other)["replayable"]) == (id, True)


def test_an_import_of_another_contract_has_earned_nothing_and_says_so(app, id):
    effect = app.post(f"{SITE}/import", text=exported(app).replace('"text": "cancel"', '"text": "ship"'))

    assert "With another contract" in effect["effect"]
    app.learn(cancel_order(43), cancel_order(44))
    assert "0 of the 2" in first(app)["why_not"]


def test_an_import_of_a_case_that_could_not_be_served_is_refused(app, id):
    workflow = stored(app, id)
    workflow["cases"][0]["ways"] = []

    answer = app.http.post(f"{SITE}/import", json={"text": json.dumps(workflow)})

    assert answer.status_code == 422 and "ways" in answer.text
    assert first(app)["replayable"]


@pytest.mark.parametrize("form", ["webarena", "mind2web", "skill"])
def test_the_other_formats_hold_its_best_way(app, id, form):
    assert "Cancel order" in str(app.get(f"{SITE}/export", format=form)["files"])


def test_the_console_says_what_it_sends_and_a_diff_shows_a_change_to_that(app, id):
    version = app.memory()["version"]
    app.learn(noted(43))

    page = words(app.http.get(f"/sites/shop/workflows/{id}"))
    assert "POST /orders/ {order} do is “cancel” flow, if sent, is" in page and "Never alone" not in page
    assert "flow, if sent, is" in words(
        app.http.get(f"/sites/shop/diff?before={version}&after={version + 1}")
    )


@pytest.mark.parametrize(
    ("taught", "reason"),
    [
        ([runs.cancel_order(41)], "It has no contract"),
        ([cancel_order(n, field("fee", str(n * 7))) for n in (41, 42)], "nothing accounts for the field fee"),
    ],
    ids=["steps only", "a field with no source"],
)
def test_the_console_says_why_a_workflow_never_runs_alone(app, taught, reason):
    app.learn(*taught)

    page = words(app.http.get(f"/sites/shop/workflows/{first(app)['id']}"))

    assert reason in page.partition("Never alone")[2]
