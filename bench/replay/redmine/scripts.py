"""How a user does each task in Redmine."""

from functools import partial
from urllib.parse import quote_plus

from bench.replay.hand import Hand


def _search(hand: Hand, text: str) -> None:
    """The box has no button. An issue's number leads straight to the issue."""
    hand.fill(hand.page.locator("#q"), text)
    hand.press(hand.page.locator("#q"), "Enter")


def _follow_result(hand: Hand, text: str) -> None:
    hand.click(hand.page.locator("#search-results").get_by_role("link", name=text))


def _open_project(hand: Hand, project: str, path: str, *links: str) -> None:
    """The page of a project that has this path, and to which these links lead."""
    if hand.route == "address":
        hand.goto(f"/projects/{project.lower().replace(' ', '-')}/{path}")
        return
    if hand.route == "search":
        _search(hand, project)
        _follow_result(hand, f"Project: {project}")
    else:
        hand.follow("Projects")
        hand.follow(project, hand.page.locator("#content"))
    hand.see("body.controller-projects.action-show")
    for link in links:
        hand.follow(link)


def _follow_from_issues(hand: Hand, link: str) -> None:
    hand.follow("Projects")
    hand.follow("Issues")
    hand.follow(link, hand.page.locator("table.issues"))


def _open_issue(hand: Hand, issue: str) -> None:
    if hand.route == "address":
        hand.goto(f"/issues/{issue}")
    elif hand.route == "search":
        _search(hand, issue)
    else:
        _follow_from_issues(hand, issue)
    hand.see("div.issue.details")


def create_issue(hand: Hand, project: str, subject: str, assignee: str | None = None) -> None:
    _open_project(hand, project, "issues", "Issues")
    hand.follow("New issue", hand.page.locator("#content"))
    field = hand.page.locator("#issue_subject")
    hand.in_any_order(
        lambda: hand.fill(field, subject),
        lambda: assignee and hand.select(hand.page.locator("#issue_assigned_to_id"), assignee),
    )
    hand.send(field, hand.find("button", "Create"))
    hand.see("#flash_notice")


def set_status(hand: Hand, issue: str, status: str) -> None:
    _open_issue(hand, issue)
    hand.follow("Edit")
    hand.select(hand.page.locator("#issue_status_id"), status)
    hand.wait_for_scripts()
    hand.send(hand.page.locator("#issue_subject"), hand.find("button", "Submit").first)
    hand.see("#flash_notice")


def add_note(hand: Hand, subject: str, note: str) -> None:
    if hand.route == "menu":
        _follow_from_issues(hand, subject)
    else:
        _search(hand, subject) if hand.route == "search" else hand.goto(f"/search?q={quote_plus(subject)}")
        _follow_result(hand, subject)
    hand.see("div.issue.details")
    hand.follow("Edit")
    hand.fill(hand.page.locator("#issue_notes"), note)
    submit = hand.find("button", "Submit").first
    hand.send(submit, submit)
    hand.see("#flash_notice")


def log_time(hand: Hand, issue: str, hours: str, activity: str, day: str) -> None:
    _open_issue(hand, issue)
    hand.follow("Log time")
    field = hand.page.locator("#time_entry_hours")
    hand.in_any_order(
        partial(hand.fill, hand.page.locator("#time_entry_spent_on"), day),
        partial(hand.fill, field, hours),
        partial(hand.select, hand.page.locator("#time_entry_activity_id"), activity),
    )
    hand.send(field, hand.find("button", "Create"))
    hand.see("#flash_notice")


def add_members(hand: Hand, project: str, people: list[str], role: str) -> None:
    _open_project(hand, project, "settings/members", "Settings", "Members")
    hand.follow("New member")
    dialog = hand.page.locator("#ajax-modal")
    for name in hand.ordered([*people, role]):
        hand.check(box := hand.find("checkbox", name, dialog))
    hand.send(box, hand.find("button", "Add", dialog))
    hand.see(f"table.members td.name:has-text('{people[-1]}')")


def set_priority(hand: Hand, issue: str, project: str, priority: str) -> None:
    """Through the issue list's own pop-up menu."""
    _open_project(hand, project, "issues", "Issues")
    hand.see("table.issues")
    hand.wait_for_scripts()
    row, menu = hand.page.locator(f"#issue-{issue}"), hand.page.locator("#context-menu")
    hand.follow("Actions", row)
    hand.hover(hand.find("link", "Priority", menu))
    hand.follow(priority, menu)
    hand.see("#flash_notice")


def lock_user(hand: Hand, login: str) -> None:
    if hand.route == "address":
        hand.goto("/users")
    else:
        hand.follow("Administration")
        hand.follow("Users")
    if hand.route == "search":
        hand.fill(hand.page.locator("#name"), login)
        hand.send(hand.page.locator("#name"), hand.find("button", "Apply"))
        hand.page.wait_for_url(f"**name={login}*")
    row = hand.page.get_by_role("row").filter(has=hand.find("link", login))
    hand.follow("Lock", row)
    row.wait_for(state="detached")
    hand.see("table.users, p.nodata")


def delete_version(hand: Hand, project: str, version: str) -> None:
    """The browser asks whether the user is sure."""
    _open_project(hand, project, "settings/versions", "Settings", "Versions")
    row = hand.page.get_by_role("row").filter(has=hand.find("link", version))
    hand.accept_next_dialog()
    hand.follow("Delete", row)
    row.wait_for(state="detached")
    hand.see("table.versions")


def find_assignee(hand: Hand, issue: str) -> str:
    _open_issue(hand, issue)
    return hand.page.locator(".assigned-to .value").inner_text()
