"""An operator's decision belongs to the task, whatever wordings, users and merges come after it."""

import pytest

from tests.support import runs, writes
from tests.support.merging import ADDRESS, HALVES, MENU, asked_for, merging_run, retirement, teach_apart

SITE = "/v1/sites/shop"
USUAL, POLITE = "Cancel order {}", "Please cancel order {}"
USERS = (None, "ann", "bob", "cleo")

either_kind = pytest.mark.parametrize("kind", [runs, writes], ids=["steps", "writes"])
either_half = pytest.mark.parametrize("half", HALVES, ids=["menu", "address"])
either_order = pytest.mark.parametrize("order", [HALVES, HALVES[::-1]], ids=["menu first", "address first"])


@pytest.fixture
def app(app_on_sqlite):
    return app_on_sqlite


def teach_with_own_wording(app, kind):
    """Gives the task's id."""
    app.learn(kind.cancel_order(101, user="ann"), kind.cancel_order(102, user="bob"))
    app.learn(kind.cancel_order(110, user="ann") | {"goal": POLITE.format(110)})
    id = asked_for(app, USUAL)["id"]
    assert asked_for(app, POLITE, "ann")["id"] == id
    assert "Please" not in str(app.memory(user="bob"))
    return id


def teach_more(app, kind):
    for number, user in enumerate(USERS, 120):
        app.learn(kind.cancel_order(number, user=user) | {"goal": POLITE.format(number)})


def everything_asked_for(app, *wordings):
    return [asked_for(app, wording, user) for wording in wordings for user in USERS]


@either_kind
def test_disabling_reaches_a_users_own_wording(app, kind):
    id = teach_with_own_wording(app, kind)

    app.post(f"{SITE}/workflows/{id}/disable")

    assert not app.memory(user="ann")["workflows"]
    teach_more(app, kind)
    app.relearn()
    assert not any(app.memory(user=user)["workflows"] for user in USERS)
    app.post(f"{SITE}/unblock", ids=[id])
    assert asked_for(app, POLITE, "ann")["id"] == id


@either_kind
def test_an_edit_reaches_a_users_own_wording(app, kind):
    id = teach_with_own_wording(app, kind)
    draft = app.get(f"{SITE}/workflows/{id}")["workflow"]
    draft["steps"][-1]["target"]["name"] = "Call off"

    app.http.put(f"{SITE}/workflows/{id}", json={"workflow": draft}).raise_for_status()

    for _ in range(2):
        (served,) = app.memory(goal=POLITE.format(77), user="ann")["workflows"]
        assert "77" in served["arguments"].values()
        assert served["steps"][-1]["target"]["name"] == "Call off"
        assert "'name': 'Cancel order'" not in str(served)
        teach_more(app, kind)


def test_replay_stays_off_for_a_second_user_and_a_new_wording(app):
    app.learn(*(writes.cancel_order(number, user="ann") for number in (101, 102)))
    first = asked_for(app, USUAL, "ann")
    assert first["replayable"]

    app.post(f"{SITE}/replay", on=False, workflow=first["id"])
    app.learn(writes.cancel_order(103, user="bob"))
    teach_more(app, writes)

    for one in everything_asked_for(app, USUAL, POLITE):
        assert one["id"] == first["id"] and "switched replay off" in one["why_not"]
    app.post(f"{SITE}/replay", on=True, workflow=first["id"])
    assert all(one["replayable"] for one in everything_asked_for(app, USUAL, POLITE))


@either_order
def test_the_older_id_stays_and_the_other_stands_for_it(app, order):
    older, younger = teach_apart(app, order).values()

    app.learn(merging_run("ann"))

    for _ in range(2):
        assert [one["id"] for one in app.memory()["workflows"]] == [older]
        assert {one["id"] for one in everything_asked_for(app, *HALVES)} == {older}
        app.relearn()
    app.post(f"{SITE}/workflows/{younger}/disable")
    assert not app.memory()["workflows"]


@either_order
@either_half
def test_replay_stays_off_through_a_merge(app, order, half):
    ids = teach_apart(app, order)
    app.post(f"{SITE}/replay", on=False, workflow=ids[half])

    app.learn(merging_run("ann"), merging_run("bob"))

    for one in everything_asked_for(app, *HALVES):
        assert "switched replay off" in one["why_not"]
        assert app.get(f"{SITE}/workflows/{one['id']}")["replay"]["off"]
    app.post(f"{SITE}/replay", on=True, workflow=ids[half])
    assert all(one["replayable"] for one in everything_asked_for(app, *HALVES))
    assert not app.get(f"{SITE}/replay")["workflows_off"]


@either_order
@either_half
def test_a_task_stays_disabled_through_a_merge(app, order, half):
    ids = teach_apart(app, order)
    app.post(f"{SITE}/workflows/{ids[half]}/disable")
    assert len(app.memory()["workflows"]) == 1

    app.learn(merging_run("ann"), retirement(MENU, "cleo"), retirement(ADDRESS, "cleo"))

    assert not any(app.memory(user=user)["workflows"] for user in USERS)
    app.post(f"{SITE}/unblock", ids=[ids[half]])
    assert {one["id"] for one in everything_asked_for(app, *HALVES)} == {ids[order[0]]}


@either_order
@either_half
def test_a_pin_on_one_of_two_that_merge_leaves_both_in_service(app, order, half):
    ids = teach_apart(app, order)
    app.post(f"{SITE}/workflows/{ids[half]}/pin")
    pinned = asked_for(app, half)["revision"]

    app.learn(merging_run("ann"), merging_run("bob"))

    for _ in range(2):
        assert all(everything_asked_for(app, *HALVES))
        assert asked_for(app, half)["revision"] == pinned
        app.relearn()
    app.post(f"{SITE}/workflows/{ids[half]}/unpin")
    assert all(everything_asked_for(app, *HALVES))
    app.learn(merging_run("cleo"))
    assert {one["id"] for one in everything_asked_for(app, *HALVES)} == {ids[order[0]]}


@either_order
def test_a_merge_that_is_rolled_back_leaves_both_in_service(app, order):
    ids, apart = teach_apart(app, order), app.memory()["version"]
    app.learn(merging_run("ann"))

    app.post(f"{SITE}/rollback", to=apart)
    app.learn(retirement(order[0], "cleo", "Kindly " + order[0]), merging_run("bob"))

    assert {half: asked_for(app, half)["id"] for half in HALVES} == ids
    app.post(f"{SITE}/unblock")
    assert [one["id"] for one in app.memory()["workflows"]] == [ids[order[0]]]


def test_a_task_stays_disabled_when_the_runs_that_first_taught_it_are_forgotten(app):
    app.learn(runs.cancel_order(101, user="ann"))
    id = app.memory(user="ann")["workflows"][0]["id"]
    app.post(f"{SITE}/workflows/{id}/disable")
    app.learn(runs.cancel_order(102, user="bob"), runs.cancel_order(103, user="cleo"))

    app.post("/v1/forget", user="ann")

    assert not app.memory(user="bob")["workflows"]
    app.post("/v1/forget", runs=["cancel-102", "cancel-103"])
    assert not app.get(f"{SITE}/blocks")["blocks"]
