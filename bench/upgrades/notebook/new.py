"""How a user does each task in Jupyter Notebook 7."""

from playwright.sync_api import Locator

from bench.replay.hand import Hand


def _row(hand: Hand, name: str) -> Locator:
    return hand.page.locator(".jp-DirListing-item").filter(has=hand.page.get_by_text(name, exact=True))


def _name(hand: Hand, name: str) -> Locator:
    return _row(hand, name).locator(".jp-DirListing-itemText")


def _act_on(hand: Hand, file: str, button: str) -> None:
    hand.click(hand.find("checkbox", f'Select file "{file}"'))
    hand.click(hand.page.locator(".jp-FileBrowser-toolbar").get_by_text(button, exact=True))


def _give_name(hand: Hand, name: str) -> None:
    editor = hand.page.locator(".jp-DirListing-editor")
    hand.fill(editor, name)
    hand.press(editor, "Enter")
    _row(hand, name).wait_for()


def rename_file(hand: Hand, file: str, new_name: str) -> None:
    _act_on(hand, file, "Rename")
    _give_name(hand, new_name)


def delete_file(hand: Hand, file: str) -> None:
    _act_on(hand, file, "Delete")
    button = hand.find("button", "Delete", hand.page.locator(".jp-Dialog"))
    hand.send(button, button)
    _row(hand, file).wait_for(state="detached")


def duplicate_file(hand: Hand, file: str) -> None:
    _act_on(hand, file, "Duplicate")
    hand.see(".jp-DirListing-item:has-text('-Copy1')")


def create_folder(hand: Hand, folder: str) -> None:
    hand.click(hand.find("menuitem", "New"))
    hand.click(hand.find("menuitem", "New Folder"))
    _give_name(hand, folder)


def move_file(hand: Hand, file: str, folder: str) -> None:
    """The dialog is gone, and a file is cut and pasted. Both keys work only on a name in the list."""
    hand.click(hand.find("checkbox", f'Select file "{file}"'))
    hand.press(_name(hand, file), "Control+x")
    hand.double_click(_name(hand, folder))
    hand.press(_name(hand, "README.md"), "Control+v")
    _row(hand, file).wait_for()
