"""Lists, forms and charts, without a browser."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.steps import WorkflowStep
from awmd.core.site.history import Cause
from awmd.store.runs import RunPoint
from awmd.web.console.charts import Chart, sparkline
from tests.support.app import running_app
from tests.support.runs import cancel_order
from tests.support.scene import NEWEST, csrf_of, furnish, held_workflow, saved, workflow

TEXT = "two\nlines, a \x07 and a space "
NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("pages") / "store.db") as app:
        furnish(app, TEXT)
        app.restore = saved(app)
        yield app


@pytest.fixture
def app(scene):
    scene.restore()
    return scene


def form_of(app, path):
    """The fields as a browser would send them."""
    page = app.http.get(path).text.partition(f'action="{path}"')[2].partition("</form>")[0]
    fields = re.findall(r'<input[^>]* name="([^"]+)"[^>]* value="([^"]*)"', page)
    return {name: html.unescape(value) for name, value in fields}


def served(app, id):
    row = app.store.sites.get("default", "shop")
    return app.store.versions.snapshot(row.id, row.stable).workflows.get(id)


def walk(app, path, pattern):
    found = []
    while path:
        page = app.http.get(path).text
        found.append(re.findall(pattern, page))
        following = re.search(r'rel="next" href="([^"]+)"', page)
        path = following and path.partition("?")[0] + html.unescape(following[1])
    return found


def test_lists_are_paged_and_keep_their_search_and_namespace(app_on_each_store):
    app = app_on_each_store
    with app.services.editor.edit("b", "shop", create=True) as edit:
        for n in range(120):
            cause = Cause("add", f"{'odd%' if n % 2 else 'even'} <{n}>", datetime.now(UTC))
            edit.site.publish({f"w{n}": workflow(f"w{n}", cause.reason)}, cause)
    odd = [str(n) for n in range(119, 0, -2)]
    for path in ("/sites/shop/versions", "/audit"):
        assert walk(app, f"{path}?namespace=b&search=D%25", r"/workflows/w(\d+)\?namespace=b") == [
            odd[:50],
            odd[50:],
        ]
    for path in ("/sites/shop/workflows?", "/sites/shop/diff?before=0&after=120&"):
        pages = walk(
            app, f"{path}namespace=b&search=odd", r'(?:<h3>|class="main">\s*).*/workflows/w(\d+)\?namespace=b'
        )
        assert [len(page) for page in pages] == [50, 10] and set(pages[0] + pages[1]) == set(odd)
    assert "There is no such page" in app.http.get("/sites/shop/versions?namespace=b&page=9").text


def test_an_edit_keeps_the_exact_text_of_what_was_left_alone(app):
    path, before = "/sites/shop/workflows/w1/edit", served(app, "w1")
    assert app.http.post(path, data=form_of(app, path) | {"name": "renamed"}).status_code == 200
    assert served(app, "w1") == before.revised(name="renamed", origin="operator", pinned=True)


def test_a_workflow_of_200_steps_can_be_edited(app):
    path, long = "/sites/shop/workflows/w1/edit", workflow("w1", "x", *[WorkflowStep(action="back")] * 198)
    app.http.put("/v1/sites/shop/workflows/w1", json={"workflow": long.model_dump()}).raise_for_status()
    assert app.http.post(path, data=form_of(app, path) | {"name": "renamed"}).status_code == 200
    assert (served(app, "w1").name, served(app, "w1").steps) == ("renamed", long.steps)


@pytest.mark.parametrize(
    ("typed", "status", "cause"),
    [
        ({"revision": "an older one"}, 409, "changed while you were editing"),
        ({"0.remove": "on", "1.remove": "on"}, 422, "a workflow needs a step"),
        ({"0.place": "first"}, 422, "place"),
    ],
)
def test_a_refused_edit_loses_nothing_that_was_typed(app, typed, status, cause):
    path, before = "/sites/shop/workflows/w1/edit", served(app, "w1")
    answer = app.http.post(
        path, data=form_of(app, path) | {"name": "new", "description": "Hard-won words"} | typed
    )
    assert answer.status_code == status
    assert cause in re.search('role="alert">(.*)', answer.text)[1] and "Hard-won words" in answer.text
    assert served(app, "w1") == before


def test_an_approval_is_only_for_the_revision_that_was_shown(app):
    form = form_of(app, "/sites/shop/held") | {"action": "approve"}
    with app.services.editor.edit("default", "shop") as edit:
        other, source = held_workflow("something else"), Source(run="r1", fingerprint="f", basis="check")
        edit.learner.admission.propose([Proposal(id="held", workflow=other, sources=(source,))])
        edit.learner.release(Cause("learned", "", datetime.now(UTC)))
    assert app.http.post("/sites/shop/held", data=form).status_code == 409
    assert served(app, "held") is None
    app.http.post("/sites/shop/held", data=form_of(app, "/sites/shop/held") | {"action": "reject"})
    assert other.revision in app.http.get("/sites/shop/blocks").text


def test_an_old_policy_page_undoes_nobodys_freeze(app):
    form = form_of(app, "/sites/shop/policy") | {"release": "immediate"}
    app.policy(frozen=True)
    app.http.post("/sites/shop/policy", data=form | {"hosts": "a.example, b.example", "holdout_share": "0.1"})
    policy = app.store.sites.get("default", "shop").policy
    assert (policy.frozen, policy.hosts, policy.holdout_share) == (True, ("a.example", "b.example"), 0.1)


def test_a_rollback_needs_a_reason(app):
    form = {"to": 0, "seen": NEWEST, "seen_stable": NEWEST - 1, "reason": " "}
    form["csrf"] = csrf_of(app.http.get("/sites/shop"))
    answer = app.http.post("/sites/shop/rollback", data=form)
    assert (answer.status_code, "needs a reason" in answer.text) == (422, True)
    assert served(app, "w1")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/sites/nowhere", 404, "There is no site"),
        ("/sites/shop/diff?before=1&after=99", 404, "There is no version 99"),
        ("/sites/shop/memory?version=99", 404, "There is no version 99"),
        ("/sites/shop/versions?page=0", 422, "Page: "),
        ("/sites/shop/rollback?to=99999999999999999999", 422, "To: "),
        ("/sites/shop/runs?search=%00", 422, "Search: "),
    ],
)
def test_a_refusal_is_a_page_that_names_the_cause(app, path, status, cause):
    answer = app.http.get(path)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert cause in answer.text


def test_a_site_that_is_not_learning_says_why(app):
    app.learn(*(cancel_order(n, site="unsure", success=None) for n in (7, 8)))
    assert "not learning: no outcomes and no model" in app.http.get("/sites/unsure").text


def test_the_chart_puts_a_dip_and_its_marks_where_they_happened():
    def at(n):
        return NOON + timedelta(seconds=n * n)

    verdicts = ["success"] * 500 + ["failure", "blocked"] * 50 + ["success"] * 401
    runs = [RunPoint(at(n), verdict, 3 if verdict == "success" else 9) for n, verdict in enumerate(verdicts)]
    events = [Cause(kind, "", at(n)).event("a") for kind, n in (("drift", 520), ("auto_rollback", 2000))]
    chart = Chart(runs, [(1, at(100)), (2, at(101)), (3, at(600))], events)
    assert {sample.success for sample in chart.samples if sample.x < 50 or sample.x > 66} == {1}
    assert {(sample.success, sample.steps) for sample in chart.samples if 55 <= sample.x < 60} == {(0, 9)}
    assert [(mark.x, mark.first, mark.last) for mark in chart.versions] == [(10, 1, 2), (60, 3, 3)]
    assert [(mark.x, mark.mark) for mark in chart.events] == [(52, "finding"), (100, "rollback")]


def test_a_repair_does_not_hide_the_finding_that_it_came_with():
    runs = [RunPoint(NOON + timedelta(seconds=n), "success", 3) for n in range(9)]
    chart = Chart(runs, [], [Cause(kind, "", NOON).event("a") for kind in ("repaired", "drift")])
    assert [(mark.x, mark.mark, mark.row) for mark in chart.events] == [(0, "repair", 1), (0, "finding", 0)]


def test_a_version_shows_the_goal_that_taught_it_until_that_run_is_forgotten(app):
    app.learn(cancel_order(7, site="books"))
    assert "Cancel order 7" in app.http.get("/sites/books/versions").text
    app.post("/v1/forget", runs=["cancel-7"])
    page = app.http.get("/sites/books/versions").text
    assert "Cancel order 7" not in page and "from run cancel-7" in page


@pytest.mark.parametrize("path", ["/sites/books/versions?", "/audit?site=books&"])
def test_a_workflows_history_is_found_by_the_name_that_the_page_shows(app, path):
    app.learn(cancel_order(7, site="books"))
    [workflow] = app.memory("books")["workflows"]
    app.post(f"/v1/sites/books/workflows/{workflow['id']}/pin")
    page = app.http.get(f"{path}search={workflow['name']}").text
    assert re.search(f"<td.*pin.*{workflow['name']}", page, re.DOTALL)
    assert "Nothing matches" in app.http.get(f"{path}search=another_name").text


def test_the_runs_that_a_page_names_are_found_by_id_and_not_by_reading_all(app):
    asked, engine = [], app.store.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    app.store.runs.find_all("default", [f"r{n}" for n in range(50)])
    statement, values = asked[-1]
    with engine.connect() as connection:
        [step] = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
    assert "(namespace=? AND id=?)" in step.detail


def test_a_sparkline_falls_with_the_latest_runs():
    line = sparkline("s" * 60 + "fu" * 20)
    assert (line[0], line[-1], sparkline("ssuuuu")) == ((0, 0), (100, 100), [])
