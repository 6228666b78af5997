"""The workflows that have an open finding."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from pydantic import BaseModel

from awmd.core.health.reports import Finding
from awmd.core.health.watched import Watched, ways_of
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.core.site.site import Site


class Broken(BaseModel):
    """A workflow with a finding, as it was then."""

    workflow: Workflow
    # The id of the way. Else it is the best one.
    way: str | None = None
    step: int
    # Set where it is the control that has changed.
    place: str | None = None
    # Its steps are as good as they were, and it is the write that has changed.
    is_write: bool = False
    # As in `Alarm`.
    since: int
    met: int | None = None
    at: datetime
    retired: bool = False
    # An operator has put it back as it was, so it stays until runs meet the change again.
    is_restored: bool = False
    # What is served in its place, and no run has borne out yet.
    patched: Workflow | None = None
    # When an operator brought back steps that were known not to work. Recovery counts from then.
    reopened_at: datetime | None = None
    # Where its write has changed too. That finding waits until the steps are repaired.
    write: "tuple[Broken, Finding] | None" = None
    # It is such a finding, so the change of its steps has been told already.
    is_after_steps: bool = False

    @property
    def watched(self) -> Watched:
        ways = ways_of(self.workflow)
        return next((one for one in ways if one.way_id == self.way), ways[0])


def broken_of(site: Site) -> Ledger[Broken]:
    return site.ledger(state.BROKEN, Broken)


class Retired(Mapping[str, Workflow]):
    """The workflows that findings have taken out of service."""

    def __init__(self, site: Site) -> None:
        self._broken = broken_of(site)

    def __getitem__(self, id: str) -> Workflow:
        if not self._broken[id].retired:
            raise KeyError(id)
        return self._broken[id].workflow

    def __iter__(self) -> Iterator[str]:
        return (id for id, broken in self._broken.items() if broken.retired)

    def __len__(self) -> int:
        return sum(1 for _ in self)
