"""Outcomes that an operator gives for the runs in some files."""

import re
from pathlib import PurePath

from awmd.core.model.runs import Outcome, Run
from awmd.formats.outcome_files import read_outcomes

_LINE = re.compile(r":\d+(?: \(item \d+\))?$")
REASON = "given on import"


class Outcomes:
    """`given` is `success` or `failure`, for runs with no outcome, or else a file that names runs."""

    def __init__(self, given: str | None) -> None:
        self._for_all = {"success": True, "failure": False}.get((given or "").lower())
        self._named = read_outcomes(given) if given is not None and self._for_all is None else {}
        self._used: set[str] = set()
        # Runs that `success` did not cover, since their own agent said that they failed.
        self.passed_over = 0

    @property
    def names_runs(self) -> bool:
        return bool(self._named)

    @property
    def unused(self) -> list[str]:
        return [name for name in self._named if name not in self._used]

    def of(self, run: Run, where: str) -> Outcome | None:
        names = [run.key, *_endings(where), *_endings(_LINE.sub("", where))]
        if found := [name for name in names if name in self._named]:
            self._used.update(found)
            return Outcome(success=self._named[found[0]], reason=REASON)
        if run.outcome or self._for_all is None:
            return None
        if self._for_all and (run.claimed_success is False or run.final.error):
            self.passed_over += 1
            return None
        return Outcome(success=self._for_all, reason=REASON)


def _endings(path: str) -> list[str]:
    """The path from each of its folders on, longest first: every trace is called trace.zip."""
    parts = PurePath(path).parts
    return [path, *("/".join(parts[start:]) for start in range(len(parts)))]
