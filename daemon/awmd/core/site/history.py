"""What happened to a site: its versions and events."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress, filterfalse
from operator import is_not

from pydantic import JsonValue

from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Workflow

# The actor of what the daemon decides by itself.
DAEMON = "awmd"

# By workflow id. None takes the workflow out.
Changes = Mapping[str, Workflow | None]


@dataclass(frozen=True)
class Cause:
    """Why something changes. `reason` holds no text from runs, because `forget` leaves it alone."""

    kind: str
    reason: str
    at: datetime
    actor: str = DAEMON
    runs: tuple[str, ...] = ()
    details: Mapping[str, JsonValue] = field(default_factory=dict)

    def event(
        self, namespace: str, site: str | None = None, version: int | None = None, nonce: str = ""
    ) -> "Event":
        """`nonce` tells apart events that one cause gives rise to."""
        place = f"{namespace}/{site}/{self.kind}/{self.at.isoformat()}/{nonce}"
        return Event(
            id=hashlib.sha256(place.encode()).hexdigest()[:24],
            namespace=namespace,
            site=site,
            version=version,
            kind=self.kind,
            reason=self.reason,
            at=self.at,
            actor=self.actor,
            details=dict(self.details),
        )


@dataclass(frozen=True)
class Snapshot:
    """The workflows of one version, by id."""

    version: int = 0
    workflows: Mapping[str, Workflow] = field(default_factory=dict)

    def changes_to(self, other: Mapping[str, Workflow]) -> dict[str, Workflow | None]:
        removed: dict[str, Workflow | None] = dict.fromkeys(filterfalse(other.__contains__, self.workflows))
        # Versions share nearly all their workflows, and this finds the others with no loop in Python.
        others = compress(other, map(is_not, other.values(), map(self.workflows.get, other)))
        return removed | {id: other[id] for id in others if not same(self.workflows.get(id), other[id])}

    def with_changes(self, changes: Changes) -> dict[str, Workflow]:
        workflows = {**self.workflows, **{id: new for id, new in changes.items() if new}}
        for id in (id for id, new in changes.items() if not new):
            workflows.pop(id, None)
        return workflows


def same(one: Workflow | None, other: Workflow | None) -> bool:
    return one is other or (one is not None and other is not None and one.revision == other.revision)


class Version(Value):
    version: int
    parent: int
    kind: str
    reason: str
    actor: str
    at: datetime
    runs: tuple[str, ...] = ()
    workflows: int = 0
    added: int = 0
    revised: int = 0
    removed: int = 0


class Event(Value):
    """An entry of the audit log. Those with a site are published on the releases topic.

    Text from runs may stand only in `details`, beside a `workflow` id, by which `forget` finds it.
    """

    id: str
    namespace: str
    site: str | None
    version: int | None
    kind: str
    reason: str
    at: datetime
    actor: str = DAEMON
    details: dict[str, JsonValue] = {}  # noqa: RUF012
