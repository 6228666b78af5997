"""Nothing of a forgotten run stays in a contract, a way, a version or a ledger."""

import pytest

from tests.contracts.shop import MARK, SITE, act, by_way_of, edit, first, reworded, stored
from tests.operations.test_forget import assert_no_trace
from tests.support import runs
from tests.support.writes import add_product, cancel_by_address, cancel_order, loaded

PRIVATE = {
    "a way": by_way_of(f"{MARK} desk", 43),
    "a field": cancel_order(43, loaded("desk", MARK, "hidden")),
    "a wording": reworded(43, f"Annul purchase {{}} for {MARK}"),
    "a user's own case": reworded(43, f"Annul purchase {{}} for {MARK}", user="u-1"),
    "a task's name": cancel_order(43, task=MARK),
    "a task": add_product(MARK, loaded(MARK, MARK), id="cancel-43"),
}


def forget(app):
    assert MARK in app.get(f"{SITE}/export")["files"]["workflows.json"]
    app.post("/v1/forget", runs=["cancel-43"])


@pytest.mark.parametrize("taught", PRIVATE)
@pytest.mark.parametrize("is_first", [False, True], ids=["taught later", "taught first"])
def test_what_it_taught_goes_and_the_rest_still_runs_alone(app, taught, is_first):
    others = [cancel_order(41), cancel_order(42)]
    app.learn(*([PRIVATE[taught], *others] if is_first else [*others, PRIVATE[taught]]), cancel_order(44))
    assert MARK in repr([app.get(f"{SITE}/export", version=n) for n in range(app.memory()["version"] + 1)])

    app.post("/v1/forget", runs=["cancel-43"])

    assert_no_trace(app)
    assert first(app)["replayable"]


@pytest.mark.parametrize("taught", ["a way", "a user's own case"])
@pytest.mark.parametrize("how", ["pinned", "edited"])
def test_it_goes_from_a_workflow_that_an_operator_keeps_too(app, id, taught, how):
    app.learn(PRIVATE[taught])
    act(app, id, "pin") if how == "pinned" else edit(app, id, description="Ours.")

    forget(app)

    assert_no_trace(app)
    assert stored(app, id)["pinned"] and first(app)["replayable"]
    assert (first(app)["description"] == "Ours.") == (how == "edited")


def test_a_forgotten_run_no_longer_counts_towards_replay(app, id):
    app.post("/v1/forget", runs=["cancel-42"])

    assert "1 of the 2" in first(app)["why_not"]


def test_a_disabled_task_stays_out_when_the_run_with_its_best_way_is_forgotten(app):
    app.learn(cancel_order(41), cancel_by_address(43))
    act(app, first(app)["id"], "disable")

    app.post("/v1/forget", runs=["cancel-43"])
    app.learn(cancel_order(44))

    assert app.memory()["workflows"] == []


def test_it_goes_from_the_time_before_the_task_had_a_contract(app):
    early = runs.cancel_order(43)
    early["steps"][0]["target"]["name"] = f"{MARK} desk"
    app.learn(early, cancel_order(41), cancel_order(42))

    app.post("/v1/forget", runs=["cancel-43"])

    assert_no_trace(app)
    assert first(app)["replayable"]
