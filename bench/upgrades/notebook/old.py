"""How a user does each task in Jupyter Notebook 6. It has one page and no search, and so one route."""

from playwright.sync_api import Locator

from bench.replay.hand import Hand


def _row(hand: Hand, name: str) -> Locator:
    return hand.page.locator("#notebook_list .list_item").filter(has=hand.page.get_by_text(name, exact=True))


def _act_on(hand: Hand, name: str, button: str, text: str | None = None) -> None:
    hand.click(_row(hand, name).get_by_role("checkbox"))
    hand.push(f"{button} selected")
    dialog = hand.page.locator(".modal.in")
    field = sender = hand.find("button", button, dialog).first
    if text:
        # Once it has slid in, the dialog selects part of the old name, and typing would replace only that.
        hand.see(".modal.in input:focus")
        hand.fill(field := dialog.get_by_role("textbox"), text)
    hand.send(field, sender)
    hand.page.locator(".modal").wait_for(state="detached")


def rename_file(hand: Hand, file: str, new_name: str) -> None:
    _act_on(hand, file, "Rename", new_name)


def delete_file(hand: Hand, file: str) -> None:
    _act_on(hand, file, "Delete")


def duplicate_file(hand: Hand, file: str) -> None:
    _act_on(hand, file, "Duplicate")


def create_folder(hand: Hand, folder: str) -> None:
    hand.click(hand.page.locator("#new-dropdown-button"))
    hand.click(hand.find("menuitem", "Folder"))
    _act_on(hand, "Untitled Folder", "Rename", folder)


def move_file(hand: Hand, file: str, folder: str) -> None:
    _act_on(hand, file, "Move", folder)
