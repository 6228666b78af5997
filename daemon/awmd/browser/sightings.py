"""What the prober saw at a workflow's steps."""

from dataclasses import dataclass, field

from awmd.core.model.evidence import PageDigest

GONE = (404, 410)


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
