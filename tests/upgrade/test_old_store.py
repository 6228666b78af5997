"""A store that the release before this one wrote, on both backends, through the API alone."""

import json
import lzma
from contextlib import closing

import pytest

from awmd.core.site import state
from awmd.store.backup import back_up, restore
from awmd.store.database import Database
from tests.support.app import running_app
from tests.support.daemon import awmd
from tests.support.runs import add_product, cancel_order, create_coupon, run, step
from tests.support.stores import contents
from tests.support.writes import recorded
from tests.upgrade.make_old_store import ANSWERS, STORE, delete_customer, on, track_parcel

RECORDED = json.loads(lzma.decompress(ANSWERS.read_bytes()))
OLD = RECORDED["answers"]


@pytest.fixture
def old_file(tmp_path):
    (path := tmp_path / "store.db").write_bytes(lzma.decompress(STORE.read_bytes()))
    return path


@pytest.fixture
def app(old_file, store_location):
    if store_location != str(old_file):
        with closing(Database(store_location)) as database:
            restore(old_file, database)
    with running_app(store_location) as running:
        running.http.headers["authorization"] = f"Bearer {RECORDED['token']}"
        yield running


def as_far_as(old, new):
    """The new answer without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def promised(path, answer):
    """Neither the wording of memory's text nor the order of equals is public."""
    if not path.startswith("/v1/memory"):
        return answer
    return answer | {
        "text": bool(answer["text"]),
        "workflows": sorted(answer["workflows"], key=lambda w: w["id"]),
    }


def assert_answers_as_before(app):
    for path, answer in OLD.items():
        old, new = promised(path, answer), promised(path, app.http.get(path).raise_for_status().json())
        assert as_far_as(old, new) == old, path


def old_workflow(site, control):
    (workflow,) = [one for one in OLD[f"/v1/memory?site={site}"]["workflows"] if control in str(one["steps"])]
    return workflow


def served(app, site="shop"):
    return {workflow["id"]: workflow for workflow in app.memory(site)["workflows"]}


def write_review(text):
    steps = [
        step("click", "link", "Reviews", "/"),
        step("fill", "textbox", "Your review", "/reviews", text),
        step("click", "button", "Post review", "/reviews"),
    ]
    return run(f"review-{text}", f'Write the review "{text}"', steps)


def test_the_store_holds_one_of_everything():
    kinds = {event["kind"] for event in OLD["/v1/events?limit=500"]["events"]}
    assert {"rollback", "disable", "edit", "canary", "drift", "forget", "token_created"} <= kinds
    assert len(OLD["/v1/sites/shop/blocks"]["blocks"]) >= 2
    assert OLD["/v1/sites/shop"]["held"] and OLD["/v1/sites/trying"]["canary"]
    assert OLD["/v1/sites/changed"]["broken"]


def test_it_answers_as_the_old_release_did_and_only_to_its_token(app):
    assert_answers_as_before(app)
    assert app.http.get("/v1/sites", headers={"authorization": "Bearer another"}).status_code == 401


def test_it_can_be_backed_up_before_it_is_migrated(old_file, tmp_path):
    with closing(Database(str(old_file))) as database:
        back_up(database, tmp_path / "backup.db")
    listed = json.loads(awmd("token", "list", "--json", store=tmp_path / "backup.db").stdout)
    assert as_far_as(RECORDED["tokens"], listed) == RECORDED["tokens"]
    with running_app(tmp_path / "backup.db") as app:
        app.http.headers["authorization"] = f"Bearer {RECORDED['token']}"
        assert_answers_as_before(app)


def test_its_workflows_are_found_for_a_goal_with_their_arguments(app):
    best = app.memory(goal="Cancel order 77")["workflows"][0]
    assert best["id"] == old_workflow("shop", "Cancel order")["id"]
    assert list(best["arguments"].values()) == ["77"]


def test_it_goes_on_learning_and_keeps_what_it_served(app):
    known = [cancel_order(5001), cancel_order(5002), add_product("Vase"), add_product("Rug")]
    app.learn(*on("shop", *known, write_review("Sturdy"), write_review("Too small")))
    now, edited = served(app), old_workflow("shop", "Save product")
    assert "Post review" in app.controls()
    assert as_far_as(edited, now[edited["id"]]) == edited
    for control in ("Cancel order", "Save product"):
        using = [id for id, workflow in now.items() if control in str(workflow["steps"])]
        assert using == [old_workflow("shop", control)["id"]]
    assert app.get("/v1/sites/shop")["runs"] == OLD["/v1/sites/shop"]["runs"] + 6


def test_its_tasks_keep_their_ids_their_switches_and_their_blocks_once_runs_have_writes(app):
    id = old_workflow("shop", "Cancel order")["id"]
    app.post("/v1/sites/shop/replay", on=False, workflow=id)

    taught = [cancel_order(5001), cancel_order(5002), delete_customer("Cleo"), delete_customer("Dev")]
    app.learn(*on("shop", *map(recorded, taught)))

    for _ in range(2):
        assert [one for one, workflow in served(app).items() if "Cancel order" in str(workflow)] == [id]
        assert "switched replay off" in app.memory(goal="Cancel order 77")["workflows"][0]["why_not"]
        assert "Delete customer" not in app.controls()
        app.relearn()
    app.post("/v1/sites/shop/replay", on=True, workflow=id)
    assert app.memory(goal="Cancel order 77")["workflows"][0]["replayable"]


def test_its_blocks_hold_until_they_are_lifted(app):
    def teach(*names):
        app.learn(*on("shop", *map(delete_customer, names), *map(create_coupon, names)))

    teach("Cleo", "Dev", "Eli")
    assert not {"Delete customer", "Issue coupon"} & app.controls()
    app.post("/v1/sites/shop/unblock")
    teach("Fay")
    assert {"Delete customer", "Issue coupon"} <= app.controls()


def test_its_rollback_can_be_undone(app):
    (rollback,) = app.get("/v1/events", kind="rollback")["events"]
    app.post("/v1/sites/shop/rollback", to=rollback["details"]["from"])
    assert "Delete customer" in app.controls()


def test_its_held_workflow_waits_until_it_is_approved(app):
    app.learn(*on("shop", track_parcel("PX18")))
    assert "Track" not in app.controls()
    (held,) = app.get("/v1/sites/shop/held")["held"]
    app.post(f"/v1/sites/shop/workflows/{held['workflow']['id']}/approve")
    assert "Track" in app.controls()


def test_its_canary_stays_out_until_it_is_promoted(app):
    app.learn(*on("trying", cancel_order(2003)))
    assert "Save product" not in app.controls("trying")
    app.post("/v1/sites/trying/promote")
    assert {"Save product", "Cancel order"} <= app.controls("trying")


def test_its_open_finding_ends_with_runs_on_the_new_design(app):
    runs = [cancel_order(number) for number in range(3200, 3204)]
    for one in runs:
        one["steps"][-1]["target"]["name"] = "Void order"
    app.learn(*on("changed", *runs))
    assert {"Void order", "Cancel order"} & app.controls("changed") == {"Void order"}
    assert app.get("/v1/sites/changed")["broken"] == 0


def test_it_remembers_the_runs_that_it_has_seen_forgotten_or_awaits(app):
    on_its_way = cancel_order(1053, user="u-gone", started_at="2020-01-01T00:00:00Z")
    app.learn(*on("shop", cancel_order(1040), cancel_order(1052), on_its_way, cancel_order(1060)))
    assert app.get("/v1/sites/shop")["runs"] == OLD["/v1/sites/shop"]["runs"] + 1
    assert app.get("/v1/runs/shop-cancel-1060")["verdict"] == "failure"


def test_its_runs_can_be_judged_again_and_forgotten(app):
    assert app.post("/v1/runs/shop-cancel-1050/outcome", success=True)["verdict"] == "success"
    app.post("/v1/forget", runs=["shop-delete-Ada", "shop-delete-Bo", "shop-cancel-1040"])
    assert "Delete customer" not in repr(contents(app.store))
    assert "Cancel order" in app.controls()


def test_relearning_keeps_its_ids_its_edit_and_its_blocks_and_drops_the_old_derived_state(app):
    edited, cancelling = old_workflow("shop", "Save product"), old_workflow("shop", "Cancel order")
    controls = app.controls()

    app.relearn()

    now = served(app)
    assert as_far_as(edited, now[edited["id"]]) == edited
    assert now[cancelling["id"]]["revision"] != cancelling["revision"]
    assert app.controls() == controls
    with app.store.database.read() as connection:
        assert set(state.OUTDATED).isdisjoint(
            app.store.sites.load(connection, "default", "shop").stored_ledgers
        )
