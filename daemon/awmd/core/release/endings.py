"""The four ends of a trial: promoted, rolled back, inconclusive, or it could not measure."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

from awmd.core.admission.blocks import Blocks, block
from awmd.core.health.detector import Detector
from awmd.core.release import canaries
from awmd.core.release.lapses import Lapses
from awmd.core.release.running import Running
from awmd.core.release.trials import Trial
from awmd.core.site.history import Cause
from awmd.core.site.site import Site

Ending = Literal["promoted", "inconclusive", "could_not_measure"]

_REASONS: dict[Ending, str] = {
    "promoted": "its runs succeed as usual",
    "inconclusive": "too few runs to tell whether it does harm",
    "could_not_measure": "there were no like runs to compare it with",
}


class Endings:
    def __init__(
        self, site: Site, detector: Detector, blocks: Blocks, running: Running, lapses: Lapses
    ) -> None:
        self._site, self._detector, self._blocks = site, detector, blocks
        self._running, self._lapses = running, lapses

    def end(self, trial: Trial, ending: Ending, now: datetime, why: str | None = None) -> None:
        """Whatever is not shown to do harm goes to everyone: waiting for proof would starve a quiet site."""
        site = self._site
        if trial.mode == "canary" and site.policy.frozen:
            self._running.prolong(trial, "canary", now)
            return
        cause = _cause(trial, ending, why or _REASONS[ending], now)
        self._running.drop(trial.workflow)
        if trial.mode == "watch" or not site.canary:
            site.log(cause)
            return
        canaries.promote(site, trial.fallback, cause)
        if ending != "promoted" and not trial.is_blind:
            self._running.prolong(trial, "watch", now)

    def run_out(self, trial: Trial, now: datetime) -> None:
        if trial.is_condemned and trial.mode == "watch":
            self._running.drop(trial.workflow)
        else:
            self.end(trial, "could_not_measure" if trial.is_blind else "inconclusive", now)

    def void(self, trial: Trial, now: datetime) -> None:
        self._site.log(_cause(trial, "could_not_measure", "the site has changed under it", now))
        self._running.drop(trial.workflow)
        if trial.mode == "canary":
            cause = Cause("retired", f"the canary of workflow {trial.workflow} is void", now)
            canaries.withdraw(self._site, trial.fallback, cause)

    def may_roll_back(self, trial: Trial) -> bool:
        policy, tested = self._site.policy, self._running.tested(trial)
        return not (policy.dry_run or policy.frozen or (tested and tested.pinned))

    def roll_back(self, trial: Trial, now: datetime, why: str) -> None:
        """Where it may not, it reports that once, and leaves the trial condemned."""
        site, id, harmful = self._site, trial.workflow, self._running.tested(trial)
        if harmful is None:
            return
        old = trial.fallback.get(id)
        details = trial.evidence | {"name": harmful.name, "restores": old.revision if old else None}
        cause = Cause("auto_rollback", f"workflow {id} does harm: {why}", now, details=details)
        if not self.may_roll_back(trial):
            if not trial.is_condemned:
                site.log(replace(cause, kind="would_roll_back"))
            trial.is_condemned = True
            self._running.trials[id] = trial
            return
        block(site, harmful, cause, whole=old is None, automatic=True)
        rates = trial.expected_rate or 0.8, trial.success_rate or 0
        self._lapses.note_rollback(id, harmful.revision, rates, now)
        self._running.drop(id)
        self._dismiss_failures(trial)
        self._restore(trial, cause)

    def _dismiss_failures(self, trial: Trial) -> None:
        """They were the revision's, so they are neither usual nor a sign of drift."""
        usual = {kind: one.without for kind, one in trial.comparisons.items() if one.served.runs}
        self._detector.rates.usual.update(usual)
        if record := self._detector.records.get(trial.workflow):
            for success_test in record.success_tests.values():
                success_test.dismiss()
            self._detector.records[trial.workflow] = record

    def _restore(self, trial: Trial, cause: Cause) -> None:
        site = self._site
        if trial.mode == "canary":
            canaries.withdraw(site, trial.fallback, cause)
            return
        restored = {
            id: None if old and self._blocks.stop_outright(old) else old
            for id, old in trial.fallback.items()
            if id == trial.workflow or id not in site.stable.workflows
        }
        site.publish(restored, cause)


def _cause(trial: Trial, ending: Ending, why: str, now: datetime) -> Cause:
    return Cause(ending, f"workflow {trial.workflow}: {why}", now, details=trial.evidence)
