"""How a user does each task in WordPress."""

import re
from functools import partial

from playwright.sync_api import Locator

from bench.replay.hand import Hand

_PAGES = {
    "Posts": "edit.php",
    "Comments": "edit-comments.php",
    "Users": "users.php",
    "Settings": "options-general.php",
}


def _open(hand: Hand, section: str, wanted: str | None = None) -> None:
    """The route by search narrows the section's list to what is wanted."""
    if hand.route == "address":
        hand.goto(f"/wp-admin/{_PAGES[section]}")
    else:  # A count may follow the name in the menu.
        hand.click(hand.page.locator("#adminmenu a.menu-top").filter(has_text=re.compile(f"^{section}")))
    hand.see(f"h1:has-text('{section}')")
    hand.wait_for_scripts()
    if hand.route == "search" and wanted:
        _search(hand, wanted)


def _search(hand: Hand, text: str) -> None:
    box = hand.page.locator(".search-box input[type=search]")
    hand.fill(box, text)
    hand.send(box, hand.page.locator("#search-submit"))
    hand.see(".subtitle")
    hand.wait_for_scripts()


def _open_new(hand: Hand, thing: str) -> None:
    """There is nothing to search for, so that route takes the toolbar."""
    if hand.route == "address":
        hand.goto(f"/wp-admin/{thing.lower()}-new.php")
    elif hand.route == "search":
        toolbar = hand.page.locator("#wp-admin-bar-new-content")
        hand.hover(toolbar.locator("> a"))
        hand.follow(thing, toolbar)
    else:
        _open(hand, f"{thing}s")
        hand.click(hand.page.locator(".page-title-action"))
    hand.page.wait_for_url("**-new.php")
    hand.wait_for_scripts()


def _row(hand: Hand, text: str) -> Locator:
    return hand.page.locator("#the-list > tr, #the-comment-list > tr").filter(has_text=text).first


def publish_post(hand: Hand, title: str, text: str) -> None:
    """In the block editor."""

    def write_text() -> None:
        hand.push("Add default block")
        hand.fill(hand.page.locator("p[data-type='core/paragraph']"), text)

    _open_new(hand, "Post")
    hand.in_any_order(partial(hand.fill, hand.find("textbox", "Add title"), title), write_text)
    hand.push("Publish")
    publish = hand.find("button", "Publish", hand.page.locator(".editor-post-publish-panel"))
    hand.send(publish, publish)
    hand.see(".post-publish-panel__postpublish")


def add_category(hand: Hand, name: str, parent: str | None = None) -> None:
    """The route by search first looks whether it exists."""
    if hand.route == "address":
        hand.goto("/wp-admin/edit-tags.php?taxonomy=category")
    else:
        _open(hand, "Posts")
        hand.follow("Categories", hand.page.locator("#adminmenu"))
    hand.see("#addtag")
    hand.wait_for_scripts()
    if hand.route == "search":
        _search(hand, name)
    field = hand.find("textbox", "Name")
    hand.in_any_order(
        lambda: hand.fill(field, name),
        lambda: parent and hand.select(hand.find("combobox", "Parent Category"), parent),
    )
    hand.send(field, hand.find("button", "Add New Category"))
    _row(hand, name).wait_for()


def trash_posts(hand: Hand, titles: list[str]) -> None:
    _open(hand, "Posts")
    ticks = [partial(hand.check, hand.find("checkbox", f"Select {title}")) for title in titles]
    choice = partial(hand.select, hand.page.locator("#bulk-action-selector-top"), "Move to Trash")
    hand.in_any_order(*ticks, choice)
    hand.send(hand.page.locator("#doaction"), hand.page.locator("#doaction"))
    hand.see("#message")


def approve_comment(hand: Hand, author: str) -> None:
    _open(hand, "Comments", author)
    row = _row(hand, author)
    hand.hover(row.locator("td.comment"))
    hand.push("Approve this comment", row)
    hand.find("button", "Unapprove this comment", row).wait_for()
    hand.wait_for_scripts()


def change_author(hand: Hand, title: str, author: str) -> None:
    """With Quick Edit, which turns the post's row into a form."""
    _open(hand, "Posts", title)
    hand.hover(_row(hand, title).locator("a.row-title"))
    hand.click(_row(hand, title).locator("button.editinline"))
    form = hand.page.locator("#the-list tr.inline-editor")
    first, last = author.split()
    hand.select(form.locator("select[name=post_author]"), f"{author} ({(first[0] + last).lower()})")
    hand.send(form.locator("input[name=post_title]"), hand.find("button", "Update", form))
    form.wait_for(state="detached")


def add_user(hand: Hand, login: str, email: str, role: str) -> None:
    _open_new(hand, "User")
    field = hand.page.locator("#email")
    hand.in_any_order(
        partial(hand.fill, hand.page.locator("#user_login"), login),
        partial(hand.fill, field, email),
        partial(hand.select, hand.page.locator("#role"), role),
    )
    hand.send(field, hand.find("button", "Add New User"))
    hand.see("#message")


def set_tagline(hand: Hand, tagline: str) -> None:
    _open(hand, "Settings")
    hand.fill(hand.find("textbox", "Tagline"), tagline)
    hand.send(hand.find("textbox", "Tagline"), hand.find("button", "Save Changes"))
    hand.see("#setting-error-settings_updated")


def find_email(hand: Hand, login: str) -> str:
    _open(hand, "Users", login)
    return _row(hand, login).locator("td.email").inner_text()
