"""A page that others have overtaken does only what is left of its action, and says so."""

from dataclasses import replace

import pytest

from awmd.web.console import logs
from tests.console.test_actions import API, edit, shop  # noqa: F401
from tests.support.forms import press, said, words
from tests.support.runs import add_product, create_coupon
from tests.support.scene import Letters


class Topic:
    """Letters that go on arriving."""

    def __init__(self, *ids):
        self.letters, self.replayed = [], []
        self.add(*ids)

    def add(self, *ids):
        self.letters += [Letters(id).letter.model_copy(update={"id": id}) for id in ids]

    async def list(self, namespace, limit, offset):
        return [one.model_copy(update={"replayed": one.id in self.replayed}) for one in self.letters[::-1]]

    async def replay(self, namespace, ids):
        self.replayed += ids
        return len(ids)


@pytest.fixture
def topic(app):
    topic = Topic("a", "b", "c")
    app.asgi.state.services = replace(app.services, dead_letters=topic)
    return topic


@pytest.fixture
def site(shop):  # noqa: F811
    return shop


def test_replay_all_takes_the_letters_of_its_page_that_are_left_and_no_later_one(app, topic):
    opened = app.http.get("/dead-letters")
    del topic.letters[0]
    topic.add("late")
    notice = said(press(app.http, opened, "Replay all 3"))
    assert topic.replayed == ["b", "c"] and notice.startswith("Replayed 2 dead letters.")
    assert notice.endswith("1 had expired or been replayed already. That leaves 1 to replay.")
    assert said(press(app.http, opened, "Replay all 3", shown="another tab")).startswith("Nothing was")
    assert topic.replayed == ["b", "c"]


def test_too_many_letters_are_replayed_in_parts(app, topic, monkeypatch):
    monkeypatch.setattr(logs, "MOST_REPLAYED", 2)
    rest = press(app.http, app.http.get("/dead-letters"), "Replay the oldest 2")
    assert "Replay all" not in words(press(app.http, rest, "Replay all 1"))
    assert topic.replayed == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("prepare", "path", "button", "typed"),
    [
        (lambda app: None, "", "Freeze", {}),
        (lambda app: app.policy(frozen=True), "", "Unfreeze", {}),
        (lambda app: None, "", "Switch replay off", {}),
        (lambda app: app.post(f"{API}/replay", on=False), "", "Switch replay on", {}),
        (lambda app: None, "/policy", "Save", {"release": "canary"}),
        (lambda app: None, "/workflows/{id}", "Disable", {}),
        (lambda app: app.post(f"{API}/rollback", to=0), "/blocks", "Unblock", {}),
        (lambda app: (app.policy(approval=True), app.learn(add_product("Lamp"))), "/held", "Approve", {}),
    ],
)
def test_what_is_done_already_is_said_to_change_nothing_and_is_not_logged(site, prepare, path, button, typed):
    prepare(site)
    opened = site.page(path.format(id=site.id))
    assert not said(press(site.http, opened, button, **typed)).startswith("Nothing was changed")
    events = site.get("/v1/events")
    again = press(site.http, opened, button, shown="another tab", **typed)
    assert said(again).startswith("Nothing was changed") and site.get("/v1/events") == events


def test_a_workflow_that_was_disabled_meanwhile_is_neither_unpinned_nor_saved(site):
    edit(site, "Void order")
    unpin, editor = (site.page(f"/workflows/{site.id}/{page}") for page in ("unpin", "edit"))
    site.post(f"{API}/workflows/{site.id}/disable")
    assert said(press(site.http, unpin, "Unpin")).startswith("Nothing was changed")
    refused = press(site.http, editor, "Save", description="Typed with care")
    assert "no longer in service" in words(refused) and "Typed with care" in refused.text


def test_unblock_all_lifts_what_is_left_and_each_unblock_asks_why(site):
    site.learn(add_product("Lamp"), create_coupon("TEN"))
    site.post(f"{API}/rollback", to=0)
    opened = site.page("/blocks")
    assert opened.text.partition("<tbody>")[2].count('name="reason"') == 3
    press(site.http, opened, "Unblock", reason="This one was fine")
    notice = said(press(site.http, opened, "Unblock all 3"))
    assert notice.startswith("Lifted 2 blocks.") and notice.endswith("1 block had been lifted already.")
    assert site.get("/v1/events", kind="unblock")["events"][-1]["reason"] == "This one was fine"
