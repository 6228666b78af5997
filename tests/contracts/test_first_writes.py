"""A task that was learned from steps alone keeps its id, and what hangs on that, once runs have writes."""

import pytest

from tests.contracts.shop import SITE, act, first, stored
from tests.support import runs, writes
from tests.support.memory import Memory
from tests.support.writes import cancel_by_address, cancel_order


@pytest.fixture
def id(app):
    app.learn(*map(runs.cancel_order, (1, 2, 3)))
    return first(app)["id"]


def record(app):
    app.learn(cancel_by_address(41), cancel_order(42))


@pytest.mark.parametrize("is_relearned", [False, True])
def test_it_keeps_its_id_and_its_names_and_comes_to_run_alone(app, id, is_relearned):
    before = first(app)

    record(app)
    if is_relearned:
        app.relearn()

    assert [one["id"] for one in app.memory()["workflows"]] == [id]
    assert (first(app)["name"], first(app)["arguments"]) == (before["name"], before["arguments"])
    assert first(app)["replayable"]


def test_its_earlier_runs_do_not_count_towards_replay(app, id):
    app.learn(cancel_order(41))

    assert "1 of the 2" in first(app)["why_not"]


def test_its_switch_holds(app, id):
    app.post(f"{SITE}/replay", on=False, workflow=id)

    record(app)

    assert first(app)["contract"] and "switched replay off" in first(app)["why_not"]


def test_its_block_holds(app, id):
    act(app, id, "disable")

    record(app)

    assert app.memory()["workflows"] == []
    app.post(f"{SITE}/unblock")
    assert (first(app)["id"], first(app)["replayable"]) == (id, True)


def test_its_pin_holds(app, id):
    act(app, id, "pin")
    pinned = stored(app, id)

    record(app)

    assert [one["id"] for one in app.memory()["workflows"]] == [id] and stored(app, id) == pinned
    assert "unpin it" in first(app)["why_not"]


def test_later_runs_with_steps_alone_neither_take_its_contract_nor_make_a_twin(app, id):
    record(app)

    app.learn(*map(runs.cancel_order, range(50, 55)))

    assert [one["id"] for one in app.memory()["workflows"]] == [id] and first(app)["replayable"]


def test_a_rollback_to_before_its_contract_sticks(app, id):
    version = app.memory()["version"]
    record(app)

    effect = app.post(f"{SITE}/rollback", to=version)["effect"]
    app.learn(cancel_order(43), cancel_order(44))

    assert "With no contract" in effect and not first(app)["contract"]


@pytest.mark.parametrize(("teacher", "asker"), [(None, None), ("*", "bob")])
def test_one_users_run_with_writes_does_not_take_it_from_everyone_else(app, teacher, asker):
    app.learn(*(runs.cancel_order(number, user=teacher) for number in (1, 2, 3)))

    app.learn(cancel_order(41, user="ann"))

    asked = {"goal": "Cancel order 77"} | ({"user": asker} if asker else {})
    assert [one["arguments"] for one in app.memory(**asked)["workflows"]] == [{"order": "77"}]


def test_a_log_that_another_wordings_run_shows_the_page_to_send_by_itself_is_not_the_tasks_write():
    def with_log(document, cause):
        log = writes.write("/log", writes.field("source", "list", "")) | {"cause": cause}
        document["steps"][0]["evidence"] = {"writes": [log]}
        return document

    memory = Memory(
        with_log(writes.cancel_order(41), "page"),
        with_log(writes.cancel_order(42) | {"goal": "Call off order 42"}, ""),
    )

    (served,) = memory.serve("Call off order 7").workflows
    contract = served.shown.cases[0].contract
    assert (len(contract.writes), [one.is_pages_own for one in contract.passing]) == (1, [True])


def test_a_goal_that_has_another_number_than_its_input_does_not_run_alone():
    memory = Memory(cancel_order(41), cancel_order(42))

    def why_not(number):
        return (
            memory.serve("Cancel order 7", task="cancel_order", inputs={"order": number}).workflows[0].why_not
        )

    assert (why_not("7"), "another order" in why_not("8")) == (None, True)
