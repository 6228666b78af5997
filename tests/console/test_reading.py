"""A page says what is so: its numbers, its states, and why a goal is not served. Its search finds that."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.formats.amounts import percent
from tests.console.test_actions import API, canary, edit, shop  # noqa: F401
from tests.console.test_history import redesigned
from tests.support import writes
from tests.support.forms import said, words
from tests.support.replays import replayed, taught
from tests.support.runs import add_product, cancel_order, confirmed, create_coupon
from tests.support.scene import Letters

LAMP = 'Add a product called "Desk"'


@pytest.fixture
def site(shop):  # noqa: F811
    return shop


def tried(app, goal, **query):
    return words(app.http.get("/sites/shop/memory", params={"goal": goal, **query}))


@pytest.mark.parametrize(
    ("typed", "effect"),
    [
        ({"off": "on"}, "Memory is off: agents are served nothing."),
        ({"holdout_share": "0.004"}, "0.4% of runs are held out"),
        ({"canary_share": "0.05"}, "the canary, version 2, is served to 5% of runs"),
    ],
)
def test_a_policy_says_who_is_now_served_what(canary, typed, effect):  # noqa: F811
    notice = said(canary.press("/policy", "Save", **typed))
    assert effect in notice and "is the same" not in notice


def test_the_api_says_so_too_and_the_form_that_shares_are_fractions(site):
    assert site.policy(off=True)["effect"].startswith("Memory is off")
    assert site.policy(dry_run=True)["effect"] == "What is served is the same."
    assert words(site.page("/policy")).count("A fraction: 0.1 is 10%") == 2


def test_only_none_is_0_percent_and_only_all_100():
    shares = (0, 0.00001, 0.004, 0.025, 0.0999, 0.28, 0.9999, 1)
    assert [*map(percent, shares)] == ["0%", "under 0.01%", "0.4%", "2.5%", "10%", "28%", "99.9%", "100%"]


def claimed(name):
    return add_product(name, success=None, claimed_success=True)


def disabled(app):
    app.learn(add_product("Lamp"))
    app.post(f"{API}/workflows/{app.memory(goal=LAMP)['workflows'][0]['id']}/disable", reason="Too risky")


@pytest.mark.parametrize(
    ("prepare", "cause", "remedy"),
    [
        (lambda app: (app.policy(approval=True), app.learn(add_product("Lamp"))), "is held", "Approve it"),
        (disabled, "was disabled by", "Unblock it"),
        (
            lambda app: app.learn(claimed("Lamp"), claimed("Vase")),
            "it rests on 2 runs",
            "5 that agents claimed",
        ),
        (
            lambda app: (app.policy(release="canary"), app.learn(add_product("Lamp"))),
            "canary v2",
            "Promote it",
        ),
        (lambda app: (app.policy(frozen=True), app.learn(add_product("Lamp"))), "is frozen", "Unfreeze the"),
        (
            lambda app: app.learn(writes.add_product("Lamp", user="ann")),
            "only for the user",
            "Give that user",
        ),
    ],
)
def test_trying_a_goal_says_what_keeps_its_workflow_from_agents(site, prepare, cause, remedy):
    assert "has a wording that this goal fits" in tried(site, LAMP)
    prepare(site)
    notice = tried(site, LAMP).partition("is for this goal, but")[2]
    assert cause in notice and remedy in notice
    assert "is for this goal, but" not in tried(site, "Cancel order 9")


def test_trying_a_goal_says_that_drift_has_retired_its_workflow(app):
    app.learn(*(confirmed(cancel_order(number)) for number in (1, 2, 3)))
    id = app.memory()["workflows"][0]["id"]
    app.learn(*(redesigned(number, id, success=False) for number in range(10, 20)))
    assert re.search(r"drift has retired it, after \d+ observations at step 4", tried(app, "Cancel order 9"))


def test_sites_that_need_attention_come_first_and_are_found_by_their_state(app):
    def listed(search=""):
        return re.findall(
            r'class="strong" href="/sites/(\w+)', app.http.get("/", params={"search": search}).text
        )

    names = ("busy", "trial", "still", "manual", "waiting")
    app.learn(*(cancel_order(1, id=name, site=name) for name in names), cancel_order(2, site="busy"))
    app.policy("trial", release="canary")
    app.policy("waiting", approval=True)
    app.learn(add_product("Lamp", site="trial"), add_product("Vase", site="waiting"))
    app.policy("still", frozen=True)
    app.post("/v1/sites/manual/replay", on=False)
    assert listed() == ["waiting", "manual", "still", "trial", "busy"]
    searches = ("held", "replay off", "Frozen", "canary", "healthy")
    assert [listed(search) for search in searches] == [[name] for name in listed()]
    assert words(app.http.get("/sites/manual/versions")).startswith("manual replay off")


def test_the_list_of_workflows_says_which_replay(app):
    def found(search):
        return re.findall(
            r'workflows/\w+">(\w+)<', app.http.get(f"/sites/shop/workflows?search={search}").text
        )

    app.learn(taught(1), taught(2), writes.add_product("Lamp"), create_coupon("TEN"))
    assert app.memory(goal="Cancel order 9")["workflows"][0]["replayable"]
    states = ("runs alone", "earned 1 of 2", "never alone")
    verbs = [[name.partition("_")[0] for name in found(state)] for state in states]
    assert verbs == [["cancel"], ["save"], ["issue"]]
    app.post(f"{API}/replay", on=False)
    assert not found("runs alone") and "cancel_order" in found("replay off")


@pytest.mark.parametrize(
    "search", ['button "Cancel order"', "click button Void", "/orders", "revised", "pinned"]
)
def test_a_diff_is_found_by_any_of_its_words(site, search):
    site.learn(add_product("Lamp"))
    edit(site, "Void order")
    shown = words(site.http.get("/sites/shop/diff", params={"before": 1, "after": 3, "search": search}))
    assert "Void order" in shown and "Save product" not in shown


def test_the_version_that_ends_a_canary_shows_what_left(canary):  # noqa: F811
    canary.post(f"{API}/rollback", to=1)
    assert "ends the canary v2" in words(canary.page("/versions"))
    for listing in ("/sites/shop/versions", "/audit"):
        link = re.search(r'href="([^"]+)">v3<', canary.http.get(listing).text)[1]
        assert "removed save_product" in words(canary.http.get(link.replace("&amp;", "&")))


def test_no_revision_has_an_empty_diff(app):
    app.learn(taught(1), taught(2))
    id = app.memory()["workflows"][0]["id"]
    with app.services.editor.edit("default", "shop") as changing:
        fields = changing.site.stable.workflows[id].model_dump()
        fields["cases"][0]["ways"][0]["steps"][-1]["terms"] = fields["steps"][-1]["terms"] = ["EUR"]
        changing.site.publish({id: Workflow.model_validate(fields)}, Cause("edit", "", datetime.now(UTC)))
    for version in range(1, app.get(API)["version"] + 1):
        page = app.http.get(f"/sites/shop/diff?after={version}")
        assert re.search('<ins>|<del>|<li class="added"', page.text), words(page)
    assert ": terms none EUR" in words(page)


def test_a_freeze_and_a_thaw_differ_in_the_events_whatever_their_reasons(site):
    site.press("", "Freeze", reason="The sale")
    site.press("", "Unfreeze", reason="The sale")
    assert re.findall(r"(\w+) The sale", words(site.http.get("/audit?site=shop"))) == ["thaw", "freeze"]


def test_a_saving_that_is_not_known_is_not_0(app):
    app.learn(taught(1, seconds=20), taught(2, seconds=20))
    assert "Saved Nothing yet" in words(app.http.get("/sites/shop"))
    app.learn(replayed(3, app.memory()["workflows"][0]["id"], seconds=20))
    assert app.get(f"{API}/replay")["saved"] == {"tokens": None, "seconds": 0}
    assert "An unknown number of tokens and 0 seconds" in words(app.http.get("/sites/shop"))


def test_a_dead_letter_shows_and_is_found_by_its_site_goal_and_run(app):
    letters, about = Letters("cut off"), {"site": "books", "goal": "Lend the atlas", "run": "r-17"}
    letters.letter = letters.letter.model_copy(update=about)
    app.asgi.state.services = replace(app.services, dead_letters=letters)
    for text in about.values():
        assert text in words(app.http.get("/dead-letters/d1"))
        assert text in words(app.http.get("/dead-letters", params={"search": text}))
