"""How a user does each task in MLflow 2."""

from bench.replay.hand import Hand


def confirm(hand: Hand, button: str, text: str | None = None) -> None:
    """In the dialog that has opened."""
    dialog = hand.page.get_by_role("dialog")
    if text:
        hand.fill(dialog.get_by_role("textbox").first, text)
    hand.push(button, dialog)
    dialog.wait_for(state="hidden")


def _act_on_experiment(hand: Hand, name: str, action: str) -> None:
    row = hand.page.locator("[data-testid*=experiment-list-item]").filter(has_text=name)
    hand.click(row.locator(f"[data-testid={action}-experiment-button]"))


def _open_models(hand: Hand) -> None:
    """A browser's first visit is met by an advertisement."""
    hand.follow("Models")
    confirm(hand, "Try it now")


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
    _open_models(hand)
    hand.follow(name)
    write_description(hand, text)


def delete_model(hand: Hand, name: str) -> None:
    _open_models(hand)
    hand.follow(name)
    delete_this_model(hand)
