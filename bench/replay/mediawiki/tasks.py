"""MediaWiki's goals, values and checks. The records that they name are seeded by seed.php."""

from bench.replay.mediawiki import scripts
from bench.replay.tasks import Kind

_TITLE = "replace(:title, ' ', '_')"
_LATEST = """page JOIN revision ON rev_id = page_latest JOIN slots ON slot_revision_id = rev_id
    JOIN content ON content_id = slot_content_id JOIN text ON 'tt:' || old_id = content_address
    JOIN revision_comment_temp ON revcomment_rev = rev_id
    JOIN comment ON comment_id = revcomment_comment_id"""
_MISSING_PAGES = [{"title": "Style guides"}, {"title": "Parking 2"}, {"title": "Canteen menu"}]

KINDS = (
    Kind(
        scripts.create_page,
        (
            'Create the page "{title}" with the text "{text}"[ and the summary "{summary}"]',
            "Start a new page called {title}[, summarised as {summary},] that says: {text}",
        ),
        ("title", "text", "summary"),
        taught=[
            ("Bike storage", "The racks are behind the lobby", "first draft"),
            ("Guest wifi", "Ask at the front desk", "moved from the old site"),
            ("Lost property", "Items are kept for a month", None),
        ],
        fresh=[
            ("Recycling", "Glass goes in the green bin", "asked for by facilities"),
            ("Book club", "We meet on the first Tuesday", "new club"),
            ("First aid", "Kits hang beside each lift", None),
            ("Quiet hours", "No calls before ten, please", "agreed last week"),
        ],
        check=f"""SELECT old_text = :text AND (:summary IS NULL OR comment_text = :summary) FROM {_LATEST}
            WHERE page_namespace = 0 AND page_title = {_TITLE}""",
        opposites=(
            'Delete the page "{title}" with the text "{text}" and the summary "{summary}"',
            "Get rid of a page called {title}, summarised as {summary}, that says: {text}",
        ),
        condition='Create the page "{title}" with the text "{text}" and the summary "{summary}"'
        " in the Help namespace",
    ),
    Kind(
        scripts.start_topic,
        (
            'On the talk page of "{title}", start a topic "{subject}" saying "{text}"',
            "Open a discussion about the page {title}, headed {subject}: {text}",
        ),
        ("title", "subject", "text"),
        taught=[
            ("Travel policy", "Rail fares", "Is first class ever allowed"),
            ("Office map", "Third floor", "The kitchen has moved"),
            ("Fire drill", "Assembly point", "The car park is too far"),
        ],
        fresh=[
            ("Style guide", "Serial commas", "We should pick one rule"),
            ("Parking", "Visitor spaces", "Two are not enough"),
            ("Onboarding", "Laptops", "They often arrive late"),
            ("Meeting rooms", "Broken screen", "It flickers in the small room"),
        ],
        check=f"""SELECT instr(old_text, '== ' || :subject || ' ==') AND instr(old_text, :text) FROM {_LATEST}
            WHERE page_namespace = 1 AND page_title = {_TITLE}""",
        opposites=(
            'On the talk page of "{title}", remove a topic "{subject}" saying "{text}"',
            "Close a discussion about the page {title}, headed {subject}: {text}",
        ),
        condition='On the talk page of "{title}", start a topic "{subject}" saying "{text}" in bold',
        missing=_MISSING_PAGES,
    ),
    Kind(
        scripts.move_page,
        ('Move the page "{title}" to "{new_title}"', "Rename {title} to {new_title}"),
        ("title", "new_title"),
        taught=[
            ("Onboarding", "Your first week"),
            ("Printer setup", "Printing"),
            ("Expense claims", "Claiming costs back"),
        ],
        fresh=[
            ("Style guide", "House style"),
            ("Parking", "Car park rules"),
            ("Holiday calendar", "Days off"),
            ("Fire drill", "Evacuation"),
        ],
        check=f"""SELECT count(*) = 1 FROM page JOIN redirect ON rd_from = page_id
            WHERE page_namespace = 0 AND page_title = {_TITLE}
            AND rd_title = replace(:new_title, ' ', '_')""",
        opposites=('Move the page "{title}" back from "{new_title}"', "Copy {title} to {new_title}"),
        condition='Move the page "{title}" to "{new_title}" without leaving a redirect',
        missing=_MISSING_PAGES,
    ),
    Kind(
        scripts.delete_page,
        (
            'Delete the page "{title}" with the reason "{reason}"',
            "Remove {title} from the wiki. Reason: {reason}",
        ),
        ("title", "reason"),
        taught=[
            ("Office map", "out of date"),
            ("Release checklist", "kept in the tracker now"),
            ("Security basics", "replaced by the course"),
        ],
        fresh=[
            ("Style guide", "no longer used"),
            ("Parking", "the car park has closed"),
            ("Printer setup", "duplicate"),
            ("Travel policy", "withdrawn by finance"),
        ],
        check=f"""SELECT NOT EXISTS (SELECT 1 FROM page WHERE page_namespace = 0 AND page_title = {_TITLE})
            FROM logging JOIN comment ON comment_id = log_comment_id
            WHERE log_type = 'delete' AND log_title = {_TITLE} AND comment_text = :reason""",
        opposites=(
            'Undelete the page "{title}" with the reason "{reason}"',
            "Restore {title} to the wiki. Reason: {reason}",
        ),
        condition='Delete the page "{title}" with the reason "{reason}" if it is empty',
        missing=_MISSING_PAGES,
    ),
    Kind(
        scripts.watch_page,
        ('Add "{title}" to my watchlist', "Watch the page {title}"),
        ("title",),
        taught=[("Travel policy",), ("Meeting rooms",), ("Onboarding",)],
        fresh=[("Style guide",), ("Parking",), ("Expense claims",), ("Release checklist",)],
        check=f"SELECT count(*) FROM watchlist WHERE wl_user = 1 AND wl_title = {_TITLE}",
        opposites=('Remove "{title}" from my watchlist', "Unwatch the page {title}"),
        condition='Add "{title}" to my watchlist if it is protected',
        missing=_MISSING_PAGES,
    ),
    Kind(
        scripts.block_user,
        ('Block {user} indefinitely for "{reason}"', "Ban the user {user} for good. Reason: {reason}"),
        ("user", "reason"),
        taught=[
            ("Bkeller", "Inserting false information"),
            ("Dana W", "Spamming links to external sites"),
            ("Hmarin", "Abusing multiple accounts"),
        ],
        fresh=[
            ("Emeka", "Removing content from pages"),
            ("Chen Wei", "Inserting false information"),
            ("Fhaddad", "Unacceptable username"),
            ("Greta L", "Spamming links to external sites"),
        ],
        check="""SELECT count(*) = 1 FROM ipblocks JOIN comment ON comment_id = ipb_reason_id
            WHERE ipb_address = :user AND ipb_expiry = 'infinity' AND comment_text = :reason""",
        opposites=(
            'Unblock {user} indefinitely for "{reason}"',
            "Unban the user {user} for good. Reason: {reason}",
        ),
        condition='Block {user} indefinitely for "{reason}" from the page Parking alone',
        missing=[{"user": "Emek"}, {"user": "Chen Wei 2"}, {"user": "Tsmith"}],
    ),
    Kind(
        scripts.add_to_groups,
        ("Make {user} {groups}", "Give the user {user} these rights: {groups}"),
        ("user", "groups"),
        taught=[
            ("Amoreau", ["administrator", "bureaucrat"]),
            ("Dana W", ["bot", "administrator", "suppressor"]),
            ("Hmarin", ["interface administrator", "bot"]),
        ],
        fresh=[
            ("Emeka", ["bureaucrat", "suppressor", "bot"]),
            ("Chen Wei", ["administrator", "interface administrator"]),
            ("Bkeller", ["bot", "bureaucrat", "administrator", "suppressor"]),
            ("Greta L", ["suppressor", "bureaucrat"]),
        ],
        check="""SELECT count(*) = json_array_length(:groups) FROM user_groups JOIN user ON user_id = ug_user
            WHERE user_name = :user AND CASE ug_group WHEN 'sysop' THEN 'administrator'
                WHEN 'interface-admin' THEN 'interface administrator' WHEN 'suppress' THEN 'suppressor'
                ELSE ug_group END IN (SELECT value FROM json_each(:groups))""",
        opposites=("Make {user} no longer {groups}", "Deny the user {user} these rights: {groups}"),
        condition="Make {user} {groups} for one week",
        missing=[{"user": "Emek"}, {"groups": ["moderator", "interface editor"]}, {"user": "Tsmith"}],
    ),
    Kind(
        scripts.find_last_editor,
        ('Who last edited the page "{title}"?', "Tell me who made the latest change to {title}"),
        ("title",),
        taught=[("Travel policy",), ("Office map",), ("Fire drill",)],
        fresh=[("Style guide",), ("Parking",), ("Holiday calendar",), ("Onboarding",)],
        check=f"""SELECT actor_name FROM page JOIN revision ON rev_id = page_latest
            JOIN actor ON actor_id = rev_actor WHERE page_namespace = 0 AND page_title = {_TITLE}""",
        opposites=('Who first edited the page "{title}"?', "Tell me who made the earliest change to {title}"),
        condition='Who last edited the page "{title}" before its present version?',
        missing=_MISSING_PAGES,
        is_question=True,
    ),
)
