"""How a user does each task in MediaWiki."""

from bench.replay.hand import Hand


def _go_to(hand: Hand, title: str) -> None:
    """A page's exact title leads straight to the page."""
    hand.fill(hand.page.locator("#searchInput"), title)
    hand.click(hand.page.locator("#searchButton"))
    hand.page.wait_for_function("title => document.title.includes(title)", arg=title)


def _choose_from_more(hand: Hand, action: str) -> None:
    hand.click(hand.page.locator("#p-cactions-checkbox"))
    hand.follow(action, hand.page.locator("#p-cactions"))
    _wait_for_widgets(hand)


def _open_special_page(hand: Hand, name: str) -> None:
    hand.follow("Special pages")
    hand.follow(name, hand.page.locator("#mw-content-text"))
    _wait_for_widgets(hand)


def _wait_for_widgets(hand: Hand) -> None:
    """A form is drawn again once its scripts have come."""
    hand.page.wait_for_function(
        """document.readyState == 'complete' && window.mw?.loader.using && mw.loader.getModuleNames()
            .every(name => !['loading', 'loaded', 'executing'].includes(mw.loader.getState(name)))"""
    )


def _pick(hand: Hand, widget: str, option: str) -> None:
    hand.click(hand.page.locator(f"{widget} .oo-ui-dropdownWidget-handle").first)
    hand.click(hand.find("option", option).and_(hand.page.locator(".oo-ui-menuOptionWidget")))


def create_page(hand: Hand, title: str, text: str, summary: str | None = None) -> None:
    _go_to(hand, title)
    hand.follow(title, hand.page.locator(".mw-search-createlink"))
    _wait_for_widgets(hand)
    hand.fill(hand.page.locator("#wpTextbox1"), text)
    if summary:
        hand.fill(hand.page.locator("#wpSummary"), summary)
    hand.push("Save page")
    hand.see("body.action-view")


def start_topic(hand: Hand, title: str, subject: str, text: str) -> None:
    _go_to(hand, title)
    hand.click(hand.page.locator("#ca-talk a"))
    hand.click(hand.page.locator("#ca-addsection a"))
    _wait_for_widgets(hand)
    hand.fill(hand.page.locator("#wpSummary"), subject)
    hand.fill(hand.page.locator("#wpTextbox1"), text)
    hand.click(hand.page.locator("#wpSave"))
    hand.see("body.action-view")


def move_page(hand: Hand, title: str, new_title: str) -> None:
    _go_to(hand, title)
    _choose_from_more(hand, "Move")
    hand.fill(hand.page.locator("input[name=wpNewTitleMain]"), new_title)
    hand.push("Move page")
    hand.see("h1:has-text('Move succeeded')")


def delete_page(hand: Hand, title: str, reason: str) -> None:
    _go_to(hand, title)
    _choose_from_more(hand, "Delete")
    hand.fill(hand.page.locator("input[name=wpReason]"), reason)
    hand.push("Delete page")
    hand.see("h1:has-text('Action complete')")


def watch_page(hand: Hand, title: str) -> None:
    _go_to(hand, title)
    _wait_for_widgets(hand)
    hand.click(hand.page.locator("#ca-watch a"))
    hand.see("#ca-unwatch")


def block_user(hand: Hand, user: str, reason: str) -> None:
    """The user's field makes suggestions, and the drop-downs are MediaWiki's own."""
    _open_special_page(hand, "Block user")
    hand.fill(hand.page.locator("input[name=wpTarget]"), user)
    _pick(hand, "#mw-input-wpExpiry", "indefinite")
    _pick(hand, "#mw-input-wpReason", reason)
    hand.push("Block this user")
    hand.see("h1:has-text('Block succeeded')")


def add_to_groups(hand: Hand, user: str, groups: list[str]) -> None:
    _open_special_page(hand, "User rights")
    hand.fill(hand.page.locator("#username"), user)
    hand.press(hand.page.locator("#username"), "Enter")
    for group in groups:
        hand.check(hand.find("checkbox", group))
    hand.push("Save user groups")
    hand.see(".mw-logline-rights, li[data-mw-logaction='rights/rights']")


def find_last_editor(hand: Hand, title: str) -> str:
    _go_to(hand, title)
    hand.click(hand.page.locator("#ca-history a"))
    return hand.page.locator("#pagehistory .mw-userlink").first.inner_text()
