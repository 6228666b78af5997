"""The sequential test behind every finding and rollback: a sum of log likelihood ratios."""

import math
from collections.abc import Sequence
from datetime import datetime

from awmd.core.health.counters import Counters

# While misses keep to their usual rate, a test raises at most this many alarms per observation.
FALSE_ALARM_RATE = 5e-6
ALARM = -math.log(FALSE_ALARM_RATE)
DOUBT = 0.4 * ALARM
_MEMORY = 200
# Each time that a change proves to come and go, only this share of the hits is still expected.
_STILL_EXPECTED = 0.4
_MAX_WAVERING = 3
# So many hits in a row show that a site has settled on one design.
_SETTLED = 20


def log_ratio(is_hit: bool, feared: float, usual: float) -> float:
    """The evidence of one observation that the chance of a hit is `feared`, and not `usual`."""
    return math.log(feared / usual if is_hit else (1 - feared) / (1 - usual))


def cusum(evidence: float, ratio: float) -> float:
    """Adds a log ratio. The sum starts again at 0, so that a good past does not hide a change."""
    return max(0, evidence + ratio)


def mixture(cases: Sequence[tuple[float, float]]) -> float:
    """The evidence for any of several changes, from each one's sum of log ratios and its prior."""
    top = max(evidence for evidence, _ in cases)
    return top + math.log(sum(prior * math.exp(evidence - top) for evidence, prior in cases))


class Cusum(Counters):
    """Page's CUSUM: the usual rate of misses, which it learns, against one at which most hits are lost."""

    hits: float = 0
    misses: float = 0
    # The log likelihood ratio for "broken". What it rests on stays out of the usual rate until it is 0 again.
    evidence: float = 0
    recent_hits: int = 0
    recent_misses: int = 0
    streak: int = 0
    # How often the same change has come and gone. Each time, it takes more misses to raise an alarm.
    wavering: int = 0
    # When the recent misses began.
    first_met_at: datetime | None = None

    @property
    def alarmed(self) -> bool:
        return self.evidence >= ALARM

    @property
    def doubted(self) -> bool:
        return self.evidence >= DOUBT

    @property
    def is_mixed(self) -> bool:
        """Whether hits keep coming among the misses, as with two designs at once."""
        return self.recent_hits >= 2 and 5 * self.recent_hits >= self.recent_misses

    def usual_rate(self, floor: float) -> float:
        """Errs high while there is little to go by."""
        seen = self.hits + self.misses + 4
        rate = (self.misses + 1) / seen
        doubt = math.sqrt(self.misses * (1 - rate)) / seen
        return min(0.99, max(floor, rate + doubt, 1 - _STILL_EXPECTED**self.wavering))

    def miss(self, floor: float, kept: float, at: datetime, bonus: float = 0) -> None:
        """`kept` is the share of the usual hits that a broken step still gets."""
        self.miss_at_rate(self.usual_rate(floor), kept, at, bonus)

    def miss_at_rate(self, usual: float, kept: float, at: datetime, bonus: float = 0) -> None:
        """For a kind of miss with a usual rate of its own, however few observations there have been."""
        self.first_met_at = min(self.first_met_at or at, at) if self.recent_misses else at
        self.recent_misses, self.streak = self.recent_misses + 1, 0
        self._weigh(log_ratio(False, kept * (1 - usual), 1 - usual) + bonus)

    def hit(self, kept: float) -> None:
        self.recent_hits, self.streak = self.recent_hits + 1, min(self.streak + 1, _SETTLED)
        if self.streak == _SETTLED and self.wavering:
            self.wavering, self.misses = 0, 0
        self._weigh(math.log(kept))

    def dismiss(self) -> None:
        """The recent misses are explained, so they are neither evidence nor usual."""
        self.evidence = self.recent_hits = self.recent_misses = 0

    def waver(self) -> None:
        self.wavering, self.streak = min(self.wavering + 1, _MAX_WAVERING), 0
        self.dismiss()

    def accept(self) -> None:
        """The recent observations are usual."""
        hits, misses = self.hits + self.recent_hits, self.misses + self.recent_misses
        share = _MEMORY / max(_MEMORY, hits + misses)
        self.hits, self.misses = round(hits * share, 3), round(misses * share, 3)
        self.dismiss()

    def _weigh(self, evidence: float) -> None:
        # Capped, so that a site that changes back is soon trusted again.
        self.evidence = min(cusum(self.evidence, evidence), ALARM)
        if not self.evidence:
            self.accept()
