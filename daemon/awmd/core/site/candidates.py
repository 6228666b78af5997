"""What has been learned for each id, whether or not it is served."""

from typing import Literal

from pydantic import BaseModel

from awmd.core.model.proposals import Source
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.core.site.site import Site

Waiting = Literal["evidence", "blocked", "review"]


class Candidate(BaseModel):
    """The latest proposal for one id, and what became of it. It may hold ways that are blocked or gone."""

    workflow: Workflow | None = None
    sources: tuple[Source, ...] = ()
    # Hosts that each source run came to in these steps, and that were not the site's then.
    strayed: dict[str, list[str]] = {}
    # It has yet to be decided, as on a frozen site.
    due: bool = False
    # It lost evidence while its site was frozen.
    is_weakened: bool = False
    waiting: Waiting | None = None
    # For review: the foreign hosts. Empty where the approval mode holds it.
    foreign_hosts: list[str] = []
    approved_revision: str | None = None
    approved_hosts: list[str] = []


def candidates_of(site: Site) -> Ledger[Candidate]:
    return site.ledger(state.CANDIDATES, Candidate)
