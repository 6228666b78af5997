"""How a user does each task in WordPress."""

import re

from playwright.sync_api import Locator

from bench.replay.hand import Hand


def _open(hand: Hand, section: str) -> None:
    """A count may follow the name in the menu."""
    hand.click(hand.page.locator("#adminmenu a.menu-top").filter(has_text=re.compile(f"^{section}")))
    hand.see(f"h1:has-text('{section}')")
    hand.wait_for_scripts()


def _row(hand: Hand, text: str) -> Locator:
    return hand.page.locator("#the-list > tr, #the-comment-list > tr").filter(has_text=text).first


def publish_post(hand: Hand, title: str, text: str) -> None:
    """In the block editor."""
    _open(hand, "Posts")
    hand.click(hand.page.locator(".page-title-action"))
    hand.fill(hand.find("textbox", "Add title"), title)
    hand.push("Add default block")
    hand.fill(hand.page.locator("p[data-type='core/paragraph']"), text)
    hand.push("Publish")
    hand.push("Publish", hand.page.locator(".editor-post-publish-panel"))
    hand.see(".post-publish-panel__postpublish")


def add_category(hand: Hand, name: str, parent: str | None = None) -> None:
    _open(hand, "Posts")
    hand.follow("Categories", hand.page.locator("#adminmenu"))
    hand.wait_for_scripts()
    hand.fill(hand.find("textbox", "Name"), name)
    if parent:
        hand.select(hand.find("combobox", "Parent Category"), parent)
    hand.push("Add New Category")
    _row(hand, name).wait_for()


def trash_posts(hand: Hand, titles: list[str]) -> None:
    _open(hand, "Posts")
    for title in titles:
        hand.check(hand.find("checkbox", f"Select {title}"))
    hand.select(hand.page.locator("#bulk-action-selector-top"), "Move to Trash")
    hand.click(hand.page.locator("#doaction"))
    hand.see("#message")


def approve_comment(hand: Hand, author: str) -> None:
    _open(hand, "Comments")
    row = _row(hand, author)
    hand.hover(row.locator("td.comment"))
    hand.push("Approve this comment", row)
    hand.find("button", "Unapprove this comment", row).wait_for()
    hand.wait_for_scripts()


def change_author(hand: Hand, title: str, author: str) -> None:
    """With Quick Edit, which turns the post's row into a form."""
    _open(hand, "Posts")
    hand.hover(_row(hand, title).locator("a.row-title"))
    hand.click(_row(hand, title).locator("button.editinline"))
    form = hand.page.locator("#the-list tr.inline-editor")
    first, last = author.split()
    hand.select(form.locator("select[name=post_author]"), f"{author} ({(first[0] + last).lower()})")
    hand.push("Update", form)
    form.wait_for(state="detached")


def add_user(hand: Hand, login: str, email: str, role: str) -> None:
    _open(hand, "Users")
    hand.click(hand.page.locator(".page-title-action"))
    hand.wait_for_scripts()
    hand.fill(hand.page.locator("#user_login"), login)
    hand.fill(hand.page.locator("#email"), email)
    hand.select(hand.page.locator("#role"), role)
    hand.push("Add New User")
    hand.see("#message")


def set_tagline(hand: Hand, tagline: str) -> None:
    _open(hand, "Settings")
    hand.fill(hand.find("textbox", "Tagline"), tagline)
    hand.push("Save Changes")
    hand.see("#setting-error-settings_updated")


def find_email(hand: Hand, login: str) -> str:
    _open(hand, "Users")
    hand.fill(hand.page.locator("#user-search-input"), login)
    hand.push("Search Users")
    hand.see(".subtitle")
    return _row(hand, login).locator("td.email").inner_text()
