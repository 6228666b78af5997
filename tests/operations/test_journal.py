"""An empty store that is given another's journal and runs comes to serve the same."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from prometheus_client import REGISTRY

from awmd.core.model.runs import Run
from awmd.pipeline.induce import Inducer
from tests.support.app import running_app
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.stores import contents

SITE = "/v1/sites/shop"


class Lost:
    """A store whose runs and journal are kept, as Kafka keeps them."""

    def __init__(self, app):
        self.app, self.runs, self.entries = app, [], []

    def learn(self, *runs):
        for run in runs:
            self.runs.append(self.app.parts.judge().judge_run(Run.from_document(run), datetime.now(UTC)))
            self.app.parts.inducer().learn(self.runs[-1:])
        self.app.services.serving.invalidate()

    def do(self, path, **order):
        self.app.post(path, **order)
        self.publish()

    def publish(self):
        self.entries += (new := self.app.store.journal.unpublished(100))
        self.app.store.journal.mark_done([entry.id for entry in new])

    def id_of(self, name):
        return next(one["id"] for one in self.app.memory()["workflows"] if one["name"] == name)

    def restore_into(self, app):
        self.publish()
        catching_up = app.parts.catching_up
        catching_up.take(self.entries)
        catching_up.learn(Inducer(app.store, app.parts.settings), self.runs)
        catching_up.finish()
        app.services.serving.invalidate()


def state_of(app):
    site = app.store.sites.get("default", "shop")
    blocked = sorted(block["workflow"]["name"] for block in app.get(f"{SITE}/blocks")["blocks"])
    served = sorted((one["name"], one["description"]) for one in app.memory()["workflows"])
    return served, blocked, site.policy, bool(site.canary), site.summary.runs


@pytest.fixture
def lost(tmp_path):
    with running_app(tmp_path / "lost.db") as app:
        yield Lost(app)


def rolled_back(lost):
    lost.do(f"{SITE}/rollback", to=1)


def rollback_undone(lost):
    lost.do(f"{SITE}/rollback", to=1)
    lost.do(f"{SITE}/rollback", to=2)


def unblocked(lost):
    lost.do(f"{SITE}/rollback", to=0)
    lost.do(f"{SITE}/unblock")


def disabled(lost):
    lost.do(f"{SITE}/workflows/{lost.id_of('cancel_order')}/disable")


def edited(lost):
    path = f"{SITE}/workflows/{lost.id_of('cancel_order')}"
    draft = {
        "name": "cancel",
        "description": "Only if unpaid.",
        "steps": lost.app.get(path)["workflow"]["steps"],
    }
    lost.app.http.put(path, json={"workflow": draft}).raise_for_status()


def frozen(lost):
    lost.app.policy(frozen=True)


def canary_ended(lost):
    lost.app.policy(release="canary")
    lost.learn(create_coupon("FIRST"))
    lost.do(f"{SITE}/rollback", to=2)


def canary_promoted(lost):
    lost.app.policy(release="canary")
    lost.learn(create_coupon("FIRST"))
    lost.do(f"{SITE}/promote")


def judged_late(lost):
    lost.do("/v1/runs/coupon-TEN/outcome", success=False)


@pytest.mark.parametrize(
    "edit",
    [
        rolled_back,
        rollback_undone,
        unblocked,
        disabled,
        edited,
        frozen,
        canary_ended,
        canary_promoted,
        judged_late,
    ],
)
def test_an_edit_is_repeated_in_its_place_among_the_runs(lost, app, edit):
    lost.learn(cancel_order(1), add_product("Lamp"))
    edit(lost)
    lost.learn(cancel_order(2), add_product("Desk"), create_coupon("TEN"))
    lost.restore_into(app)
    assert state_of(app) == state_of(lost.app)


def test_aliases_are_set_and_removed_again(lost, app_on_each_store):
    for pattern in ("*.shop.example", "old.example"):
        lost.app.http.put(f"/v1/aliases/{pattern}", json={"site": "shop"}).raise_for_status()
    lost.app.http.delete("/v1/aliases/old.example").raise_for_status()
    lost.restore_into(app := app_on_each_store)
    assert app.get("/v1/aliases")["aliases"] == {"*.shop.example": "shop"}
    assert not app.store.journal.unpublished(1) and not app.parts.catching_up.take(lost.entries)


def test_replay_stays_switched_off(lost, app):
    lost.learn(cancel_order(1))
    lost.do(f"{SITE}/replay", on=False)
    lost.restore_into(app)
    assert app.get(f"{SITE}/replay")["site_off"] == lost.app.get(f"{SITE}/replay")["site_off"] is not None


@pytest.mark.parametrize(
    ("path", "order"),
    [("/v1/forget", {"runs": ["add-Lamp"]}), ("/v1/runs/add-Lamp/outcome", {"success": False})],
)
def test_an_edit_brings_back_no_run_that_was_later_forgotten_or_failed(lost, app_on_each_store, path, order):
    lost.learn(cancel_order(1), add_product("Lamp"))
    rollback_undone(lost)
    lost.do(path, **order)
    lost.restore_into(app := app_on_each_store)
    assert app.controls() == lost.app.controls() and "Save product" not in app.controls()
    assert ("Save product" in repr(contents(app.store))) == ("success" in order)


def test_a_rollback_holds_where_the_workflow_is_learned_under_another_id(lost, app):
    lost.learn(cancel_order(1), add_product("Lamp"), add_product("Desk"))
    lost.do(f"{SITE}/rollback", to=1)
    lost.runs.reverse()
    lost.restore_into(app)
    assert app.controls() == lost.app.controls()


def test_forget_reaches_an_entry_that_waits_for_kafka(app):
    app.learn(add_product("Lamp"))
    app.post(f"{SITE}/rollback", to=0)
    assert "Save product" in repr(contents(app.store)["journal"])
    app.post("/v1/forget", runs=["add-Lamp"])
    assert "Save product" not in repr(contents(app.store))


def test_a_new_edit_is_not_undone_by_an_older_one_that_is_due(lost, app):
    lost.learn(cancel_order(1))
    lost.app.policy(off=True)
    lost.publish()
    app.parts.catching_up.take(lost.entries)
    app.policy(off=False)
    lost.restore_into(app)
    assert "Cancel order" in app.controls()


def test_replicas_that_catch_up_together_repeat_an_edit_once(lost, app_on_each_store):
    app = app_on_each_store
    lost.learn(cancel_order(1), add_product("Lamp"))
    rolled_back(lost)
    app.learn(cancel_order(1), add_product("Lamp"))
    assert app.parts.catching_up.take(lost.entries * 2) == 1 and not app.parts.catching_up.take(lost.entries)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: app.parts.catching_up.finish(), range(4)))
    assert len(app.store.events.page("default", kinds=["rollback"])) == 1


def test_runs_that_are_dropped_while_catching_up_are_counted(lost, app):
    def counts():
        results = ("recorded", "duplicate", "forgotten")
        return Counter(
            {one: REGISTRY.get_sample_value("awmd_runs_total", {"result": one}) for one in results}
        )

    lost.learn(cancel_order(1), cancel_order(2), cancel_order(3, user="ann"))
    app.learn(cancel_order(1))
    app.post("/v1/forget", user="ann")
    before = counts()
    lost.restore_into(app)
    assert counts() - before == {"recorded": 1, "duplicate": 1, "forgotten": 1}
