"""pretalx's goals, values and checks. The records that they name are seeded by seed.py."""

from bench.replay.pretalx import scripts
from bench.replay.tasks import Kind

_MISSING_TITLES = [{"title": "Backups"}, {"title": "Forms for anyone"}, {"title": "Quantum gardening"}]
# A name is stored as plain text, or as JSON by language.
_ROOM_NAME = "iif(json_valid(name), name ->> 'en', name)"

KINDS = (
    Kind(
        scripts.add_room,
        ('Add the room "{room}" with a capacity of {capacity}',),
        ("room", "capacity"),
        taught=[("Pier Studio", "45"), ("Sail Loft", "120"), ("Anchor Lounge", "18")],
        fresh=[("Ferry Deck", "200"), ("Café Marée", "35"), ("Warehouse 7", "850"), ("Rope & Tackle", "24")],
        check=f"SELECT capacity = CAST(:capacity AS INTEGER) FROM schedule_room WHERE {_ROOM_NAME} = :room",
        opposites=(
            'Remove the room "{room}" with a capacity of {capacity}',
            'Find the room "{room}" with a capacity of {capacity}',
        ),
        condition='Add the room "{room}" with a capacity of {capacity} unless the Galley exists',
    ),
    Kind(
        scripts.rename_proposal,
        ('Rename the proposal "{title}" to "{new_title}"',),
        ("title", "new_title"),
        taught=[
            ("Testing data pipelines", "How we test our pipelines"),
            ("Passkeys in practice", "A year without passwords"),
            ("Running a local meetup", "Start a meetup in your town"),
        ],
        fresh=[
            ("Backups that restore", "Restore first, back up later"),
            ("Forms for everyone", "Accessible forms: a checklist"),
            ("What's new in CSS?", "CSS in 30 minutes"),
            ("Postgres at scale", "Postgres at scale, part one"),
        ],
        check="SELECT sum(title = :new_title) = 1 AND sum(title = :title) = 0 FROM submission_submission",
        opposites=(
            'Copy the proposal "{title}" to "{new_title}"',
            'Compare the proposal "{title}" to "{new_title}"',
        ),
        condition='Rename the proposal "{title}" to "{new_title}" if it is accepted',
        missing=_MISSING_TITLES,
    ),
    Kind(
        scripts.delete_room,
        ('Delete the room "{room}"',),
        ("room",),
        taught=[("Lighthouse",), ("Chart Room",), ("Galley",)],
        fresh=[("Boathouse",), ("Main Hall",), ("Crow's Nest",), ("Dock 1",)],
        check=f"SELECT count(*) = 0 FROM schedule_room WHERE {_ROOM_NAME} = :room",
        opposites=('Keep the room "{room}"', 'Delete all but the room "{room}"'),
        condition='Delete the room "{room}" if it seats fewer than ten',
        missing=[{"room": "Boat"}, {"room": "Main Hall 2"}, {"room": "Ballroom"}],
    ),
    Kind(
        scripts.move_to_track,
        ('Move the proposal "{title}" to the track "{track}"',),
        ("title", "track"),
        taught=[
            ("Testing data pipelines", "Operations"),
            ("On call without burnout", "Community"),
            ("Running a local meetup", "Data"),
        ],
        fresh=[
            ("Backups that restore", "Security"),
            ("Forms for everyone", "Web performance"),
            ("Passkeys in practice", "Web"),
            ("Postgres at scale", "Operations"),
        ],
        check="SELECT name = :track FROM submission_submission"
        " JOIN submission_track AS track ON track.id = track_id WHERE title = :title",
        opposites=(
            'Move the proposal "{title}" out of the track "{track}"',
            'Move all but the proposal "{title}" to the track "{track}"',
        ),
        condition='Move the proposal "{title}" to the track "{track}" if it has no track',
        missing=[{"title": "Backups"}, {"track": "Web design"}, {"track": "Hardware"}],
        needless=[{"track": "Operations"}, {"track": "Web"}],
    ),
    Kind(
        scripts.set_recording,
        ('Turn {state} recording for the proposal "{title}"',),
        ("title", "state"),
        taught=[
            ("Testing data pipelines", "off"),
            ("Passkeys in practice", "on"),
            ("Running a local meetup", "off"),
        ],
        fresh=[
            ("Backups that restore", "off"),
            ("Forms for everyone", "on"),
            ("Threat models for small teams", "off"),
            ("Postgres at scale", "on"),
        ],
        check="SELECT do_not_record = (:state = 'off') FROM submission_submission WHERE title = :title",
        opposites=(
            'Never turn {state} recording for the proposal "{title}"',
            'Turn {state} recording for all but the proposal "{title}"',
        ),
        condition='Turn {state} recording for the proposal "{title}" if it is a workshop',
        missing=_MISSING_TITLES,
        needless=[{"state": "on"}, {"state": "off"}],
    ),
    Kind(
        scripts.tag_proposal,
        ('Tag the proposal "{title}" with {tags}',),
        ("title", "tags"),
        taught=[
            ("Passkeys in practice", ["beginner", "live-demo"]),
            ("On call without burnout", ["remote", "first-timer", "sponsored"]),
            ("Testing data pipelines", ["advanced", "remote"]),
        ],
        fresh=[
            ("Backups that restore", ["live-demo", "advanced", "keynote-backup"]),
            ("Forms for everyone", ["first-timer", "beginner"]),
            ("Mentoring first contributors", ["sponsored", "beginner", "remote", "live-demo"]),
            ("Postgres at scale", ["keynote", "advanced"]),
        ],
        check="SELECT count(*) = json_array_length(:tags) FROM submission_submission_tags"
        " JOIN submission_submission AS proposal ON proposal.id = submission_id"
        " JOIN submission_tag ON submission_tag.id = tag_id"
        " WHERE title = :title AND tag IN (SELECT value FROM json_each(:tags))",
        opposites=(
            'Untag the proposal "{title}" of {tags}',
            'Tag the proposal "{title}" with all but {tags}',
        ),
        condition='Tag the proposal "{title}" with {tags} if it is confirmed',
        missing=[{"title": "Backups"}, {"tags": ["first", "beginners"]}, {"tags": ["panel", "outdoor"]}],
    ),
    Kind(
        scripts.add_comment,
        ('Comment "{comment}" on the proposal "{title}"',),
        ("title", "comment"),
        taught=[
            ("Running a local meetup", "Would suit the morning"),
            ("Faster pages with less script", "The speaker needs a visa letter"),
            ("On call without burnout", "Ask for a shorter abstract"),
        ],
        fresh=[
            ("Backups that restore", "Overlaps with last year's talk"),
            ("Forms for everyone", "Could this be a 90-minute workshop?"),
            ("Threat models for small teams", "Björn will review it"),
            ("Postgres at scale", "Put it before part two"),
        ],
        check="SELECT text = :comment FROM submission_submissioncomment"
        " JOIN submission_submission AS proposal ON proposal.id = submission_id WHERE title = :title",
        opposites=(
            'Delete the comment "{comment}" on the proposal "{title}"',
            'Find the comment "{comment}" on the proposal "{title}"',
        ),
        condition='Comment "{comment}" on the proposal "{title}" if it has been reviewed',
        missing=_MISSING_TITLES,
    ),
    Kind(
        scripts.find_speaker,
        ('Who is the speaker of the proposal "{title}"?',),
        ("title",),
        taught=[("Testing data pipelines",), ("Passkeys in practice",), ("On call without burnout",)],
        fresh=[
            ("Backups that restore",),
            ("Forms for everyone",),
            ("Faster pages with less script",),
            ("Postgres at scale",),
        ],
        check="SELECT name FROM submission_speakerrole JOIN person_user ON person_user.id = user_id"
        " JOIN submission_submission AS proposal ON proposal.id = submission_id WHERE title = :title",
        opposites=(
            'Who is the reviewer of the proposal "{title}"?',
            'Remove the speaker of the proposal "{title}"',
        ),
        condition='Who was the speaker of the proposal "{title}" last year?',
        missing=_MISSING_TITLES,
        is_question=True,
    ),
)
