"""How a user does each task in Wagtail 2."""

from bench.replay.hand import Hand

SAVED = ".messages .success"


def open_setting(hand: Hand, name: str) -> None:
    hand.push("Settings")
    hand.follow(name)


def add_redirect(hand: Hand, path: str, url: str) -> None:
    open_setting(hand, "Redirects")
    hand.follow("Add redirect")
    hand.fill(hand.page.locator("#id_old_path"), path)
    hand.fill(hand.page.locator("#id_redirect_link"), url)
    hand.push("Save")
    hand.see(SAVED)


def delete_redirect(hand: Hand, path: str) -> None:
    open_setting(hand, "Redirects")
    hand.follow(path)
    hand.follow("Delete redirect")
    hand.push("Yes, delete")
    hand.see(SAVED)


def add_collection(hand: Hand, name: str) -> None:
    open_setting(hand, "Collections")
    hand.follow("Add a collection")
    hand.fill(hand.page.locator("#id_name"), name)
    hand.select(hand.page.locator("#id_parent"), "Root")
    hand.push("Create")
    hand.see(SAVED)


def rename_collection(hand: Hand, name: str, new_name: str) -> None:
    open_setting(hand, "Collections")
    hand.follow(name)
    hand.fill(hand.page.locator("#id_name"), new_name)
    hand.push("Save")
    hand.see(SAVED)


def rename_document(hand: Hand, title: str, new_title: str) -> None:
    hand.follow("Documents")
    hand.follow(title)
    hand.fill(hand.page.locator("#id_title"), new_title)
    hand.push("Save")
    hand.see(SAVED)


def add_author(hand: Hand, name: str) -> None:
    hand.follow("Snippets")
    hand.follow("Authors")
    hand.follow("Add author")
    hand.fill(hand.page.locator("#id_name"), name)
    hand.push("Save")
    hand.see(SAVED)
