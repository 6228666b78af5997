"""How a user does each task in Wagtail 8."""

from bench.replay.hand import Hand
from bench.upgrades.wagtail.old import (
    SAVED,
    add_author,
    add_collection,
    open_setting,
    rename_collection,
    rename_document,
)

__all__ = [
    "add_author",
    "add_collection",
    "add_redirect",
    "delete_redirect",
    "rename_collection",
    "rename_document",
]


def add_redirect(hand: Hand, path: str, url: str) -> None:
    open_setting(hand, "Redirects")
    hand.follow("Add redirect")
    hand.fill(hand.page.locator("#id_old_path"), path)
    hand.fill(hand.page.locator("#id_redirect_link"), url)
    hand.push("Create")
    hand.see(SAVED)


def delete_redirect(hand: Hand, path: str) -> None:
    open_setting(hand, "Redirects")
    hand.follow(path)
    hand.push("Actions")
    hand.click(hand.page.get_by_role("link", name="Delete"))
    hand.push("Yes, delete")
    hand.see(SAVED)
