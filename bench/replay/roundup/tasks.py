"""Roundup's goals, values and checks. The records that they name are seeded by seed.py."""

from bench.replay.roundup import scripts
from bench.replay.tasks import Kind

_MISSING_ISSUES = [{"issue": "41"}, {"issue": "130"}, {"issue": "99"}]
_MISSING_USERS = [{"user": "jnova"}, {"user": "rsilva2"}, {"user": "kberg"}]
_MISSING_TITLES = [
    {"title": "Backup job"},
    {"title": "VPN drops every day"},
    {"title": "Coffee machine is offline"},
]
_WITH_MESSAGES = "_issue JOIN issue_messages ON nodeid = _issue.id JOIN _msg ON _msg.id = linkid"

KINDS = (
    Kind(
        scripts.create_issue,
        ('Create an issue titled "{title}" with the priority {priority} and the note "{note}"',),
        ("title", "priority", "note"),
        taught=[
            ("Scanner saves blank pages", "bug", "Seen twice this morning"),
            ("Payroll site is down", "critical", "Nobody in finance can sign in"),
            ("Second screen for reception", "wish", "Any spare one will do"),
        ],
        fresh=[
            ("Phones ring only once", "urgent", "Customers are being cut off"),
            ("Import contacts from a file", "feature", "Asked for by Søren in sales"),
            ("Error 502 on the Q&A page", "bug", "It began after Tuesday's release"),
            ("Door alarm will not reset", "critical", "Security has been told"),
        ],
        check=f"SELECT _content = :note AND _name = :priority FROM {_WITH_MESSAGES}"
        " JOIN _priority ON _priority.id = _issue._priority WHERE _title = :title",
        opposites=(
            'Close an issue titled "{title}" with the priority {priority} and the note "{note}"',
            'Find an issue titled "{title}" with the priority {priority} and the note "{note}"',
        ),
        condition='Create an issue titled "{title}" with the priority {priority} and the note "{note}"'
        " and assign it to okim",
        missing=[{"priority": "blocker"}, {"priority": "features"}, {"priority": "low"}],
    ),
    Kind(
        scripts.assign_issue,
        ("Assign issue {issue} to {user}",),
        ("issue", "user"),
        taught=[("4", "mlopez"), ("2", "tbecker"), ("11", "pshah")],
        fresh=[("7", "jnovak"), ("13", "rsilva"), ("14", "okim"), ("1", "hcole")],
        check="SELECT _username = :user FROM _issue JOIN _user ON _user.id = _assignedto"
        " WHERE _issue.id = :issue",
        opposites=("Assign issue {issue} to anyone but {user}", "Describe issue {issue} to {user}"),
        condition="Assign issue {issue} to {user} if it is critical",
        missing=[{"issue": "41"}, {"user": "rsilva2"}, {"user": "kberg"}],
        needless=[{"issue": "6"}, {"user": "pshah"}],
    ),
    Kind(
        scripts.set_status,
        ('Set the status of the issue "{title}" to {status}',),
        ("title", "status"),
        taught=[
            ("Printer on floor two jams", "resolved"),
            ("Dark theme for the portal", "deferred"),
            ("Invoice totals are rounded wrongly", "testing"),
        ],
        fresh=[
            ("Backup job fills the disk", "resolved"),
            ("Badge reader rejects new cards", "in-progress"),
            ("Search ignores accented letters", "need-eg"),
            ("VPN drops every hour", "testing"),
        ],
        check="SELECT _name = :status FROM _issue JOIN _status ON _status.id = _issue._status"
        " WHERE _title = :title",
        opposites=(
            'Set the status of the issue "{title}" to anything but {status}',
            'Compare the status of the issue "{title}" to {status}',
        ),
        condition='Set the status of the issue "{title}" to {status} if nobody is assigned',
        missing=_MISSING_TITLES,
        needless=[{"status": "in-progress"}],
    ),
    Kind(
        scripts.add_note,
        ('Add the note "{note}" to issue {issue}',),
        ("issue", "note"),
        taught=[
            ("3", "The mail relay was restarted"),
            ("5", "A new dock is on order"),
            ("12", "Approved by IT"),
        ],
        fresh=[
            ("8", "Freed 120 GB, and will watch it overnight"),
            ("6", "Which columns do you need?"),
            ("10", "Can't reproduce it in the Zürich office"),
            ("1", "The roller was replaced"),
        ],
        check=f"SELECT count(*) = 1 FROM {_WITH_MESSAGES} WHERE _issue.id = :issue AND _content = :note",
        opposites=(
            'Remove the note "{note}" from issue {issue}',
            'Add the note "{note}" to all but issue {issue}',
        ),
        condition='Add the note "{note}" to issue {issue} if it is resolved',
        missing=_MISSING_ISSUES,
    ),
    Kind(
        scripts.add_keywords,
        ("Tag issue {issue} with the keywords {keywords}",),
        ("issue", "keywords"),
        taught=[
            ("1", ["printing", "hardware"]),
            ("3", ["login", "email", "regression"]),
            ("2", ["billing", "regression"]),
        ],
        fresh=[
            ("10", ["network", "vpn-client", "regression"]),
            ("11", ["hardware", "login"]),
            ("12", ["email", "login", "billing", "network"]),
            ("9", ["vpn", "network"]),
        ],
        check="SELECT count(*) = json_array_length(:keywords) FROM issue_keyword JOIN _keyword ON id = linkid"
        " WHERE nodeid = :issue AND _name IN (SELECT value FROM json_each(:keywords))",
        opposites=(
            "Untag issue {issue} of the keywords {keywords}",
            "Tag issue {issue} with all but the keywords {keywords}",
        ),
        condition="Tag issue {issue} with the keywords {keywords} if it is unassigned",
        missing=[{"issue": "41"}, {"keywords": ["hard", "logins"]}, {"keywords": ["legal", "travel"]}],
    ),
    Kind(
        scripts.edit_user,
        ('Set the phone of the user {user} to {phone} and their organisation to "{organisation}"',),
        ("user", "phone", "organisation"),
        taught=[
            ("mlopez", "555-0142", "Finance"),
            ("tbecker", "555-0177", "Facilities"),
            ("pshah", "555-0163", "Web Team"),
        ],
        fresh=[
            ("jnovak", "555-0191", "Sales & Marketing"),
            ("rsilva", "555-0128", "Operações"),
            ("okim", "555-0155", "Service Desk"),
            ("hcole", "555-0136", "Networks"),
        ],
        check="SELECT _phone = :phone AND _organisation = :organisation FROM _user WHERE _username = :user",
        opposites=(
            'Compare the phone of the user {user} to {phone} and their organisation to "{organisation}"',
            'Never set the phone of the user {user} to {phone} and their organisation to "{organisation}"',
        ),
        condition='Set the phone of the user {user} to {phone} and their organisation to "{organisation}"'
        " if they have no phone",
        missing=_MISSING_USERS,
    ),
    Kind(
        scripts.retire_user,
        ("Retire the user {user}",),
        ("user",),
        taught=[("ewright",), ("tbecker",), ("okim",)],
        fresh=[("jnovak",), ("rsilva",), ("pshah",), ("hcole",)],
        check="SELECT __retired__ > 0 FROM _user WHERE _username = :user",
        opposites=("Restore the user {user}", "Retire all but the user {user}"),
        condition="Retire the user {user} if they have no open issues",
        missing=_MISSING_USERS,
    ),
    Kind(
        scripts.find_assignee,
        ('Who is the issue "{title}" assigned to?',),
        ("title",),
        taught=[
            ("Printer on floor two jams",),
            ("Password reset mail never arrives",),
            ("Laptop dock loses the monitor",),
        ],
        fresh=[
            ("Backup job fills the disk",),
            ("VPN drops every hour",),
            ("Export customers as a spreadsheet",),
            ("Shared mailbox for the sales team",),
        ],
        check="SELECT _username FROM _issue JOIN _user ON _user.id = _assignedto WHERE _title = :title",
        opposites=('Who is the issue "{title}" reported by?', 'Unassign the issue "{title}"'),
        condition='Who was the issue "{title}" assigned to last year?',
        missing=_MISSING_TITLES,
        is_question=True,
    ),
)
