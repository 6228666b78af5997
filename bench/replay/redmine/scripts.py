"""How a user does each task in Redmine."""

from bench.replay.hand import Hand


def _open_project(hand: Hand, project: str) -> None:
    hand.follow("Projects")
    hand.follow(project, hand.page.locator("#content"))


def _search(hand: Hand, text: str) -> None:
    """An issue's number leads straight to the issue."""
    hand.fill(hand.page.locator("#q"), text)
    hand.press(hand.page.locator("#q"), "Enter")


def create_issue(hand: Hand, project: str, subject: str, assignee: str | None = None) -> None:
    _open_project(hand, project)
    hand.follow("Issues")
    hand.follow("New issue", hand.page.locator("#content"))
    hand.fill(hand.page.locator("#issue_subject"), subject)
    if assignee:
        hand.select(hand.page.locator("#issue_assigned_to_id"), assignee)
    hand.push("Create")
    hand.see("#flash_notice")


def set_status(hand: Hand, issue: str, status: str) -> None:
    _search(hand, issue)
    hand.follow("Edit")
    hand.select(hand.page.locator("#issue_status_id"), status)
    hand.wait_for_scripts()
    hand.push("Submit")
    hand.see("#flash_notice")


def add_note(hand: Hand, subject: str, note: str) -> None:
    _search(hand, subject)
    hand.click(hand.page.locator("#search-results").get_by_role("link", name=subject))
    hand.follow("Edit")
    hand.fill(hand.page.locator("#issue_notes"), note)
    hand.push("Submit")
    hand.see("#flash_notice")


def log_time(hand: Hand, issue: str, hours: str, activity: str, day: str) -> None:
    _search(hand, issue)
    hand.follow("Log time")
    hand.fill(hand.page.locator("#time_entry_spent_on"), day)
    hand.fill(hand.page.locator("#time_entry_hours"), hours)
    hand.select(hand.page.locator("#time_entry_activity_id"), activity)
    hand.push("Create")
    hand.see("#flash_notice")


def add_members(hand: Hand, project: str, people: list[str], role: str) -> None:
    _open_project(hand, project)
    hand.follow("Settings")
    hand.follow("Members")
    hand.follow("New member")
    dialog = hand.page.locator("#ajax-modal")
    for name in [*people, role]:
        hand.check(hand.find("checkbox", name, dialog))
    hand.push("Add", dialog)
    hand.see(f"table.members td.name:has-text('{people[-1]}')")


def set_priority(hand: Hand, issue: str, project: str, priority: str) -> None:
    """Through the issue list's own pop-up menu."""
    _open_project(hand, project)
    hand.follow("Issues")
    hand.wait_for_scripts()
    row, menu = hand.page.locator(f"#issue-{issue}"), hand.page.locator("#context-menu")
    hand.follow("Actions", row)
    hand.hover(hand.find("link", "Priority", menu))
    hand.follow(priority, menu)
    hand.see("#flash_notice")


def lock_user(hand: Hand, login: str) -> None:
    hand.follow("Administration")
    hand.follow("Users")
    row = hand.page.get_by_role("row").filter(has=hand.find("link", login))
    hand.follow("Lock", row)
    row.wait_for(state="detached")
    hand.see("table.users")


def delete_version(hand: Hand, project: str, version: str) -> None:
    """The browser asks whether the user is sure."""
    _open_project(hand, project)
    hand.follow("Settings")
    hand.follow("Versions")
    row = hand.page.get_by_role("row").filter(has=hand.find("link", version))
    hand.accept_next_dialog()
    hand.follow("Delete", row)
    row.wait_for(state="detached")
    hand.see("table.versions")


def find_assignee(hand: Hand, issue: str) -> str:
    _search(hand, issue)
    return hand.page.locator(".assigned-to .value").inner_text()
