"""The sub-routines that the model finds."""

import pytest

from tests.judge.changes import answer, changed, describe, ids_in, induce, names, served
from tests.support.runs import add_product, cancel_order, confirmed
from tests.support.stores import contents
from tests.support.writes import recorded

FIND = {"change": "share", "name": "find_order", "description": "Looks one order up.", "first": 1, "last": 2}


def order(verb, number, menu="Orders", **fields):
    run = cancel_order(number, id=f"{verb}-{number}", **fields) | {"goal": f"{verb} order {number}"}
    run["steps"][0]["target"]["name"], run["steps"][-1]["target"]["name"] = menu, f"{verb} order"
    return run


def orders(*verbs, **fields):
    return [order(verb, number, **fields) for verb in verbs for number in (41, 42)]


# A task with a contract is shown with a shortcut of two steps first.
@pytest.mark.parametrize(("report", "span"), [(dict, {}), (recorded, {"first": 3, "last": 4})])
async def test_it_is_a_real_stretch_that_guides_a_new_task_and_can_be_called(server, start, report, span):
    app = start()
    app.learn(*map(report, orders("Cancel", "Refund")))
    before = served(app, goal="Cancel order 7")["cancel_order"]

    await changed(server, app, **FIND | span, renamed=[{"old": "order", "new": "number"}])

    part = served(app, goal="Archive order 7")["find_order"]
    assert (names(part), part["parameters"]) == (["Orders", "Find an order"], ["number"])
    called = served(app, task="find_order", inputs='{"number": "7"}')["find_order"]
    assert (called["arguments"], called["replayable"]) == ({"number": "7"}, False)
    known = served(app, goal="Cancel order 7")
    assert "find_order" not in known
    assert known["cancel_order"] | {"revision": ""} == before | {"revision": "", "uses": [part["id"]]}


async def test_later_tasks_and_sub_routines_build_on_it(server, start):
    app = start()
    app.learn(*orders("Cancel", "Refund"))
    await changed(server, app, **FIND)
    app.learn(*orders("Print"))

    await changed(server, app, **FIND | {"name": "open_order", "last": 3})

    assert "Steps 1 to 2 are the sub-routine find_order." in server.requests[-1].text
    assert "other tasks that take this step and the next: 2" in server.requests[-1].text
    all = served(app)
    assert all["open_order"]["uses"] == [all["find_order"]["id"]]
    assert set(all["print_order"]["uses"]) == {all["find_order"]["id"], all["open_order"]["id"]}


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"last": 4}, "fewer than two tasks"),
        ({"last": 1}, "2 or more steps"),
        ({"last": 9}, "2 or more steps"),
        ({"first": None}, "2 or more steps"),
        ({"description": "See evil.example"}, "no address"),
    ],
)
async def test_one_that_no_two_tasks_take_is_refused(server, start, fields, told):
    app = start()
    app.learn(*orders("Cancel", "Refund"))

    assert told in await changed(server, app, **FIND | fields)
    assert len(served(app)) == 2


async def test_it_is_not_added_twice(server, start):
    app = start()
    app.learn(*orders("Cancel", "Refund"))
    await changed(server, app, **FIND)
    app.learn(*orders("Print"))

    assert "already" in await changed(server, app, **FIND)


@pytest.mark.parametrize("other", [{"user": "bob"}, {"success": None, "claimed_success": True}])
async def test_it_rests_on_no_task_that_its_users_are_not_served(server, start, other):
    start(model=None).learn(*orders("Refund", **other))
    app = start()
    app.learn(*orders("Cancel"))

    assert "fewer than two tasks" in await changed(server, app, **FIND)


async def test_one_users_is_served_to_no_other(server, start):
    app = start()
    app.learn(*orders("Cancel", "Refund", user="ann"), order("Cancel", 43, user="ann"))

    await changed(server, app, **FIND)

    assert "find_order" in served(app, user="ann")
    assert served(app) == served(app, user="bob") == {}


async def test_it_goes_when_the_site_is_no_longer_everyones(server, start):
    app = start()
    app.learn(*orders("Cancel", "Refund", user="ann"))
    app.policy(shared=True)
    await changed(server, app, **FIND)
    assert "find_order" in served(app, user="bob")

    app.policy(shared=False)

    assert served(app, user="bob") == {}


async def test_it_goes_when_no_task_takes_it_any_more(server, start):
    app = start()
    app.learn(*orders("Cancel", "Refund"))
    await changed(server, app, **FIND)

    app.learn(*(order("Cancel", number, "Sales") for number in range(50, 62)))
    assert "find_order" in served(app)
    app.learn(*(order("Refund", number, "Sales") for number in range(50, 62)))

    assert set(served(app)) == {"cancel_order", "refund_order"}


async def test_it_outlasts_relearning_and_goes_with_its_runs(server, start):
    app = start()
    app.learn(*map(confirmed, orders("Cancel", "Refund")))
    await changed(server, app, **FIND)
    before = served(app)

    app.relearn()
    assert "find_order" in before and served(app) == before
    app.post("/v1/forget", runs=["Cancel-41", "Refund-41"])

    assert set(served(app)) == {"cancel_order", "refund_order"}
    assert "Looks one order up" not in repr(contents(app.store))


async def test_a_rollback_of_it_sticks_and_holds_up_no_task(server, start):
    app = start()
    app.learn(*orders("Cancel", "Refund"))
    version = app.memory()["version"]
    await changed(server, app, **FIND)

    app.post("/v1/sites/shop/rollback", to=version)
    app.learn(*orders("Print"), add_product("Mug"))
    await changed(server, app, **FIND)

    assert "find_order" not in served(app)
    assert {"Cancel order", "Refund order", "Print order"} <= app.controls()


async def test_in_the_papers_setting_one_answer_describes_tasks_and_finds_what_they_share(server, start):
    app = start(model_induction="only")
    app.learn(*orders("Cancel", "Refund"))
    server.respond = lambda request: answer(
        describe(ids_in(request)[0], **FIND), *map(describe, ids_in(request))
    )

    assert await induce(app) == 3
    assert "find_order" in served(app)
