"""What learning holds for one id, and the runs that this rests on."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from awmd.core.model.evidence import CHECKED, Basis, Value
from awmd.core.model.workflows import EVERYONE, Workflow


class Source(Value):
    """A run that supports a workflow."""

    run: str
    fingerprint: str
    basis: Basis
    user: str | None = None
    # It was served this workflow and followed it, so it is no independent discovery.
    followed: bool = False
    # A hash of the controls that it used, unless it was checked.
    path: str | None = None
    at: datetime | None = None
    # A contract rests on it, and no earlier run had its values.
    proves: bool = False

    @property
    def is_checked(self) -> bool:
        return self.basis in CHECKED

    def only_quoted(self) -> "Source":
        """As a run that counts for nothing, and that `forget` has to find all the same."""
        return self.model_copy(update={"basis": "none", "proves": False})


def independent(sources: Iterable[Source]) -> Iterator[Source]:
    """Copies count once, and so do all the runs of one user. A verdict counts before a bare claim."""
    seen = set[tuple[str, str]]()
    for source in sorted(sources, key=lambda source: source.basis == "claim"):
        marks = {("copy", source.fingerprint)}
        if source.user not in (None, EVERYONE):
            marks.add(("user", source.user or ""))
        if source.basis != "none" and not source.followed and seen.isdisjoint(marks):
            seen |= marks
            yield source


class Proposal(Value):
    """What an inducer now holds for one id. With no workflow, it withdraws that id."""

    id: str
    workflow: Workflow | None
    # Bounded. Holds every run whose text could have shaped the workflow, so that `forget` can find it.
    sources: tuple[Source, ...] = ()
