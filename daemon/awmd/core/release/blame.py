"""Whether failures are the fault of a revision on trial, and not of the site or of another revision."""

from datetime import datetime

from awmd.core.health.alarms import Alarm
from awmd.core.health.detector import Detector
from awmd.core.health.observation import Observation
from awmd.core.health.watched import Watched
from awmd.core.release.endings import Endings
from awmd.core.release.harm import HARMFUL
from awmd.core.release.running import Running
from awmd.core.release.trials import Trial

# The evidence that the rest of the site has fallen too, past which a trial cannot measure anything.
_SITE_HAS_FALLEN = 4.0


class Blame:
    def __init__(self, detector: Detector, running: Running, endings: Endings) -> None:
        self._detector, self._running, self._endings = detector, running, endings
        self._trials = running.trials

    def is_excused(self, observation: Observation) -> bool:
        """The run failed, and missed a control that used to be there, which is the site's doing."""
        tests = self._detector.presence_tests.tests
        places = (
            one.watched.due_steps[index].place for one in observation.encounters for index in one.missing
        )
        has_failed = not observation.indexed.run.succeeded
        return has_failed and any(place in tests and tests[place].hits for place in places)

    def judge_harm(self, trial: Trial, together: list[Trial], now: datetime) -> None:
        """Its runs fail beyond doubt. `together` are the trials that the last of them was served."""
        rates = self._detector.rates
        others = rates.elsewhere(trial.since, "canary".startswith if trial.mode == "canary" else trial.is_own)
        fallen = sum(others.values()) if others is not None else -1
        if fallen >= _SITE_HAS_FALLEN:
            self._endings.end(trial, "could_not_measure", now, "runs without it have begun to fail too")
        if fallen >= 0 or self._looks_like_drift(trial):
            return
        # Workflows that are served together fail together. The one that was followed is to blame.
        suspects = [
            one for one in together if one.test.evidence >= HARMFUL / 2 and one.workflow in self._trials
        ]
        if trial.blame < max(one.blame for one in suspects):
            return
        self._endings.roll_back(trial, now, trial.harm_in_words)
        for other in together:
            if other is not trial and other.workflow in self._trials:
                other.restart(rates.latest.turn)
                self._trials[other.workflow] = other

    def takes(self, alarm: Alarm, now: datetime) -> bool:
        """A step that never had a target, or a drop that came with a revision, is its fault and no drift."""
        if alarm.finding.signal == "success":
            return self._takes_drop(alarm.watched.id, now)
        return alarm.was_never_seen and self._takes_missing_target(alarm.watched, alarm.finding.step, now)

    def _takes_missing_target(self, watched: Watched, step: int, now: datetime) -> bool:
        trial = self._trials.get(watched.id)
        old = trial.fallback.get(watched.id) if trial else None
        if (
            not (trial and old and watched.leads and trial.revision == watched.workflow.revision)
            or trial.mode == "canary"
        ):
            return False
        if any(watched.way.steps[step].target == one.target for one in old.steps):
            return False
        self._endings.roll_back(trial, now, f"the target of its step {step + 1} has never been found")
        return True

    def _takes_drop(self, id: str, now: datetime) -> bool:
        trial = self._trials.get(id)
        if not (trial and trial.mode == "watch" and self._running.is_live(trial)):
            return False
        if not trial.is_condemned and (not trial.is_suspect or self._is_reworded(trial)):
            return False
        self._endings.roll_back(trial, now, trial.harm_in_words)
        if trial.is_condemned:
            self._detector.accept_lower_success(id)
        return True

    def _looks_like_drift(self, trial: Trial) -> bool:
        """Its steps are the old ones, so drift is the likelier cause, and has its own test."""
        record = self._detector.records.get(trial.workflow)
        is_falling = record is not None and any(one.doubted for one in record.success_tests.values())
        return is_falling and trial.mode == "watch" and self._is_reworded(trial)

    def _is_reworded(self, trial: Trial) -> bool:
        old, tested = trial.fallback.get(trial.workflow), self._running.tested(trial)
        return bool(old and tested and old.steps == tested.steps and not tested.curated)
