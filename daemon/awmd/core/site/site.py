"""All that is known about one site, and what has happened to it since it was loaded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause, Changes, Event, Snapshot, Version, same
from awmd.core.site.ledger import Entry, Ledger
from awmd.core.site.summary import Summary

_MAX_RUNS_IN_CAUSE = 20


@dataclass
class Site:
    """The store loads one, the stages change it in memory, and the store commits it whole or not at all."""

    namespace: str
    name: str
    # Goes up with every commit. A commit succeeds only from the epoch that the store holds.
    epoch: int = 0
    policy: Policy = field(default_factory=Policy)
    summary: Summary = field(default_factory=Summary)
    # The newest version, which is always one of the two labels.
    head: Snapshot = field(default_factory=Snapshot)
    stable: Snapshot = field(default_factory=Snapshot)
    canary: Snapshot | None = None
    # The JSON of ledgers that have not been opened, by kind and key.
    stored_ledgers: dict[str, dict[str, str]] = field(default_factory=dict)
    ledgers: dict[str, Ledger[Any]] = field(default_factory=dict)
    # Each with its changes from the version before it.
    new_versions: list[tuple[Version, Changes]] = field(default_factory=list)
    newly_stable: list[int] = field(default_factory=list)
    new_events: list[Event] = field(default_factory=list)
    # The runs behind each revision that is about to be stored.
    new_sources: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def ledger(self, kind: str, model: type[Entry]) -> Ledger[Entry]:
        """State of one of the kinds in `state.py`, committed with the site."""
        if kind not in self.ledgers:
            self.ledgers[kind] = Ledger(model, self.stored_ledgers.pop(kind, None))
        return self.ledgers[kind]

    def copy_ledger(self, kind: str, other: "Site") -> None:
        """Puts the entries that the other has opened in the place of this one's."""
        theirs = other.ledgers[kind]
        ours = self.ledger(kind, theirs.model)
        ours.clear()
        ours.update(theirs)

    def publish(self, changes: Changes, cause: Cause) -> None:
        """Puts changes into service at once, for both arms where a canary is out."""
        if self._alters(self.stable, changes):
            self._make_stable(self._add_version(self.stable.with_changes(changes), cause))
            if self.canary:
                self.canary = self._add_version(self.canary.with_changes(changes), cause)
        elif self.canary and self._alters(self.canary, changes):
            self.canary = self._add_version(self.canary.with_changes(changes), cause)

    def start_canary(self, changes: Changes, cause: Cause) -> None:
        if self._alters(self.stable, changes):
            self.canary = self._add_version(self.stable.with_changes(changes), cause)

    def promote(self, cause: Cause) -> None:
        if self.canary:
            self._make_stable(self.canary)
            self.canary = None
            self.log(cause)

    def restore(self, workflows: Mapping[str, Workflow], cause: Cause) -> None:
        """Adds a version with exactly these workflows, serves it to everyone, and ends any canary."""
        self._make_stable(self._add_version(workflows, cause))
        self.canary = None

    def log(self, cause: Cause) -> None:
        """Records an event at the newest version."""
        self.summary.events[cause.kind] = self.summary.events.get(cause.kind, 0) + 1
        self.summary.latest[cause.kind] = cause.at
        nonce = f"{self.epoch}/{len(self.new_events)}"
        self.new_events.append(cause.event(self.namespace, self.name, self.head.version, nonce))

    def credit(self, workflow: Workflow, runs: Iterable[str]) -> None:
        """Names the runs behind a revision that is being published, so that `forget` can find it."""
        self.new_sources[workflow.revision] = tuple(runs)

    def mark_saved(self) -> None:
        self.epoch += 1
        self.new_versions, self.newly_stable, self.new_events, self.new_sources = [], [], [], {}

    def _make_stable(self, snapshot: Snapshot) -> None:
        self.stable = snapshot
        self.newly_stable.append(snapshot.version)

    @staticmethod
    def _alters(snapshot: Snapshot, changes: Changes) -> bool:
        return not all(same(snapshot.workflows.get(id), workflow) for id, workflow in changes.items())

    def _add_version(self, workflows: Mapping[str, Workflow], cause: Cause) -> Snapshot:
        """Its parent is what was stable, so that a diff or an undo never brings a canary in."""
        previous, parent = self.head, self.stable
        changes = parent.changes_to(workflows)
        removed = sum(workflow is None for workflow in changes.values())
        added = len(changes.keys() - parent.workflows.keys())
        self.head = Snapshot(previous.version + 1, workflows)
        version = Version(
            version=self.head.version,
            parent=parent.version,
            kind=cause.kind,
            reason=cause.reason,
            actor=cause.actor,
            at=cause.at,
            runs=cause.runs[-_MAX_RUNS_IN_CAUSE:],
            workflows=len(workflows),
            added=added,
            revised=len(changes) - added - removed,
            removed=removed,
        )
        self.new_versions.append((version, changes if previous is parent else previous.changes_to(workflows)))
        self.log(cause)
        return self.head
