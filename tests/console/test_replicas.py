"""Double clicks and stale pages, where each request goes to another API replica on one PostgreSQL."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.app import running_app
from tests.support.forms import form_with, press, said, words
from tests.support.runs import add_product, cancel_order, create_coupon

NOTHING = "Nothing was changed"


class Shop:
    """A site of its own, and one browser's cookies on both replicas."""

    def __init__(self, one, other):
        self.one, self.other, self.name = one, other, uuid.uuid4().hex
        self.api = f"/v1/sites/{self.name}"
        self.learn(cancel_order(1))
        self.id = one.memory(self.name)["workflows"][0]["id"]
        self.page("")
        other.http.cookies.update(one.http.cookies)

    def learn(self, run):
        self.one.learn(run | {"site": self.name, "id": f"{self.name}-{run['id']}"})

    def policy(self, **changes):
        self.other.policy(self.name, **changes)

    def post(self, path, **body):
        self.other.post(self.api + path.format(id=self.id), **body)

    def page(self, path):
        address = f"/run?id={self.name}-cancel-1" if path == "/run" else f"/sites/{self.name}{path}"
        return self.one.http.get(address.format(id=self.id))

    def canary(self):
        self.policy(release="canary")
        self.learn(add_product("Lamp"))

    def held(self):
        self.policy(approval=True)
        self.learn(add_product("Lamp"))

    def labels(self):
        status = self.other.get(self.api)
        return status["version"], status["canary"]

    def events(self):
        return [one["kind"] for one in self.one.get("/v1/events", site=self.name)["events"]]


@pytest.fixture(scope="module")
def replicas(postgres):
    location = postgres.new_database()
    with running_app(location) as one, running_app(location) as other:
        yield one, other


@pytest.fixture
def shop(replicas):
    return Shop(*replicas)


WORKFLOW = "/workflows/{id}"
ACTIONS = {
    "roll back": (None, "/rollback?to=0", "Roll back", {}, "rollback"),
    "end a canary": (Shop.canary, "/rollback?to=1", "End the canary", {}, "rollback"),
    "promote": (Shop.canary, "/promote", "Promote", {}, "promote"),
    "freeze": (None, "", "Freeze", {}, "policy"),
    "set the policy": (None, "/policy", "Save", {"holdout_share": "0.1"}, "policy"),
    "switch replay": (None, "", "Switch replay off", {}, "replay_off"),
    "pin": (None, WORKFLOW, "Pin", {}, "pin"),
    "unpin": (lambda shop: shop.post(f"{WORKFLOW}/pin"), f"{WORKFLOW}/unpin", "Unpin", {}, "unpin"),
    "disable": (None, WORKFLOW, "Disable", {}, "disable"),
    "add a step": (None, f"{WORKFLOW}/edit", "Save", {"4.action": "back"}, "edit"),
    "unblock": (lambda shop: shop.post("/rollback", to=0), "/blocks", "Unblock", {}, None),
    "approve": (Shop.held, "/held", "Approve", {}, "approve"),
    "reject": (Shop.held, "/held", "Reject", {}, "reject"),
    "correct a verdict": (None, "/run", "Correct", {"success": "false"}, None),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_a_double_click_acts_once_and_neither_half_is_refused(replicas, action):
    prepare, path, button, typed, kind = ACTIONS[action]

    def click(*apps, at_once):
        shop = Shop(*replicas)
        if prepare:
            prepare(shop)
        address, fields = form_with(shop.page(path), button)
        with ThreadPoolExecutor(2 if at_once else 1) as pool:
            form = fields | typed | {"reason": "Why not"}
            answers = [*pool.map(lambda app: app.http.post(address, data=form), apps)]
        assert [one.status_code for one in answers] == [200] * len(apps), words(answers[-1])
        return (shop.events(), shop.labels()), [said(one).startswith(NOTHING) for one in answers]

    single, _ = click(replicas[0], at_once=False)
    assert not kind or kind in single[0]
    assert click(*replicas, at_once=False) == (single, [False, True])
    result, idle = click(*replicas, at_once=True)
    assert result == single and not all(idle)


@pytest.mark.parametrize(("to", "button"), [(1, "End the canary"), (0, "Roll back")])
def test_a_rollback_that_was_opened_before_a_promotion_does_nothing(shop, to, button):
    shop.canary()
    opened = shop.page(f"/rollback?to={to}")
    shop.post("/promote")

    again = press(shop.other.http, opened, button, reason="Not yet")

    assert (again.status_code, shop.labels()) == (409, (2, None))
    assert "The canary v2 has been promoted meanwhile" in words(again)
    press(shop.one.http, again, "Roll back", reason="Even so")
    assert shop.labels() == (3, None)


def test_the_api_refuses_a_rollback_whose_canary_has_been_promoted(shop):
    shop.canary()
    shop.post("/promote")
    answer = shop.one.http.post(f"{shop.api}/rollback", json={"to": 1, "seen": 2, "seen_stable": 1})
    assert (answer.status_code, shop.labels()) == (409, (2, None))


@pytest.mark.parametrize("by", ["release", "thaw"])
def test_a_policy_promotes_only_the_canary_that_it_has_shown(shop, by):
    shop.canary()
    if by == "thaw":
        shop.policy(frozen=True, release="immediate")
        preview = press(shop.other.http, shop.page(""), "Unfreeze", reason="Go")
    else:
        preview = press(shop.other.http, shop.page("/policy"), "Save", release="immediate", reason="Go")
    assert "Save product" in words(preview) and shop.labels() == (1, 2)
    if by == "release":
        shop.learn(create_coupon("TEN"))
        preview = press(shop.one.http, preview, "Save and promote")
        assert (preview.status_code, shop.labels()) == (409, (1, 3)) and "Issue coupon" in words(preview)

    done = press(shop.other.http, preview, "Save and promote")

    assert re.search(r"adds [\w, ]*save_product", said(done)) and shop.labels()[1] is None
    assert shop.one.get("/v1/events", site=shop.name, kind="policy")["events"][0]["reason"] == "Go"


def test_an_old_policy_page_replaces_nobodys_setting_unseen(shop):
    opened = shop.page("/policy")
    shop.policy(hosts=["theirs.example"], dry_run=True)

    again = press(shop.other.http, opened, "Save", hosts="mine.example")

    assert again.status_code == 409 and "set hosts to “theirs.example”" in words(again)
    assert shop.one.get(shop.api)["policy"]["hosts"] == ["theirs.example"]
    press(shop.one.http, again, "Save")
    policy = shop.one.get(shop.api)["policy"]
    assert (policy["hosts"], policy["dry_run"]) == (["mine.example"], True)


def test_two_editors_both_keep_their_change(shop):
    mine, theirs = shop.page(f"{WORKFLOW}/edit"), shop.page(f"{WORKFLOW}/edit")
    banner = {"4.place": "0.5", "4.action": "click", "4.role": "button", "4.name": "Accept"}
    press(shop.one.http, theirs, "Save", **banner)

    again = press(shop.other.http, mine, "Save", **{"3.name": "Void order"})

    assert again.status_code == 409 and "1 + click button Accept" in words(again)
    press(shop.one.http, again, "Save")
    steps = shop.other.get(f"{shop.api}/workflows/{shop.id}")["workflow"]["steps"]
    assert [one["target"]["name"] for one in steps] == [
        "Accept",
        "Orders",
        "Find an order",
        "Search",
        "Void order",
    ]
