"""An operator can read a repair, and find in the history whatever its pages show."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from awmd.core.model.tokens import Token
from awmd.web.access import Caller
from awmd.web.console import inputs, logs, narrowing, versions
from tests.cli.conftest import cli  # noqa: F401
from tests.support.forms import words
from tests.support.runs import add_product, cancel_order, confirmed, create_coupon

API = "/v1/sites/shop"


def redesigned(number, id=None, success=True):
    echo = {"workflows": [id], "stops": [{"workflow": id, "step": 3}], "replayed": id} if id else None
    run = cancel_order(number, success=success, memory=echo)
    run["steps"][3]["target"]["name"] = "Annul"
    return confirmed(run)


@pytest.fixture
def repaired(app_on_each_store):
    """Failures take the workflow out of service, and later successes bring it back."""
    app = app_on_each_store
    app.learn(*(confirmed(cancel_order(number)) for number in (1, 2, 3)))
    app.id = app.memory()["workflows"][0]["id"]
    first_met = {"started_at": str(datetime.now(UTC) - timedelta(minutes=12))}
    app.learn(redesigned(10, app.id, success=False) | first_met)
    app.learn(*(redesigned(number, app.id, success=False) for number in range(11, 20)))
    assert not app.controls()
    app.learn(*(redesigned(number) for number in range(20, 24)))
    [app.event] = app.get("/v1/events", kind="repaired")["events"]
    return app


def test_a_repair_reads_as_before_and_after_wherever_an_operator_looks(repaired, cli, monkeypatch):  # noqa: F811
    app, version = repaired, repaired.event["version"]
    [change] = app.get(f"{API}/changes")["changes"]
    assert [step["target"]["name"] for step in change["before"] + change["after"]] == [
        "Cancel order",
        "Annul",
    ]
    [touched] = change["workflows"]
    assert (touched["id"], touched["step"], touched["recovery_seconds"] // 60) == (app.id, 3, 12)

    assert "repaired just now" in words(app.http.get("/"))
    row = f"click button Cancel order click button Annul cancel_order step 4, v{version} : 12 min, "
    assert row in words(app.http.get("/sites/shop")) and row in words(app.http.get("/sites/shop/changes"))
    for search, is_found in (('button "Annul"', True), ("click button cancel", True), ("Search", False)):
        assert (row in words(app.http.get("/sites/shop/changes", params={"search": search}))) == is_found

    diff = app.http.get(f"/sites/shop/diff?after={version}")
    assert [diff.text.count(f'<li class="{kind}"') for kind in ("same", "removed", "added")] == [3, 1, 1]
    assert "4 − click button Cancel order" in words(diff) and "4 + click button Annul" in words(diff)

    events = words(app.http.get("/audit?site=shop"))
    assert 'Before button "Cancel order" After button "Annul"' in events and "{'" not in events
    assert "step 4 of cancel_order" in events and "Step 4" in events and "Step 3" not in events

    monkeypatch.setenv("AWMD_STORE", app.parts.settings.store.get_secret_value())
    assert f"cancel_order, step 4, version {version}: repaired after 12 min" in cli("changes", "shop").out
    assert '-   4. click button "Cancel order"' in cli("diff", "shop", version - 1, version).out
    assert json.loads(cli("sites", "--json").out)["sites"][0]["repaired_at"] == app.event["at"]

    app.post("/v1/forget", runs=["cancel-1", "cancel-2", "cancel-3"])
    assert "Cancel order" not in json.dumps(app.get(f"{API}/changes"))


def test_runs_that_finished_alone_and_stops_stand_apart_from_successes(app):
    app.learn(*(confirmed(cancel_order(number)) for number in (1, 2, 3)))
    id = app.memory()["workflows"][0]["id"]
    served = {"workflows": [id], "followed": [id]}
    echoes = [served, served, served | {"finished": [id]}, served | {"stops": [{"workflow": id, "step": 1}]}]
    app.learn(*(confirmed(cancel_order(10 + n, memory=echo)) for n, echo in enumerate(echoes)))
    page = words(app.http.get(f"/sites/shop/workflows/{id}"))
    assert "3 succeeded with no stop" in page and "Finished alone 1 run Stopped 1 run" in page


@pytest.mark.parametrize(
    ("search", "numbers", "events"),
    [
        ("save_product", [4, 2], [4, 2]),
        ("ISSUE_COUPON", [4, 3], [4, 3]),
        ('called "Über', [2], []),
        ("removed", [4], []),
        ("v3", [3], [3]),
        ("rollback  a wrong", [4], [4]),
        ("cancel-1", [1], [1]),
        ("reason", [], []),
    ],
)
def test_a_search_finds_what_the_rows_show_and_not_their_fields_names(app, search, numbers, events):
    app.learn(cancel_order(1), add_product("Überlampe", id="second"), create_coupon("TEN"))
    app.post(f"{API}/rollback", to=1, reason="A wrong turn")
    for path, expected in (("/sites/shop/versions", numbers), ("/audit", events)):
        page = app.http.get(path, params={"search": search, "learning": "on", "site": "shop"}).text
        assert [number for number in (4, 3, 2, 1) if f">v{number}</a>" in page] == expected


def test_a_search_that_gives_up_says_so(app, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_SEARCHED", 2)
    monkeypatch.setattr(inputs, "_SEARCHED_AT_ONCE", 1)
    app.learn(cancel_order(1), add_product("Lamp"), create_coupon("TEN"))
    assert "Only the latest 2 were searched" in words(
        app.http.get("/sites/shop/versions?search=cancel_order")
    )


@pytest.mark.parametrize("search", ["frozen", "Frozen yes", "holdout", "holdout share 0.2"])
def test_a_search_finds_an_event_by_its_details_as_they_are_shown(app, search):
    app.policy(frozen=True, holdout_share=0.2, reason="For the sale")
    app.policy(approval=True, reason="Another matter")
    found = words(app.http.get("/audit", params={"search": search}))
    assert "For the sale" in found and "Another matter" not in found


def test_a_canary_is_shown_and_found_by_the_goal_that_taught_it(app):
    app.learn(cancel_order(1))
    app.policy(release="canary")
    app.learn(run := add_product("Lamp"))
    shown = f"canary learned from {run['goal']}"
    assert shown in words(app.http.get("/sites/shop/versions", params={"search": shown}))


def test_a_search_passes_over_no_row_that_has_its_word(repaired, monkeypatch):
    app = repaired
    app.policy(release="canary", hosts=["Shop.example"], reason="Für den Verkauf")
    app.learn(add_product("Überlampe", id="second"), create_coupon("TEN"))
    app.post(f"{API}/workflows/{app.id}/pin")
    app.post(f"{API}/rollback", to=app.get(API)["version"])
    for frozen in (True, False):
        app.policy(frozen=frozen, reason="For the sale")
    row, lines = app.store.sites.get("default", "shop"), {}
    for module, name in ((versions, "version_lines"), (logs, "event_lines")):
        monkeypatch.setattr(module, name, noting(getattr(module, name), lines.setdefault(name, [])))
    app.http.get("/sites/shop/versions"), app.http.get("/audit?site=shop&learning=on")
    visit = Caller(app.services, Token(name="reader", scopes=["read"], namespaces=["default"]), "default")

    def clues(line):
        return {narrowing.clue_in(word) for word in line.words.split()} - {""}

    assert len(lines["version_lines"]) > 5 and len(lines["event_lines"]) > 10
    for line in lines["version_lines"]:
        for word in (*line.words.split(), *line.words.splitlines(), *re.findall(r"\d+", line.words)):
            assert narrowing.version_reader(visit, row, word)([line.version.version]) == [line.version], word
    for line in lines["event_lines"]:
        for clue in clues(line):
            whole = narrowing.sites_naming(visit, None, clue)
            assert line.event in app.store.events.page("default", search=clue, unsearched=whole), clue
    assert not narrowing.version_reader(visit, row, "nowhere")(range(row.head + 1))


def test_a_search_of_versions_finds_a_goal_by_its_number_and_a_workflow_by_its_name(app_on_each_store):
    app = app_on_each_store
    app.learn(run := cancel_order(1), add_product("Lamp"), create_coupon("TEN"))
    for search, expected in ((run["goal"], [1]), ("ISSUE_COUPON", [3]), ("nowhere", [])):
        page = app.http.get("/sites/shop/versions", params={"search": search}).text
        assert [number for number in (3, 2, 1) if f">v{number}</a>" in page] == expected


def noting(function, results):
    def noted(*arguments, **options):
        results.extend(found := function(*arguments, **options))
        return found

    return noted
