"""How a user does each task in Wagtail 2."""

from bench.replay.hand import Hand


def open_setting(hand: Hand, name: str) -> None:
    if hand.route == "address":
        hand.goto(f"/admin/{name.lower()}/")
    else:
        hand.push("Settings")
        hand.follow(name)
    hand.page.wait_for_url(f"**/{name.lower()}/")


def open_record(hand: Hand, name: str) -> None:
    """From a list that has a search. Collections have none."""
    if hand.route == "search":
        hand.wait_for_scripts()
        hand.type(hand.page.locator("#id_q"), name)
        hand.page.wait_for_url(lambda url: "q=" in url)
        hand.settle()
    hand.follow(name)


def send(hand: Hand, field: str, button: str) -> None:
    hand.send(hand.page.locator(f"#id_{field}"), hand.find("button", button).first)
    hand.see(".messages .success")


def fill_redirect(hand: Hand, path: str, url: str) -> None:
    open_setting(hand, "Redirects")
    hand.follow("Add redirect")
    hand.in_any_order(
        lambda: hand.fill(hand.page.locator("#id_old_path"), path),
        lambda: hand.fill(hand.page.locator("#id_redirect_link"), url),
    )


def confirm_deletion(hand: Hand) -> None:
    hand.push("Yes, delete")
    hand.see(".messages .success")


def add_redirect(hand: Hand, path: str, url: str) -> None:
    fill_redirect(hand, path, url)
    send(hand, "redirect_link", "Save")


def delete_redirect(hand: Hand, path: str) -> None:
    open_setting(hand, "Redirects")
    open_record(hand, path)
    hand.follow("Delete redirect")
    confirm_deletion(hand)


def add_collection(hand: Hand, name: str) -> None:
    open_setting(hand, "Collections")
    hand.follow("Add a collection")
    hand.in_any_order(
        lambda: hand.fill(hand.page.locator("#id_name"), name),
        lambda: hand.select(hand.page.locator("#id_parent"), "Root"),
    )
    send(hand, "name", "Create")


def rename_collection(hand: Hand, name: str, new_name: str) -> None:
    open_setting(hand, "Collections")
    hand.follow(name)
    hand.fill(hand.page.locator("#id_name"), new_name)
    send(hand, "name", "Save")


def rename_document(hand: Hand, title: str, new_title: str) -> None:
    hand.goto("/admin/documents/") if hand.route == "address" else hand.follow("Documents")
    hand.page.wait_for_url("**/documents/")
    open_record(hand, title)
    hand.fill(hand.page.locator("#id_title"), new_title)
    send(hand, "title", "Save")


def add_author(hand: Hand, name: str) -> None:
    if hand.route == "address":
        hand.goto("/admin/snippets/catalog/author/")
    else:
        hand.follow("Snippets")
        hand.follow("Authors")
    hand.follow("Add author")
    hand.fill(hand.page.locator("#id_name"), name)
    send(hand, "name", "Save")
