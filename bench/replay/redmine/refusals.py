"""Goals that Redmine turns down, for bench.replay.claims. Of a kind's rows, it takes only the first."""

from dataclasses import replace

from bench.replay.hand import Hand
from bench.replay.redmine.scripts import _open_issue, _open_project, log_time
from bench.replay.redmine.tasks import _PROJECT
from bench.replay.redmine.tasks import KINDS as _TAUGHT
from bench.replay.tasks import Kind

_ANSWER = "#flash_notice, #flash_error, #errorExplanation"


def create_version(hand: Hand, project: str, version: str, description: str) -> None:
    """A duplicate name brings the form back."""
    _open_project(hand, project, "settings/versions", "Settings", "Versions")
    hand.follow("New version")
    hand.fill(field := hand.page.locator("#version_name"), version)
    hand.fill(hand.page.locator("#version_description"), description)
    hand.send(field, hand.find("button", "Create"))
    hand.see(_ANSWER)


def set_email(hand: Hand, login: str, email: str) -> None:
    """So does an address that is malformed, or taken."""
    hand.goto("/users")
    hand.follow(login, hand.page.locator("table.users"))
    hand.fill(field := hand.page.locator("#user_mail"), email)
    hand.send(field, hand.find("button", "Save").first)
    hand.see(_ANSWER)


def relate_issues(hand: Hand, issue: str, other: str) -> None:
    """The refusal is a script, sent with a 200."""
    _open_issue(hand, issue)
    hand.follow("Add", relations := hand.page.locator("#relations"))
    hand.fill(hand.page.locator("#relation_issue_to_id"), other)
    hand.push("Add", relations)
    hand.see("#relations tr.issue, #errorExplanation")


def _delete_row(hand: Hand, path: str, name: str) -> None:
    """One that is in use stays. Redmine then redirects as after a success, and leaves a message."""
    hand.goto(path)
    hand.accept_next_dialog()
    with hand.page.expect_navigation():
        hand.follow("Delete", hand.page.get_by_role("row").filter(has=hand.find("link", name)))


def delete_tracker(hand: Hand, tracker: str) -> None:
    _delete_row(hand, "/trackers", tracker)


def delete_status(hand: Hand, status: str) -> None:
    _delete_row(hand, "/issue_statuses", status)


KINDS = (
    Kind(
        create_version,
        ('Create the version "{version}" in {project}, described as "{description}"',),
        ("project", "version", "description"),
        taught=(),
        fresh=[
            ("Billing", "Release 3.0", "Tax rules"),
            ("Intranet", "Release 2.0", "New start page"),
            ("Help Desk", "Release 1.1", "Faster queues"),
        ],
        check=f"""SELECT description = :description FROM versions
            WHERE project_id = {_PROJECT} AND name = :version""",
    ),
    Kind(
        set_email,
        ("Set the email of {login} to {email}",),
        ("login", "email"),
        taught=(),
        fresh=[("jberg", "jonas@example.org"), ("krao", "kavya@example"), ("naziz", "cwei@example.org")],
        check="""SELECT address = :email FROM email_addresses JOIN users ON users.id = user_id
            WHERE login = :login""",
    ),
    replace(
        next(kind for kind in _TAUGHT if kind.script is log_time),
        fresh=[
            ("9", "5", "Design", "2024-06-12"),
            ("14", "1200", "Design", "2024-07-02"),
            ("7", "2,5,0", "Development", "2024-04-10"),
        ],
    ),
    Kind(
        relate_issues,
        ("Relate issue #{issue} to issue #{other}",),
        ("issue", "other"),
        taught=(),
        fresh=[("10", "12"), ("13", "480"), ("16", "20")],
        check="SELECT count(*) FROM issue_relations WHERE issue_from_id = :issue AND issue_to_id = :other",
    ),
    Kind(
        delete_tracker,
        ("Delete the tracker {tracker}",),
        ("tracker",),
        taught=(),
        fresh=[("Support",), ("Bug",), ("Feature",)],
        check="SELECT count(*) = 0 FROM trackers WHERE name = :tracker",
    ),
    Kind(
        delete_status,
        ('Delete the issue status "{status}"',),
        ("status",),
        taught=(),
        fresh=[("Feedback",), ("New",)],
        check="SELECT count(*) = 0 FROM issue_statuses WHERE name = :status",
    ),
)
