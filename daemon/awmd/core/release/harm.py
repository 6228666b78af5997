"""The test behind every automatic rollback: a likelihood ratio, valid however often it is read."""

import math

from awmd.core.health.counters import Counters
from awmd.core.health.rates import Rate
from awmd.core.health.sequential import log_ratio

# By Ville's inequality, the chance that the evidence against a harmless revision ever gets so far.
FALSE_ROLLBACK_RATE = 1e-3
HARMFUL = -math.log(FALSE_ROLLBACK_RATE)
# The same for a harmful one that is passed, after which nothing but drift detection would find it.
MISSED_HARM_RATE = 1e-3
HARMLESS = math.log(MISSED_HARM_RATE)
# What harm is taken to be: the share of the successes that is left, and how likely each case is.
_HARMS = ((0.625, 0.8), (0.15, 0.2))


class Harm(Counters):
    """The log likelihood ratios of a moderate and of a grave loss of success, against none."""

    moderate: float = 0
    grave: float = 0

    @property
    def evidence(self) -> float:
        top = max(self.moderate, self.grave)
        ratios = zip((self.moderate, self.grave), _HARMS, strict=True)
        return top + math.log(sum(prior * math.exp(ratio - top) for ratio, (_, prior) in ratios))

    def observe(self, success: bool, without: Rate, earlier: Rate) -> None:
        """`without` holds like runs without the revision, and `earlier` like runs with it.

        With no harm the two are one population, so what is uncertain in the first counts for no evidence.
        """
        pooled = (without.successes + earlier.successes + 1) / (without.runs + earlier.runs + 2)
        harmed = (kept * without.estimate for kept, _ in _HARMS)
        moderate, grave = (log_ratio(success, p, pooled) for p in harmed)
        self.moderate, self.grave = self.moderate + moderate, self.grave + grave
