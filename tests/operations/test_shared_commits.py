"""Runs of several sites in one call of the inducer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import event

from awmd.core.learner import Learner
from awmd.core.model.errors import Defect
from awmd.core.model.runs import Run
from awmd.stream.site_queues import SiteQueues
from tests.support.app import running_app
from tests.support.bugs import break_learning
from tests.support.daemon import eventually
from tests.support.runs import add_product, cancel_order, create_coupon

SITES = ("a", "b", "c")


class Fleet:
    """An inducer that has three sites in memory, with one run each."""

    def __init__(self, app):
        self.app, self.inducer = app, app.parts.inducer()
        self.learn(*on_each(cancel_order, "1"))

    def judged(self, *runs):
        return [self.app.parts.judge().judge_run(Run.from_document(run), datetime.now(UTC)) for run in runs]

    def learn(self, *runs):
        return [run.id for run in self.inducer.learn(self.judged(*runs))]

    def counts(self):
        return [self.app.store.sites.get("default", site).summary.runs for site in SITES]


def on_each(task, value):
    return [task(value, site=site, id=f"{site}-{value}") for site in SITES]


@pytest.fixture
def fleet(app_on_each_store):
    return Fleet(app_on_each_store)


def test_sites_share_one_commit_and_each_keeps_its_order(fleet):
    commits = []
    event.listen(fleet.app.store.database.engine, "commit", commits.append)
    fleet.learn(*on_each(add_product, "Lamp"), *on_each(create_coupon, "TEN"))
    assert len(commits) == 1
    for site in SITES:
        versions = fleet.app.get(f"/v1/sites/{site}/versions")["versions"]
        assert [one["runs"] for one in versions] == [[f"{site}-TEN"], [f"{site}-Lamp"], [f"{site}-1"]]
        assert fleet.app.get(f"/v1/runs/{site}-Lamp")["site"] == site
        assert {"Cancel order", "Save product"} <= fleet.app.controls(site)


def test_an_id_counts_once_in_a_namespace_whatever_its_site(fleet):
    twins = [cancel_order(2, site=site, id="twin") for site in SITES]
    abroad = cancel_order(2, site="a", id="twin", namespace="eu")
    assert fleet.learn(*on_each(cancel_order, "1"), *twins, abroad) == ["twin", "twin"]
    assert fleet.counts() == [2, 1, 1]


@pytest.mark.parametrize("while_deciding", [False, True])
def test_another_writers_change_to_one_site_stands_and_no_run_is_lost(fleet, monkeypatch, while_deciding):
    changes, observe = [lambda: fleet.app.policy("b", frozen=True)], Learner.observe

    def observe_after_change(*arguments):
        while changes:
            changes.pop()()
        observe(*arguments)

    if not while_deciding:
        changes.pop()()
    monkeypatch.setattr(Learner, "observe", observe_after_change)
    assert sorted(fleet.learn(*on_each(add_product, "Lamp"))) == ["a-Lamp", "b-Lamp", "c-Lamp"]
    assert fleet.counts() == [2, 2, 2]
    assert ["Save product" in fleet.app.controls(site) for site in SITES] == [True, False, True]


async def test_a_bug_on_one_site_costs_only_its_run(fleet, monkeypatch):
    async def learn(runs):
        fleet.inducer.learn(runs)

    break_learning(monkeypatch, "Unlearned")
    runs = fleet.judged(*on_each(cancel_order, "2"), add_product("Unlearned", site="b"))
    outcomes = await asyncio.gather(*map(SiteQueues(learn).learn, runs), return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [type(None)] * 3 + [Defect]
    assert fleet.counts() == [2, 2, 2]


def test_no_site_is_kept_locked_while_waiting_for_another(postgres):
    """`forget` and a new alias lock every site of a namespace, in any order."""
    with running_app(postgres.new_database()) as app, ThreadPoolExecutor() as pool:
        fleet, store = Fleet(app), app.store
        with store.database.write() as connection:
            store.sites.lock(connection, "default", "c")
            learning = pool.submit(fleet.learn, *on_each(cancel_order, "2"))
            eventually(lambda: fleet.counts() == [2, 2, 1], timeout=20)
            store.sites.lock(connection, "default", "a")
        assert len(learning.result()) == 3
        assert fleet.counts() == [2, 2, 2]
