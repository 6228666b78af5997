"""Trac's goals. The records that they name are seeded by seed.py, and no two goals share a ticket."""

from bench.agent.goals import Kind

KINDS = (
    Kind(
        "file_ticket",
        [
            (
                'File a defect against Checkout: "Coupon field rejects lower case"',
                {"type": "defect", "component": "Checkout", "summary": "Coupon field rejects lower case"},
            ),
            (
                'We need a new enhancement ticket for Search called "Show recent searches", minor priority',
                {
                    "type": "enhancement",
                    "component": "Search",
                    "summary": "Show recent searches",
                    "priority": "minor",
                },
            ),
            (
                'open a critical defect in Billing titled "Customers charged twice on retry"',
                {
                    "type": "defect",
                    "component": "Billing",
                    "summary": "Customers charged twice on retry",
                    "priority": "critical",
                },
            ),
            (
                "Can you log a task for the Warehouse component? Summary: Replace the label printer driver",
                {"type": "task", "component": "Warehouse", "summary": "Replace the label printer driver"},
            ),
            (
                "New bug in Mobile app, 'Login screen freezes on Android 15'. It's a blocker.",
                {
                    "type": "defect",
                    "component": "Mobile app",
                    "summary": "Login screen freezes on Android 15",
                    "priority": "blocker",
                },
            ),
            (
                'Please raise "Sign in with a passkey" as an enhancement under Accounts',
                {"type": "enhancement", "component": "Accounts", "summary": "Sign in with a passkey"},
            ),
            (
                'Put in a ticket "Drop the old PayPal button" (task, Checkout, priority trivial)',
                {
                    "type": "task",
                    "component": "Checkout",
                    "summary": "Drop the old PayPal button",
                    "priority": "trivial",
                },
            ),
            (
                'Search has another defect. Report it as "Prices in results are out of date"',
                {"type": "defect", "component": "Search", "summary": "Prices in results are out of date"},
            ),
        ],
        effect=[
            """INSERT INTO ticket (type, component, priority, reporter, status, summary)
            VALUES (:type, :component, coalesce(:priority, 'major'), 'admin', 'new', lower(:summary))"""
        ],
    ),
    Kind(
        "close_ticket",
        [
            ("Close ticket #4 as fixed", {"ticket": "4", "resolution": "fixed"}),
            (
                'Ticket 26 is a duplicate, please close it with the comment "Already tracked elsewhere"',
                {"ticket": "26", "resolution": "duplicate", "comment": "Already tracked elsewhere"},
            ),
            ("resolve #11 as wontfix", {"ticket": "11", "resolution": "wontfix"}),
            (
                'I can\'t reproduce 36. Close it as worksforme and say "Tried on three phones"',
                {"ticket": "36", "resolution": "worksforme", "comment": "Tried on three phones"},
            ),
            (
                "The fix for #18 went out this morning, so mark it fixed",
                {"ticket": "18", "resolution": "fixed"},
            ),
            (
                "Set ticket 42 to closed, resolution invalid, with a note: The count was entered by hand",
                {"ticket": "42", "resolution": "invalid", "comment": "The count was entered by hand"},
            ),
            ("We're not going to do #39. Close it as won't fix.", {"ticket": "39", "resolution": "wontfix"}),
            (
                'Wrap up ticket number 7 as fixed and leave the comment "Released in 4.2"',
                {"ticket": "7", "resolution": "fixed", "comment": "Released in 4.2"},
            ),
        ],
        effect=[
            "UPDATE ticket SET status = 'closed', resolution = :resolution WHERE id = :ticket",
            """INSERT INTO ticket_change (ticket, time, author, field, newvalue)
            VALUES (:ticket, 0, 'admin', 'comment', lower(:comment))""",
        ],
    ),
    Kind(
        "reassign_ticket",
        [
            ("Reassign ticket #9 to priya", {"ticket": "9", "owner": "priya"}),
            ("Give 21 to tom", {"ticket": "21", "owner": "tom"}),
            ("hana should be the owner of ticket 33 from now on", {"ticket": "33", "owner": "hana"}),
            ("Could you hand #2 over to olivia?", {"ticket": "2", "owner": "olivia"}),
            ("marta is taking over ticket 45, please update it", {"ticket": "45", "owner": "marta"}),
            ("change the assignee on #28 to olivia", {"ticket": "28", "owner": "olivia"}),
            ("Put jan on ticket 14, he knows that code best", {"ticket": "14", "owner": "jan"}),
            ("#37 -> rui please", {"ticket": "37", "owner": "rui"}),
        ],
        effect=["UPDATE ticket SET owner = :owner, status = 'assigned' WHERE id = :ticket"],
    ),
    Kind(
        "plan_tickets",
        [
            (
                "Move tickets 1, 10 and 17 to the milestone Sprint 14",
                {"tickets": ["1", "10", "17"], "milestone": "Sprint 14"},
            ),
            ("Schedule #25 and #34 for Sprint 15", {"tickets": ["25", "34"], "milestone": "Sprint 15"}),
            (
                "These go into Winter release: 3, 19, 27, 35",
                {"tickets": ["3", "19", "27", "35"], "milestone": "Winter release"},
            ),
            (
                "set milestone = Sprint 16 on #41, #44 and #46",
                {"tickets": ["41", "44", "46"], "milestone": "Sprint 16"},
            ),
            (
                "Can you pull tickets 5 and 12 out of the backlog and into Sprint 14?",
                {"tickets": ["5", "12"], "milestone": "Sprint 14"},
            ),
            (
                "Sprint 15 should also get 20, 22 & 29",
                {"tickets": ["20", "22", "29"], "milestone": "Sprint 15"},
            ),
            (
                "Retarget #8, #16, #43 to the Winter release milestone",
                {"tickets": ["8", "16", "43"], "milestone": "Winter release"},
            ),
            (
                "We agreed in planning to do tickets 30 and 38 in Sprint 16. Please put them there.",
                {"tickets": ["30", "38"], "milestone": "Sprint 16"},
            ),
        ],
        effect=[
            "UPDATE ticket SET milestone = :milestone WHERE id IN (SELECT value FROM json_each(:tickets))"
        ],
    ),
    Kind(
        "add_milestone",
        [
            ('Create a milestone "Sprint 17" due on 2027-03-12', {"name": "Sprint 17", "due": "2027-03-12"}),
            (
                "Add Sprint 18 to the roadmap, with a due date of 26 March 2027",
                {"name": "Sprint 18", "due": "2027-03-26"},
            ),
            (
                "I need a new milestone called Spring release, due April 30, 2027",
                {"name": "Spring release", "due": "2027-04-30"},
            ),
            ('new milestone: "Someday", no due date', {"name": "Someday"}),
            (
                "Set up the milestone Security audit with 2027-05-14 as its deadline",
                {"name": "Security audit", "due": "2027-05-14"},
            ),
            (
                'Our "Payments migration" has to be finished by 18 June 2027. Make a milestone for it.',
                {"name": "Payments migration", "due": "2027-06-18"},
            ),
            (
                "Could you start a milestone named Sprint 19? It ends on Apr 9 2027",
                {"name": "Sprint 19", "due": "2027-04-09"},
            ),
            (
                'Please enter "Black Friday" as a milestone, due 2027-11-26',
                {"name": "Black Friday", "due": "2027-11-26"},
            ),
        ],
        effect=["INSERT INTO milestone (name, due) VALUES (:name, :due)"],
    ),
    Kind(
        "find_owner",
        [
            ("Who owns ticket #6?", {"ticket": "6"}),
            ("Who is 23 assigned to?", {"ticket": "23"}),
            ("Tell me who is working on ticket 31", {"ticket": "31"}),
            ("whose ticket is #40", {"ticket": "40"}),
            ("I have a question about #13. Who is responsible for it?", {"ticket": "13"}),
            ("Look up the owner of ticket 47 for me", {"ticket": "47"}),
            ("Which of us has #24 at the moment?", {"ticket": "24"}),
            ("Need the assignee of ticket no. 32", {"ticket": "32"}),
        ],
        answer="SELECT owner FROM ticket WHERE id = :ticket",
    ),
)
