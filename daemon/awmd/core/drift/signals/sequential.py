"""The sequential test behind every drift finding: Page's CUSUM over hits and misses."""

import math

from awmd.core.drift.counters import Counters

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


class Cusum(Counters):
    """Tests the usual rate of misses, which it learns, against a rate at which most hits are lost."""

    hits: float = 0
    misses: float = 0
    # The log likelihood ratio for "broken". What it rests on stays out of the usual rate until it is 0 again.
    evidence: float = 0
    recent_hits: int = 0
    recent_misses: int = 0
    streak: int = 0
    # How often the same change has come and gone. Each time, it takes more misses to raise an alarm.
    wavering: int = 0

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

    def miss(self, floor: float, kept: float, bonus: float = 0) -> None:
        """`kept` is the share of the usual hits that a broken step still gets."""
        usual = self.usual_rate(floor)
        self.recent_misses, self.streak = self.recent_misses + 1, 0
        self._weigh(math.log((1 - kept * (1 - usual)) / usual) + bonus)

    def rare_miss(self, usual: float, kept: float) -> None:
        """A kind of miss with a usual rate of its own, however few observations there have been."""
        self.recent_misses, self.streak = self.recent_misses + 1, 0
        self._weigh(math.log((1 - kept * (1 - usual)) / usual))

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
        self.evidence = min(max(0, self.evidence + evidence), ALARM)
        if not self.evidence:
            self.accept()
