"""Workflows and their slots are named from the task's own words."""

import pytest

from tests.support.memory import Memory
from tests.support.runs import cancel_order, run, step


@pytest.mark.parametrize(
    ("wording", "name"),
    [
        ("Cancel the order with the number {}", "cancel_order"),
        ("Add {} to my wishlist", "add_wishlist"),
        ("Cancel the order numbered {}", "cancel_order"),
        ("Bestellung {} stornieren", "bestellung_stornieren"),
        ("Annule la commande {}", "annule_commande"),
        ("Отмени заказ {}", "otmeni_zakaz"),
    ],
)
def test_a_workflow_is_named_by_its_controls_until_two_goals_share_their_words(wording, name):
    memory = Memory(cancel_order(41) | {"goal": wording.format(41)})
    assert memory.only.name == "cancel_order"

    memory.learn(cancel_order(42) | {"goal": wording.format(42)})
    assert memory.only.name == name


def test_a_second_task_is_told_apart_by_the_goals_short_words():
    def alerts(state, button):
        steps = [step("fill", "textbox", "User", "/", "ann"), step("click", "button", button, "/")]
        return run(state, f"Turn alerts {state} for ann", steps, user="*")

    names = {one.name for one in Memory(alerts("on", "Enable"), alerts("off", "Disable")).workflows}

    assert names == {"turn_alerts", "turn_alerts_off"}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Zip code *", "zip_code"),
        ("Street Address* Street Address: Line 1", "street_address"),
        ("Title This field is required.", "title"),
        ("Enter a destination or property", "enter_destination"),
        ("Search by keyword", "search_by_keyword"),
        ("[global] Price", "price"),
        ("notice-LYH8MA5", "value"),
    ],
)
def test_a_slot_is_named_by_what_its_label_asks_for(label, name):
    steps = [step("fill", "textbox", label, "/", "Oslo"), step("click", "button", "Next", "/")]

    assert Memory(run("a", "Use Oslo", steps)).only.parameters == [name]
