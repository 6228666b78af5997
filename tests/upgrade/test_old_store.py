"""Stores that earlier releases wrote, on both backends, through the API alone."""

import json
import lzma
from contextlib import closing

import pytest

from awmd.core.site import state
from awmd.store.backup import back_up, copy
from awmd.store.database import Database
from awmd.store.migrate import has_reached
from awmd.store.schema import FORMAT
from tests.support.app import running_app
from tests.support.daemon import awmd
from tests.support.merging import asked_for
from tests.support.old_release import FIRST_RELEASE, LAST_RELEASE, RELEASES, python_path
from tests.support.runs import add_product, cancel_order, create_coupon, run, step
from tests.support.stores import contents
from tests.support.writes import recorded
from tests.upgrade.make_old_store import (
    ANNS_WORDING,
    OWN_GOAL,
    delete_customer,
    files_of,
    in_anns_words,
    on,
    track_parcel,
)

of_the_last_release = pytest.mark.parametrize("old", [LAST_RELEASE], indirect=True)


class Old:
    """What a release wrote, and what it answered about that, by path."""

    def __init__(self, release):
        self.release = release
        self.store, answers = (lzma.decompress(file.read_bytes()) for file in files_of(release))
        recorded = json.loads(answers)
        self.token, self.tokens, self.answers = recorded["token"], recorded["tokens"], recorded["answers"]

    def workflow(self, site, control):
        workflows = self.answers[f"/v1/memory?site={site}"]["workflows"]
        (workflow,) = [one for one in workflows if control in str(one["steps"])]
        return promised(workflow)


@pytest.fixture(params=RELEASES)
def old(request):
    return Old(request.param)


@pytest.fixture
def old_file(old, tmp_path):
    (path := tmp_path / "store.db").write_bytes(old.store)
    return path


@pytest.fixture
def old_store(old_file, store_location):
    """Still in its old format, so that each backend runs the migrations on its rows."""
    if store_location != str(old_file):
        with closing(Database(str(old_file))) as source, closing(Database(store_location)) as target:
            copy(source, target)
    return store_location


@pytest.fixture
def app(old, old_store):
    with running_app(old_store) as running:
        running.http.headers["authorization"] = f"Bearer {old.token}"
        yield running


def as_far_as(old, new):
    """The new answer without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def promised(answer):
    """Without what a release may change: wordings for people, a default, and the order of equals."""
    if isinstance(answer, list):
        return [promised(one) for one in answer]
    if not isinstance(answer, dict):
        return answer
    kept = {name: promised(value) for name, value in answer.items() if name not in ("why_not", "needed")}
    if "arm" in kept and "text" in kept:
        kept |= {
            "text": bool(kept["text"]),
            "workflows": sorted(kept["workflows"], key=lambda one: one["id"]),
        }
    return kept


def assert_answers_as_before(app, old):
    for path, answer in old.answers.items():
        before, now = promised(answer), promised(app.http.get(path).raise_for_status().json())
        assert as_far_as(before, now) == before, path


def served(app, site="shop"):
    return {workflow["id"]: workflow for workflow in app.memory(site)["workflows"]}


def write_review(text):
    steps = [
        step("click", "link", "Reviews", "/"),
        step("fill", "textbox", "Your review", "/reviews", text),
        step("click", "button", "Post review", "/reviews"),
    ]
    return run(f"review-{text}", f'Write the review "{text}"', steps)


def test_the_store_holds_one_of_everything(old):
    kinds = {event["kind"] for event in old.answers["/v1/events?limit=500"]["events"]}
    assert {"rollback", "disable", "edit", "canary", "drift", "forget", "token_created"} <= kinds
    assert len(old.answers["/v1/sites/shop/blocks"]["blocks"]) >= 2
    assert old.answers["/v1/sites/shop"]["held"] and old.answers["/v1/sites/trying"]["canary"]
    assert old.answers["/v1/sites/changed"]["broken"]
    if old.release != FIRST_RELEASE:
        assert {"pin", "replay_off"} <= kinds
        written = old.workflow("written", "Cancel order")["id"]
        assert old.answers[f"/v1/sites/written/workflows/{written}"]["workflow"]["origin"] == "model"


def test_it_answers_as_the_old_release_did_and_only_to_its_token(app, old):
    assert_answers_as_before(app, old)
    assert app.http.get("/v1/sites", headers={"authorization": "Bearer another"}).status_code == 401


def test_a_backup_from_before_the_migration_keeps_the_old_format_and_opens_whole(old_store, tmp_path, old):
    with closing(Database(old_store)) as database:
        back_up(database, tmp_path / "backup.db")
    with closing(Database(str(tmp_path / "backup.db"))) as backup:
        assert not has_reached(backup)
    with running_app(tmp_path / "backup.db") as app:
        app.http.headers["authorization"] = f"Bearer {old.token}"
        assert_answers_as_before(app, old)


def test_its_tokens_are_listed_as_before(old_file, old):
    listed = json.loads(awmd("token", "list", "--json", store=old_file).stdout)
    assert as_far_as(old.tokens, listed) == old.tokens


@of_the_last_release
def test_its_own_release_can_no_longer_change_it_once_it_is_migrated(app, old, old_store, checkout_of):
    before, code = contents(app.store), python_path(checkout_of(old.release))
    refused = awmd("learn", "-", input=json.dumps(cancel_order(5001)), store=old_store, PYTHONPATH=code)
    assert refused.returncode and FORMAT in refused.stderr
    assert contents(app.store) == before


def test_its_workflows_are_found_for_a_goal_with_their_arguments(app, old):
    best = app.memory(goal="Cancel order 77")["workflows"][0]
    assert best["id"] == old.workflow("shop", "Cancel order")["id"]
    assert list(best["arguments"].values()) == ["77"]


def test_it_goes_on_learning_and_keeps_what_it_served(app, old):
    known = [cancel_order(5001), cancel_order(5002), add_product("Vase"), add_product("Rug")]
    app.learn(*on("shop", *known, write_review("Sturdy"), write_review("Too small")))
    now, edited = served(app), old.workflow("shop", "Save product")
    assert "Post review" in app.controls()
    assert as_far_as(edited, now[edited["id"]]) == edited
    for control in ("Cancel order", "Save product"):
        using = [id for id, workflow in now.items() if control in str(workflow["steps"])]
        assert using == [old.workflow("shop", control)["id"]]
    assert app.get("/v1/sites/shop")["runs"] == old.answers["/v1/sites/shop"]["runs"] + 6


def test_its_tasks_keep_their_ids_their_switches_and_their_blocks_once_runs_have_writes(app, old):
    id = old.workflow("shop", "Cancel order")["id"]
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


def test_it_remembers_the_runs_that_it_has_seen_forgotten_or_awaits(app, old):
    on_its_way = cancel_order(1053, user="u-gone", started_at="2020-01-01T00:00:00Z")
    app.learn(*on("shop", cancel_order(1040), cancel_order(1052), on_its_way, cancel_order(1060)))
    assert app.get("/v1/sites/shop")["runs"] == old.answers["/v1/sites/shop"]["runs"] + 1
    assert app.get("/v1/runs/shop-cancel-1060")["verdict"] == "failure"


def test_its_runs_can_be_judged_again_and_forgotten(app):
    assert app.post("/v1/runs/shop-cancel-1050/outcome", success=True)["verdict"] == "success"
    app.post("/v1/forget", runs=["shop-delete-Ada", "shop-delete-Bo", "shop-cancel-1040"])
    assert "Delete customer" not in repr(contents(app.store))
    assert "Cancel order" in app.controls()


def test_relearning_keeps_its_ids_its_edit_and_its_blocks_and_drops_the_old_derived_state(app, old):
    edited, cancelling = old.workflow("shop", "Save product"), old.workflow("shop", "Cancel order")
    controls = app.controls()

    app.relearn()

    now = served(app)
    assert as_far_as(edited, now[edited["id"]]) == edited
    assert cancelling["id"] in now
    if old.release == FIRST_RELEASE:  # A later miner may well come to the same steps.
        assert now[cancelling["id"]]["revision"] != cancelling["revision"]
    assert app.controls() == controls
    with app.store.database.read() as connection:
        kinds = app.store.sites.load(connection, "default", "shop").stored_ledgers
    assert set(kinds) <= {kind for kind in vars(state).values() if isinstance(kind, str)}


@pytest.fixture(params=["no user", "named users"])
def teach_with_writes(app, request):
    def teach(site, task, *values):
        users = [f"u-{value}" if request.param == "named users" else None for value in values]
        app.learn(
            *on(site, *(recorded(task(value, user=user)) for value, user in zip(values, users, strict=True)))
        )

    return teach


def best(app, site, goal, **query):
    return app.memory(site, goal=goal, **query)["workflows"][0]


@of_the_last_release
def test_what_ran_alone_is_served_and_runs_alone_again_once_new_runs_give_it_a_contract(
    app, old, teach_with_writes
):
    id = old.workflow("replaying", "Cancel order")["id"]
    before = best(app, "replaying", "Cancel order 77")
    teach_with_writes("replaying", cancel_order, 5001, 5002)
    after = best(app, "replaying", "Cancel order 77")
    assert [(one["id"], one["replayable"]) for one in (before, after)] == [(id, False), (id, True)]


@of_the_last_release
@pytest.mark.parametrize("site", ["replaying", "by-hand"], ids=["a workflow's", "a site's"])
def test_its_switches_of_replay_hold_until_they_are_turned(app, old, teach_with_writes, site):
    id, goal = old.workflow(site, "Save product")["id"], add_product("Bench")["goal"]
    teach_with_writes(site, add_product, "Vase", "Rug")
    for _ in range(2):
        assert (best(app, site, goal)["id"], best(app, site, goal)["replayable"]) == (id, False)
        app.relearn(site)
    app.post(f"/v1/sites/{site}/replay", on=True, workflow=id if site == "replaying" else None)
    assert best(app, site, goal)["replayable"]


@of_the_last_release
def test_its_pin_holds_until_it_is_taken_out(app, old, teach_with_writes):
    pinned = old.workflow("replaying", "Issue coupon")
    teach_with_writes("replaying", create_coupon, "AUTUMN3", "WINTER4")
    app.relearn("replaying")
    using = [one for one in served(app, "replaying").values() if "Issue coupon" in str(one["steps"])]
    assert [(one["id"], one["revision"]) for one in using] == [(pinned["id"], pinned["revision"])]
    app.post(f"/v1/sites/replaying/workflows/{pinned['id']}/unpin")
    assert served(app, "replaying")[pinned["id"]]["revision"] != pinned["revision"]


@of_the_last_release
def test_a_users_own_workflow_is_served_to_that_user_alone(app, old):
    for _ in range(2):
        assert "Archive" in app.controls("replaying", goal=OWN_GOAL, user="ann")
        for other in ({}, {"user": "bob"}):
            assert "quillfeather" not in str(app.memory("replaying", **other))
        app.relearn("replaying")


@of_the_last_release
def test_what_a_model_wrote_is_served_and_its_task_keeps_its_id(app, old, teach_with_writes):
    ids = {one["id"] for one in old.answers["/v1/memory?site=written"]["workflows"]}
    id = old.workflow("written", "Cancel order")["id"]
    assert served(app, "written").keys() == ids and len(ids) == 2
    teach_with_writes("written", cancel_order, 5001, 5002)
    assert [
        one for one, workflow in served(app, "written").items() if "Cancel order" in str(workflow["steps"])
    ] == [id]


def teach_ann_and_others(app, site):
    taught = [
        in_anns_words(7100),
        in_anns_words(7101),
        *(cancel_order(7102 + n, user=f"v-{n}") for n in (0, 1)),
    ]
    app.learn(*on(site, *map(recorded, taught)))


def for_ann_and_others(app, site):
    return [asked_for(app, ANNS_WORDING, "ann", site), asked_for(app, "Cancel order {}", "bob", site)]


@of_the_last_release
def test_a_users_copy_becomes_a_wording_of_its_task(app, old):
    id = old.workflow("nothing", "Cancel order")["id"]
    assert len(app.memory("nothing", user="ann")["workflows"]) == 2

    app.learn(*on("nothing", cancel_order(7200, user="bob")))

    for then in (lambda: teach_ann_and_others(app, "nothing"), lambda: app.relearn("nothing"), lambda: None):
        assert [one["id"] for one in app.memory("nothing", user="ann")["workflows"]] == [id]
        assert [one["id"] for one in for_ann_and_others(app, "nothing")] == [id, id]
        assert "dear" not in str(app.memory("nothing", user="bob"))
        then()


@of_the_last_release
def test_a_decision_on_a_workflow_or_on_a_users_copy_holds_for_the_task(app):
    for site in ("disable-own", "disable-shared"):
        teach_ann_and_others(app, site)
        assert app.memory(site, user="ann")["workflows"] == []
        app.post(f"/v1/sites/{site}/unblock")
        assert all(one["replayable"] for one in for_ann_and_others(app, site))
    for site in ("off-own", "off-shared"):
        (id,) = app.get(f"/v1/sites/{site}/replay")["workflows_off"]
        teach_ann_and_others(app, site)
        assert all("switched replay off" in one["why_not"] for one in for_ann_and_others(app, site))
        app.post(f"/v1/sites/{site}/replay", on=True, workflow=id)
        assert all(one["replayable"] for one in for_ann_and_others(app, site))


@of_the_last_release
def test_a_users_copy_that_was_pinned_or_edited_stays_until_it_is_unpinned(app):
    for site in ("pin-own", "edit-own"):
        own, shared = for_ann_and_others(app, site)
        teach_ann_and_others(app, site)
        for _ in range(2):
            anns, others = for_ann_and_others(app, site)
            assert (anns["revision"], others["id"], others["replayable"]) == (
                own["revision"],
                shared["id"],
                True,
            )
            app.relearn(site)
        app.post(f"/v1/sites/{site}/workflows/{own['id']}/unpin")
        assert [one["id"] for one in app.memory(site, user="ann")["workflows"]] == [shared["id"]]
