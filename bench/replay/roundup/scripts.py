"""How a user does each task in Roundup."""

from playwright.sync_api import Locator

from bench.replay.hand import Hand


def _field(hand: Hand, name: str) -> Locator:
    return hand.page.locator(f"main [name='{name}']")


def _row(hand: Hand, cell: str) -> Locator:
    return hand.page.get_by_role("row").filter(has=hand.find("cell", cell))


def _list_issues(hand: Hand, title: str) -> None:
    if hand.route == "menu":
        hand.follow("Show All")
    elif hand.route == "address":
        hand.goto("/issue?@columns=id,title,status,assignedto&@sort=id")
    else:
        form = hand.page.get_by_role("search")
        hand.fill(box := form.get_by_role("textbox"), title)
        hand.send(box, hand.find("button", "Search", form))
        hand.page.wait_for_url(lambda url: "search_text=" + title.split()[0] in url)
    hand.wait_for_scripts()


def _open_issue(hand: Hand, number: str) -> None:
    if hand.route == "menu":
        hand.follow("Show All")
        hand.click(_row(hand, number).get_by_role("link"))
    elif hand.route == "address":
        hand.goto(f"/issue{number}")
    else:
        hand.fill(box := hand.page.locator("[name='@number']"), number)
        hand.send(box, hand.find("button", "Show issue:"))
    hand.page.wait_for_url(f"**/issue{number}")


def _list_users(hand: Hand) -> None:
    """Users have no search."""
    hand.goto("/user") if hand.route == "address" else hand.follow("User List")


def _submit(hand: Hand, field: Locator | None = None) -> None:
    button = _field(hand, "submit_button")
    hand.send(field or button, button)
    hand.see(".ok-message")


def create_issue(hand: Hand, title: str, priority: str, note: str) -> None:
    hand.goto("/issue?@template=item") if hand.route == "address" else hand.follow("Create New")
    hand.in_any_order(
        lambda: hand.fill(_field(hand, "title"), title),
        lambda: hand.select(_field(hand, "priority"), priority),
        lambda: hand.fill(_field(hand, "@note"), note),
    )
    _submit(hand, _field(hand, "title"))


def assign_issue(hand: Hand, issue: str, user: str) -> None:
    _open_issue(hand, issue)
    hand.select(_field(hand, "assignedto"), user)
    _submit(hand)


def set_status(hand: Hand, title: str, status: str) -> None:
    _list_issues(hand, title)
    hand.follow(title)
    hand.select(_field(hand, "status"), status)
    _submit(hand)


def add_note(hand: Hand, issue: str, note: str) -> None:
    _open_issue(hand, issue)
    hand.fill(_field(hand, "@note"), note)
    _submit(hand)


def add_keywords(hand: Hand, issue: str, keywords: list[str]) -> None:
    """No issue has any to begin with."""
    _open_issue(hand, issue)
    hand.fill(box := _field(hand, "keyword"), ",".join(keywords))
    _submit(hand, box)


def edit_user(hand: Hand, user: str, phone: str, organisation: str) -> None:
    _list_users(hand)
    hand.follow(user)
    hand.in_any_order(
        lambda: hand.fill(_field(hand, "phone"), phone),
        lambda: hand.fill(_field(hand, "organisation"), organisation),
    )
    _submit(hand, _field(hand, "phone"))


def retire_user(hand: Hand, user: str) -> None:
    _list_users(hand)
    hand.push("retire", _row(hand, user))
    hand.see(".ok-message")


def find_assignee(hand: Hand, title: str) -> str:
    _list_issues(hand, title)
    return _row(hand, title).get_by_role("cell").last.inner_text().strip()
