"""How runs that took the same path were judged, where no check settles it.

An agent that keeps making one mistake will sooner or later have it passed a few times by a judge that errs.
"""

from datetime import datetime

from pydantic import BaseModel

from awmd.core.judging.sampling import path_of
from awmd.core.model.evidence import JudgedRun
from awmd.core.site import state
from awmd.core.site.site import Site

_MAX_PATHS = 2000
# No lead grows past this, so a path that starts to work is believed again soon.
_MAX_LEAD = 8


class _Lead(BaseModel):
    of_successes: int
    at: datetime


class Votes:
    def __init__(self, site: Site) -> None:
        self._leads = site.ledger(state.VOTES, _Lead)

    def count(self, run: JudgedRun) -> str | None:
        """Gives the run's path if this vote has just put its successes ahead."""
        if run.verdict.kind not in ("success", "failure") or not (path := path_of(run)):
            return None
        before = self._leads[path].of_successes if path in self._leads else 0
        after = max(-_MAX_LEAD, min(_MAX_LEAD, before + (1 if run.succeeded else -1)))
        self._leads[path] = _Lead(of_successes=after, at=run.at)
        if len(self._leads) > _MAX_PATHS:
            for old in sorted(self._leads, key=lambda one: self._leads[one].at)[: _MAX_PATHS // 4]:
                del self._leads[old]
        return path if (before, after) == (0, 1) else None

    def is_outvoted(self, path: str | None) -> bool:
        return path is not None and path in self._leads and self._leads[path].of_successes <= 0
