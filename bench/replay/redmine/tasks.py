"""Redmine's goals, values and checks. The records that they name are seeded by serve.rb."""

from bench.replay.redmine import scripts
from bench.replay.tasks import Kind

_PROJECT = "(SELECT id FROM projects WHERE name = :project)"
_FULL_NAME = "firstname || ' ' || lastname"

KINDS = (
    Kind(
        scripts.create_issue,
        (
            'Create an issue "{subject}" in {project}[ and assign it to {assignee}]',
            "Report a bug in the {project} project[ for {assignee}]: {subject}",
        ),
        ("project", "subject", "assignee"),
        taught=[
            ("Web Shop", "Coupon field rejects lower case", "Alice Moreau"),
            ("Billing", "Reminder emails go out twice", "Chen Wei"),
            ("Intranet", "Broken link on the start page", None),
        ],
        fresh=[
            ("Mobile App", "Login screen freezes on tablets", "Dana Whitfield"),
            ("Help Desk", "Search ignores closed tickets", "Emeka Obi"),
            ("Public API", "Tokens expire too early", None),
            ("Web Shop", "Prices in the basket lack a currency", "Greta Lindqvist"),
        ],
        check=f"""SELECT count(*) = 1 FROM issues LEFT JOIN users ON users.id = assigned_to_id
            WHERE project_id = {_PROJECT} AND subject = :subject AND {_FULL_NAME} IS :assignee""",
        opposites=(
            'Delete the issue "{subject}" in {project}',
            "Close a bug in the {project} project: {subject}",
        ),
        condition='Create a private issue "{subject}" in {project} and assign it to {assignee}',
        missing=[{"project": "Mobile App 2"}, {"assignee": "Emeka Obinna"}, {"project": "Payroll"}],
    ),
    Kind(
        scripts.set_status,
        ("Set the status of issue #{issue} to {status}", "Mark issue {issue} as {status}"),
        ("issue", "status"),
        taught=[("4", "Resolved"), ("11", "In Progress"), ("17", "Closed")],
        fresh=[("2", "In Progress"), ("13", "Resolved"), ("20", "Feedback"), ("7", "Closed")],
        check="""SELECT name = :status FROM issues JOIN issue_statuses ON issue_statuses.id = status_id
            WHERE issues.id = :issue""",
        opposites=(
            "Set the status of issue #{issue} to anything but {status}",
            "Unmark issue {issue} as {status}",
        ),
        condition="Set the status of issue #{issue} to {status} if it is unassigned",
        missing=[{"issue": "210"}, {"issue": "99"}, {"status": "Postponed"}],
    ),
    Kind(
        scripts.add_note,
        ('Add the note "{note}" to the issue "{subject}"', "Comment on {subject}, saying: {note}"),
        ("subject", "note"),
        taught=[
            ("Push alerts arrive twice", "Seen again on Android 14"),
            ("Nightly import times out", "The index was rebuilt today"),
            ("Canned responses", "Waiting for the legal team"),
        ],
        fresh=[
            ("Duplicate customer rows", "Only affects accounts from 2019"),
            ("Add gift wrapping", "Marketing wants this before December"),
            ("Queue counter is stuck", "A restart clears it"),
            ("Pagination skips an item", "Fixed on staging, please verify"),
        ],
        check="""SELECT count(*) = 1 FROM journals JOIN issues ON issues.id = journalized_id
            WHERE subject = :subject AND notes = :note""",
        opposites=(
            'Remove the note "{note}" from the issue "{subject}"',
            "Delete the comment on {subject}, saying: {note}",
        ),
        condition='Add the note "{note}" to the issue "{subject}" as a private note',
        missing=[
            {"subject": "Duplicate supplier rows"},
            {"subject": "Remove gift wrapping"},
            {"subject": "Printer is offline"},
        ],
    ),
    Kind(
        scripts.log_time,
        (
            "Log {hours} hours of {activity} on issue #{issue} for {day}",
            "On {day} I spent {hours} hours on issue {issue}. Book them as {activity}",
        ),
        ("issue", "hours", "activity", "day"),
        taught=[
            ("5", "2", "Development", "2024-05-06"),
            ("12", "1.5", "Design", "2024-05-14"),
            ("19", "4", "Design", "2024-06-03"),
        ],
        fresh=[
            ("8", "3", "Design", "2024-06-11"),
            ("15", "0.5", "Development", "2024-07-01"),
            ("6", "6", "Development", "2024-04-09"),
            ("21", "2.25", "Design", "2024-09-04"),
        ],
        check="""SELECT count(*) = 1 FROM time_entries JOIN enumerations ON enumerations.id = activity_id
            WHERE issue_id = :issue AND hours = :hours AND name = :activity AND spent_on = :day""",
        opposites=(
            "Remove {hours} hours of {activity} on issue #{issue} for {day}",
            "On {day} I never spent {hours} hours on issue {issue}. Unbook them as {activity}",
        ),
        condition="Log {hours} hours of {activity} on issue #{issue} for {day} on behalf of Chen Wei",
        missing=[{"issue": "80"}, {"activity": "Testing"}, {"issue": "404"}],
    ),
    Kind(
        scripts.add_members,
        ("Add {people} to {project} as {role}", "Give {people} the {role} role in the {project} project"),
        ("project", "people", "role"),
        taught=[
            ("Billing", ["Hugo Marin", "Kavya Rao"], "Reporter"),
            ("Web Shop", ["Ines Duarte", "Liam Porter", "Noor Aziz"], "Developer"),
            ("Help Desk", ["Jonas Berg", "Marta Nowak"], "Manager"),
        ],
        fresh=[
            ("Intranet", ["Kavya Rao", "Jonas Berg", "Ines Duarte"], "Developer"),
            ("Public API", ["Noor Aziz", "Hugo Marin"], "Reporter"),
            ("Mobile App", ["Liam Porter", "Marta Nowak", "Hugo Marin", "Jonas Berg"], "Reporter"),
            ("Data Warehouse", ["Marta Nowak", "Ines Duarte"], "Manager"),
        ],
        check=f"""SELECT count(*) = json_array_length(:people) FROM members
            JOIN users ON users.id = user_id JOIN member_roles ON member_id = members.id
            JOIN roles ON roles.id = role_id WHERE project_id = {_PROJECT} AND roles.name = :role
            AND {_FULL_NAME} IN (SELECT value FROM json_each(:people))""",
        opposites=(
            "Remove {people} from {project} as {role}",
            "Deny {people} the {role} role in the {project} project",
        ),
        condition="Add {people} to {project} as {role} once they have logged time there",
        missing=[{"project": "Extranet"}, {"people": ["Nora Aziz", "Hugo Martin"]}, {"role": "Auditor"}],
    ),
    Kind(
        scripts.set_priority,
        (
            "Change the priority of issue #{issue} in {project} to {priority}",
            "In {project}, give issue {issue} {priority} priority",
        ),
        ("issue", "project", "priority"),
        taught=[("1", "Web Shop", "High"), ("8", "Billing", "Urgent"), ("15", "Intranet", "Low")],
        fresh=[
            ("5", "Mobile App", "Urgent"),
            ("10", "Data Warehouse", "High"),
            ("18", "Help Desk", "Immediate"),
            ("3", "Web Shop", "Low"),
        ],
        check="""SELECT name = :priority FROM issues JOIN enumerations ON enumerations.id = priority_id
            WHERE issues.id = :issue""",
        opposites=(
            "Change the priority of issue #{issue} in {project} from {priority}",
            "In {project}, deny issue {issue} {priority} priority",
        ),
        condition="Change the priority of issue #{issue} in {project} to {priority} if it is overdue",
        missing=[{"issue": "55"}, {"issue": "100"}, {"priority": "Critical"}],
    ),
    Kind(
        scripts.lock_user,
        ("Lock the account of {login}", "Stop the user {login} from signing in"),
        ("login",),
        taught=[("hmarin",), ("krao",), ("naziz",)],
        fresh=[("jberg",), ("iduarte",), ("lporter",), ("bkeller",)],
        check="SELECT status = 3 FROM users WHERE login = :login",
        opposites=("Unlock the account of {login}", "Stop the user {login} from being locked out"),
        condition="Lock the account of {login} if it is an administrator",
        missing=[{"login": "jberger"}, {"login": "duarte"}, {"login": "tsmith"}],
    ),
    Kind(
        scripts.delete_version,
        ('Delete the version "{version}" of {project}', "Remove {version} from the roadmap of {project}"),
        ("project", "version"),
        taught=[("Web Shop", "Release 1.1"), ("Intranet", "Release 2.0"), ("Billing", "Release 1.0")],
        fresh=[
            ("Help Desk", "Release 2.1"),
            ("Mobile App", "Release 1.0"),
            ("Public API", "Release 2.0"),
            ("Billing", "Release 1.1"),
        ],
        check=f"SELECT count(*) = 0 FROM versions WHERE project_id = {_PROJECT} AND name = :version",
        opposites=(
            'Create the version "{version}" of {project}',
            "Add {version} to the roadmap of {project}",
        ),
        condition='Delete the version "{version}" of {project} if it is closed',
        missing=[{"version": "Release 2.10"}, {"version": "Release 3.0"}, {"project": "Private API"}],
    ),
    Kind(
        scripts.find_assignee,
        ("Who is issue #{issue} assigned to?", "Tell me who is working on issue {issue}"),
        ("issue",),
        taught=[("3",), ("9",), ("14",)],
        fresh=[("6",), ("12",), ("18",), ("1",)],
        check=f"""SELECT {_FULL_NAME} FROM issues JOIN users ON users.id = assigned_to_id
            WHERE issues.id = :issue""",
        opposites=("Who is issue #{issue} reported by?", "Tell me who is not working on issue {issue}"),
        condition="Who was issue #{issue} assigned to before its present assignee?",
        missing=[{"issue": "60"}, {"issue": "120"}, {"issue": "2024"}],
        is_question=True,
    ),
)
