"""What the prober saw at a workflow's steps."""

import re
from dataclasses import dataclass, field

from awmd.core.matching.targets import fits
from awmd.core.model.evidence import PageDigest
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.tasks.heals import StandIns
from awmd.core.text.secrets import kind_of_field

GONE = (404, 410)
# A record may have changed or gone since the last probe, so this doubt never turns out harmless.
OF_A_RECORD = "of a record"
SIGN_IN = re.compile(
    r"\b(?:log|sign)[ _-]?[io]n\b|\b(?:sso|oauth2?|saml|auth)\b|session (?:has )?(?:expired|timed out)"
    r"|anmelden|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|войти|登录|ログイン",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sighting:
    """One step's page, redacted."""

    step: int
    url: str
    page: PageDigest
    found: bool
    # The HTTP status of the document.
    status: int | None = None
    # What else than a change of the site could have kept the target off the page.
    doubts: frozenset[str] = frozenset()

    @property
    def is_absent(self) -> bool:
        return not self.found and (self.page.complete or self.status in GONE)


@dataclass
class Walk:
    sightings: list[Sighting] = field(default_factory=list)
    # login, captcha, outage or error, where one of them ended the walk.
    wall: str | None = None
    # How many steps, from the first, the executor came to and found.
    reached: int = 0
    # It made a write that fits the contract. If it healed on the way, by these steps.
    is_held: bool = False
    stand_ins: StandIns = field(default_factory=dict)
    # It made one that does not fit, in this field. Empty for a write that no run had made.
    refused_field: str | None = None
    # The step that the executor could not take, or whose write it refused.
    stopped_at: int | None = None
    # Where it ended before a choice: the values of each record that the page offered.
    offered: list[dict[str, str]] = field(default_factory=list)
    # Where it missed a button: that step's index, with the step on each other button that may be it.
    guesses: list[tuple[int, WorkflowStep]] = field(default_factory=list)


def name_on(page: PageDigest, target: Target) -> str | None:
    names = [name for role, name in page.controls if role == target.role and fits(target.name, name)]
    return target.name if target.name in names else next(iter(names), None)


def offers_sign_in(page: PageDigest) -> bool:
    fields = (name for role, name in page.controls if role == "textbox")
    names = [page.title, *(name for _, name in page.controls)]
    return "password" in map(kind_of_field, fields) or any(map(SIGN_IN.search, names))
