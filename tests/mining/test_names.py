"""Workflows and their slots are named from the task's own words."""

import pytest

from tests.support.memory import Memory
from tests.support.runs import cancel_order, run, step


@pytest.mark.parametrize(
    ("wording", "name"),
    [
        ("Cancel the order with the number {}", "cancel_order"),
        ("I want order {} gone", "want_order_gone"),
        ("Tell me the status of my order, which is {}", "tell_status_of_order"),
        ("Add {} to my wishlist", "add_to_wishlist"),
        ("Cancel 7, {} and click Submit", "cancel_and_click_submit"),
        ("Cancel the order numbered {}", "cancel_order"),
        ("Change my bio to {}", "change_bio"),
        ("Today is 3/15/2023, void the order {}", "void_order"),
        ("Bestellung {} stornieren", "bestellung_stornieren"),
        ("Annule la commande {}", "annule_commande"),
        ("Отмени заказ {}", "otmeni_zakaz"),
    ],
)
def test_a_workflow_is_named_by_its_goals_opening(wording, name):
    assert Memory(cancel_order(41) | {"goal": wording.format(41)}).only.name == name


def test_a_second_task_is_told_apart_by_the_goals_short_words():
    def alerts(state, button):
        steps = [step("fill", "textbox", "User", "/", "ann"), step("click", "button", button, "/")]
        return run(state, f"Turn alerts {state} for ann", steps)

    names = {one.name for one in Memory(alerts("on", "Enable"), alerts("off", "Disable")).workflows}

    assert names == {"turn_alerts", "turn_alerts_off"}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Zip code *", "zip_code"),
        ("Street Address* Street Address: Line 1", "street_address"),
        ("Title This field is required.", "title"),
        ("Enter a destination or property", "destination"),
        ("Search by keyword", "keyword"),
        ("[global] Price", "price"),
        ("notice-LYH8MA5", "text"),
    ],
)
def test_a_slot_is_named_by_what_its_label_asks_for(label, name):
    steps = [step("fill", "textbox", label, "/", "Oslo"), step("click", "button", "Next", "/")]

    assert Memory(run("a", "Use Oslo", steps)).only.parameters == [name]
