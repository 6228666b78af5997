"""How a user does each task in Superset 4."""

from playwright.sync_api import Locator

from bench.replay.hand import Hand


def open_from_menu(hand: Hand, name: str) -> None:
    """Its entries have another role in each release."""
    hand.click(hand.page.locator("#main-menu a").filter(has_text=name).first)


def find_row(hand: Hand, sort: str, name: str) -> Locator:
    """`sort` is chart or dashboard."""
    hand.goto(f"/{sort}/list/") if hand.route == "address" else open_from_menu(hand, f"{sort.title()}s")
    hand.page.wait_for_url(lambda url: f"/{sort}/list/" in url)
    row = hand.page.get_by_role("row").filter(has=hand.find("link", name))
    row.wait_for()
    if hand.route == "search":
        hand.fill(box := hand.page.get_by_placeholder("Type a value").first, name)
        hand.press(box, "Enter")
        hand.page.wait_for_url(lambda url: "filters=" in url)
    hand.settle()
    return row


def open_dialog(hand: Hand, row: Locator, button: str) -> Locator:
    """A row shows its buttons under the pointer."""
    hand.hover(row.get_by_role("link").first)
    hand.push(button, row)
    dialog = hand.page.get_by_role("dialog")
    dialog.wait_for()
    hand.settle()
    return dialog


def close_with(hand: Hand, dialog: Locator, button: str) -> None:
    hand.push(button, dialog)
    dialog.wait_for(state="hidden")


def confirm_deletion(hand: Hand, dialog: Locator) -> None:
    hand.fill(box := dialog.get_by_role("textbox"), "DELETE")
    hand.send(box, hand.find("button", "Delete", dialog))
    dialog.wait_for(state="hidden")


def describe_chart(hand: Hand, name: str, text: str) -> None:
    dialog = open_dialog(hand, find_row(hand, "chart", name), "edit-alt")
    hand.fill(dialog.locator("textarea").first, text)
    close_with(hand, dialog, "Save")


def delete_chart(hand: Hand, name: str) -> None:
    confirm_deletion(hand, open_dialog(hand, find_row(hand, "chart", name), "trash"))


def rename_dashboard(hand: Hand, title: str, new_title: str) -> None:
    dialog = open_dialog(hand, find_row(hand, "dashboard", title), "edit-alt")
    hand.fill(dialog.get_by_role("textbox").first, new_title)
    close_with(hand, dialog, "Save")


def publish_dashboard(hand: Hand, title: str) -> None:
    hand.follow(title, find_row(hand, "dashboard", title))
    hand.page.wait_for_url(lambda url: "/superset/dashboard/" in url)
    hand.see("text=Edit dashboard")
    hand.click(hand.page.get_by_text("Draft", exact=True))
    hand.see("text='Published'")


def star_dashboard(hand: Hand, title: str) -> None:
    hand.click(find_row(hand, "dashboard", title).locator(".fave-unfave-icon"))
    hand.settle()


def add_annotation_layer(hand: Hand, name: str, text: str) -> None:
    """Layers have no search that a new one could be found by."""
    if hand.route == "address":
        hand.goto("/annotationlayer/list/")
    else:
        hand.hover(hand.page.get_by_role("menuitem", name="Settings"))
        hand.click(hand.page.get_by_text("Annotation Layers", exact=True))
        hand.page.mouse.move(0, 0)  # The menu stays open under the pointer, over the next button.
    hand.click(hand.page.get_by_role("button", name="Annotation layer").first)
    dialog = hand.page.get_by_role("dialog")
    hand.in_any_order(
        lambda: hand.fill(dialog.locator("[name=name]"), name),
        lambda: hand.fill(dialog.locator("[name=descr]"), text),
    )
    close_with(hand, dialog, "Add")
