"""One user's values, wordings and ways reach no other, though they are part of everyone's workflow."""

import pytest

from awmd.formats.exchange import FORMS
from tests.contracts.shop import MARK, by_way_of, first, reworded
from tests.support.routes import routes
from tests.support.scene import add_tokens, bearer, whole_app
from tests.support.writes import cancel_order, loaded

HERS = f"Annul purchase {{}} for {MARK}"
READ, OPERATE = bearer("read"), bearer("operate")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    location = tmp_path_factory.mktemp("users") / "store.db"
    add_tokens(location)
    with whole_app(location) as app:
        app.learn(cancel_order(1, id="r1"), cancel_order(2), *(reworded(n, HERS, user="ann") for n in (3, 4)))
        app.http.headers.update(READ)
        yield app


@pytest.mark.parametrize("user", ["ann", "bob", None])
def test_her_wording_runs_alone_for_her_and_is_served_to_nobody_else(shared, user):
    answer = shared.memory(goal=HERS.format(77), **{"user": user} if user else {})

    assert (MARK in str(answer)) == any(one["replayable"] for one in answer["workflows"]) == (user == "ann")


def test_no_route_shows_it_to_a_reader(shared):
    newest = shared.memory()["version"]
    for route in (one for one in routes("") if one.scope == "read"):
        for form in FORMS if "export" in route.path else ["json"]:
            answer = route.send(shared.http, READ, format=form, before=1, after=newest)
            assert answer.status_code == 200 and MARK not in answer.text, str(route)


@pytest.mark.parametrize("form", FORMS)
def test_only_an_operators_export_that_can_name_its_owner_holds_it(shared, form):
    text = shared.http.get(f"/v1/sites/shop/export?format={form}", headers=OPERATE).text

    assert (MARK in text) == (form == "json")


@pytest.mark.parametrize(
    "hers",
    [by_way_of(f"{MARK} desk", 3, user="ann"), cancel_order(3, loaded("desk", MARK, "hidden"), user="ann")],
    ids=["a way", "a value"],
)
def test_what_only_her_run_had_is_not_in_what_others_replay(app, hers):
    app.learn(cancel_order(1, user="bob"), cancel_order(2, user="cy"), hers)

    assert first(app, user="di")["replayable"]
    assert MARK not in str([app.memory(goal="Cancel order 77", user="di"), app.memory()])


def test_a_task_that_one_user_taught_is_hers_alone_until_another_has_done_it(app):
    app.learn(cancel_order(1, user="ann"), cancel_order(2, user="ann"))
    assert first(app, user="ann")["replayable"]
    assert app.memory(goal="Cancel order 77", user="bob")["workflows"] == []

    app.learn(cancel_order(3, user="bob"))

    assert first(app, user="cy")["replayable"]
