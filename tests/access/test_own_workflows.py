"""What one user's runs taught is shown to that user and to operators, on every route."""

import pytest

from awmd.formats.exchange import FORMS
from tests.support.routes import routes
from tests.support.runs import cancel_order, run, step
from tests.support.scene import add_tokens, bearer, call_tool, whole_app

WORD = "quillfeather"
GOAL = f"Open {WORD} and archive it"
READ, OPERATE = bearer("read"), bearer("operate")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    location = tmp_path_factory.mktemp("own") / "store.db"
    add_tokens(location)
    with whole_app(location) as app:
        steps = [step("click", "link", f"{WORD} notes", "/"), step("click", "button", "Archive", f"/{WORD}")]
        app.learn(run("r1", GOAL, steps, user="ann"), cancel_order(1, user="*"))
        added = app.http.get("/v1/sites/shop/diff?before=0&after=2", headers=OPERATE).json()["added"]
        [app.own] = [one for one in added if one["owner"]]
        # Their reasons name it, which the console spells out.
        for action in ("pin", "unpin"):
            path = f"/v1/sites/shop/workflows/{app.own['id']}/{action}"
            app.http.post(path, headers=OPERATE).raise_for_status()
        assert WORD in app.own["name"] + app.own["description"]
        yield app


@pytest.mark.parametrize("route", [one for one in routes("") if one.scope == "read"], ids=str)
def test_no_route_shows_it_to_a_reader(app, route):
    for form in FORMS if "export" in route.path else ["json"]:
        answer = route.send(app.http, READ, format=form)
        assert answer.status_code == 200
        assert WORD not in answer.text.lower() and app.own["name"] not in answer.text


def test_a_reader_cannot_search_for_it_or_ask_the_console_as_that_user(app):
    search = f"/sites/shop/versions?search={app.own['name']}"
    assert "Nothing matches" in app.http.get(search, headers=READ).text
    assert "Nothing matches" not in app.http.get(search, headers=OPERATE).text
    assert app.http.get("/sites/shop/memory?user=ann", headers=READ).status_code == 403


@pytest.mark.parametrize(
    "page", ["workflows", "diff?after=1", "workflows/{id}", "memory?user=ann&goal={goal}"]
)
def test_an_operator_sees_it_marked(app, page):
    text = app.http.get("/sites/shop/" + page.format(id=app.own["id"], goal=GOAL), headers=OPERATE).text
    assert app.own["name"] in text and ">one user's<" in text


@pytest.mark.parametrize("form", FORMS)
def test_only_the_export_that_can_name_its_owner_holds_it(app, form):
    text = app.http.get(f"/v1/sites/shop/export?format={form}", headers=OPERATE).text
    assert (WORD in text, app.own["owner"] in text) == (form == "json",) * 2


@pytest.mark.parametrize("user", ["ann", "bob", None])
def test_mcp_serves_it_to_that_user_alone(app, user):
    asked = {"site": "shop", "goal": GOAL, "user": user, "namespace": "default"}
    memory = call_tool(app.http, "get_memory", asked, READ).json()["result"]["structuredContent"]
    assert (WORD in memory["text"]) == (user == "ann")
