"""What the prober saw at a workflow's steps."""

import re
from dataclasses import dataclass, field

from awmd.core.matching.targets import fits
from awmd.core.model.evidence import PageDigest
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Workflow
from awmd.core.text.secrets import kind_of_field

GONE = (404, 410)
SIGN_IN_OFFERED = "sign-in offered"
# A list that had rows at the last probe may have none now, so this doubt never turns out harmless.
IN_A_ROW = "in a row"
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
    # Those of the doubts that can only have taken controls away, such as a request that was withheld.
    handicaps: frozenset[str] = frozenset()
    # The step at which an agent has this page: this one, or the first that was left out. None if unsure.
    page_of: int | None = None

    @property
    def is_absent(self) -> bool:
        return not self.found and (self.page.complete or self.status in GONE)


@dataclass
class Walk:
    sightings: list[Sighting] = field(default_factory=list)
    # login, captcha, outage or error, where one of them ended the walk.
    wall: str | None = None

    def first_unchecked(self, workflow: Workflow) -> int | None:
        """The index of the first step that is always due, and whose target was not seen."""
        found = {seen.step for seen in self.sightings if seen.found}
        due = (at for at, step in enumerate(workflow.steps) if step.target and not step.optional)
        return next((at for at in due if at not in found), None)


def name_on(page: PageDigest, target: Target) -> str | None:
    names = [name for role, name in page.controls if role == target.role and fits(target.name, name)]
    return target.name if target.name in names else next(iter(names), None)


def offers_sign_in(page: PageDigest) -> set[str]:
    """The title and the names that say so."""
    fields = {name for role, name in page.controls if role == "textbox" and kind_of_field(name) == "password"}
    return fields | set(filter(SIGN_IN.search, [page.title, *(name for _, name in page.controls)]))
