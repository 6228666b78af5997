"""Roundup's users, keywords and issues. It runs in Roundup's own environment."""

import sys

from roundup import instance
from roundup.date import Date

_USERS = {
    "mlopez": "Marta Lopez",
    "tbecker": "Tom Becker",
    "pshah": "Priya Shah",
    "okim": "Olivia Kim",
    "jnovak": "Jan Novak",
    "rsilva": "Rui Silva",
    "hcole": "Hana Cole",
    "hcoleman": "Henry Coleman",
    "ewright": "Emma Wright",
}
_KEYWORDS = (
    "billing",
    "email",
    "hardware",
    "login",
    "network",
    "printing",
    "regression",
    "vpn",
    "vpn-client",
)
# Each one's priority and assignee. They are numbered from 1.
_ISSUES = {
    "Printer on floor two jams": ("bug", "tbecker"),
    "Invoice totals are rounded wrongly": ("urgent", "mlopez"),
    "Password reset mail never arrives": ("critical", "pshah"),
    "Dark theme for the portal": ("wish", None),
    "Laptop dock loses the monitor": ("bug", "okim"),
    "Export customers as a spreadsheet": ("feature", "jnovak"),
    "Calendar invites show the wrong hour": ("bug", None),
    "Backup job fills the disk": ("urgent", "rsilva"),
    "VPN drops every hour": ("bug", "hcole"),
    "VPN drops every hour on guest wifi": ("bug", "hcoleman"),
    "Badge reader rejects new cards": ("urgent", None),
    "Shared mailbox for the sales team": ("feature", "mlopez"),
    "Search ignores accented letters": ("bug", "pshah"),
    "Meeting room display is blank": ("bug", None),
}

db = instance.open(sys.argv[1]).open("admin")
for place, (username, name) in enumerate(_USERS.items()):
    address, phone = f"{username}@example.test", f"555-01{place:02}"
    db.user.create(username=username, realname=name, address=address, phone=phone, roles="User")
for keyword in _KEYWORDS:
    db.keyword.create(name=keyword)
for title, (priority, assignee) in _ISSUES.items():
    message = db.msg.create(content="Reported to the help desk by phone.", author=db.getuid(), date=Date())
    status = "in-progress" if assignee else "unread"
    db.issue.create(title=title, priority=priority, status=status, assignedto=assignee, messages=[message])
db.commit()
db.close()
