"""How a site is doing, small enough to list a thousand of them."""

from datetime import datetime

from pydantic import BaseModel

from awmd.core.model.evidence import Value, VerdictKind


class Interval(Value):
    estimate: float
    low: float
    high: float


class Lift(Value):
    """With memory minus without, for each run."""

    runs_with: int
    runs_without: int
    success: Interval | None = None
    steps: Interval | None = None
    tokens: Interval | None = None


class Standing(Value):
    # From 0, where following the workflow always failed, to 1.
    score: float


class Summary(BaseModel):
    verdicts: dict[VerdictKind, int] = {}
    steps: int = 0
    # The latest runs, oldest first: the first letter of each verdict.
    recent: str = ""
    # Events so far, by kind.
    events: dict[str, int] = {}
    # When each kind of event last happened.
    latest: dict[str, datetime] = {}
    held: int = 0
    not_learning: str | None = None
    # Workflows with a drift finding and no repair yet.
    broken: int = 0
    # The ids of workflows that a test has begun to doubt. All of their runs are judged.
    doubted: list[str] = []
    lift: Lift | None = None

    @property
    def runs(self) -> int:
        return sum(self.verdicts.values())

    @property
    def success_rate(self) -> float | None:
        """Among the latest runs that succeeded or failed."""
        successes, failures = self.recent.count("s"), self.recent.count("f")
        return successes / (successes + failures) if successes + failures else None

    @property
    def repaired_at(self) -> datetime | None:
        """A rollback since then may have undone it."""
        repaired, rolled_back = self.latest.get("repaired"), self.latest.get("rollback")
        return None if repaired and rolled_back and rolled_back > repaired else repaired

    @property
    def concerns(self) -> dict[str, int]:
        """What an operator should look at, and how urgent each is."""
        rate, lift = self.success_rate, self.lift.success if self.lift else None
        found = {
            "drift": 16 * bool(self.broken),
            "negative lift": 8 * bool(lift and lift.high < 0),
            "mostly failing": 4 * (rate is not None and rate < 0.5 and self.recent.count("f") >= 5),
            "held for review": 2 * bool(self.held),
            "not learning": 1 * bool(self.not_learning),
        }
        return {concern: urgency for concern, urgency in found.items() if urgency}

    @property
    def trouble(self) -> int:
        return sum(self.concerns.values())
