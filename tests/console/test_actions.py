"""An action does exactly what its page showed, and its notice says what happened."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from awmd.core.retrieval.arms import arm_of
from tests.support.app import running_app
from tests.support.forms import form_with, press, said, words
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.scene import Letters, add_tokens, bearer

SITE, API = "/sites/shop", "/v1/sites/shop"


@pytest.fixture
def shop(app):
    app.learn(cancel_order(1))
    app.id = app.memory()["workflows"][0]["id"]
    app.page = lambda path="": app.http.get(SITE + path)
    app.press = lambda path, button, **typed: press(app.http, app.page(path), button, **typed)
    return app


@pytest.fixture
def canary(shop):
    shop.policy(release="canary")
    shop.learn(add_product("Lamp"))
    return shop


def edit(app, target):
    workflow = app.get(f"{API}/workflows/{app.id}")["workflow"]
    workflow["steps"][-1]["target"]["name"] = target
    app.http.put(f"{API}/workflows/{app.id}", json={"workflow": workflow}).raise_for_status()


def labels(app):
    status = app.get(API)
    return status["version"], status["canary"]


def test_promote_takes_nothing_that_came_after_its_page(canary):
    opened = canary.page("/promote")
    canary.learn(create_coupon("TEN"))
    again = press(canary.http, opened, "Promote", reason="Looks good")
    assert again.status_code == 409 and "Issue coupon" in words(again) and labels(canary) == (1, 3)
    first, second = sorted(one["name"] for one in canary.get(f"{API}/diff", before=1, after=3)["added"])
    assert said(press(canary.http, again, "Promote")) == f"Promoted. Version 3 adds {first}, {second}."
    assert said(press(canary.http, again, "Promote", shown="another tab")).startswith("Nothing was changed")
    assert [one["reason"] for one in canary.get("/v1/events", kind="promote")["events"]] == ["Looks good"]


@pytest.mark.parametrize(
    ("path", "button", "notice"),
    [
        ("/promote", "Promote", "Promoted."),
        ("/rollback?to=0", "Roll back", "Rolled back to version 0."),
        ("/workflows/{id}", "Disable", "Disabled until"),
    ],
)
def test_both_halves_of_a_double_click_are_told_what_the_first_did(canary, path, button, notice):
    address, fields = form_with(canary.page(path.format(id=canary.id)), button)

    def send(_):
        return canary.http.post(address, data=fields | {"reason": "Why not"}, follow_redirects=False)

    with ThreadPoolExecutor(2) as pool:
        answers = [*pool.map(send, range(2)), send(2)]
    assert {(one.status_code, one.headers["location"]) for one in answers} == {
        (303, answers[0].headers["location"])
    }
    assert said(canary.http.get(answers[0].headers["location"])).startswith(notice)


def test_the_same_action_from_a_new_page_acts_again(shop):
    for button in ("Freeze", "Unfreeze", "Freeze"):
        shop.press("", button)
    assert shop.get(API)["policy"]["frozen"]


@pytest.mark.parametrize(("route", "order"), [("promote", {}), ("rollback", {"to": 0})])
def test_the_api_refuses_when_a_newer_version_than_the_one_seen_exists(canary, route, order):
    assert canary.http.post(f"{API}/{route}", json=order | {"seen": 1}).status_code == 409
    assert labels(canary) == (1, 2)
    canary.post(f"{API}/{route}", seen=2, **order)
    assert labels(canary)[1] is None


def test_a_rollback_that_changes_nothing_makes_no_version(shop):
    shop.post(f"{API}/rollback", to=shop.post(f"{API}/rollback", to=0)["undo"])
    for to in (1, 3):
        answer = shop.post(f"{API}/rollback", to=to)
        assert (answer["version"], answer["undo"], answer["blocked"]) == (3, 3, 0)
    assert "There is nothing to roll back" in words(shop.page("/rollback?to=1"))
    assert "Undo" not in words(shop.page("/diff?after=2"))


def test_the_same_rollback_sent_to_two_replicas_at_once_makes_one_version(store_location):
    with running_app(store_location) as one, running_app(store_location) as other:
        one.learn(cancel_order(1), add_product("Lamp"))
        order = {"to": 1, "seen": 2}
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda app: app.post(f"{API}/rollback", **order), [one, other] * 3))
        assert sorted(answer["blocked"] for answer in answers) == [0, 0, 0, 0, 0, 1]
        assert labels(other) == (3, None)


def test_ending_a_canary_shows_what_goes_and_is_blocked_and_offers_no_undo(canary):
    links = re.findall(r'rollback\?to=(\d)">([^<]+)', canary.page("/versions").text)
    assert links == [("1", "End the canary")]
    shown = words(canary.page("/rollback?to=1"))
    assert "1 removed" in shown and "Save product" in shown and "blocks 1 revision" in shown
    ended = canary.press("/rollback?to=1", "End the canary", reason="Not now")
    assert said(ended) == "The canary, version 2, has ended. Blocked 1 revision."
    assert "Undo" not in words(canary.page("/diff?after=3")) + words(canary.page("/diff?after=2"))
    assert "never went to everyone" in words(canary.page("/rollback?to=2"))
    assert "The canary, version 4, adds save_product" in said(press(canary.http, ended, "Unblock"))


def test_the_share_of_a_canary_is_that_of_the_runs_which_get_it(canary):
    canary.policy(canary_share=0.4, holdout_share=0.3)
    policy = canary.store.sites.get("default", "shop").policy
    arms = [arm_of(str(run), policy, has_canary=True) for run in range(20_000)]
    assert round(arms.count("canary") / len(arms), 2) == 0.28
    assert "served to 28% of runs" in words(canary.page())


@pytest.mark.parametrize(
    ("prepare", "notice", "stays"),
    [
        (lambda app: None, "Taken out of service", False),
        (lambda app: app.post(f"{API}/workflows/{app.id}/pin"), "Still in service, being pinned", True),
        (lambda app: app.policy(frozen=True), "Still in service, as the site is frozen", True),
        (lambda app: app.learn(cancel_order(2), cancel_order(3)), "Still in service, on other runs", True),
    ],
)
def test_a_corrected_verdict_says_what_became_of_the_workflow_that_rested_on_it(shop, prepare, notice, stays):
    prepare(shop)
    page = shop.http.get("/run?id=cancel-1")
    assert "Rests on it cancel_order" in words(page)
    assert notice in said(press(shop.http, page, "Correct", success="false"))
    assert bool(shop.controls()) == stays


def test_unpinning_shows_that_an_edit_will_go_before_it_does(shop):
    edit(shop, "Void order")
    preview = shop.page(f"/workflows/{shop.id}/unpin")
    assert "replaces your edit" in words(preview) and "Void order" in shop.controls()
    edit(shop, "Annul order")
    again = press(shop.http, preview, "Unpin")
    assert again.status_code == 409 and "Annul order" in words(again)
    assert "revises cancel_order" in said(press(shop.http, again, "Unpin"))
    assert "Cancel order" in shop.controls()


def test_unpinning_what_learning_agrees_with_changes_no_step_and_says_so(canary):
    canary.press(f"/workflows/{canary.id}", "Pin")
    assert "stays as it is" in said(canary.press(f"/workflows/{canary.id}/unpin", "Unpin"))


def test_unpinning_removes_a_workflow_whose_only_run_failed(shop):
    shop.post(f"{API}/workflows/{shop.id}/pin")
    assert "stays as it is" in words(shop.page(f"/workflows/{shop.id}/unpin"))
    shop.post("/v1/runs/cancel-1/outcome", success=False)
    assert "It leaves service" in words(shop.page(f"/workflows/{shop.id}/unpin"))
    assert "removes cancel_order" in said(shop.press(f"/workflows/{shop.id}/unpin", "Unpin"))
    assert not shop.controls()


def test_a_disabled_workflows_page_shows_the_steps_that_unblock_restores(shop):
    edit(shop, "Void order")
    disabled = shop.press(f"/workflows/{shop.id}", "Disable", reason="Too risky")
    assert "Void order" in words(disabled).partition("Revisions")[0]
    press(shop.http, disabled, "Unblock")
    assert "Void order" in shop.controls()
    assert "disable Too risky cancel_order" in words(shop.http.get("/audit"))


def test_a_workflow_that_was_revised_after_its_page_is_not_acted_on(shop):
    opened = shop.page(f"/workflows/{shop.id}")
    edit(shop, "Void order")
    refused = press(shop.http, opened, "Disable")
    assert refused.status_code == 409 and f'href="{SITE}/workflows/{shop.id}">Look again' in refused.text
    assert "Void order" in shop.controls()


def test_unblock_all_lifts_the_blocks_that_were_shown_and_no_later_one(shop):
    shop.learn(add_product("Lamp"), create_coupon("TEN"))
    shop.post(f"{API}/rollback", to=1)
    opened = shop.page("/blocks")
    shop.post(f"{API}/workflows/{shop.id}/disable")
    assert said(press(shop.http, opened, "Unblock all 2")).startswith("Lifted 2 blocks. Version 6 adds")
    assert [one["workflow"]["id"] for one in shop.get(f"{API}/blocks")["blocks"]] == [shop.id]


def test_on_a_frozen_site_approve_and_reject_say_that_nothing_is_served_yet_and_keep_their_reasons(shop):
    shop.policy(approval=True)
    shop.learn(add_product("Lamp"), create_coupon("TEN"))
    shop.policy(frozen=True)
    assert "is the same. The site is frozen" in said(shop.press("/held", "Approve", reason="Read it"))
    shop.press("/held", "Reject", reason="Gives money away")
    events = shop.get("/v1/events", kind=["approve", "reject"])["events"]
    assert [one["reason"] for one in events] == ["Gives money away", "Read it"]


def test_a_notice_is_shown_once_and_no_link_can_give_one(shop):
    assert said(shop.press("", "Freeze")).startswith("Frozen.")
    assert 'role="status"' not in shop.page("?done=frozen&notice=Frozen").text
    shop.http.cookies.set("awmd_notice", "Frozen")
    assert 'role="status"' not in shop.page().text


def test_a_refused_policy_keeps_its_reason(shop):
    refused = shop.press("/policy", "Save", release="immediate", canary_share="0.9", reason="For the sale")
    assert refused.status_code == 422 and form_with(refused, "Save")[1]["reason"] == "For the sale"


def test_an_operators_click_is_no_activity_of_the_site(app):
    app.policy(frozen=True)
    assert app.get(API)["last_run_at"] is None and "just now" not in words(app.http.get("/"))
    app.learn(cancel_order(1))
    app.policy(frozen=False)
    assert app.get(API)["last_run_at"] == app.get("/v1/runs/cancel-1")["received_at"]


def test_lift_says_how_many_runs_each_arm_has(shop):
    shop.policy(holdout_share=0.5)
    arms = ["stable"] * 3 + ["holdout"] * 2
    shop.learn(*(cancel_order(10 + n, memory={"version": 1, "arm": arm}) for n, arm in enumerate(arms)))
    assert "3 runs with memory, 2 without" in words(shop.page())


def test_a_dead_letter_of_an_unknown_namespace_is_only_for_a_token_of_every_namespace(tmp_path):
    add_tokens(tmp_path / "store.db")
    with running_app(tmp_path / "store.db") as app:
        letters = Letters("cut off")
        letters.letter = letters.letter.model_copy(update={"unaddressed": True})
        app.asgi.state.services = replace(app.services, dead_letters=letters)
        for secret, may in (("operate", False), ("everywhere", True)):
            app.http.headers.update(bearer(secret))
            for path in ("/dead-letters", "/dead-letters/d1", "/v1/dead-letters", "/v1/dead-letters/d1"):
                assert ("cut off" in app.http.get(path).text) == may
            assert app.post("/v1/dead-letters/replay")["replayed"] == may
            assert app.http.post("/v1/dead-letters/replay", json={"ids": ["d1"]}).is_success == may


def test_a_workflow_that_only_the_canary_has_is_listed_and_says_so(canary):
    [new] = canary.get(f"{API}/diff", before=1, after=2)["added"]
    assert f"{new['name']} only in the canary" in words(canary.page("/workflows"))
    page = words(canary.page(f"/workflows/{new['id']}"))
    assert "The canary v2 adds it" in page and "out of service" not in page
    assert canary.get(f"{API}/workflows/{canary.id}")["canary"] is None
    canary.post(f"{API}/rollback", to=1)
    assert "save_product" not in words(canary.page("/workflows"))
    assert "out of service" in words(canary.page(f"/workflows/{new['id']}"))


def test_the_two_versions_of_an_unpin_each_say_what_they_did(shop):
    edit(shop, "Void order")
    notice = said(shop.press(f"/workflows/{shop.id}/unpin", "Unpin", reason="The site is back"))
    assert notice.startswith("Unpinned in version 3. Version 4 revises cancel_order.")
    rows = words(shop.http.get("/audit"))
    assert (
        rows.count("The site is back") == rows.count("cancel_order goes back to what has been learned") == 1
    )
