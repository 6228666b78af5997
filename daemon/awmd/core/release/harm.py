"""The test behind every automatic rollback: a likelihood ratio, valid however often it is read."""

import math
from typing import NamedTuple

from awmd.core.health.counters import Counters
from awmd.core.health.rates import Rate
from awmd.core.health.sequential import log_ratio, mixture

# By Ville's inequality, the chance that the evidence against a harmless revision ever gets so far.
FALSE_ROLLBACK_RATE = 1e-3
HARMFUL = -math.log(FALSE_ROLLBACK_RATE)
# The same for a harmful one that is passed, after which nothing but drift detection would find it.
MISSED_HARM_RATE = 1e-3
HARMLESS = math.log(MISSED_HARM_RATE)


class Loss(NamedTuple):
    """What harm is taken to be: the share of the successes that is left, and how likely that case is."""

    kept: float
    prior: float


MODERATE, _GRAVE = Loss(0.625, 0.8), Loss(0.15, 0.2)


class Harm(Counters):
    """The log likelihood ratios of a moderate and of a grave loss of success, against none."""

    moderate: float = 0
    grave: float = 0

    @property
    def evidence(self) -> float:
        return mixture([(self.moderate, MODERATE.prior), (self.grave, _GRAVE.prior)])

    def observe(self, success: bool, without: Rate, earlier: Rate) -> None:
        """`without` holds like runs without the revision, and `earlier` like runs with it.

        With no harm the two are one population, so what is uncertain in the first counts for no evidence.
        """
        pooled = (without.successes + earlier.successes + 1) / (without.runs + earlier.runs + 2)
        self.moderate += log_ratio(success, MODERATE.kept * without.estimate, pooled)
        self.grave += log_ratio(success, _GRAVE.kept * without.estimate, pooled)
