"""What still works when stored learning state cannot be read."""

import pytest
from sqlalchemy import update

from awmd.core.model.errors import Defect
from awmd.core.site import state
from awmd.store.schema import ledger_entries
from tests.support.runs import add_product, cancel_order, create_coupon


def spoil(app, *kinds):
    with app.store.database.write() as connection:
        connection.execute(update(ledger_entries).where(ledger_entries.c.kind.in_(kinds)).values(body="[7]"))


def test_rollback_and_the_switches_need_no_derived_state_and_relearning_mends_it(app):
    app.learn(cancel_order(1))
    good = app.memory()["version"]
    app.learn(add_product("Lamp"))
    spoil(app, *state.DERIVED)

    app.post("/v1/sites/shop/rollback", to=good)
    assert "Save product" not in app.controls()
    app.policy(off=True)
    assert app.memory()["workflows"] == []
    app.policy(off=False)
    app.relearn()
    app.learn(create_coupon("MAY"))
    assert {"Cancel order", "Issue coupon", "Save product"} - app.controls() == {"Save product"}


def test_a_block_that_cannot_be_read_lets_nothing_through(app):
    app.learn(cancel_order(1), add_product("Lamp"))
    app.post("/v1/sites/shop/rollback", to=1)
    spoil(app, state.BLOCKS)

    with pytest.raises(Defect):
        app.learn(add_product("Rug"))

    assert {"Cancel order", "Save product"} & app.controls() == {"Cancel order"}
