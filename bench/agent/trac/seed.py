"""Makes a Trac environment with components, milestones and tickets. It runs in Trac's own environment."""

import sys

from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Component, Milestone, Ticket

_PEOPLE = ("marta", "tom", "priya", "olivia", "jan", "rui", "hana")
_MILESTONES = ("Backlog", "Sprint 14", "Sprint 15", "Sprint 16", "Winter release")
# By component. They are numbered from 1, in this order.
_TICKETS = {
    "Billing": """Invoice PDF lacks the VAT number; Refunds round the wrong way; Export payments as CSV;
        Reminder emails go out twice; Credit notes have no number; Yearly plans renew a day early;
        Currency sign missing on receipts; Support SEPA direct debit""",
    "Checkout": """Cart total ignores discounts; Pay button overlaps the footer; Add gift wrapping;
        Postcode check rejects Irish addresses; Guest orders lose the phone number; Cart empties after login;
        Shipping cost shown too late; Remember the last card used""",
    "Search": """Accented letters find nothing; Filters reset on page two; Sort by rating;
        Suggestions cover the search box; Sold-out items rank first; Index rebuild takes all night;
        Search by article number; Empty query gives an error""",
    "Accounts": """Password reset mail never arrives; Avatar upload fails above 2 MB; Two-factor sign-in;
        Session ends after five minutes; Cannot change the email address; Newsletter box ticks itself;
        Let customers download their data; Duplicate accounts after import""",
    "Mobile app": """Crash when rotating the screen; Push alerts arrive twice; Support dark mode;
        Barcode scanner stays black; Order list does not refresh; Fonts too small on tablets;
        Offline wish list; Deep links open the home screen""",
    "Warehouse": """Labels print upside down; Stock count goes negative; Pick list by aisle;
        Returns are booked twice; Carrier feed times out; Wrong weight for bundles;
        Low stock alerts; Packing slip omits gifts""",
}

settings = [("project", "name", "Web shop"), ("project", "descr", "Tickets of the web shop")]
environment = Environment(sys.argv[1], create=True, options=settings)
PermissionSystem(environment).grant_permission("admin", "TRAC_ADMIN")
with environment.db_transaction as database:
    for table in ("component", "milestone", "version"):
        database(f"DELETE FROM {table}")
for name in _MILESTONES:
    milestone = Milestone(environment)
    milestone.name = name
    milestone.insert()
for place, (name, summaries) in enumerate(_TICKETS.items()):
    component = Component(environment)
    component.name = name
    component.insert()
    for row, summary in enumerate(summaries.split(";")):
        ticket = Ticket(environment)
        ticket.populate(
            {
                "summary": summary.strip(),
                "description": "Reported by a customer.",
                "type": "enhancement" if row in (2, 6) else "defect",
                "priority": ("major", "minor", "critical")[(place + row) % 3],
                "component": name,
                "milestone": "Backlog",
                "reporter": _PEOPLE[(place + 2 * row + 3) % len(_PEOPLE)],
                "owner": _PEOPLE[(3 * place + row) % len(_PEOPLE)],
                "status": "assigned",
                **dict.fromkeys(("cc", "keywords", "resolution"), ""),
            }
        )
        ticket.insert()
