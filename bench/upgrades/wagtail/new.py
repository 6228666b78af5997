"""How a user does each task in Wagtail 8."""

from bench.replay.hand import Hand
from bench.upgrades.wagtail.old import (
    add_author,
    add_collection,
    confirm_deletion,
    fill_redirect,
    open_record,
    open_setting,
    rename_collection,
    rename_document,
    send,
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
    fill_redirect(hand, path, url)
    send(hand, "redirect_link", "Create")


def delete_redirect(hand: Hand, path: str) -> None:
    open_setting(hand, "Redirects")
    open_record(hand, path)
    hand.push("Actions")
    hand.click(hand.page.get_by_role("link", name="Delete"))
    confirm_deletion(hand)
