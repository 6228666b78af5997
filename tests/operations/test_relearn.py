"""A site that is learned again from its stored runs."""

from datetime import UTC, datetime

import pytest

from awmd.core.site.history import Cause
from awmd.pipeline.relearn import relearn
from tests.support.app import running_app
from tests.support.daemon import awmd
from tests.support.runs import add_product, cancel_order, confirmed, create_coupon, step, with_pages
from tests.support.stores import contents

RUNS = [*(confirmed(cancel_order(number)) for number in (1, 2, 3)), add_product("Lamp"), create_coupon("MAY")]


@pytest.fixture
def app(store_location):
    """Learned by the paper's rule, which stands for a poorer miner, and opened with the default one."""
    with running_app(store_location, induction="rule") as before:
        before.learn(*RUNS)
    with running_app(store_location) as running:
        yield running


def served(app):
    return {one["steps"][-1]["target"]["name"]: one for one in app.memory()["workflows"]}


def test_it_makes_one_version_that_keeps_ids_and_can_be_rolled_back(app):
    before, version = served(app), app.memory()["version"]
    assert before["Issue coupon"]["parameters"] == []

    result = app.relearn()

    after = served(app)
    assert (result["runs"], result["diff"]["before"], result["diff"]["after"]) == (5, version, version + 1)
    assert after["Issue coupon"]["parameters"] == ["coupon_code"]
    assert {name: one["id"] for name, one in after.items()} == {
        name: one["id"] for name, one in before.items()
    }
    assert app.memory(goal="Cancel order 77")["workflows"][0]["arguments"] == {"order": "77"}
    app.post("/v1/sites/shop/rollback", to=version)
    app.learn(create_coupon("JUNE"))
    assert served(app)["Issue coupon"]["parameters"] == []


def test_a_second_time_changes_nothing(app):
    version = app.relearn()["diff"]["after"]

    assert app.relearn()["diff"] == {
        "before": version,
        "after": version,
        "added": [],
        "removed": [],
        "revised": [],
    }


def test_a_dry_run_shows_the_same_diff_and_stores_nothing(app):
    stored = contents(app.store)

    shown = app.relearn(dry_run=True)

    assert contents(app.store) == stored
    assert shown == app.relearn()


def test_it_respects_pins_blocks_and_what_was_forgotten(app):
    before = served(app)
    app.post(f"/v1/sites/shop/workflows/{before['Cancel order']['id']}/pin")
    app.post(f"/v1/sites/shop/workflows/{before['Save product']['id']}/disable")
    app.post("/v1/forget", runs=["coupon-MAY"])

    app.relearn()

    assert {name: one["steps"] for name, one in served(app).items()} == {
        "Cancel order": before["Cancel order"]["steps"]
    }


def test_a_frozen_site_serves_the_result_only_when_the_freeze_ends(app):
    app.policy(frozen=True)
    before = served(app)

    assert app.relearn()["frozen"]
    assert served(app) == before

    app.policy(frozen=False)
    assert served(app)["Issue coupon"]["parameters"] == ["coupon_code"]


def test_it_takes_in_what_happens_to_the_site_meanwhile(app):
    cause, row = Cause("relearned", "again", datetime.now(UTC)), app.store.sites.get("default", "shop")
    app.learn(*(cancel_order(number, success=False) for number in range(100, 200)))
    progress = relearn(app.services.editor, row, cause, dry_run=False)
    assert [next(progress).done, next(progress).done] == [0, 100]

    review = cancel_order(7) | {"id": "late", "goal": "Review order 7"}
    review["steps"][-1] = step("click", "button", "Review", "/orders/7")
    app.learn(review)
    app.post("/v1/forget", runs=["coupon-MAY"])
    app.post("/v1/runs/add-Lamp/outcome", success=False)
    (last,) = progress

    assert last.result.runs == 105
    assert "Review" in served(app) and {"Issue coupon", "Save product"}.isdisjoint(served(app))
    assert "MAY" not in repr(contents(app.store)).replace("coupon-MAY", "")
    app.learn(create_coupon("JUNE"))
    assert "Issue coupon" in served(app)


def test_a_repair_is_made_again(app_on_each_store):
    app = app_on_each_store
    app.learn(*(with_pages(cancel_order(number)) for number in range(10, 30)))
    id = app.memory()["workflows"][0]["id"]
    for number in range(30, 33):
        renamed = cancel_order(number, memory={"workflows": [id], "stops": [{"workflow": id, "step": 3}]})
        renamed["steps"][-1]["target"]["name"] = "Annul"
        app.learn(with_pages(renamed))
    assert served(app)["Annul"]["id"] == id

    app.relearn()
    app.learn(with_pages(renamed | {"id": "next", "memory": None}))

    assert {name: one["id"] for name, one in served(app).items()} == {"Annul": id}


def test_the_command(tmp_path):
    with running_app(tmp_path / "store.db", induction="rule") as app:
        app.learn(*RUNS)

    said = awmd("relearn", "shop", store=tmp_path / "store.db").stdout

    assert "{coupon_code}" in said and "Read 5 runs. shop serves version" in said


def test_a_late_outcome_teaches_what_a_prompt_one_does(tmp_path):
    def learned(name, success):
        with running_app(tmp_path / name) as app:
            for number in (1, 2, 3):
                app.learn(confirmed(cancel_order(number, success=success)))
                if success is None:
                    app.post(f"/v1/runs/cancel-{number}/outcome", success=True)
            return app.memory(goal="Cancel order 77")["workflows"]

    assert learned("late.db", None) == learned("prompt.db", True)
