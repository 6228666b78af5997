"""How a user does each task in Superset 6."""

from bench.replay.hand import Hand
from bench.upgrades.superset.old import (
    add_annotation_layer,
    close_with,
    confirm_deletion,
    find_row,
    open_dialog,
    publish_dashboard,
    star_dashboard,
)

__all__ = [
    "add_annotation_layer",
    "delete_chart",
    "describe_chart",
    "publish_dashboard",
    "rename_dashboard",
    "star_dashboard",
]


def describe_chart(hand: Hand, name: str, text: str) -> None:
    dialog = open_dialog(hand, find_row(hand, "chart", name), "edit")
    hand.fill(dialog.locator("textarea").first, text)
    close_with(hand, dialog, "Save")


def delete_chart(hand: Hand, name: str) -> None:
    confirm_deletion(hand, open_dialog(hand, find_row(hand, "chart", name), "delete"))


def rename_dashboard(hand: Hand, title: str, new_title: str) -> None:
    dialog = open_dialog(hand, find_row(hand, "dashboard", title), "edit")
    hand.fill(dialog.get_by_role("textbox").first, new_title)
    close_with(hand, dialog, "Save")
