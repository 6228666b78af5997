"""Puts changes into service as the site's policy says, and ends each trial in one of four ways."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from awmd.core.admission.blocks import Blocks, block
from awmd.core.health.detector import Alarm, Detector, Observation
from awmd.core.health.watched import Watched
from awmd.core.model.workflows import Workflow
from awmd.core.release import canaries
from awmd.core.release.harm import HARMFUL, Harm
from awmd.core.release.lapses import Lapses
from awmd.core.release.reports import Mode
from awmd.core.release.trials import Trial
from awmd.core.site import state
from awmd.core.site.history import Cause, Changes, same
from awmd.core.site.site import Site

Ending = Literal["promoted", "inconclusive", "could_not_measure"]

# A trial that has been served so often with no verdict will not get one.
_MAX_RUNS = {"canary": 200, "watch": 600}
_RUNS_WITH_NO_BASELINE = 30
_LEAST_RUNS = 5
_MAX_TRIALS_A_RUN = 20
# The evidence that the rest of the site has fallen too, past which a trial cannot measure anything.
_SITE_HAS_FALLEN = 4.0
_REASONS: dict[Ending, str] = {
    "promoted": "its runs succeed as usual",
    "inconclusive": "too few runs to tell whether it does harm",
    "could_not_measure": "there were no like runs to compare it with",
}


class ReleaseOptions(BaseModel):
    canary_seconds: float = Field(
        3600,
        gt=0,
        description="The longest that a change stays a canary. With no verdict, it then goes to all.",
    )
    watch_seconds: float = Field(
        7 * 86_400, gt=0, description="The longest that a published change is watched for harm."
    )


class Releases:
    def __init__(self, site: Site, detector: Detector, blocks: Blocks, options: ReleaseOptions) -> None:
        self._site = site
        self._detector = detector
        self._blocks = blocks
        self._options = options
        self.trials = site.ledger(state.TRIALS, Trial)
        self.lapses = Lapses(site)
        # No trial ends before this.
        self._next_end: datetime | None = None

    def release(self, changes: Changes, cause: Cause) -> None:
        site = self._site
        if not changes:
            return
        is_tested = any(new and new.kind == "workflow" for new in changes.values())
        # A site's first memory has no version to be compared with.
        if site.policy.release != "canary" or not is_tested or not site.stable.workflows:
            self.publish(changes, cause)
            return
        current = site.canary or site.stable
        changes = {id: new for id, new in changes.items() if not same(current.workflows.get(id), new)}
        tested = {id: new for id, new in changes.items() if not new or new.kind == "workflow"}
        site.publish({id: new for id, new in changes.items() if id not in tested}, cause)
        if not any(tested.values()):
            site.publish(tested, cause)
            return
        cause = replace(cause, kind="canary", details={**cause.details, "workflows": [*sorted(tested)]})
        site.start_canary(site.stable.changes_to((site.canary or site.stable).workflows) | tested, cause)
        self._begin(tested, {id: site.stable.workflows.get(id) for id in tested}, "canary", cause.at)

    def publish(self, changes: Changes, cause: Cause) -> None:
        """At once, and watched."""
        before = {id: self._site.stable.workflows.get(id) for id in changes}
        self._site.publish(changes, cause)
        has_echo = self._detector.rates.latest.has_echo
        watched = {
            id: new
            for id, new in changes.items()
            if not same(new, before[id])
            and (not new or (new.kind == "workflow" and (has_echo or new.curated)))
        }
        self._begin(watched, before, "watch", cause.at)

    def observe(self, observation: Observation, now: datetime) -> bool:
        """Takes in the outcomes of a run. Gives whether a block has lapsed."""
        rates, memory = self._detector.rates, observation.indexed.run.memory
        trials = self._served_in(observation) if self.trials else []
        is_canary = any(trial.mode == "canary" for trial in trials)
        is_usual = not is_canary and not (memory and memory.arm in ("holdout", "off"))
        for trial in trials:
            self._weigh(trial, observation)
        for outcome in observation.outcomes if is_usual or is_canary else ():
            rates.add(outcome, is_usual=is_usual, group="canary" if is_canary else None)
        for trial in sorted(trials, key=lambda trial: (-trial.blame, -trial.test.evidence)):
            if trial.workflow in self.trials:
                self._decide(trial, trials, now)
        return self.lapses.observe(observation, now)

    def tick(self, now: datetime) -> None:
        """Ends the trials whose time is up, and drops those that something else has overtaken."""
        site, ends = self._site, []
        for id, trial in list(self.trials.items()):
            if not self._is_live(trial):
                self._forget(id)
            elif trial.is_condemned and not self._is_held(trial):
                self._roll_back(trial, now, trial.harm_in_words)
            elif trial.mode == "canary" and same(site.stable.workflows.get(id), self._tested(trial)):
                self._watch_on(trial, now)
            elif trial.mode == "canary" and site.policy.release != "canary" and not site.policy.frozen:
                self._end(trial, "inconclusive", now, "the site no longer uses canaries")
            elif trial.ends_by <= now:
                self._run_out(trial, now)
            if id in self.trials:
                ends.append(self.trials[id].ends_by)
        self._close_canary(now)
        self._next_end = min(ends, default=datetime.max.replace(tzinfo=now.tzinfo))

    def tick_if_due(self, now: datetime) -> None:
        if self._next_end is None or now >= self._next_end:
            self.tick(now)

    def void(self, ids: Collection[str], now: datetime) -> bool:
        """The site has changed under these workflows, so nothing from before can be compared with them.

        Gives whether a block has lapsed.
        """
        has_lapsed = False
        for id in ids:
            record = self._detector.records.get(id)
            for kind in record.success_tests if record else ():
                self._detector.rates.usual.pop(kind, None)
            if trial := self.trials.get(id):
                self._log(trial, "could_not_measure", "the site has changed under it", now)
                self._forget(id)
                if trial.mode == "canary":
                    cause = Cause("retired", f"the canary of workflow {id} is void", now)
                    canaries.withdraw(self._site, trial.fallback, cause)
            has_lapsed |= self.lapses.lift(id, "the site has changed since", now)
        return has_lapsed

    def takes_blame(self, alarm: Alarm, now: datetime) -> bool:
        """A step that never had a target, or a drop that came with a revision, is its fault and no drift."""
        if alarm.finding.signal == "success":
            return self._own_drop(alarm.watched.id, now)
        return alarm.was_never_seen and self._disown(alarm.watched, alarm.finding.step, now)

    def _disown(self, watched: Watched, step: int, now: datetime) -> bool:
        """A revision's new step has never had a target. Gives whether that has led to its rollback."""
        trial = self.trials.get(watched.id)
        old = trial.fallback.get(watched.id) if trial else None
        if (
            not (trial and old and watched.leads and trial.revision == watched.workflow.revision)
            or trial.mode == "canary"
        ):
            return False
        if any(watched.way.steps[step].target == one.target for one in old.steps):
            return False
        self._roll_back(trial, now, f"the target of its step {step + 1} has never been found")
        return True

    def _own_drop(self, id: str, now: datetime) -> bool:
        """A workflow's success has fallen. Gives whether its revision is to blame, and then rolls it back."""
        trial = self.trials.get(id)
        if not (trial and trial.mode == "watch" and self._is_live(trial)):
            return False
        if not trial.is_condemned and (not trial.is_suspect or self._is_reworded(trial)):
            return False
        self._roll_back(trial, now, trial.harm_in_words)
        if trial.is_condemned:
            self._detector.accept_lower_success(id)
        return True

    def erase(self, workflow_ids: Collection[str]) -> None:
        """A trial holds whole revisions, which may quote what is being forgotten."""
        for id, trial in list(self.trials.items()):
            if id in workflow_ids or not trial.fallback.keys().isdisjoint(workflow_ids):
                tested = self._tested(trial)
                if trial.mode == "canary" and tested:
                    trial.revision = tested.revision
                    trial.fallback = {id: self._site.stable.workflows.get(id) for id in trial.fallback}
                    self.trials[id] = trial
                else:
                    self._forget(id)

    def _begin(self, changes: Changes, before: Changes, mode: Mode, now: datetime) -> None:
        absorbed = {id: before[id] for id, new in changes.items() if not new and before[id]}
        for id, new in changes.items():
            trial, old = self.trials.get(id), before[id]
            if new is None:
                self._forget(id)
                continue
            seconds = self._options.canary_seconds if mode == "canary" else self._options.watch_seconds
            ends_by, version = now + timedelta(seconds=seconds), self._site.head.version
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
            self._next_end = self._next_end and min(self._next_end, trial.ends_by)

    def _carry_over(self, trial: Trial, new: Workflow, old: Workflow | None) -> None:
        """What spoke for the last revision does not speak for this one. What spoke against it may."""
        trial.is_condemned = False
        if trial.test.evidence <= 0:
            if old and trial.runs >= _LEAST_RUNS and trial.overall.evidence < -HARMFUL / 3:
                trial.fallback = {new.id: old}
            trial.restart(self._detector.rates.latest.turn)
            trial.served = trial.served if trial.mode == "canary" else 0
            if not old or old.steps != new.steps:
                trial.overall = Harm()

    def _served_in(self, observation: Observation) -> list[Trial]:
        memory = observation.indexed.run.memory
        if memory is None or memory.arm in ("holdout", "off"):
            return []
        served = (self.trials[id] for id in dict.fromkeys(memory.workflows[:200]) if id in self.trials)
        return [
            trial
            for trial in islice(served, _MAX_TRIALS_A_RUN)
            if (memory.version is None or memory.version >= trial.version)
            and (trial.mode == "watch" or memory.arm == "canary")
            and not trial.is_condemned
            and self._is_live(trial)
        ]

    def _weigh(self, trial: Trial, observation: Observation) -> None:
        rates = self._detector.rates
        own = next((one for one in observation.encounters if one.watched.id == trial.workflow), None)
        is_excused = not observation.indexed.run.succeeded and self._met_a_change(trial, observation)
        trial.served += 1
        for outcome in () if is_excused else observation.outcomes:
            if (
                trial.observe(outcome, rates.usual.get(outcome.kind), rates.latest.turn)
                and not outcome.success
            ):
                trial.blame += bool(own and own.followed) + bool(own and own.task)
        self.trials[trial.workflow] = trial
        if trial.wants_every_verdict:
            self._detector.doubt(trial.workflow, True)

    def _met_a_change(self, trial: Trial, observation: Observation) -> bool:
        """Whether the run missed a control that used to be there, which is the site's doing."""
        tests = self._detector.presence_tests.tests
        places = (
            one.watched.due_steps[index].place for one in observation.encounters for index in one.missing
        )
        return any(place in tests and tests[place].hits for place in places)

    def _decide(self, trial: Trial, together: list[Trial], now: datetime) -> None:
        if trial.is_harmful:
            self._judge_harm(trial, together, now)
        elif trial.is_harmless:
            self._end(trial, "promoted", now)
        elif trial.served >= _MAX_RUNS[trial.mode] or (
            trial.served >= _RUNS_WITH_NO_BASELINE and trial.is_blind
        ):
            self._run_out(trial, now)

    def _judge_harm(self, trial: Trial, together: list[Trial], now: datetime) -> None:
        rates = self._detector.rates
        others = rates.elsewhere(trial.since, "canary".startswith if trial.mode == "canary" else trial.is_own)
        fallen = sum(others.values()) if others is not None else -1
        record = self._detector.records.get(trial.workflow)
        is_falling = record is not None and any(
            success_test.doubted for success_test in record.success_tests.values()
        )
        if fallen >= _SITE_HAS_FALLEN:
            self._end(trial, "could_not_measure", now, "runs without it have begun to fail too")
        elif fallen >= 0:
            return
        elif is_falling and trial.mode == "watch" and self._is_reworded(trial):
            return  # Its steps are the old ones, so drift is the likelier cause, and has its own test.
        else:
            # Workflows that are served together fail together. The one that was followed is to blame.
            suspects = [
                one for one in together if one.test.evidence >= HARMFUL / 2 and one.workflow in self.trials
            ]
            if trial.blame < max(one.blame for one in suspects):
                return
            self._roll_back(trial, now, trial.harm_in_words)
            for other in together:
                if other is not trial and other.workflow in self.trials:
                    other.restart(rates.latest.turn)
                    self.trials[other.workflow] = other

    def _roll_back(self, trial: Trial, now: datetime, why: str) -> None:
        site, id, harmful = self._site, trial.workflow, self._tested(trial)
        if harmful is None:
            return
        old = trial.fallback.get(id)
        details = trial.evidence | {"name": harmful.name, "restores": old.revision if old else None}
        cause = Cause("auto_rollback", f"workflow {id} does harm: {why}", now, details=details)
        if self._is_held(trial):
            if not trial.is_condemned:
                site.log(replace(cause, kind="would_roll_back"))
            trial.is_condemned = True
            self.trials[id] = trial
            return
        block(site, harmful, cause, whole=old is None, automatic=True)
        self.lapses.note_rollback(
            id, harmful.revision, (trial.expected_rate or 0.8, trial.success_rate or 0), now
        )
        self._forget(id)
        usual = {kind: one.without for kind, one in trial.comparisons.items() if one.served.runs}
        self._detector.rates.usual.update(usual)
        if record := self._detector.records.get(id):
            for success_test in record.success_tests.values():
                success_test.dismiss()
            self._detector.records[id] = record
        if trial.mode == "canary":
            canaries.withdraw(site, trial.fallback, cause)
        else:
            site.publish(
                {
                    key: None if old and self._blocks.stop_outright(old) else old
                    for key, old in trial.fallback.items()
                    if key == id or key not in site.stable.workflows
                },
                cause,
            )

    def _is_reworded(self, trial: Trial) -> bool:
        old, tested = trial.fallback.get(trial.workflow), self._tested(trial)
        return bool(old and tested and old.steps == tested.steps and not tested.curated)

    def _is_held(self, trial: Trial) -> bool:
        policy, tested = self._site.policy, self._tested(trial)
        return policy.dry_run or policy.frozen or bool(tested and tested.pinned)

    def _run_out(self, trial: Trial, now: datetime) -> None:
        if trial.is_condemned and trial.mode == "watch":
            self._forget(trial.workflow)
        else:
            self._end(trial, "could_not_measure" if trial.is_blind else "inconclusive", now)

    def _end(self, trial: Trial, ending: Ending, now: datetime, why: str | None = None) -> None:
        """Whatever is not shown to do harm goes to everyone: waiting for proof would starve a quiet site."""
        site, id = self._site, trial.workflow
        if trial.mode == "canary" and site.policy.frozen:
            trial.ends_by = now + timedelta(seconds=self._options.canary_seconds)
            self.trials[id] = trial
            return
        cause = _cause(trial, ending, why or _REASONS[ending], now)
        self._forget(id)
        if trial.mode == "watch" or not site.canary:
            site.log(cause)
            return
        canaries.promote(site, trial.fallback, cause)
        if ending != "promoted" and not trial.is_blind:
            self._watch_on(trial, now)

    def _watch_on(self, trial: Trial, now: datetime) -> None:
        trial.mode, trial.ends_by = "watch", now + timedelta(seconds=self._options.watch_seconds)
        self.trials[trial.workflow] = trial

    def _close_canary(self, now: datetime) -> None:
        """A canary whose trials were all overtaken has nothing left to wait for."""
        site = self._site
        if (
            site.canary
            and not site.policy.frozen
            and all(one.mode != "canary" for one in self.trials.values())
        ):
            site.promote(Cause("could_not_measure", "nothing in the canary is on trial any more", now))

    def _tested(self, trial: Trial) -> Workflow | None:
        site = self._site
        return (site.canary if trial.mode == "canary" and site.canary else site.stable).workflows.get(
            trial.workflow
        )

    def _is_live(self, trial: Trial) -> bool:
        tested = self._tested(trial)
        return tested is not None and tested.revision == trial.revision

    def _log(self, trial: Trial, ending: Ending, why: str, now: datetime) -> None:
        self._site.log(_cause(trial, ending, why, now))

    def _forget(self, id: str) -> None:
        if trial := self.trials.pop(id, None):
            self._detector.doubt(id, False)
            if trial.mode == "canary":
                self._next_end = None


def _cause(trial: Trial, ending: Ending, why: str, now: datetime) -> Cause:
    return Cause(ending, f"workflow {trial.workflow}: {why}", now, details=trial.evidence)
