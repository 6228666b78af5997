"""How a user does each task in MLflow 2."""

from collections.abc import Callable

from bench.replay.hand import Hand


def confirm(hand: Hand, button: str, text: str | None = None) -> None:
    """In the dialog that has opened."""
    dialog = hand.page.get_by_role("dialog")
    if text:
        hand.fill(dialog.get_by_role("textbox").first, text)
    sender = hand.find("button", button, dialog).first
    hand.send(sender, sender)  # Enter in the field does nothing.
    dialog.wait_for(state="hidden")


def search(hand: Hand, placeholder: str, name: str) -> None:
    if hand.route == "search":
        hand.fill(box := hand.page.get_by_placeholder(placeholder), name)
        hand.press(box, "Enter")
        hand.settle()


def _act_on_experiment(hand: Hand, name: str, action: str) -> None:
    if hand.route == "address":
        hand.goto("/#/experiments/0")
    search(hand, "Search Experiments", name)
    row = hand.page.locator("[data-testid*=experiment-list-item]").filter(has_text=name)
    hand.click(row.locator(f"[data-testid={action}-experiment-button]"))


def _open_models(hand: Hand) -> None:
    """A browser's first visit is met by an advertisement."""
    hand.goto("/#/models") if hand.route == "address" else hand.follow("Models")
    confirm(hand, "Try it now")


def open_model(hand: Hand, name: str, open_models: Callable[[Hand], None] = _open_models) -> None:
    open_models(hand)
    search(hand, "registered models", name)
    hand.follow(name)


def create_experiment(hand: Hand, name: str) -> None:
    hand.click(hand.page.get_by_test_id("create-experiment-button"))
    confirm(hand, "Create", name)


def rename_experiment(hand: Hand, name: str, new_name: str) -> None:
    _act_on_experiment(hand, name, "rename")
    confirm(hand, "Save", new_name)


def delete_experiment(hand: Hand, name: str) -> None:
    _act_on_experiment(hand, name, "delete")
    confirm(hand, "Delete")


def create_model(hand: Hand, name: str) -> None:
    _open_models(hand)
    hand.push("Create Model")
    confirm(hand, "Create", name)


def write_description(hand: Hand, text: str) -> None:
    hand.push("Edit")
    hand.fill(hand.page.locator("textarea").first, text)
    hand.push("Save")
    hand.see(f"p:text-is({text!r})")


def delete_this_model(hand: Hand) -> None:
    hand.push("Open header dropdown menu")
    hand.click(hand.find("menuitem", "Delete"))
    confirm(hand, "Delete")


def describe_model(hand: Hand, name: str, text: str) -> None:
    open_model(hand, name)
    write_description(hand, text)


def delete_model(hand: Hand, name: str) -> None:
    open_model(hand, name)
    delete_this_model(hand)
