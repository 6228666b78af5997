"""Stored learning state: its versions, and what still works when an entry cannot be read."""

import json

import pytest
from pydantic import BaseModel
from sqlalchemy import select, update

from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.store.schema import ledger_entries
from tests.support.runs import add_product, cancel_order, create_coupon


class Entry(BaseModel):
    count: int = 0


def test_an_older_entry_is_upgraded_and_written_back_with_its_version(monkeypatch):
    monkeypatch.setitem(state.DURABLE, state.VOTES, (lambda old: {"count": old["number"]},))
    ledger = Ledger(state.VOTES, Entry, {"a": '{"number": 4}'})

    ledger["a"] = ledger["a"]

    assert json.loads(ledger.take_changes()["a"]) == {"count": 4, "format": 2}


def test_a_later_releases_fields_are_written_back():
    ledger = Ledger(state.VOTES, Entry, {"a": '{"count": 4, "colour": "red"}'})

    ledger["a"] = Entry(count=5)

    assert json.loads(ledger.take_changes()["a"]) == {"count": 5, "colour": "red"}


@pytest.mark.parametrize("body", ['{"count": "many"}', '{"count": 4, "format": 9}', "[]", "{"])
def test_a_durable_entry_that_cannot_be_read_is_absent_and_never_overwritten(body):
    ledger = Ledger(state.VOTES, Entry, {"a": body})
    assert list(ledger) == []

    ledger["a"] = Entry(count=1)

    assert ledger.take_changes() == {}


def test_a_kind_that_is_not_listed_is_refused():
    with pytest.raises(KeyError):
        Ledger("unlisted", Entry)


def spoil(app, *kinds):
    with app.store.database.write() as connection:
        connection.execute(update(ledger_entries).where(ledger_entries.c.kind.in_(kinds)).values(body="[7]"))


def test_rollback_the_switches_and_learning_work_though_no_entry_can_be_read(app):
    app.learn(cancel_order(1))
    good = app.memory()["version"]
    app.learn(add_product("Lamp"))
    spoil(app, *state.DURABLE, *state.DERIVED)

    app.post("/v1/sites/shop/rollback", to=good)
    assert "Save product" not in app.controls()
    app.policy(off=True)
    assert app.memory()["workflows"] == []
    app.policy(off=False)
    app.learn(create_coupon("MAY"))
    assert {"Cancel order", "Issue coupon"} <= app.controls()


def test_a_block_that_cannot_be_read_holds_every_release_and_says_so(app):
    app.learn(cancel_order(1), add_product("Lamp"))
    app.post("/v1/sites/shop/rollback", to=1)
    spoil(app, state.BLOCKS)
    app.policy(dry_run=True)

    app.learn(add_product("Rug"))

    assert "Save product" not in app.controls()
    assert "later release" in app.get("/v1/sites/shop")["not_learning"]
    with app.store.database.read() as connection:
        assert connection.scalar(select(ledger_entries.c.body).filter_by(kind=state.BLOCKS)) == "[7]"
