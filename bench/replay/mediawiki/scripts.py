"""How a user does each task in MediaWiki."""

from functools import partial

from bench.replay.hand import Hand


def _search(hand: Hand, title: str) -> None:
    """A page's exact title leads straight to the page."""
    hand.fill(hand.page.locator("#searchInput"), title)
    # Until the box's script has come, Enter lists results instead.
    hand.page.locator("#mw-searchButton").wait_for(state="detached")
    hand.send(hand.page.locator("#searchInput"), hand.page.locator("#searchButton"))


def _go_to(hand: Hand, title: str, *links: str) -> None:
    """`links` lead to it from the list of special pages."""
    if hand.route == "address":
        hand.goto(f"/index.php?title={title.replace(' ', '_')}")
    elif hand.route == "search":
        _search(hand, title)
    else:
        hand.follow("Special pages")
        for link in links or ("All pages", title):
            hand.follow(link, hand.page.locator("#mw-content-text"))
    name = title.replace(" ", "_")
    hand.page.wait_for_function("name => window.RLCONF?.wgPageName == name", arg=name)
    _wait_for_widgets(hand)


def _choose_from_more(hand: Hand, action: str) -> None:
    hand.click(hand.page.locator("#p-cactions-checkbox"))
    hand.follow(action, hand.page.locator("#p-cactions"))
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


def _save(hand: Hand, text: str, summary: str | None) -> None:
    hand.see("#wpTextbox1")
    _wait_for_widgets(hand)
    field = hand.page.locator("#wpSummary")
    hand.in_any_order(
        lambda: hand.fill(hand.page.locator("#wpTextbox1"), text),
        lambda: summary and hand.fill(field, summary),
    )
    hand.send(field, hand.page.locator("#wpSave"))
    hand.see("body.action-view")


def create_page(hand: Hand, title: str, text: str, summary: str | None = None) -> None:
    """No menu leads to a page that does not exist, so that route searches too."""
    if hand.route == "address":
        _go_to(hand, title)
        hand.click(hand.page.locator("#ca-edit a"))
    else:
        _search(hand, title)
        hand.follow(title, hand.page.locator(".mw-search-createlink"))
    _save(hand, text, summary)


def start_topic(hand: Hand, title: str, subject: str, text: str) -> None:
    _go_to(hand, title)
    hand.click(hand.page.locator("#ca-talk a"))
    hand.click(hand.page.locator("#ca-addsection a"))
    _save(hand, text, subject)


def move_page(hand: Hand, title: str, new_title: str) -> None:
    _go_to(hand, title)
    _choose_from_more(hand, "Move")
    hand.fill(field := hand.page.locator("input[name=wpNewTitleMain]"), new_title)
    hand.send(field, hand.find("button", "Move page"))
    hand.see("h1:has-text('Move succeeded')")


def delete_page(hand: Hand, title: str, reason: str) -> None:
    _go_to(hand, title)
    _choose_from_more(hand, "Delete")
    hand.fill(field := hand.page.locator("input[name=wpReason]"), reason)
    hand.send(field, hand.find("button", "Delete page"))
    hand.see("h1:has-text('Action complete')")


def watch_page(hand: Hand, title: str) -> None:
    _go_to(hand, title)
    hand.click(hand.page.locator("#ca-watch a"))
    hand.see("#ca-unwatch")


def block_user(hand: Hand, user: str, reason: str) -> None:
    """The user's field makes suggestions, and the drop-downs are MediaWiki's own."""
    _go_to(hand, "Special:Block", "Block user")
    hand.in_any_order(
        partial(hand.fill, hand.page.locator("input[name=wpTarget]"), user),
        partial(_pick, hand, "#mw-input-wpExpiry", "indefinite"),
        partial(_pick, hand, "#mw-input-wpReason", reason),
    )
    block = hand.find("button", "Block this user")
    hand.send(block, block)
    hand.see("h1:has-text('Block succeeded')")


def add_to_groups(hand: Hand, user: str, groups: list[str]) -> None:
    _go_to(hand, "Special:UserRights", "User rights")
    hand.fill(hand.page.locator("#username"), user)
    hand.send(hand.page.locator("#username"), hand.find("button", "Load user groups"))
    for group in hand.ordered(groups):
        hand.check(box := hand.find("checkbox", group))
    hand.send(box, hand.find("button", "Save user groups"))
    hand.see(".mw-logline-rights, li[data-mw-logaction='rights/rights']")


def find_last_editor(hand: Hand, title: str) -> str:
    _go_to(hand, title)
    hand.click(hand.page.locator("#ca-history a"))
    return hand.page.locator("#pagehistory .mw-userlink").first.inner_text()
