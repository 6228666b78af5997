"""Makes pretalx's database, with one conference. It runs in pretalx's own environment."""

import os
from base64 import b32encode
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import django
from django.core.management import call_command
from django_scopes import scopes_disabled

_TRACKS = ("Data", "Security", "Community", "Operations", "Web performance", "Web")
_TAGS = (
    "beginner",
    "advanced",
    "sponsored",
    "remote",
    "first-timer",
    "live-demo",
    "keynote",
    "keynote-backup",
)
_ROOMS = ("Main Hall", "Lighthouse", "Boathouse", "Chart Room", "Galley", "Crow's Nest", "Dock 12", "Dock 1")
# Each one's speaker and track. Every second one is not to be recorded.
_PROPOSALS = {
    "Testing data pipelines": ("Marta Lopez", "Data"),
    "Passkeys in practice": ("Tom Becker", "Security"),
    "Running a local meetup": ("Priya Shah", "Community"),
    "On call without burnout": ("Olivia Kim", "Operations"),
    "Faster pages with less script": ("Jan Novák", "Web performance"),
    "What's new in CSS?": ("Rui Silva", "Web"),
    "Threat models for small teams": ("Hana Cole", "Security"),
    "Mentoring first contributors": ("Emma Wright", "Community"),
    "Backups that restore": ("Karim Haddad", "Operations"),
    "Forms for everyone": ("Lena Berg", "Web"),
    "Postgres at scale, part two": ("Noah Fischer", "Data"),
    "Postgres at scale": ("Aiko Tanaka", "Data"),
}


def _code(name: str) -> str:
    """Like pretalx's random ones, but the same on every start."""
    return b32encode(sha256(name.encode()).digest()).decode()[:6]


def _seed() -> None:
    # Django's models can be imported only once it is set up.
    from pretalx.common.models.settings import GlobalSettings
    from pretalx.event.models import Event
    from pretalx.event.utils import create_organiser_with_team
    from pretalx.person.models import User

    settings = GlobalSettings().settings
    settings.update_check_enabled, settings.update_check_ack = False, True

    password = os.environ["SITE_PASSWORD"]
    me = User.objects.create_user(email="dana@example.test", name="Dana Whitfield", password=password)
    organiser, team = create_organiser_with_team(name="Harbour Tech", slug="harbour-tech", users=[me])
    team.all_events = team.can_change_event_settings = team.can_change_submissions = True
    team.save()
    day = datetime.now(UTC).date() + timedelta(days=90)
    event = Event.objects.create(
        name="HarbourConf",
        slug="harbour",
        organiser=organiser,
        email="team@example.test",
        date_from=day,
        date_to=day,
        locale_array="en",
    )
    tracks = {name: event.tracks.create(name=name, color="#336699") for name in _TRACKS}
    for tag in _TAGS:
        event.tags.create(tag=tag, color="#993366")
    for place, name in enumerate(_ROOMS):
        event.rooms.create(name=name, capacity=40 + 10 * place, position=place)
    for place, (title, (name, track)) in enumerate(_PROPOSALS.items()):
        speaker = User.objects.create_user(email=f"speaker{place}@example.test", name=name, code=_code(name))
        speaker.profiles.create(event=event, biography=f"{name} is an engineer.")
        proposal = event.submissions.create(
            code=_code(title),
            title=title,
            abstract="Lessons from three years in production.",
            submission_type=event.cfp.default_type,
            track=tracks[track],
            content_locale="en",
            # As the form stores them, so that saving it untouched changes nothing.
            description="",
            notes="",
            internal_notes="",
            do_not_record=place % 2 == 1,
        )
        proposal.speakers.add(speaker)


django.setup()
call_command("migrate", verbosity=0)
with scopes_disabled():
    _seed()
