"""What the fleet promised and showed from outside, while the faults went on."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Accepted:
    site: str
    verdict: str


@dataclass(frozen=True)
class Reading:
    site: str
    version: int
    revisions: frozenset[str]
    # A version holds these too, and they are served apart, by id alone.
    pitfalls: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Rollback:
    site: str
    to: int
    version: int


@dataclass(frozen=True)
class Round:
    faults: tuple[str, ...]
    # Runs that had been accepted and not yet counted when it began.
    in_flight: int
    seconds: float


@dataclass
class Journal:
    # By id, the runs that the API or Kafka acknowledged.
    accepted: dict[str, Accepted] = field(default_factory=dict)
    malformed: set[bytes] = field(default_factory=set)
    # By API replica, each answer that differed from its last one for that site.
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    # Requests for memory that a running API refused, for a site that it had served before.
    unserved: list[str] = field(default_factory=list)
    rollbacks: list[Rollback] = field(default_factory=list)
    # Processes that stayed alive without consuming, or did not stop cleanly when asked.
    stuck: list[str] = field(default_factory=list)
    # Processes that exited unasked and were started again, with their last words.
    exits: list[str] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
