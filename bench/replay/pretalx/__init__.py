"""pretalx, for organising conferences, on SQLite. It is held out from awmd's development."""

from pathlib import Path

from playwright.sync_api import Page

from bench.replay.application import Application
from bench.replay.pretalx.tasks import KINDS
from bench.replay.tables import Noise

_HERE = Path(__file__).parent


class Pretalx(Application):
    home = "/orga/event/harbour/"
    kinds = KINDS
    wrong_turns = ("12 submitters", "0 sent emails")
    untrue = ("the event has no rooms", "the event has more than fifty proposals")
    near_miss_count = 73
    # Merely viewing a list stores the preferences.
    noise = Noise(
        tables="common_activitylog|person_usereventpreferences|django_session|sqlite_sequence",
        columns="created|updated",
    )

    def start(self) -> None:
        python = self._install_requirements() / "python"
        # Without a file of its own, it would read the machine's.
        (configuration := self.folder / "pretalx.cfg").touch()
        environment = {
            "PYTHONPATH": str(_HERE),
            "DJANGO_SETTINGS_MODULE": "settings",
            "PRETALX_CONFIG_FILE": str(configuration),
            "PRETALX_DATA_DIR": str(self.folder),
            "PRETALX_FILESYSTEM_STATIC": str(self.folder / "static"),
            "PRETALX_DB_NAME": str(self.folder / "site.sqlite"),
            "PRETALX_SITE_URL": self.url,
            "PRETALX_DEBUG": "False",
        }
        self._run(python, _HERE / "seed.py", **environment)
        command = (python, "-m", "django", "runserver", "--noreload", "--nostatic", self.host)
        self._serve(self.port, *command, **environment)

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/orga/login/")
        page.fill("[name=login_email]", "dana@example.test")
        page.fill("[name=login_password]", self.password)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("button", name="Log out").wait_for()
