"""A site's running trials: how one begins, and which revision it is about."""

from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import islice

from awmd.core.health.detector import Detector
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Workflow
from awmd.core.release.harm import HARMFUL, Harm
from awmd.core.release.options import ReleaseOptions
from awmd.core.release.reports import Mode
from awmd.core.release.trials import Trial
from awmd.core.site import state
from awmd.core.site.history import Changes
from awmd.core.site.site import Site

_LEAST_RUNS = 5
_MAX_TRIALS_A_RUN = 20


class Running:
    def __init__(self, site: Site, detector: Detector, options: ReleaseOptions) -> None:
        self._site, self._detector, self._options = site, detector, options
        self.trials = site.ledger(state.TRIALS, Trial)
        # No trial ends before this.
        self.next_end: datetime | None = None

    def begin(self, changes: Changes, before: Changes, mode: Mode, now: datetime) -> None:
        absorbed = {id: before[id] for id, new in changes.items() if not new and before[id]}
        for id, new in changes.items():
            trial, old = self.trials.get(id), before[id]
            if new is None:
                self.drop(id)
                continue
            ends_by, version = self._end_of(mode, now), self._site.head.version
            goes_on = (
                trial
                and trial.mode == mode
                and (mode == "canary" or (old and trial.revision == old.revision))
            )
            if trial and goes_on and (trial.runs or mode == "canary" or trial.fallback.get(id)):
                self._carry_over(trial, new, old if mode == "watch" else None)
                # A canary's end stays put, or a stream of revisions would keep it from everyone for ever.
                trial.ends_by = ends_by if mode == "watch" else trial.ends_by
            else:
                trial = Trial(
                    workflow=id, revision="", version=version, mode=mode, started_at=now, ends_by=ends_by
                )
                trial.fallback = {id: old}
            trial.revision, trial.fallback = new.revision, absorbed | trial.fallback
            self.trials[id], absorbed = trial, {}
            self.next_end = self.next_end and min(self.next_end, trial.ends_by)

    def prolong(self, trial: Trial, mode: Mode, now: datetime) -> None:
        trial.mode, trial.ends_by = mode, self._end_of(mode, now)
        self.trials[trial.workflow] = trial

    def drop(self, id: str) -> None:
        if trial := self.trials.pop(id, None):
            self._detector.doubt(id, False)
            if trial.mode == "canary":
                self.next_end = None

    def erase(self, workflow_ids: Collection[str]) -> None:
        """A trial holds whole revisions, which may quote what is being forgotten."""
        for id, trial in list(self.trials.items()):
            if id in workflow_ids or not trial.fallback.keys().isdisjoint(workflow_ids):
                tested = self.tested(trial)
                if trial.mode == "canary" and tested:
                    trial.revision = tested.revision
                    trial.fallback = {id: self._site.stable.workflows.get(id) for id in trial.fallback}
                    self.trials[id] = trial
                else:
                    self.drop(id)

    def served_to(self, run: JudgedRun) -> list[Trial]:
        memory = run.memory
        if not self.trials or memory is None or memory.arm in ("holdout", "off"):
            return []
        served = (self.trials[id] for id in dict.fromkeys(memory.workflows[:200]) if id in self.trials)
        return [
            trial
            for trial in islice(served, _MAX_TRIALS_A_RUN)
            if (memory.version is None or memory.version >= trial.version)
            and (trial.mode == "watch" or memory.arm == "canary")
            and not trial.is_condemned
            and self.is_live(trial)
        ]

    def tested(self, trial: Trial) -> Workflow | None:
        """What its runs are served now."""
        site = self._site
        snapshot = site.canary if trial.mode == "canary" and site.canary else site.stable
        return snapshot.workflows.get(trial.workflow)

    def is_live(self, trial: Trial) -> bool:
        tested = self.tested(trial)
        return tested is not None and tested.revision == trial.revision

    def _end_of(self, mode: Mode, now: datetime) -> datetime:
        options = self._options
        return now + timedelta(seconds=options.canary_seconds if mode == "canary" else options.watch_seconds)

    def _carry_over(self, trial: Trial, new: Workflow, old: Workflow | None) -> None:
        """Evidence of harm is kept, since the new revision may have the same fault. Other evidence is not."""
        trial.is_condemned = False
        if trial.test.evidence <= 0:
            if old and trial.runs >= _LEAST_RUNS and trial.overall.evidence < -HARMFUL / 3:
                trial.fallback = {new.id: old}
            trial.restart(self._detector.rates.latest.turn)
            trial.served = trial.served if trial.mode == "canary" else 0
            if not old or old.steps != new.steps:
                trial.overall = Harm()
