"""How a user does each task in Airflow."""

import re

from playwright.sync_api import Locator

from bench.replay.hand import Hand


def _open(hand: Hand, section: str, name: str | None = None) -> None:
    """A list, by the menu or by its address. The route by search narrows it to `name`."""
    if hand.route == "address":
        hand.goto(f"/{section.lower()}")
    else:
        hand.push("Admin")
        hand.click(hand.find("menuitem", section))
    _search_box(hand).wait_for()
    hand.settle()
    if hand.route == "search" and name:
        _search(hand, name)


def _search_box(hand: Hand) -> Locator:
    return hand.page.get_by_role("textbox", name=re.compile("^Search (Keys|Pools|Connections)"))


def _search(hand: Hand, text: str) -> None:
    hand.fill(_search_box(hand), text)
    if hand.manner.enter:
        hand.press(_search_box(hand), "Enter")
    hand.page.wait_for_url(re.compile(f"={re.escape(text)}(&|$)"))
    hand.settle()


def _row(hand: Hand, name: str) -> Locator:
    return hand.page.get_by_role("row").filter(has=hand.find("cell", name))


def _dialog(hand: Hand) -> Locator:
    return hand.page.locator("[role=dialog][aria-modal=true][data-state=open]")


def _save(hand: Hand, fields: dict[str, str]) -> None:
    """Fills the dialog's text boxes first."""
    save = hand.find("button", "Save", _dialog(hand))
    for name in hand.ordered(fields):
        hand.fill(box := hand.find("textbox", name, _dialog(hand)).first, fields[name])
    hand.settle()
    if fields and save.is_disabled():  # A connection's id is checked only when its box is left.
        hand.press(box, "Tab")
    hand.send(save, save)
    _dialog(hand).wait_for(state="detached")


def _confirm_deletion(hand: Hand) -> None:
    hand.push("Yes, Delete", _dialog(hand))
    _dialog(hand).wait_for(state="detached")


def add_variable(hand: Hand, key: str, value: str, description: str) -> None:
    _open(hand, "Variables", key)
    hand.push("Add Variable")
    _save(hand, {"Key": key, "Value": value, "Description": description})


def set_variable(hand: Hand, key: str, value: str) -> None:
    _open(hand, "Variables", key)
    hand.push("Edit Variable", _row(hand, key))
    _save(hand, {"Value": value})


def delete_connection(hand: Hand, connection: str) -> None:
    _open(hand, "Connections", connection)
    hand.push("Delete Connection", _row(hand, connection))
    _confirm_deletion(hand)


def add_connection(hand: Hand, connection: str, type: str, host: str) -> None:
    """The type is chosen in a drop-down of Airflow's own, which can be searched."""
    _open(hand, "Connections", connection)
    hand.push("Add Connection")
    hand.settle()
    box, id_first = hand.find("combobox", "Connection Type", _dialog(hand)), hand.manner.order % 2 == 0
    if id_first:
        hand.fill(hand.find("textbox", "Connection ID", _dialog(hand)), connection)
    option = hand.find("option", type, _dialog(hand))
    if hand.route == "menu":
        hand.click(box)
        hand.click(option)
    else:
        hand.fill(box, type)
        hand.send(box, option)
    _save(hand, {"Host": host} if id_first else {"Host": host, "Connection ID": connection})


def set_deferred(hand: Hand, pool: str, state: str) -> None:
    """The box is in the other state in every goal. Its label covers it."""
    _open(hand, "Pools", pool)
    cards = hand.page.locator("div", has=hand.page.get_by_text(re.compile(rf"^{pool} \(")))
    hand.push("Edit Pool", cards.filter(has=hand.page.get_by_label("Edit Pool")).last)
    hand.click(_dialog(hand).locator("label:has([type=checkbox])"))
    _save(hand, {})


def delete_variables(hand: Hand, keys: list[str]) -> None:
    _open(hand, "Variables")
    for key in hand.ordered(keys):
        hand.click(_row(hand, key).locator("label"))
    hand.push("Delete")
    _confirm_deletion(hand)


def delete_by_prefix(hand: Hand, prefix: str) -> None:
    """With "select all"."""
    _open(hand, "Variables")
    _search(hand, prefix)
    hand.click(hand.page.locator("thead label"))
    hand.push("Delete")
    _confirm_deletion(hand)


def find_host(hand: Hand, connection: str) -> str:
    _open(hand, "Connections", connection)
    return _row(hand, connection).get_by_role("cell").nth(4).inner_text().strip()
